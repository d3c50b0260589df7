//! Runs and approvals. The database lists them, and their Session objects answer for the rest.

use std::collections::{BTreeMap, BTreeSet};

use edge_model::Page;
use edge_model::run::{Approval, Decision, RunDetail, RunStatus, RunSummary};
use edge_store::RunFilter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::access::Request;
use crate::error::{Result, from_session};
use crate::input::{List, list_input};

list_input!(ListRuns { status: Option<RunStatus>, });

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ByRun {
    /// Any of the run's handles.
    execution_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decide {
    id: String,
    decision: Decision,
}

/// What the program returned.
#[derive(Serialize, JsonSchema)]
pub struct RunResult(#[schemars(with = "Value")] Box<RawValue>);

pub async fn list(request: &Request<'_>, input: ListRuns) -> Result<Page<RunSummary>> {
    let filter = RunFilter { status: input.status, ..request.runs(input.offset.0, input.limit.0) };
    Ok(request.control.store.runs(filter).await?)
}

pub async fn get(request: &Request<'_>, ByRun { execution_id: id }: ByRun) -> Result<RunDetail> {
    request.control.sessions.detail(request.caller, &id).await.map_err(from_session("run", &id))
}

pub async fn result(request: &Request<'_>, ByRun { execution_id: id }: ByRun) -> Result<RunResult> {
    let result = request.control.sessions.result(request.caller, &id).await;
    result.map(RunResult).map_err(from_session("run", &id))
}

pub async fn cancel(request: &Request<'_>, ByRun { execution_id: id }: ByRun) -> Result<RunDetail> {
    request.control.sessions.cancel(request.caller, &id).await.map_err(from_session("run", &id))
}

pub async fn decide(request: &Request<'_>, Decide { id, decision }: Decide) -> Result<RunDetail> {
    let decided = request.control.sessions.decide(request.caller, &id, decision).await;
    decided.map_err(from_session("pending approval", &id))
}

pub async fn approvals(request: &Request<'_>, input: List) -> Result<Page<Approval>> {
    let control = request.control;
    let filter = request.runs(input.offset.0, input.limit.0);
    let listed = control.store.approvals(filter, control.clock.now()).await?;
    let runs: BTreeSet<_> = listed.items.iter().map(|item| item.run.clone()).collect();
    let pending = control.sessions.approvals(request.caller, &Vec::from_iter(runs)).await?;
    let mut pending: BTreeMap<_, _> = pending.into_iter().map(|it| (it.id.clone(), it)).collect();

    // The index may still list an approval that has just been decided.
    let items: Vec<_> = listed.items.iter().filter_map(|item| pending.remove(&item.id)).collect();
    let total = listed.total.saturating_sub(listed.items.len() - items.len());
    Ok(Page { items, total, has_more: listed.has_more, next_offset: listed.next_offset })
}
