//! Accounts: named, sealed credentials for a provider.

pub mod fields;
pub mod links;
pub mod moving;

use std::collections::BTreeMap;

use edge_model::{Account, AccountId, App, Config, Page, Provider, ProviderId, Scope};
use edge_ports::Fault;
use edge_store::Change;
use edge_vault::seal_fields;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::fields::Fields;
use crate::access::Request;
use crate::apps::revise;
use crate::error::Result;
use crate::input::{ById, list_input, page};
use crate::operation::{DONE, Done, Handoff};
use crate::{ApiError, names};

list_input!(ListAccounts {
    /// Lists only the accounts that are linked to the app with this slug.
    app: Option<String>,
});

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateAccount {
    /// The slug of the app to link it to.
    app: String,
    name: String,
    /// `org` by default. A `user` account is only ever used for its owner.
    scope: Option<Scope>,
    /// Usually `{token}` or `{username, password}`. `apps.get` lists what each method takes.
    #[schemars(with = "BTreeMap<String, String>", extend("writeOnly" = true))]
    fields: Fields,
    /// Needed only to choose among methods that take the same fields.
    method: Option<String>,
    /// Makes it the account that short addresses use.
    default: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestAccount {
    /// The slug of the app to link it to.
    app: String,
    name: Option<String>,
    scope: Option<Scope>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateAccount {
    id: String,
    name: Option<String>,
    /// Replaces all of its credentials.
    #[schemars(with = "Option<BTreeMap<String, String>>", extend("writeOnly" = true))]
    fields: Option<Fields>,
    /// The method that the new `fields` are for, if it is another.
    #[schemars(extend("writeOnly" = true))]
    method: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Account")]
pub struct AccountView {
    id: AccountId,
    name: String,
    scope: Scope,
    /// It can be linked to any app with this provider.
    provider: ProviderId,
    method: String,
    /// The slugs of the apps that it is linked to.
    apps: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct CreatedAccount {
    #[serde(flatten)]
    account: AccountView,
    /// Why the tools that the account can see could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
}

pub fn is_linked(app: &App, account: &AccountId) -> bool {
    app.links.iter().any(|link| link.account == *account)
}

/// As in a long address.
pub fn qualified_name(account: &Account) -> String {
    format!("{}.{}", account.scope.as_str(), account.name)
}

pub fn provider<'c>(config: &'c Config, id: Option<&ProviderId>) -> Result<&'c Provider> {
    let provider = id.and_then(|id| config.providers.get(id));
    provider.ok_or_else(|| Fault::new("a record names a provider that is not stored").into())
}

fn view(request: &Request<'_>, config: &Config, account: &Account) -> AccountView {
    let apps = config.apps.values().filter(|app| is_linked(app, &account.id));
    let apps = apps.filter(|app| request.sees_app(config, app)).map(|app| app.slug.clone());
    let Account { id, name, scope, provider, method, .. } = account.clone();
    AccountView { id, name, scope, provider, method, apps: apps.collect() }
}

/// The account with these fields, sealed to its id and provider.
fn sealed(request: &Request<'_>, account: Account, fields: &Fields) -> Result<Account> {
    let (keys, random) = (&request.control.credential_keys, &*request.control.random);
    let workspace = &request.caller.workspace;
    let sealed = seal_fields(keys, random, workspace, &account.id, &account.provider, fields)?;
    Ok(Account { sealed, ..account })
}

pub async fn list(request: &Request<'_>, input: ListAccounts) -> Result<Page<AccountView>> {
    let config = request.config().await?;
    let app = input.app.map(|slug| request.app(&config, &slug)).transpose()?;
    let accounts = request.accounts(&config);
    let accounts = accounts.filter(|account| app.is_none_or(|app| is_linked(app, &account.id)));
    let mut accounts: Vec<_> = accounts.collect();
    accounts.sort_by_key(|account| &account.name);
    Ok(page(accounts, input.offset, input.limit).map(|account| view(request, &config, account)))
}

pub async fn get(request: &Request<'_>, input: ById) -> Result<AccountView> {
    let config = request.config().await?;
    Ok(view(request, &config, request.account(&config, &input.id)?))
}

pub async fn create(request: &Request<'_>, input: CreateAccount) -> Result<CreatedAccount> {
    let (scope, owner) = (input.scope.unwrap_or_default(), &request.caller.member);
    request.manage(scope, owner)?;
    let name = names::account_name(&input.name)?;
    let plan = async |config: &Config| {
        let app = request.app(config, &input.app)?;
        let provider = provider(config, app.provider.as_ref())?;
        let (method, fields) = fields::check(provider, input.method.as_deref(), &input.fields)?;
        let account = Account {
            id: AccountId(request.control.random.id("acc")),
            name: name.clone(),
            scope,
            owner: owner.clone(),
            provider: provider.id()?,
            method,
            sealed: String::new(),
        };
        let account = sealed(request, account, &fields)?;
        let link = links::changes(config, app, &account, input.default)?;
        let view = AccountView { apps: vec![app.slug.clone()], ..view(request, config, &account) };
        Ok(([vec![Change::PutAccount(account)], link].concat(), view))
    };
    let account = request.commit(plan).await?;
    let warning = revise::read_with(request, &input.app, &account.id).await.err();
    Ok(CreatedAccount { account, warning: warning.map(|error| error.message) })
}

pub async fn hand_off(request: &Request<'_>, input: RequestAccount) -> Result<Handoff> {
    request.app(&*request.config().await?, &input.app)?;
    let name = input.name.as_deref().map(names::account_name).transpose()?;
    let query = [
        ("app", Some(&*input.app)),
        ("name", name.as_deref()),
        ("scope", input.scope.map(Scope::as_str)),
    ];
    Ok(Handoff::new(request, "/accounts/new", &query))
}

pub async fn update(request: &Request<'_>, input: UpdateAccount) -> Result<AccountView> {
    if input.fields.is_some() {
        request.give_secrets("`fields`")?;
    } else if input.method.is_some() {
        return Err(ApiError::invalid("`method` can only change together with `fields`."));
    }
    let plan = async |config: &Config| {
        let mut account = request.managed_account(config, &input.id)?.clone();
        if let Some(name) = &input.name {
            account.name = names::account_name(name)?;
            let mut apps = config.apps.values().filter(|app| is_linked(app, &account.id));
            apps.try_for_each(|app| links::check_name(config, app, &account))?;
        }
        if let Some(given) = &input.fields {
            let provider = provider(config, Some(&account.provider))?;
            let current = provider.methods.get(&account.method);
            let fits = current.is_some_and(|it| it.fields().into_iter().eq(given.keys()));
            let method = input.method.as_deref().or(fits.then_some(&*account.method));
            let (method, fields) = fields::check(provider, method, given)?;
            account = sealed(request, Account { method, ..account }, &fields)?;
        }
        let view = view(request, config, &account);
        Ok((vec![Change::PutAccount(account)], view))
    };
    request.commit(plan).await
}

pub async fn delete(request: &Request<'_>, input: ById) -> Result<Done> {
    let plan = async |config: &Config| {
        let account = request.managed_account(config, &input.id)?;
        Ok((vec![Change::DeleteAccount(account.id.clone())], DONE))
    };
    request.commit(plan).await
}
