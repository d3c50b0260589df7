//! Validates a call and makes it ready to send, by the kind of its app.

use std::rc::Rc;

use edge_control::Control;
use edge_egress::Client;
use edge_model::run::Outcome;
use edge_model::{Account, Caller, Definitions, SourceKind, Tool, ToolError, ToolErrorCode};
use edge_ports::{Fault, HttpRequest, async_trait};
use edge_runner::{Finished, Outbound, Sent};
use serde_json::Value;

use crate::check::Refusal;
use crate::resolve::{Reach, Resolved};
use crate::upstream::{Decode, Upstream};

pub(crate) struct Call<'a> {
    pub reach: &'a Reach<'a>,
    pub resolved: &'a Resolved<'a>,
    pub tool: Rc<Tool>,
    pub account: Option<&'a Account>,
    pub args: Value,
}

type Encode = fn(&Tool, &Value, Option<&str>, &Definitions) -> Result<HttpRequest, ToolError>;

/// All that could refuse the call does so here, before anyone is asked to approve it.
pub(crate) async fn prepare(
    control: &Rc<Control>,
    mut call: Call<'_>,
) -> Result<Box<dyn Outbound>, Refusal> {
    match call.resolved.app.kind {
        SourceKind::Openapi | SourceKind::Discovery => {
            call.args = edge_openapi::arrange(&call.tool, call.args)?;
            let is_public = edge_openapi::is_public(&call.tool);
            over_http(control, &call, is_public, edge_openapi::request, edge_payload::reply).await
        }
        SourceKind::Graphql => {
            over_http(control, &call, false, edge_graphql::request, edge_graphql::reply).await
        }
        SourceKind::Builtin => {
            call.validated(|_| Ok(())).await?;
            let (caller, path) = (call.reach.caller.clone(), call.resolved.path.clone());
            Ok(Box::new(Builtin { control: control.clone(), caller, path, args: call.args }))
        }
        SourceKind::Mcp => {
            let message = "This release cannot call MCP servers.";
            Err(ToolError::new(ToolErrorCode::ToolUnavailable, message).into())
        }
    }
}

async fn over_http(
    control: &Rc<Control>,
    call: &Call<'_>,
    is_public: bool,
    encode: Encode,
    decode: Decode,
) -> Result<Box<dyn Outbound>, Refusal> {
    let base_url = call.resolved.app.base_url.as_deref();
    let request =
        call.validated(|definitions| encode(&call.tool, &call.args, base_url, definitions)).await?;
    (control.egress.check(&request.url))
        .map_err(|error| ToolError::new(ToolErrorCode::DestinationRefused, error.to_string()))?;
    let client = call.client(control, is_public)?;
    let (budget, effect) = (control.budget.clone(), call.resolved.effect);
    Ok(Box::new(Upstream { client, budget, effect, request, decode }))
}

impl Call<'_> {
    /// Checks the arguments, then does `next` with the definitions that it needs.
    async fn validated<T>(
        &self,
        next: impl Fn(&Definitions) -> Result<T, ToolError>,
    ) -> Result<T, Refusal> {
        let checked = self.reach.library.with_definitions(&self.resolved.version, |definitions| {
            edge_schema::validate(&self.tool.input, &self.args, definitions)?;
            next(definitions)
        });
        Ok(checked.await??)
    }

    /// The guarded client, with the account's credential.
    fn client(&self, control: &Control, is_public: bool) -> Result<Client, Refusal> {
        let Resolved { app, effect, .. } = self.resolved;
        let Some(account) = self.account else {
            if app.needs_account && !is_public {
                let message = format!(
                    "{} needs an account, and has none. Ask a person to connect one: \
                     tools.executor.accounts.create gives the link.",
                    app.slug
                );
                return Err(ToolError::new(ToolErrorCode::ConnectionRejected, message).into());
            }
            return Ok(control.egress.client(None, *effect));
        };
        let provider = (self.reach.config.providers.get(&account.provider))
            .ok_or_else(|| Fault(format!("the provider of {} is missing", account.id)))?;
        let workspace = &self.reach.caller.workspace;
        let credential =
            edge_vault::open_credential(&control.credential_keys, workspace, account, provider)
                .map_err(|cause| {
                    let message =
                        format!("The account {} cannot be opened: {cause}.", account.name);
                    ToolError::new(ToolErrorCode::ConnectionRejected, message)
                })?;
        Ok(control.egress.client(Some(credential), *effect))
    }
}

struct Builtin {
    control: Rc<Control>,
    caller: Caller,
    path: String,
    args: Value,
}

#[async_trait(?Send)]
impl Outbound for Builtin {
    async fn send(self: Box<Self>) -> Sent {
        let reply = self.control.call_tool(&self.caller, &self.path, self.args).await;
        let outcome = match &reply.error {
            None => Outcome::Done,
            // The database may have taken a write that it then failed to confirm.
            Some(error) if error.code == ToolErrorCode::Internal => Outcome::Unknown,
            Some(_) => Outcome::Failed,
        };
        Sent::Finished(Finished { outcome, reply, lease: None })
    }
}
