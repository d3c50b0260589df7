//! Policy rules.

use edge_model::{AccountId, Action, App, Config, Page, Policy, PolicyId, Scope};
use edge_policy::{Pattern, Rules};
use edge_store::Change;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Request;
use crate::accounts::{is_linked, qualified_name};
use crate::error::Result;
use crate::input::{ById, List, page};
use crate::operation::{DONE, Done};
use crate::{ApiError, builtin, names};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreatePolicy {
    /// Matches short addresses. An inner `*` is one segment, and a trailing `*` is the rest.
    pattern: String,
    // `approve` is another word for `allow`.
    #[schemars(extend("enum" = ["allow", "approve", "require_approval", "require_human", "block"]))]
    action: Action,
    /// `org` by default. A `user` rule can tighten the workspace's rules, and never loosens them.
    scope: Option<Scope>,
    /// Limits the rule to one account: its id, its name, or `<scope>.<name>`.
    account: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Policy")]
pub struct PolicyView {
    id: PolicyId,
    pattern: String,
    action: Action,
    scope: Scope,
    account: Option<AccountId>,
}

#[derive(Serialize, JsonSchema)]
pub struct CreatedPolicy {
    #[serde(flatten)]
    policy: PolicyView,
    /// How many tools it covers now.
    matches: usize,
}

fn view(policy: &Policy) -> PolicyView {
    let Policy { id, pattern, action, scope, account, .. } = policy.clone();
    PolicyView { id, pattern, action, scope, account }
}

fn seen<'c>(request: &Request<'_>, config: &'c Config) -> impl Iterator<Item = &'c Policy> {
    config.policies.iter().filter(|policy| request.sees(policy.scope, &policy.owner))
}

pub async fn list(request: &Request<'_>, input: List) -> Result<Page<PolicyView>> {
    let config = request.config().await?;
    Ok(page(seen(request, &config), input.offset, input.limit).map(view))
}

pub async fn create(request: &Request<'_>, input: CreatePolicy) -> Result<CreatedPolicy> {
    let (scope, owner) = (input.scope.unwrap_or_default(), &request.caller.member);
    request.manage(scope, owner)?;
    let pattern = names::pattern(&input.pattern)?;
    let plan = async |config: &Config| {
        let apps = (config.apps.values().chain([builtin::app()]))
            .filter(|app| pattern.app().is_none_or(|slug| slug == app.slug))
            .filter(|app| request.sees_app(config, app));
        let mut apps: Vec<_> = apps.collect();
        let account = input.account.as_deref().map(|name| account(request, config, &apps, name));
        let account = account.transpose()?;
        apps.retain(|app| account.as_ref().is_none_or(|account| is_linked(app, account)));
        let policy = Policy {
            id: PolicyId(request.control.random.id("pol")),
            pattern: input.pattern.clone(),
            action: input.action,
            scope,
            owner: owner.clone(),
            account,
        };
        let matches = count(request, config, apps, &pattern).await?;
        let created = CreatedPolicy { policy: view(&policy), matches };
        Ok((vec![Change::AddPolicy(policy)], created))
    };
    request.commit(plan).await
}

pub async fn delete(request: &Request<'_>, input: ById) -> Result<Done> {
    let plan = async |config: &Config| {
        let policy = seen(request, config).find(|policy| policy.id.as_str() == input.id);
        let policy = policy.ok_or_else(|| ApiError::not_found("rule", &input.id))?;
        request.manage(policy.scope, &policy.owner)?;
        Ok((vec![Change::DeletePolicy(policy.id.clone())], DONE))
    };
    request.commit(plan).await
}

/// A name is looked for among the accounts of the apps that the rule may cover.
fn account(request: &Request<'_>, config: &Config, apps: &[&App], name: &str) -> Result<AccountId> {
    if let Ok(account) = request.account(config, name) {
        return Ok(account.id.clone());
    }
    let mut named = (request.accounts(config))
        .filter(|account| account.name == name || qualified_name(account) == name)
        .filter(|account| apps.iter().any(|app| is_linked(app, &account.id)));
    match (named.next(), named.next()) {
        (Some(account), None) => Ok(account.id.clone()),
        (None, _) => Err(ApiError::not_found("linked account", name)),
        (Some(one), Some(other)) => Err(ApiError::invalid(format!(
            "Several accounts are called `{name}`, such as {} and {}. Give `account` as an id.",
            one.id, other.id
        ))),
    }
}

async fn count(
    request: &Request<'_>,
    config: &Config,
    apps: Vec<&App>,
    pattern: &Pattern,
) -> Result<usize> {
    let rules = Rules::new(config, request.caller);
    let mut matches = 0;
    for view in request.control.library.views(apps).await {
        let view = view?;
        let addresses = view.entries().map(|entry| format!("{}.{}", view.slug(), entry.path));
        matches += addresses.filter(|it| pattern.matches(it) && rules.in_toolkits(it)).count();
    }
    Ok(matches)
}
