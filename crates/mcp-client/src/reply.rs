//! From a server's answer to what a call resolves to.

use edge_mcp_wire::{Object, RpcError, meta, raw};
use edge_model::run::Outcome;
use edge_model::{Reply, ToolError, ToolErrorCode};
use edge_payload::{clip, lossless_json};
use serde_json::{Value, json};

use crate::call::Step;

const MESSAGE_BYTES: usize = 2_000;

pub fn failed(error: ToolError) -> Step {
    Step::Done { reply: error.into(), outcome: Outcome::Failed }
}

/// An answer that does not say what became of the call.
pub fn unreadable(problem: String) -> Step {
    let reply = ToolError::new(ToolErrorCode::UpstreamInvalidResponse, problem).into();
    Step::Done { reply, outcome: Outcome::Unknown }
}

pub fn rpc_error(error: RpcError) -> ToolError {
    let message = format!("MCP error {}: {}", error.code, clip(&error.message, MESSAGE_BYTES));
    ToolError::new(ToolErrorCode::McpToolError, message).with_details(json!({"rpcError": error}))
}

/// A relayed result goes to a client, which gets its integers as they came.
pub fn complete(mut result: Object, relayed: bool) -> Step {
    let mut fields = result.meta();
    fields.remove(meta::SERVER_INFO);
    result.remove("_meta");
    result.remove("resultType");
    if !fields.is_empty() {
        result.set("_meta", &fields);
    }
    let is_error = result.remove("isError").is_some_and(|flag| flag.get() == "true");
    let mut data = raw(&result);
    drop(result);
    if !relayed {
        data = match lossless_json(data.get()) {
            Ok(data) => data,
            Err(cause) => {
                return unreadable(format!("The server's result cannot be read: {cause}"));
            }
        };
    }
    if !is_error {
        return Step::Done { reply: Reply::success(data), outcome: Outcome::Done };
    }
    let details: Value = serde_json::from_str(data.get()).unwrap_or_default();
    let blocks = details.get("content").and_then(Value::as_array).into_iter().flatten();
    let texts: Vec<&str> = blocks.filter_map(|block| block.get("text")?.as_str()).collect();
    let message = match texts.join("\n") {
        text if text.trim().is_empty() => "The tool failed, and did not say why.".to_owned(),
        text => clip(&text, MESSAGE_BYTES).into_owned(),
    };
    failed(ToolError::new(ToolErrorCode::McpToolError, message).with_details(details))
}
