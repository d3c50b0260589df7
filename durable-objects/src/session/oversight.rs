//! Reaches Session objects for what only a person asks of them.

use edge_journal::home_of;
use edge_model::Caller;
use edge_model::payloads::{CallPayloads, RunPayloads};
use edge_model::run::{Decision, RunDetail};
use edge_ports::{Oversight, SessionError, async_trait};
use serde_json::value::RawValue;

use super::SessionObjects;
use super::message::Message;

#[async_trait(?Send)]
impl Oversight for SessionObjects {
    async fn reveal(&self, caller: &Caller, run: &str) -> Result<RunPayloads, SessionError> {
        self.send(caller, home_of(run), Message::Reveal { run: run.into() }).await
    }

    async fn reveal_call(
        &self,
        caller: &Caller,
        run: &str,
        call: u32,
    ) -> Result<CallPayloads, SessionError> {
        self.send(caller, home_of(run), Message::RevealCall { run: run.into(), call }).await
    }

    async fn arguments(
        &self,
        caller: &Caller,
        run: &str,
        calls: &[u32],
    ) -> Result<Vec<(u32, Box<RawValue>)>, SessionError> {
        let message = Message::Arguments { run: run.into(), calls: calls.into() };
        self.send(caller, home_of(run), message).await
    }

    async fn decide_many(
        &self,
        caller: &Caller,
        run: &str,
        approvals: &[String],
        decision: Decision,
    ) -> Result<RunDetail, SessionError> {
        let message =
            Message::DecideMany { run: run.into(), approvals: approvals.into(), decision };
        self.send(caller, home_of(run), message).await
    }
}
