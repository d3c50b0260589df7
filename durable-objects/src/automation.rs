//! The Automation object: one for each automation, holding its alarm.

use std::cell::OnceCell;
use std::rc::Rc;

use edge_agent::Scheduler;
use edge_platform::conversation;
use edge_ports::Fault;
use worker::{DurableObject, Env, Request, Response, State, durable_object};

use crate::agents::{host, rang};

#[durable_object(alarm)]
pub struct Automation {
    state: Rc<State>,
    env: Env,
    scheduler: OnceCell<Result<Rc<Scheduler>, Fault>>,
}

impl DurableObject for Automation {
    fn new(state: State, env: Env) -> Self {
        Self { state: Rc::new(state), env, scheduler: OnceCell::new() }
    }

    async fn fetch(&self, mut request: Request) -> worker::Result<Response> {
        let (body, scheduler) = (request.bytes().await?, self.scheduler());
        conversation::answer(&self.state, async move |_| {
            scheduler?.serve(serde_json::from_slice(&body)?).await
        })
        .await
    }

    async fn alarm(&self) -> worker::Result<Response> {
        rang(async { self.scheduler()?.alarm().await }.await)
    }
}

impl Automation {
    fn scheduler(&self) -> Result<Rc<Scheduler>, Fault> {
        self.scheduler
            .get_or_init(|| Ok(Rc::new(Scheduler::new(host(&self.state, &self.env)?))))
            .clone()
    }
}
