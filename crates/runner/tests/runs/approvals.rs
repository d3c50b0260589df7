use edge_model::limits::APPROVAL_LIFETIME;
use edge_model::run::{Decision, Outcome, RunDetail, RunErrorCode, RunStatus};
use edge_model::{Caller, Role};
use edge_ports::ResumeAction::{Accept, Cancel, Decline};
use edge_ports::SessionError;

use crate::bench::{Bench, agent, code, outcomes, pending, person, result};

fn decide(bench: &Bench, caller: Caller, approval: &str) -> Result<RunDetail, SessionError> {
    let approval = approval.to_owned();
    bench.ask(async move |session| session.decide(&caller, &approval, Decision::Accept).await)
}

#[test]
fn a_run_pauses_once_for_all_of_its_approvals_when_nothing_else_is_outstanding() {
    let bench = Bench::new();
    let paused = bench.execute("gated | read.50 gated | write.80");
    assert_eq!((pending(&paused).len(), outcomes(&paused)), (2, vec![Outcome::Done]));
    assert_eq!(bench.outside.index.borrow().values().next().unwrap().approvals.len(), 2);
    assert_eq!(outcomes(&bench.resume(&paused, Accept)), [Outcome::Done; 3]);
}

#[test]
fn a_handle_answers_its_own_batch_once() {
    let bench = Bench::new();
    let first = bench.execute("gated gated");
    let second = bench.resume(&first, Accept);
    for action in [Accept, Decline, Cancel] {
        assert_eq!(bench.resume(&first, action).execution_id, second.execution_id);
    }
    assert_eq!(bench.ledger().len(), 1);
    let done = bench.resume(&second, Decline);
    assert_eq!(result(&done)[0][1], "The call to gated was declined.");
}

#[test]
fn a_handle_that_never_saw_a_batch_cannot_accept_it() {
    let bench = Bench::new();
    let running = bench.execute("sleep:50000 gated");
    assert_eq!(running.progress.status(), RunStatus::Running);
    bench.pass(10_000);
    assert_eq!(pending(&bench.resume(&running, Accept)).len(), 1);
    assert!(bench.ledger().is_empty());
}

#[test]
fn only_a_person_accepts_what_requires_one() {
    let bench = Bench::new();
    let mixed = bench.execute("gated | human");
    assert_eq!(mixed.progress.status(), RunStatus::WaitingForInteraction);
    let left = bench.resume(&bench.resume(&mixed, Accept), Accept);
    assert_eq!(
        (left.progress.status(), bench.ledger().len()),
        (RunStatus::UserApprovalRequired, 1)
    );

    let approval = &pending(&left)[0].0;
    decide(&bench, person(), approval).unwrap();
    bench.pass(10);
    assert_eq!(bench.ledger().len(), 2);
    assert!(matches!(decide(&bench, person(), approval), Err(SessionError::Conflict(_))));
}

#[test]
fn a_decision_on_one_call_sends_it_and_leaves_the_rest_pending() {
    let bench = Bench::new();
    let paused = bench.execute("gated | gated");
    decide(&bench, person(), &pending(&paused)[1].0).unwrap();
    let again = bench.try_resume(&paused, None).unwrap().unwrap();
    assert_eq!(
        (bench.ledger(), pending(&again)),
        (vec!["1.1".into()], pending(&paused)[..1].into())
    );
    assert_eq!(outcomes(&bench.resume(&paused, Accept)).len(), 2);
}

#[test]
fn another_members_run_is_open_only_to_an_admin_in_person() {
    let bench = Bench::new();
    let approval = pending(&bench.execute("gated")).remove(0).0;
    let other = |role, base| Caller { member: "other".into(), role, ..base };
    let narrowed = Caller { toolkits: vec!["kit".into()], ..person() };
    for caller in [other(Role::Member, person()), other(Role::Admin, agent()), narrowed] {
        assert_eq!(decide(&bench, caller, &approval), Err(SessionError::NotFound));
    }
    assert!(decide(&bench, other(Role::Admin, person()), &approval).is_ok());
}

#[test]
fn timers_stand_still_during_a_pause() {
    let bench = Bench::new();
    let paused = bench.execute("gated | sleep:1000 write");
    bench.pass(APPROVAL_LIFETIME - 10);
    let resumed_at = bench.world.clock().now();
    assert_eq!(outcomes(&bench.resume(&paused, Accept)), [Outcome::Done; 2]);
    assert!(bench.world.clock().now() - resumed_at >= 1000);
}

#[test]
fn an_approval_that_nobody_answers_expires() {
    let bench = Bench::new();
    let paused = bench.execute("gated");
    bench.pass(APPROVAL_LIFETIME + 1000);
    assert!(bench.outside.index.borrow().values().all(|row| row.approvals.is_empty()));
    assert_eq!(code(&bench.resume(&paused, Accept)), RunErrorCode::ApprovalExpired);
    assert!(bench.ledger().is_empty());
}

#[test]
fn an_approval_is_void_once_the_key_is_revoked() {
    let bench = Bench::new();
    let paused = bench.execute("gated read");
    bench.outside.is_revoked.set(true);
    let state = bench.resume(&paused, Accept);
    assert_eq!(result(&state)[0], serde_json::json!(["tool_blocked", "tool_blocked"]));
    assert!(bench.ledger().is_empty());
}

#[test]
fn a_pause_is_not_reported_until_it_is_listed() {
    let bench = Bench::new();
    bench.outside.index_is_down.set(true);
    let running = bench.execute("gated");
    assert_eq!(running.progress.status(), RunStatus::Running);
    bench.outside.index_is_down.set(false);
    assert_eq!(pending(&bench.resume(&running, Accept)).len(), 1);
}

#[test]
fn an_upstreams_question_pauses_the_run_and_gets_its_answer_after_a_crash() {
    let bench = Bench::new();
    let paused = bench.execute("asks");
    let bench = bench.crash();
    let state = bench.resume(&paused, Accept);
    assert_eq!(result(&state)[0][0], r#"["state",{"decision":"accept","content":"blue"}]"#);
    assert_eq!((outcomes(&state), bench.ledger().len()), (vec![Outcome::Done], 1));
}
