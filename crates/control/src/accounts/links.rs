//! Which accounts an app may use.

use edge_model::{Account, App, Config, Link, Scope};
use edge_store::Change;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{is_linked, qualified_name};
use crate::ApiError;
use crate::access::Request;
use crate::apps::revise;
use crate::error::Result;
use crate::operation::{DONE, Done};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkAccount {
    /// The app's.
    slug: String,
    /// The account's.
    id: String,
    /// Whether short addresses use this account. A member's own default wins over the workspace's.
    default: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UnlinkAccount {
    /// The app's.
    slug: String,
    /// The account's.
    id: String,
}

pub async fn link(request: &Request<'_>, input: LinkAccount) -> Result<Done> {
    let plan = async |config: &Config| {
        let app = request.app(config, &input.slug)?;
        let account = request.managed_account(config, &input.id)?;
        if app.provider.as_ref() != Some(&account.provider) {
            return Err(ApiError::conflict(format!(
                "`{}` has other hosts or authenticates in another way than the account `{}` was \
                 made for. Create an account for it instead.",
                app.slug, account.name
            )));
        }
        Ok((changes(config, app, account, input.default)?, DONE))
    };
    request.commit(plan).await?;
    // A refresh tries again, and says why it fails.
    revise::read_with(request, &input.slug, &input.id.as_str().into()).await.ok();
    Ok(DONE)
}

pub async fn unlink(request: &Request<'_>, input: UnlinkAccount) -> Result<Done> {
    let plan = async |config: &Config| {
        let app = request.app(config, &input.slug)?;
        let account = request.managed_account(config, &input.id)?;
        if !is_linked(app, &account.id) {
            return Err(ApiError::not_found("linked account", &input.id));
        }
        Ok((vec![Change::DeleteLink(app.id.clone(), account.id.clone())], DONE))
    };
    request.commit(plan).await?;
    crate::authored::deploy::reshape(request, &input.slug).await.ok();
    Ok(DONE)
}

/// Links the account. `None` leaves it the default if it is.
pub fn changes(
    config: &Config,
    app: &App,
    account: &Account,
    default: Option<bool>,
) -> Result<Vec<Change>> {
    check_name(config, app, account)?;
    let put = |account: &Account, default| {
        Change::PutLink(app.id.clone(), Link { account: account.id.clone(), default })
    };
    let was_default = app.links.iter().any(|link| link.account == account.id && link.default);
    let default = default.unwrap_or(was_default);
    let displaced = peers(config, app, account).filter(|(link, _)| default && link.default);
    Ok(displaced.map(|(_, peer)| put(peer, false)).chain([put(account, default)]).collect())
}

/// A long address must name one account.
pub fn check_name(config: &Config, app: &App, account: &Account) -> Result<()> {
    if peers(config, app, account).any(|(_, peer)| peer.name == account.name) {
        return Err(ApiError::conflict(format!(
            "`{}` already has an account `{}`. Choose another name, or update that one.",
            app.slug,
            qualified_name(account)
        )));
    }
    Ok(())
}

/// The app's other accounts of the same scope and, for the scope `user`, the same owner.
fn peers<'c>(
    config: &'c Config,
    app: &'c App,
    account: &'c Account,
) -> impl Iterator<Item = (&'c Link, &'c Account)> {
    (app.links.iter())
        .filter_map(|link| Some((link, config.accounts.get(&link.account)?)))
        .filter(|(_, peer)| peer.id != account.id && peer.scope == account.scope)
        .filter(|(_, peer)| peer.scope == Scope::Org || peer.owner == account.owner)
}
