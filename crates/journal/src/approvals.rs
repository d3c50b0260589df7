//! Decisions on the calls that wait for one.

use edge_model::limits::RUN_TIME;
use edge_model::run::{Decision, Outcome, RunError, RunErrorCode};
use edge_model::{Actor, Caller, Millis};
use edge_ports::ResumeAction;
use serde_json::Value;

use crate::call::{Call, Wait};
use crate::{Answer, Delivery, Entry, Phase, Run};

impl Run {
    /// The approvals that some pause has listed, with upstreams' questions first.
    pub(crate) fn pending(&self) -> Vec<(u32, &Call, &Wait)> {
        let waiting = self.open_calls().filter_map(|(id, call)| Some((id, call, call.wait()?)));
        let mut pending: Vec<_> = waiting.filter(|(_, _, wait)| wait.listed_in.is_some()).collect();
        pending.sort_by_key(|(id, _, wait)| (wait.question.is_none(), *id));
        pending
    }

    pub fn pending_count(&self) -> usize {
        self.pending().len()
    }

    /// When the oldest pending approval lapses.
    pub fn expires_at(&self) -> Option<Millis> {
        self.pending().iter().map(|(_, _, wait)| wait.expires_at).min()
    }

    pub fn expire(&mut self, now: Millis) {
        if self.phase == Phase::Running
            && let Err(error) = self.check_time(now)
        {
            self.fail(error, now);
        }
        if self.phase == Phase::Running && now - self.began.at - self.paused_for > RUN_TIME {
            let message = "The run passed the limit of 24 hours, not counting its pauses.";
            self.fail(RunError::new(RunErrorCode::TimeLimit, message), now);
        }
        if self.expires_at().is_some_and(|at| at <= now) {
            let message = "An approval expired before anyone answered it. Run the program again.";
            self.fail(RunError::new(RunErrorCode::ApprovalExpired, message), now);
        }
    }

    pub fn cancel(&mut self, now: Millis) {
        self.fail(RunError::new(RunErrorCode::Cancelled, "The run was cancelled."), now);
    }

    /// An agent's answer to the batch that the handle of `epoch` was shown. It works once.
    pub fn answer(
        &mut self,
        epoch: u32,
        action: ResumeAction,
        content: Option<Value>,
        by: &Caller,
        now: Millis,
    ) {
        if self.ending.is_some() || self.answered_epochs.contains(&epoch) {
            return;
        }
        let decision = match action {
            ResumeAction::Cancel => return self.cancel(now),
            ResumeAction::Accept => Decision::Accept,
            ResumeAction::Decline => Decision::Decline,
        };
        let is_pause = epoch % 2 == 1 && epoch <= self.epoch;
        let shown = |wait: &Wait| is_pause && wait.listed_in.is_some_and(|first| first <= epoch);
        // `content` answers one question, so the others are put again in the next pause.
        let mut questions = 0;
        let mut acceptable = |wait: &Wait| {
            questions += usize::from(wait.question.is_some());
            !wait.human && (wait.question.is_none() || questions == 1)
        };
        let batch: Vec<_> = (self.pending().into_iter())
            .filter(|(_, _, wait)| {
                shown(wait) && (decision == Decision::Decline || acceptable(wait))
            })
            .map(|(id, _, wait)| (id, wait.question.as_ref().and(content.clone())))
            .collect();
        if !batch.is_empty() {
            self.record(Entry::Answered { epoch });
        }
        for (id, content) in batch {
            self.decide_call(id, Answer { decision, content }, by, false, now);
        }
    }

    /// A person's decision on one approval. Returns false if it is not pending.
    pub fn decide(&mut self, number: u32, decision: Decision, by: &Caller, now: Millis) -> bool {
        let found = self.pending().iter().find(|(_, _, w)| w.number == number).map(|(id, ..)| *id);
        let Some(id) = found else { return false };
        let by_person = by.actor == Actor::Person;
        self.decide_call(id, Answer { decision, content: None }, by, by_person, now);
        true
    }

    /// Whether the run ever had an approval of this number.
    pub fn had_approval(&self, number: u32) -> bool {
        (1..=self.waits).contains(&number)
    }

    fn decide_call(&mut self, id: u32, answer: Answer, by: &Caller, by_person: bool, now: Millis) {
        let at = self.at(now);
        if matches!(self.phase, Phase::Paused { .. }) {
            self.record(Entry::Resumed { at });
        }
        // A declined question is still an answer, which the upstream has to hear.
        let refusal = (self.calls.get(&id))
            .filter(|call| call.wait().is_some_and(|wait| wait.question.is_none()))
            .filter(|_| answer.decision == Decision::Decline)
            .map(|call| format!("The call to {} was declined.", call.address()));
        let (member, by) = (Some(by.member.clone()), by.credential.clone());
        self.record(Entry::Decided { id, at: Some(at), member, by, by_person, answer });
        if let Some(message) = refusal {
            let delivery = Some(Delivery::Reject(message));
            self.record(Entry::Settled {
                id,
                at,
                outcome: Outcome::Declined,
                target: None,
                delivery,
            });
        }
    }
}
