//! The credentials that a person enters.

use std::collections::{BTreeMap, BTreeSet};

use edge_model::{AuthMethod, Placement, Provider};
use secrecy::{ExposeSecret, SecretString};

use crate::ApiError;
use crate::error::Result;

pub type Fields = BTreeMap<String, SecretString>;

const LONGEST_SECRET: usize = 16 * 1024;

/// Of the methods that take exactly these fields, the one that exposes them least.
pub fn fitting_method<'p>(provider: &'p Provider, fields: &BTreeSet<&str>) -> Option<&'p str> {
    let exposure = |placement: &Placement| match placement {
        Placement::Bearer { .. } => 0,
        Placement::Basic | Placement::Header { .. } => 1,
        Placement::Query { .. } => 2,
        Placement::Cookie { .. } => 3,
    };
    (provider.methods.iter())
        .filter(|(_, method)| method.fields() == *fields)
        .min_by_key(|(_, method)| method.placements.iter().map(exposure).max())
        .map(|(name, _)| name.as_str())
}

/// The method that `fields` are for, and the fields as they will be sent.
pub fn check(
    provider: &Provider,
    method: Option<&str>,
    fields: &Fields,
) -> Result<(String, Fields)> {
    let given = fields.keys().map(String::as_str).collect();
    let chosen = (method.or_else(|| fitting_method(provider, &given)))
        .and_then(|name| provider.methods.get_key_value(name))
        .filter(|(_, method)| method.fields() == given);
    let (name, method) = chosen.ok_or_else(|| mismatch(provider))?;

    let mut checked = Fields::new();
    for placement in &method.placements {
        for field in placement.fields() {
            let value = fields.get(field).map_or("", ExposeSecret::expose_secret);
            let value = sendable(placement, field, value)
                .map_err(|cause| ApiError::invalid(format!("`fields.{field}` {cause}.")))?;
            checked.insert(field.to_owned(), value.into());
        }
    }
    if checked.values().all(|value| value.expose_secret().is_empty()) {
        return Err(ApiError::invalid("`fields` holds only empty values."));
    }
    Ok((name.clone(), checked))
}

/// The value without the whitespace that pasting adds, or why it cannot be sent.
pub fn sendable<'v>(placement: &Placement, field: &str, value: &'v str) -> Result<&'v str, String> {
    // Either half of a basic pair may be empty, and a password may start or end in a space.
    let is_basic = *placement == Placement::Basic;
    let value = if is_basic { value.trim_end_matches(['\r', '\n']) } else { value.trim() };
    let cause = match placement {
        _ if value.len() > LONGEST_SECRET => {
            return Err(format!("is longer than the limit of {LONGEST_SECRET} bytes"));
        }
        _ if value.contains(char::is_control) => "holds a line break or a control character",
        Placement::Basic if field == "username" && value.contains(':') => "cannot hold a colon",
        Placement::Basic => return Ok(value),
        _ if value.is_empty() => "is empty",
        Placement::Query { .. } => return Ok(value),
        _ if !value.is_ascii() => "holds a character that a header cannot carry",
        Placement::Cookie { .. } if value.contains(';') => "cannot hold a semicolon",
        _ => return Ok(value),
    };
    Err(cause.to_owned())
}

fn mismatch(provider: &Provider) -> ApiError {
    if provider.methods.is_empty() {
        return ApiError::invalid(
            "This app has no way to authenticate, so it takes no account. If the service needs \
             credentials, first set `auth` with `apps.update`.",
        );
    }
    let describe = |(name, method): (&String, &AuthMethod)| {
        format!("{{{}}} for the method `{name}`", Vec::from_iter(method.fields()).join(", "))
    };
    let ways: Vec<_> = provider.methods.iter().map(describe).collect();
    ApiError::invalid(format!("`fields` must be exactly {}.", ways.join(", or ")))
}
