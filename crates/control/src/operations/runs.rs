//! Operations on runs and approvals.

use crate::{Operation, runs};

#[rustfmt::skip]
pub static OPERATIONS: &[Operation] = &[
    operation!("approvals.list", GET "/approvals", "List the pending approvals, oldest first", runs::approvals),
    operation!("approvals.decide", POST "/approvals/{id}", "Accept or decline a pending call", runs::decide,
        description: "An accepted call is sent at once, and the run goes on by itself.",
        tool: None),
    operation!("runs.list", GET "/runs", "List the run history, newest first", runs::list),
    operation!("runs.get", GET "/runs/{executionId}", "Show a run's status and calls", runs::get),
    operation!("runs.result", GET "/runs/{executionId}/result", "Read the whole result of a completed run", runs::result,
        description: "Use it when the answer to `execute` was cut."),
    operation!("runs.cancel", POST "/runs/{executionId}/cancel", "Cancel a run and withdraw its approvals", runs::cancel),
];
