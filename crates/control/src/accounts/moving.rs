//! What happens to an app's accounts when its provider changes.

use edge_model::{Account, AccountId, App, Config, Link, Policy, PolicyId, Provider};
use edge_store::Change;
use edge_vault::open_fields;

use super::fields::fitting_method;
use super::{is_linked, provider, sealed};
use crate::access::Request;
use crate::error::Result;

/// The changes that carry an app's accounts over to `next`, and the accounts that are unlinked
/// instead. No account is lost: an unlinked one stays as it was.
pub fn changes(
    request: &Request<'_>,
    config: &Config,
    app: &App,
    next: &Provider,
) -> Result<(Vec<Change>, Vec<AccountId>)> {
    let next_id = next.id()?;
    let (mut changes, mut unlinked) = (Vec::new(), Vec::new());
    for link in &app.links {
        let account = config.accounts.get(&link.account);
        let Some(account) = account.filter(|account| account.provider != next_id) else { continue };
        let unlink = Change::DeleteLink(app.id.clone(), account.id.clone());
        let Some(method) =
            method(request, account, provider(config, Some(&account.provider))?, next)
        else {
            changes.push(unlink);
            unlinked.push(account.id.clone());
            continue;
        };
        let fields =
            open_fields(&request.control.credential_keys, &request.caller.workspace, account)?;
        let moved = Account { provider: next_id.clone(), method, ..account.clone() };
        if !config.apps.values().any(|other| other.id != app.id && is_linked(other, &account.id)) {
            changes.push(Change::PutAccount(sealed(request, moved, &fields)?));
            continue;
        }

        // The other apps keep the account. This one gets a copy, under the same rules.
        let random = &request.control.random;
        let id = AccountId(random.id("acc"));
        changes.extend([
            unlink,
            Change::PutAccount(sealed(request, Account { id: id.clone(), ..moved }, &fields)?),
            Change::PutLink(app.id.clone(), Link { account: id.clone(), default: link.default }),
        ]);
        let rules = config.policies.iter().filter(|it| it.account.as_ref() == Some(&account.id));
        changes.extend(rules.map(|rule| {
            let (account, id) = (Some(id.clone()), PolicyId(random.id("pol")));
            Change::AddPolicy(Policy { id, account, ..rule.clone() })
        }));
    }
    Ok((changes, unlinked))
}

/// The method of `next` that the account will use. Only someone who manages an account can send
/// its secret to a new host or in a new way.
fn method(
    request: &Request<'_>,
    account: &Account,
    before: &Provider,
    next: &Provider,
) -> Option<String> {
    let used = before.methods.get(&account.method)?;
    let same = next.methods.iter().find(|(_, method)| *method == used).map(|(name, _)| &**name);
    let method = if request.manages(account.scope, &account.owner) {
        same.or_else(|| fitting_method(next, &used.fields()))
    } else {
        same.filter(|_| next.hosts.is_subset(&before.hosts))
    };
    method.map(str::to_owned)
}
