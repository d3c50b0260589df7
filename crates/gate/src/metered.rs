//! Makes the large responses of one MCP call wait for room in the isolate's memory.

use std::cell::OnceCell;
use std::rc::Rc;

use edge_budget::{Budget, Lease};
use edge_model::limits::UPSTREAM_BYTES;
use edge_ports::{Http, HttpError, HttpRequest, HttpResponse, async_trait};
use futures::{StreamExt, TryStreamExt};

use crate::upstream::{COPIES, SMALL_BODY};

pub(crate) struct Metered<T> {
    inner: T,
    budget: Rc<Budget>,
    /// One for the whole call. A stream that outlives the call holds none.
    lease: Rc<OnceCell<Lease>>,
}

impl<T> Metered<T> {
    pub fn new(inner: T, budget: Rc<Budget>) -> Self {
        Self { inner, budget, lease: Rc::default() }
    }
}

#[async_trait(?Send)]
impl<T: Http> Http for Metered<T> {
    async fn send(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let mut response = self.inner.send(request).await?;
        let (budget, slot, mut read) = (self.budget.clone(), Rc::downgrade(&self.lease), 0_usize);
        let admit = move |chunk: Vec<u8>| {
            read = read.saturating_add(chunk.len());
            let slot = slot.upgrade().filter(|slot| read > SMALL_BODY && slot.get().is_none());
            let budget = budget.clone();
            async move {
                if let Some(slot) = slot {
                    let lease = budget.reserve(UPSTREAM_BYTES * COPIES).await;
                    slot.set(lease.map_err(|busy| HttpError::Broken(busy.to_string()))?).ok();
                }
                Ok(chunk)
            }
        };
        response.body = response.body.and_then(admit).boxed_local();
        Ok(response)
    }
}
