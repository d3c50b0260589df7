//! An account's fields, sealed to the account and its provider. Since a provider's id covers its
//! hosts, pointing an account's row at other hosts makes it unreadable.

use std::collections::BTreeMap;

use edge_model::{Account, AccountId, Credential, Provider, ProviderId, WorkspaceId};
use edge_ports::Random;
use secrecy::{ExposeSecret, SecretString};

use crate::{Keyring, VaultError};

type Fields = BTreeMap<String, SecretString>;

fn identity(workspace: &WorkspaceId, account: &AccountId, provider: &ProviderId) -> String {
    format!("account/{workspace}/{account}/{provider}")
}

pub fn seal_fields(
    keys: &Keyring,
    random: &dyn Random,
    workspace: &WorkspaceId,
    account: &AccountId,
    provider: &ProviderId,
    fields: &Fields,
) -> Result<String, VaultError> {
    let exposed: BTreeMap<_, _> =
        fields.iter().map(|(name, value)| (name, value.expose_secret())).collect();
    let json = serde_json::to_string(&exposed).map_err(|_| VaultError::Unreadable)?;
    keys.seal_text(random, &identity(workspace, account, provider), &json)
}

pub fn open_fields(
    keys: &Keyring,
    workspace: &WorkspaceId,
    account: &Account,
) -> Result<Fields, VaultError> {
    let json =
        keys.open_text(&identity(workspace, &account.id, &account.provider), &account.sealed)?;
    serde_json::from_str(&json).map_err(|_| VaultError::Unreadable)
}

pub fn open_credential(
    keys: &Keyring,
    workspace: &WorkspaceId,
    account: &Account,
    provider: &Provider,
) -> Result<Credential, VaultError> {
    if provider.id().ok().as_ref() != Some(&account.provider) {
        return Err(VaultError::Unreadable);
    }
    let method = (provider.methods.get(&account.method))
        .ok_or_else(|| VaultError::UnknownMethod(account.method.clone()))?;
    let fields = open_fields(keys, workspace, account)?;
    Ok(Credential { method: method.clone(), hosts: provider.hosts.clone(), fields })
}
