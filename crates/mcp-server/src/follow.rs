//! Starts runs and follows them until there is something to answer with.

use std::pin::pin;

use edge_mcp_wire::Object;
use edge_model::Millis;
use edge_model::run::{Approval, Progress, RunState};
use edge_ports::{Answer, Execute, Fault, Program, Resume, ResumeAction, SessionError};
use futures::future::{Either, select};

use crate::ask::{Ask, Retry};
use crate::dispatch::Failure;
use crate::endpoint::{ElicitationMode, Surface};
use crate::exchange::Exchange;

/// How long a 2025 stream stays open for a prompt. A later answer still reaches the run.
const PROMPT_WAIT: Millis = 10 * 60_000;
/// Long enough for the runtime to have written an answer out.
const CONFIRM_DELAY: Millis = 2;

pub enum Stop {
    At(Answer),
    /// A 2026-07-28 client is to ask its user and repeat the request.
    InputRequired(Object),
}

impl Stop {
    fn is_paused(&self) -> bool {
        matches!(self, Self::At(Ok(RunState { progress: Progress::Paused(_), .. })))
    }

    fn left_no_mark(&self) -> bool {
        matches!(self, Self::At(answer) if left_no_mark(answer))
    }
}

fn left_no_mark(answer: &Answer) -> bool {
    answer.as_ref().map_or(true, RunState::left_no_mark)
}

impl Exchange<'_> {
    pub async fn start(
        &self,
        program: Program,
        key: Option<String>,
        read_only: bool,
    ) -> Result<Stop, Failure> {
        if let Some(stop) = self.retried().await? {
            return Ok(stop);
        }
        let named = self.client.session.as_ref().map(|session| session.request_name(self.id));
        let request = format!("{}{}", named.unwrap_or_default(), self.host().random().id("req"));
        let is_direct = matches!(program, Program::Call { .. });
        if key.is_none() && (is_direct || !read_only) {
            self.start_probing(!read_only);
        }
        let watched = key.is_none() && !read_only;
        let execute = Execute { program, key, read_only, request, detached: false, watched };
        let sessions = self.host().sessions();
        let work = pin!(async {
            let hear = |notice| self.hear(notice);
            let run = sessions.execute(self.caller(), &execute, &hear);
            let answer = self.patiently("Running", run).await?;
            let is_to_confirm = watched && !left_no_mark(&answer);
            let stop = self.follow(answer).await?;
            if !stop.left_no_mark() {
                self.last_probe().await;
            }
            Ok::<_, Fault>((stop, is_to_confirm))
        });
        let outcome = match select(self.post.closed.clone(), work).await {
            // The client of a direct call that waits for approval comes back by repeating it.
            Either::Right((Ok((stop, _)), _)) if is_direct && stop.is_paused() => Ok(stop),
            Either::Right((Ok((stop, is_to_confirm)), _)) if !self.post.outlet.is_closed() => {
                if is_to_confirm {
                    self.confirm(execute.clone());
                }
                return Ok(stop);
            }
            Either::Right((Err(fault), _)) => Err(fault.into()),
            _ => Err(Failure::Gone),
        };
        // The client never learns how its run ends, and will send the request again.
        sessions.disconnected(self.caller(), &execute).await?;
        outcome
    }

    /// This follows the answer, so that a crash between the two cannot have a write repeated.
    fn confirm(&self, execute: Execute) {
        let (host, caller) = (self.post.host.clone(), self.caller().clone());
        self.host().spawn(Box::pin(async move {
            host.clock().sleep(CONFIRM_DELAY).await;
            if let Err(fault) = host.sessions().delivered(&caller, &execute).await {
                host.report(&fault);
            }
        }));
    }

    /// The `resume` tool. Outside `model` mode, accepting a call is not the model's to do.
    pub async fn resume(&self, mut resume: Resume) -> Result<Stop, Failure> {
        if let Some(stop) = self.retried().await? {
            return Ok(stop);
        }
        let browser = self.post.endpoint.elicitation == ElicitationMode::Browser;
        let accepts = resume.action == Some(ResumeAction::Accept);
        if (browser && accepts) || (self.prompts() && (accepts || resume.action.is_none())) {
            let pending = self.pending(&resume.execution_id).await?;
            if let Some(ask) = Ask::new(self, &pending) {
                return Ok(match self.prompt(&ask, &pending).await? {
                    Stop::At(answer) if !is_still_at(&answer, &pending) => {
                        self.follow(answer).await?
                    }
                    stop => stop,
                });
            }
            // Accepting what only a person can changes nothing, and answers at once with the link.
            let is_idle = |approval: &Approval| approval.requires_human && !browser;
            if pending.is_empty() || pending.iter().any(|it| it.question.is_none() && !is_idle(it))
            {
                resume.action = None;
            }
        }
        let answer = self.send_resume("Running", &resume).await?;
        Ok(self.follow(answer).await?)
    }

    /// Whether a pause is put to the client's own prompt.
    pub fn prompts(&self) -> bool {
        self.post.endpoint.elicitation == ElicitationMode::Native
            && self.client.capabilities.shows_forms()
    }

    /// Goes on with the run that a repeated request's `requestState` names.
    async fn retried(&self) -> Result<Option<Stop>, Failure> {
        Ok(match Ask::read_retry(self)? {
            None => None,
            Some(Retry::Unanswered(ask)) => Some(Stop::InputRequired(ask.input_required(self)?)),
            Some(Retry::Answered(resume)) => {
                Some(self.follow(self.send_resume("Running", &resume).await?).await?)
            }
        })
    }

    async fn follow(&self, mut answer: Answer) -> Result<Stop, Fault> {
        loop {
            // A client that called an ordinary tool expects its result, and an upstream's time is limited.
            if let Ok(RunState { progress: Progress::Running, execution_id, .. }) = &answer
                && self.post.endpoint.surface != Surface::Code
                && !self.post.outlet.is_closed()
            {
                let wait =
                    Resume { execution_id: execution_id.clone(), action: None, content: None };
                answer = self.send_resume("Running", &wait).await?;
                continue;
            }
            let Ok(RunState { progress: Progress::Paused(pending), .. }) = &answer else {
                return Ok(Stop::At(answer));
            };
            let Some(ask) = Ask::new(self, pending) else { return Ok(Stop::At(answer)) };
            match self.prompt(&ask, pending).await? {
                Stop::At(next) if !is_still_at(&next, pending) => answer = next,
                stop => return Ok(stop),
            }
        }
    }

    /// A 2025 client answers in another POST, perhaps to another isolate. That one resumes the
    /// run, and this one waits for the run to move.
    async fn prompt(&self, ask: &Ask, pending: &[Approval]) -> Result<Stop, Fault> {
        if self.client.is_modern() {
            return ask.input_required(self).map(Stop::InputRequired);
        }
        ask.send(self);
        let wait = Resume { execution_id: ask.handle().to_owned(), action: None, content: None };
        let deadline = self.host().clock().now() + PROMPT_WAIT;
        loop {
            let answer = self.send_resume("Waiting for an answer", &wait).await?;
            let waiting = self.host().clock().now() < deadline && !self.post.outlet.is_closed();
            if !(waiting && is_still_at(&answer, pending)) {
                return Ok(Stop::At(answer));
            }
        }
    }

    async fn send_resume(&self, doing: &str, resume: &Resume) -> Result<Answer, Fault> {
        let hear = |notice| self.hear(notice);
        self.patiently(doing, self.host().sessions().resume(self.caller(), resume, &hear)).await
    }

    /// A run's pending approvals, without waiting and without deciding them.
    async fn pending(&self, handle: &str) -> Result<Vec<Approval>, Fault> {
        let sessions = self.host().sessions();
        match sessions.detail(self.caller(), handle).await {
            Ok(run) => sessions.approvals(self.caller(), &run.summary.execution_id).await,
            Err(SessionError::Fault(fault)) => Err(fault),
            Err(_) => Ok(Vec::new()),
        }
    }
}

fn is_still_at(answer: &Answer, pending: &[Approval]) -> bool {
    let Ok(RunState { progress: Progress::Paused(now), .. }) = answer else { return false };
    now.iter()
        .map(|a| (&a.id, &a.execution_id))
        .eq(pending.iter().map(|a| (&a.id, &a.execution_id)))
}
