//! Finds the run that a request repeats: by its key, or by its code after a broken connection.

use std::rc::Rc;

use edge_journal::{Began, Handle, Phase};
use edge_model::run::{RunError, RunErrorCode};
use edge_model::{Caller, Millis, limits, sha256_hex, sha256_hex_of_parts};
use edge_ports::{Execute, Fault, Program, within};

use crate::Session;
use crate::live::Live;
use crate::storage::Origin;

/// Objects per member. Changing this would lose the keys of stored runs.
const OBJECTS: u32 = 4;
/// How often the MCP endpoint writes to a client that waits.
const HEARTBEAT: Millis = 100;
/// How long a run that waited for approval keeps its result for the client's next try.
const APPROVED_WINDOW: Millis = 60 * 60_000;
const GONE_KEPT: usize = 64;

fn program_hash(execute: &Execute) -> String {
    let mode = if execute.read_only { "read" } else { "any" };
    let parts: &[&str] = match &execute.program {
        Program::Code(code) => &[mode, "\ncode\n", code],
        Program::Call { address, args, .. } => &[mode, "\ncall\n", address, "\n", args.get()],
    };
    sha256_hex_of_parts(parts)
}

fn key_hash(execute: &Execute) -> Option<String> {
    execute.key.as_ref().map(|key| sha256_hex(key.as_bytes()))
}

/// Names the object of a request, so that one that is repeated meets the first.
pub fn home_for(caller: &Caller, execute: &Execute) -> String {
    let hash = key_hash(execute).unwrap_or_else(|| program_hash(execute));
    let object = hash.chars().next().and_then(|digit| digit.to_digit(16)).unwrap_or(0) % OBJECTS;
    home(caller.member.as_str(), object)
}

/// The names of all of a member's objects.
pub fn homes(member: &str) -> impl Iterator<Item = String> {
    (0..OBJECTS).map(move |object| home(member, object))
}

fn home(member: &str, object: u32) -> String {
    Handle::home(&sha256_hex(format!("{member}/{object}").as_bytes())).to_owned()
}

impl Origin {
    pub fn of(execute: &Execute) -> Self {
        let request = execute.request.clone();

        Self { key_hash: key_hash(execute), program_hash: program_hash(execute), request }
    }
}

impl Session {
    /// The run that `execute` repeats, if there is one.
    pub(crate) async fn repeated(
        self: &Rc<Self>,
        caller: &Caller,
        origin: &Origin,
    ) -> Result<Result<Option<Rc<Live>>, RunError>, Fault> {
        let conflict = |message| Ok(Err(RunError::new(RunErrorCode::KeyConflict, message)));
        if let Some(key_hash) = &origin.key_hash {
            self.save_new(|other| other.key_hash == origin.key_hash)?;
            let Some((id, program_hash)) = self.storage.by_key(key_hash)? else {
                return Ok(Ok(None));
            };
            let Some(live) = self.find(&id)? else {
                return self.storage.release_key(&id).map(|()| Ok(None));
            };
            if program_hash != origin.program_hash {
                return conflict("This key was already used with other code. Use a new key.");
            }
            if !self.may_resume(caller, &live).await? {
                return conflict("This key was already used with a wider toolkit. Use a new key.");
            }
            return Ok(Ok(Some(live)));
        }
        self.abandoned(caller, origin).await.map(Ok)
    }

    /// A recent run of the same code whose client left before its answer.
    async fn abandoned(
        self: &Rc<Self>,
        caller: &Caller,
        origin: &Origin,
    ) -> Result<Option<Rc<Live>>, Fault> {
        let mut twins = self.unanswered(caller, origin)?;
        let is_watched = |live: &Rc<Live>| self.watched.has(&live.id);
        let is_abandoned = |live: &Rc<Live>| {
            live.clients.borrow().is_empty() && !live.answered.get() && !is_watched(live)
        };
        // A closed connection shows only at the next heartbeat, which a retry can overtake.
        let may_write = |live: &Rc<Live>| is_watched(live) && !live.run.borrow().began().read_only;
        let is_in_doubt = || !twins.iter().any(is_abandoned) && twins.iter().any(may_write);
        if is_in_doubt() {
            let becomes_clear = async {
                while is_in_doubt() {
                    self.watched.ended.listen().await;
                }
            };
            within(&*self.host.clock, 4 * HEARTBEAT, becomes_clear).await;
            twins = self.unanswered(caller, origin)?;
        }
        let found = twins.into_iter().find(is_abandoned);
        if let Some(live) = &found {
            self.storage.set_request(&live.id, &origin.request)?;
        }
        Ok(found)
    }

    fn unanswered(
        self: &Rc<Self>,
        caller: &Caller,
        origin: &Origin,
    ) -> Result<Vec<Rc<Live>>, Fault> {
        let now = self.now();
        // The window counts from a run's end, however long it was paused.
        let since = now - limits::REJOIN_WINDOW - self.host.timing.approval_lifetime;
        let mut twins = Vec::new();
        self.save_new(|other| other.program_hash == origin.program_hash)?;
        for id in self.storage.unanswered(&caller.credential, &origin.program_hash, since)? {
            let is_twin = |live: &Rc<Live>| {
                let run = live.run.borrow();
                let window =
                    if run.had_approval(1) { APPROVED_WINDOW } else { limits::REJOIN_WINDOW };
                let is_stale = matches!(run.phase(), Phase::Ended { at } if at + window < now);
                let left_no_mark = run.was_cancelled() && !run.has_sent_writes();
                run.began().caller.toolkits == caller.toolkits
                    && run.began().caller.mandate == caller.mandate
                    && !is_stale
                    && !left_no_mark
            };
            twins.extend(self.find(&id)?.filter(is_twin));
        }
        Ok(twins)
    }

    /// The client of this `execute` request has been handed its answer.
    pub fn delivered(&self, request: &str) -> Result<(), Fault> {
        let Some(id) = self.watched.end(request) else { return Ok(()) };
        if let Some(live) = self.in_memory(&id) {
            live.answered.set(true);
        }
        self.storage.set_answered(&id)
    }

    /// The client of this `execute` request went away.
    pub fn disconnected(self: &Rc<Self>, request: &str) -> Result<(), Fault> {
        self.watched.end(request);
        self.save_new(|origin| origin.request == request)?;
        let Some(id) = self.storage.set_unanswered(request)? else {
            let mut gone = self.gone.borrow_mut();
            gone.insert(0, request.to_owned());
            gone.truncate(GONE_KEPT);
            return Ok(());
        };
        if let Some(live) = self.in_memory(&id) {
            live.clients.borrow_mut().remove(request);
            live.answered.set(false);
            // Nothing is lost by giving up a single read, and its upstream can stop working.
            let is_one_read = matches!(
                live.run.borrow().began(),
                Began { read_only: true, program: Program::Call { .. }, .. }
            );
            if is_one_read && live.phase() == Phase::Running && live.clients.borrow().is_empty() {
                self.change(&live, |run| run.cancel(self.now()))?;
            }
        }
        Ok(())
    }

    /// The client has cancelled the `execute` request whose name starts with `request`.
    pub fn withdraw(self: &Rc<Self>, caller: &Caller, request: &str) -> Result<(), Fault> {
        self.save_new(|origin| origin.request.starts_with(request))?;
        for id in self.storage.by_request(&caller.credential, request)? {
            if let Some(live) = self.find(&id)? {
                // A cancelled request's answer is ignored, so a retry has to find the receipts.
                for client in live.clients.take() {
                    self.watched.end(&client);
                }
                self.change(&live, |run| run.cancel(self.now()))?;
            }
        }
        Ok(())
    }
}
