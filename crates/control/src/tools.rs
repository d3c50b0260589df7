//! An app's tools.

use edge_model::{Action, Effect, Page};
use edge_policy::Rules;
use schemars::JsonSchema;
use serde::Serialize;

use crate::access::Request;
use crate::builtin;
use crate::error::Result;
use crate::input::{list_input, page};

list_input!(ListTools { slug: String });

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Tool")]
pub struct ToolView {
    /// The short address.
    path: String,
    effect: Effect,
    /// The source's name for it, such as `GET /pets/{id}` or `Query.viewer`.
    operation: String,
    description: String,
    deprecated: bool,
    /// A change to it is held, so it is still as it was last accepted.
    held: bool,
}

/// A person also sees the tools that a rule blocks. An agent does not, as in a search.
pub async fn list(request: &Request<'_>, input: ListTools) -> Result<Page<ToolView>> {
    let config = request.config().await?;
    let app = match input.slug.as_str() {
        builtin::SLUG => builtin::app(),
        slug => request.app(&config, slug)?,
    };
    let view = request.control.library.reach(&config, request.caller, app).await?;
    let rules = Rules::new(&config, request.caller);
    let linked = request.accounts(&config).filter(|it| crate::accounts::is_linked(app, &it.id));
    let mut accounts: Vec<_> = linked.map(|account| Some(&account.id)).collect();
    if accounts.is_empty() {
        accounts.push(None);
    }
    let is_open = |address: &str, effect| {
        accounts.iter().any(|account| rules.decide(address, effect, *account) != Action::Block)
    };
    let entries = (view.entries())
        .map(|entry| (format!("{}.{}", app.slug, entry.path), entry))
        .filter(|(address, _)| rules.in_toolkits(address))
        .filter(|(address, entry)| request.is_person() || is_open(address, entry.effect));
    Ok(page(entries, input.offset, input.limit).map(|(path, entry)| ToolView {
        path,
        effect: entry.effect,
        operation: entry.operation.into(),
        description: entry.description.into(),
        deprecated: entry.deprecated,
        held: app.held.contains_key(entry.path),
    }))
}
