//! Schedules and webhooks: what calls an app's tools when nobody asks.

mod agent;
mod deliveries;
mod signature;
mod state;
mod webhooks;

use std::rc::Rc;

use edge_model::limits::HOUR;
use edge_model::{AppId, Millis};
use edge_ports::{Fault, VersionRef};
use edge_schedule::Schedule;
use futures::lock::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::agent::{Agent, Errand, NO_AUTHOR};
pub use self::state::TriggerView;
use self::state::{Hook, State, Timer};
pub use self::webhooks::{Delivery, Receipt, Webhook};
use crate::{Deployment, Stored, Surroundings};

/// After a failure, and after a build whose activation a crash may have kept from being told.
const LOOK_AGAIN: Millis = 60_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scheduled {
    pub schedule: Schedule,
    pub tool: String,
    input: Value,
}

pub struct Triggers {
    around: Rc<Surroundings>,
    turn: Mutex<()>,
}

impl Triggers {
    pub fn new(around: Rc<Surroundings>) -> Self {
        Self { around, turn: Mutex::new(()) }
    }

    pub fn list(&self) -> Result<Vec<TriggerView>, Fault> {
        Ok(State::read(&self.around)?.map(|state| state.views()).unwrap_or_default())
    }

    /// A version with triggers has been built.
    pub async fn expect(&self, app: &AppId) -> Result<(), Fault> {
        let _turn = self.turn.lock().await;
        let state = State::read(&self.around)?.unwrap_or_else(|| State::new(app.clone()));
        state.write(&self.around)?;
        self.arm(&state, Some(self.around.clock.now() + LOOK_AGAIN))
    }

    pub async fn reconcile(&self, app: AppId, origin: String) -> Result<(), Fault> {
        let _turn = self.turn.lock().await;
        let Some(mut state) = State::read(&self.around)?.filter(|it| it.app == app) else {
            return Ok(());
        };
        if !origin.is_empty() {
            state.origin = origin;
        }
        self.settle(state).await
    }

    pub async fn alarm(&self) -> Result<(), Fault> {
        let _turn = self.turn.lock().await;
        let Some(mut state) = State::read(&self.around)? else { return Ok(()) };
        // First, since the runtime gives up on an alarm that keeps failing.
        (self.around.set_alarm)(Some(self.around.clock.now() + LOOK_AGAIN))?;
        let Some(home) = self.around.outside.home(&state.app).await? else {
            // A deleted app's object is erased. Until then, it may be the database that is wrong.
            return (self.around.set_alarm)(Some(self.around.clock.now() + HOUR));
        };
        if state.active.as_ref().is_none_or(|(version, _)| *version != home.version) {
            return self.settle(state).await;
        }
        let agent = Agent::of(&self.around, &state, &home).await?;
        let now = self.around.clock.now();
        for (name, timer) in &mut state.schedules {
            if let Some(due_at) = timer.due_at.filter(|at| *at <= now) {
                tick(name, timer, due_at, agent.as_ref()).await?;
                // However many were missed, that was one run.
                timer.due_at = timer.declared.schedule.after(now).ok();
            }
        }
        state.write(&self.around)?;
        self.arm(&state, None)
    }

    /// What was due in a backup may have run since, so it is passed over.
    pub fn restored(&self) -> Result<(), Fault> {
        let Some(mut state) = State::read(&self.around)? else { return Ok(()) };
        let now = self.around.clock.now();
        for timer in state.schedules.values_mut().filter(|it| it.due_at.is_some_and(|at| at <= now))
        {
            timer.due_at = timer.declared.schedule.after(now).ok();
        }
        state.write(&self.around)
    }

    pub async fn retire(&self) -> Result<(), Fault> {
        let _turn = self.turn.lock().await;
        let Some(mut state) = State::read(&self.around)? else { return Ok(()) };
        state.webhooks.values_mut().for_each(|hook| hook.declared = None);
        self.subscribe_all(&mut state).await
    }

    /// Takes on the active version's triggers.
    async fn settle(&self, mut state: State) -> Result<(), Fault> {
        let around = &*self.around;
        let Some(home) = around.outside.home(&state.app).await? else { return Ok(()) };
        let version = VersionRef { app: state.app.clone(), version: home.version };
        let Deployment { mut manifest, author, .. } =
            Deployment::read(&*around.versions, &version).await?;
        state.active = Some((version.version, author));

        let mut before = std::mem::take(&mut state.schedules);
        for (name, declared) in manifest.schedules {
            let timer =
                match before.remove(&name).filter(|it| it.declared.schedule == declared.schedule) {
                    Some(timer) => Timer { declared, ..timer },
                    None => Timer {
                        due_at: declared.schedule.after(around.clock.now()).ok(),
                        declared,
                        last_run: None,
                        problem: None,
                    },
                };
            state.schedules.insert(name, timer);
        }
        for name in manifest.webhooks.keys() {
            state.webhooks.entry(name.clone()).or_insert_with(|| Hook {
                declared: None,
                secret: webhooks::new_secret(&*around.random),
                subscription: None,
                attempt: 0,
                in_doubt: None,
                problem: None,
            });
        }
        for (name, hook) in &mut state.webhooks {
            hook.declared = manifest.webhooks.remove(name);
        }
        state.write(around)?;
        self.arm(&state, None)?;
        self.subscribe_all(&mut state).await
    }

    async fn subscribe_all(&self, state: &mut State) -> Result<(), Fault> {
        let has_work = |hook: &Hook| {
            hook.subscription.is_some() || hook.declared.iter().any(|it| it.subscribe.is_some())
        };
        let names = Vec::from_iter(
            state.webhooks.iter().filter(|(_, hook)| has_work(hook)).map(|(name, _)| name.clone()),
        );
        if names.is_empty() || state.origin.is_empty() {
            return Ok(());
        }
        let Some(home) = self.around.outside.home(&state.app).await? else { return Ok(()) };
        let Some(agent) = Agent::of(&self.around, state, &home).await? else { return Ok(()) };
        for name in names {
            self.subscribe(state, &name, &agent).await?;
        }
        Ok(())
    }

    fn arm(&self, state: &State, also: Option<Millis>) -> Result<(), Fault> {
        let next = state.schedules.values().filter_map(|timer| timer.due_at).chain(also).min();
        (self.around.set_alarm)(next)
    }
}

async fn tick(
    name: &str,
    timer: &mut Timer,
    due_at: Millis,
    agent: Option<&Agent<'_>>,
) -> Result<(), Fault> {
    let Some(agent) = agent else {
        timer.problem = Some(NO_AUTHOR.into());
        return Ok(());
    };
    if let Some(last) = &timer.last_run
        && agent.is_running(last).await
    {
        timer.problem =
            Some("The last time was skipped, since the run before it had not ended.".into());
        return Ok(());
    }
    let (Scheduled { tool, input, .. }, key) =
        (&timer.declared, format!("schedule/{name}/{due_at}"));
    let errand = Errand { tool, pin: None, input: input.clone(), key, subscribes: None };
    (timer.last_run, timer.problem) = (Some(agent.start(errand).await?), None);
    Ok(())
}
