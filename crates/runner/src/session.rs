//! The runs of one object: opening, saving and starting them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use edge_journal::{Phase, Run};
use edge_model::run::{RunError, RunErrorCode};
use edge_model::{Millis, RunId};
use edge_ports::Fault;
use futures::FutureExt;

use crate::Host;
use crate::live::Live;
use crate::storage::{Mark, Origin, Storage};

/// A run that is going on is looked at this often, so that it goes on after a crash.
pub(crate) const WATCH: Millis = 5_000;
/// Recoveries in a row that got no further. The run itself may be what kills the isolate.
const RECOVERIES: i64 = 5;

pub struct Session {
    pub(crate) host: Host,
    pub(crate) storage: Storage,
    live: RefCell<BTreeMap<RunId, Weak<Live>>>,
    pub(crate) alarm_at: Cell<Option<Millis>>,
    pub(crate) publishing: Cell<bool>,
    /// Requests whose clients were reported gone before the requests themselves arrived.
    pub(crate) gone: RefCell<Vec<String>>,
}

impl Session {
    /// Opens the object's storage, and takes up the runs that a crash interrupted.
    pub fn open(host: Host) -> Result<Rc<Self>, Fault> {
        let storage =
            Storage::open(host.database.clone(), host.payload_keys.clone(), host.random.clone())?;
        let session = Rc::new(Self {
            host,
            storage,
            live: RefCell::default(),
            alarm_at: Cell::new(None),
            publishing: Cell::new(false),
            gone: RefCell::default(),
        });
        session.rearm()?;
        for id in session.storage.running(session.now() + WATCH)? {
            session.tolerate(session.find(&id));
        }
        Ok(session)
    }

    pub(crate) fn now(&self) -> Millis {
        self.host.clock.now()
    }

    /// For work that nobody waits for, and that the alarm will try again.
    pub(crate) fn tolerate<T>(&self, result: Result<T, Fault>) {
        if let Err(fault) = result {
            (self.host.report)(&fault);
        }
    }

    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        (self.host.spawn)(task.boxed_local());
    }

    pub(crate) fn in_memory(&self, id: &RunId) -> Option<Rc<Live>> {
        self.live.borrow().get(id)?.upgrade().filter(|live| live.check().is_ok())
    }

    fn keep(&self, live: Live) -> Rc<Live> {
        let live = Rc::new(live);
        let mut all = self.live.borrow_mut();
        all.retain(|_, other| other.strong_count() > 0);
        all.insert(live.id.clone(), Rc::downgrade(&live));
        live
    }

    pub(crate) fn create(self: &Rc<Self>, mut run: Run, origin: Origin) -> Result<Rc<Live>, Fault> {
        let now = self.now();
        self.storage.create(&mut run, origin, now + WATCH)?;
        self.arm(now + WATCH);
        self.publish_soon();
        Ok(self.keep(Live::new(run, 1, Some(now))))
    }

    /// The run, brought up to date: recovered if it was interrupted, and expired if it is due.
    pub(crate) fn find(self: &Rc<Self>, id: &RunId) -> Result<Option<Rc<Live>>, Fault> {
        let now = self.now();
        let live = match self.in_memory(id) {
            Some(live) => live,
            None => {
                let Some((run, segments)) = self.storage.load(id)? else { return Ok(None) };
                let live = Live::new(run, segments, None);
                if !live.is_at_rest() {
                    self.recover(&live)?;
                }
                self.keep(live)
            }
        };
        self.change(&live, |run| run.expire(now))?;
        let is_gone =
            matches!(live.phase(), Phase::Ended { at } if at + self.host.timing.retention <= now);
        Ok((!is_gone).then_some(live))
    }

    fn recover(self: &Rc<Self>, live: &Live) -> Result<(), Fault> {
        let now = self.now();
        live.update(|run| run.recover(now));
        let recoveries = self.storage.count_recovery(&live.id)?;
        if recoveries > RECOVERIES {
            let message = if recoveries > crate::storage::RESTORED {
                "The run was under way when a backup was made. Its writes since then are not known."
                    .into()
            } else {
                format!(
                    "The run was interrupted {RECOVERIES} times without getting further, and was given up."
                )
            };
            live.update(|run| run.fail(RunError::new(RunErrorCode::Internal, message), now));
        }
        self.save(live)?;
        live.recovering.set(true);
        Ok(())
    }

    /// Applies something from outside, stores it, and lets the run go on.
    pub(crate) fn change<T>(
        self: &Rc<Self>,
        live: &Rc<Live>,
        change: impl FnOnce(&mut Run) -> T,
    ) -> Result<T, Fault> {
        let length = live.run.borrow().length();
        let result = live.update(change);
        if live.run.borrow().length() != length {
            live.update(|run| run.settle_down(self.now()));
            self.save(live)?;
        }
        self.drive(live);
        Ok(result)
    }

    /// Stores what the run has not stored yet.
    pub(crate) fn save(self: &Rc<Self>, live: &Live) -> Result<(), Fault> {
        live.check()?;
        let mut run = live.run.borrow_mut();
        if !run.has_unsaved() {
            return Ok(());
        }
        let shown = (run.phase(), run.pending_count());
        let got_further = run.has_unsaved_event() && live.recovering.replace(false);
        let at_rest = matches!(run.phase(), Phase::Paused { .. } | Phase::Ended { .. });
        let is_news = live.marked.replace(shown) != shown || got_further || at_rest;
        let row = is_news.then(|| self.outbox_row(live, &run)).transpose();
        let mark = row.inspect_err(|fault| live.break_with(fault.clone()))?.map(|row| {
            let due_at = self.due_at(&run);
            let answered = at_rest && !live.clients.borrow().is_empty();
            live.answered.set(live.answered.get() || answered);
            self.arm(due_at);
            self.publish_soon();
            Mark { due_at, answered, row }
        });
        for (target, continuation) in run.take_abandoned() {
            let (gate, caller) = (self.host.gate.clone(), run.began().caller.clone());
            self.spawn(async move { gate.abandon(&caller, target, continuation).await });
        }
        let number = live.segments.replace(live.segments.get() + 1);
        self.storage.append(&mut run, number, mark).inspect_err(|f| live.break_with(f.clone()))
    }

    /// When the alarm next has to look at the run.
    pub(crate) fn due_at(&self, run: &Run) -> Millis {
        match (run.phase(), run.expires_at()) {
            (Phase::Ended { at }, _) => at + self.host.timing.retention,
            (Phase::Paused { .. }, Some(expires_at)) => expires_at,
            _ => self.now() + WATCH,
        }
    }
}
