//! The engine of a run that is one call.

use edge_journal::{Engine, Halt};
use edge_sandbox::{End, Event, Request, Settlement, Step};
use serde_json::value::RawValue;

pub(crate) struct Direct(Request);

impl Direct {
    pub fn new(address: &str, args: &RawValue) -> Self {
        Self(Request::Call { id: 0, path: address.to_owned(), args: args.to_owned() })
    }
}

impl Engine for Direct {
    fn step(&mut self, event: Event<'_>) -> Result<Step, Halt> {
        let mut step = Step::default();
        match event {
            Event::Start { .. } => step.requests.push(self.0.clone()),
            Event::Settle { settlement: Settlement::Resolve(reply), .. } => {
                step.end =
                    Some(End::Returned(RawValue::from_string(reply.into()).unwrap_or_default()));
            }
            Event::Settle { settlement: Settlement::Reject(message), .. } => {
                step.end = Some(End::Threw(message.to_owned()));
            }
            Event::Prepare { .. } | Event::Transpile { .. } | Event::Settle { .. } => {}
        }
        Ok(step)
    }
}
