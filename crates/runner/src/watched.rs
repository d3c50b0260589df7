//! The requests of which it is not known yet whether their answers arrive.
//!
//! Their runs' rows say "unanswered", and only this says otherwise. So after a crash, which breaks
//! every connection, a retry joins them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use edge_model::{Millis, RunId};
use event_listener::Event;

/// A Worker that dies reports nothing.
const LAPSE: Millis = 60 * 60_000;

#[derive(Default)]
pub(crate) struct Watched {
    requests: RefCell<BTreeMap<String, (RunId, Millis)>>,
    pub ended: Event,
}

impl Watched {
    pub fn begin(&self, request: &str, run: &RunId, now: Millis) {
        let mut requests = self.requests.borrow_mut();
        requests.retain(|_, (_, since)| now - *since < LAPSE);
        requests.insert(request.to_owned(), (run.clone(), now));
    }

    pub fn end(&self, request: &str) -> Option<RunId> {
        let (run, _) = self.requests.borrow_mut().remove(request)?;
        self.ended.notify(usize::MAX);
        Some(run)
    }

    pub fn has(&self, run: &RunId) -> bool {
        self.requests.borrow().values().any(|(other, _)| other == run)
    }
}
