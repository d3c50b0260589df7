//! The object's side of [`edge_ports::Oversight`].

use std::rc::Rc;

use edge_journal::{Delivery, Entry, Handle};
use edge_model::Caller;
use edge_model::limits::MIB;
use edge_model::payloads::{CallPayloads, DirectCall, RunPayloads};
use edge_model::run::{Approval, Decision, Progress, RunDetail};
use edge_ports::{Fault, Program, SessionError};
use edge_sandbox::Request;
use serde_json::value::RawValue;

use crate::Session;
use crate::live::Live;

const ARGUMENT_BYTES: usize = 2 * MIB;

impl Session {
    pub async fn reveal(
        self: &Rc<Self>,
        caller: &Caller,
        run: &str,
    ) -> Result<RunPayloads, SessionError> {
        let live = self.by_handle(caller, run).await?;
        let run = live.run.borrow();
        let (code, call) = match run.began().program.clone() {
            Program::Code(code) => (Some(code), None),
            Program::Call { address, args, .. } => {
                (None, Some(DirectCall { address, args: Rc::unwrap_or_clone(args) }))
            }
        };
        let state = run.state();
        let (result, error) = match state.progress {
            Progress::Completed(result) => (Some(result), None),
            Progress::Failed(error) => (None, Some(error.message)),
            Progress::Running | Progress::Paused(_) => (None, None),
        };
        Ok(RunPayloads { code, call, logs: state.logs, emitted: state.emitted, result, error })
    }

    pub async fn reveal_call(
        self: &Rc<Self>,
        caller: &Caller,
        run: &str,
        call: u32,
    ) -> Result<CallPayloads, SessionError> {
        let live = self.by_handle(caller, run).await?;
        let (mut args, mut result, mut rejection) = (None, None, None);
        self.each_entry(&live, |entry| match entry {
            Entry::Settled { id, delivery: Some(delivery), .. } if id == call => match delivery {
                Delivery::Resolve(reply) => result = Some(reply),
                Delivery::Reject(message) => rejection = Some(message),
            },
            entry => args = args.take().or(calls(entry).find(|(id, _)| *id == call)),
        })?;
        let (_, args) = args.ok_or(SessionError::NotFound)?;
        Ok(CallPayloads { args, result, rejection })
    }

    pub async fn arguments(
        self: &Rc<Self>,
        caller: &Caller,
        run: &str,
        wanted: &[u32],
    ) -> Result<Vec<(u32, Box<RawValue>)>, SessionError> {
        let live = self.by_handle(caller, run).await?;
        let (mut found, mut room) = (Vec::new(), ARGUMENT_BYTES);
        self.each_entry(&live, |entry| {
            for (id, args) in calls(entry).filter(|(id, _)| wanted.contains(id)) {
                if let Some(left) = room.checked_sub(args.get().len()) {
                    room = left;
                    found.push((id, args));
                }
            }
        })?;
        Ok(found)
    }

    /// Those of the approvals that are pending, in their order. It stops once it has passed `room`.
    pub async fn approvals_within(
        self: &Rc<Self>,
        caller: &Caller,
        ids: &[String],
        room: usize,
    ) -> Result<Vec<Approval>, Fault> {
        let named: Vec<_> = ids.iter().filter_map(|id| Handle::parse_approval(id)).collect();
        let (mut found, mut bytes) = (Vec::new(), 0);
        for of_run in named.chunk_by(|(a, _), (b, _)| a == b) {
            let Some((run, _)) = of_run.first() else { continue };
            let live = match self.visible(caller, run).await {
                Ok(live) => live,
                Err(SessionError::Fault(fault)) => return Err(fault),
                Err(_) => continue,
            };
            let run = live.run.borrow();
            for approval in of_run.iter().filter_map(|(_, number)| run.approval(*number)) {
                bytes += approval.size();
                found.push(approval);
                if bytes > room {
                    return Ok(found);
                }
            }
        }
        Ok(found)
    }

    pub async fn decide_many(
        self: &Rc<Self>,
        caller: &Caller,
        run: &str,
        approvals: &[String],
        decision: Decision,
    ) -> Result<RunDetail, SessionError> {
        let live = self.by_handle(caller, run).await?;
        let number = |id: &String| {
            let own = Handle::parse_approval(id).filter(|(run, _)| *run == live.id);
            own.map(|(_, number)| number)
                .filter(|it| live.run.borrow().had_approval(*it))
                .ok_or_else(|| {
                    SessionError::Conflict(format!("`{id:.100}` is not an approval of this run."))
                })
        };
        let numbers = approvals.iter().map(number).collect::<Result<Vec<_>, _>>()?;
        let decided = self.change(&live, |run| {
            numbers.iter().filter(|it| run.decide(**it, decision, caller, self.now())).count()
        })?;
        if decided == 0 {
            let message = "None of these approvals is still pending.";
            return Err(SessionError::Conflict(message.into()));
        }
        self.tolerate(self.publish_now(&live.id).await);
        Ok(live.run.borrow().detail())
    }

    /// A run in memory has dropped the payloads of the calls that are over. This reads the journal
    /// one segment at a time, so it never holds them all.
    fn each_entry(self: &Rc<Self>, live: &Live, mut visit: impl FnMut(Entry)) -> Result<(), Fault> {
        self.save(live)?;
        for number in 0..live.segments.get() {
            self.storage.read(&live.id, number)?.into_iter().flatten().for_each(&mut visit);
        }
        Ok(())
    }
}

/// The calls that an entry starts, with their arguments.
fn calls(entry: Entry) -> impl Iterator<Item = (u32, Box<RawValue>)> {
    let requests = match entry {
        Entry::Stepped { requests, .. } => requests,
        _ => Vec::new(),
    };
    requests.into_iter().filter_map(|request| match request {
        Request::Call { id, args, .. } => Some((id, Rc::unwrap_or_clone(args))),
        _ => None,
    })
}
