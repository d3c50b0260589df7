//! Every management operation.

use http::Method;

use crate::access::{Access, Floor};
use crate::accounts::links;
use crate::apps::{create, review, revise, versions};
use crate::operation::{Handler, Operation, handler};
use crate::{accounts, apps, catalog, keys, policies, runs, toolkits, tools};

/// `operation!(name, METHOD path, summary, function, field: value, …)`. Unless it says otherwise,
/// any member may call it, it is a tool, and as a tool a write waits for a person.
macro_rules! operation {
    ($name:literal, $method:ident $path:literal, $summary:literal, $function:path
     $(, $field:ident: $value:expr)* $(,)?) => {{
        const HANDLER: Handler = handler!($function);
        #[allow(unused_mut)]
        let mut operation = Operation {
            name: $name,
            method: Method::$method,
            path: concat!("/api/v1", $path),
            summary: $summary,
            description: "",
            access: Access::Member,
            floor: Floor::Human,
            handler: HANDLER,
            tool: Some(HANDLER),
            takes_source: false,
        };
        $(operation.$field = $value;)*
        operation
    }};
}

#[rustfmt::skip]
pub static OPERATIONS: &[Operation] = &[
    operation!("apps.list", GET "/apps", "List the apps", apps::list),
    operation!("apps.create", POST "/apps", "Add an app by importing an API description", create::create,
        description: "Takes OpenAPI, Swagger, Google Discovery or GraphQL, from a URL or as text. \
            It answers once the tools are callable.",
        floor: Floor::NewApp, takes_source: true),
    operation!("apps.get", GET "/apps/{slug}", "Show an app, with its accounts and the fields that they take", apps::get),
    operation!("apps.update", PATCH "/apps/{slug}", "Change an app's title, server address or authentication", revise::update,
        description: "A new address or authentication makes a new version from the retained source.",
        floor: Floor::AppWithoutAccounts),
    operation!("apps.delete", DELETE "/apps/{slug}", "Delete an app, its versions and the rules that name it", apps::delete,
        description: "Its accounts stay, and can be linked to another app."),
    operation!("apps.refresh", POST "/apps/{slug}/refresh", "Read an app's source again", revise::refresh,
        description: "New and changed writes, a write that became a read, and new hosts or \
            authentication are held until a person accepts the version.",
        floor: Floor::AppWithoutAccounts, takes_source: true),
    operation!("tools.list", GET "/apps/{slug}/tools", "List an app's callable tools", tools::list),
    operation!("catalog.search", GET "/catalog", "Search the catalog of popular services", catalog::search,
        description: "Each has the `slug`, `source`, `baseUrl` and `auth` for `apps.create`, and says where to get a key."),

    operation!("versions.list", GET "/apps/{slug}/versions", "List an app's versions, newest first", versions::list),
    operation!("versions.get", GET "/apps/{slug}/versions/{version}", "Show a version, with its import report", versions::get),
    operation!("versions.diff", GET "/apps/{slug}/versions/{version}/diff", "List the tools that a version adds, changes and removes", versions::diff),
    operation!("versions.source", GET "/apps/{slug}/versions/{version}/source", "Read a piece of a version's retained source", versions::source),
    operation!("versions.accept", POST "/apps/{slug}/versions/{version}/accept", "Accept a version's held changes", review::accept,
        description: "If its hosts or authentication are new, the app's accounts move with it.",
        tool: None),
    operation!("versions.reject", POST "/apps/{slug}/versions/{version}/reject", "Reject a version's held changes", review::reject),
    operation!("versions.rollback", POST "/apps/{slug}/versions/{version}/rollback", "Make an earlier version active again", review::rollback),

    operation!("accounts.list", GET "/accounts", "List the accounts", accounts::list),
    operation!("accounts.create", POST "/accounts", "Connect an account to an app", accounts::create,
        description: "As a tool it takes no credentials, and returns a link at which a person enters them.",
        tool: Some(handler!(accounts::hand_off))),
    operation!("accounts.get", GET "/accounts/{id}", "Show an account, without its credentials", accounts::get),
    operation!("accounts.update", PATCH "/accounts/{id}", "Rename an account, or replace its credentials", accounts::update,
        description: "Only a person can replace credentials."),
    operation!("accounts.delete", DELETE "/accounts/{id}", "Delete an account and the rules that name it", accounts::delete),
    operation!("accounts.link", PUT "/apps/{slug}/accounts/{id}", "Link an account to an app, or make it the app's default", links::link,
        description: "The app and the account must have the same provider."),
    operation!("accounts.unlink", DELETE "/apps/{slug}/accounts/{id}", "Unlink an account from an app", links::unlink),

    operation!("policies.list", GET "/policies", "List the policy rules", policies::list),
    operation!("policies.create", POST "/policies", "Add a rule that allows, holds or blocks calls", policies::create),
    operation!("policies.delete", DELETE "/policies/{id}", "Delete a policy rule", policies::delete),

    operation!("keys.list", GET "/keys", "List the keys, without their tokens", keys::list),
    operation!("keys.create", POST "/keys", "Make a key for an agent or an admin", keys::create,
        description: "The token is shown once. As a tool it returns a link at which a person makes the key.",
        tool: Some(handler!(keys::hand_off))),
    operation!("keys.revoke", DELETE "/keys/{id}", "Revoke a key", keys::revoke),

    operation!("toolkits.list", GET "/toolkits", "List the toolkits", toolkits::list),
    operation!("toolkits.create", POST "/toolkits", "Make a toolkit: a named subset of tools", toolkits::create,
        access: Access::Admin),
    operation!("toolkits.update", PATCH "/toolkits/{slug}", "Replace a toolkit's patterns", toolkits::update,
        access: Access::Admin),
    operation!("toolkits.delete", DELETE "/toolkits/{slug}", "Delete a toolkit that no key uses", toolkits::delete,
        access: Access::Admin),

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
