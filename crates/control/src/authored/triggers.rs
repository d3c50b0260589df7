//! An authored app's schedules and webhooks, from outside its object.

use std::collections::BTreeSet;

use edge_apps::limits::DELIVERY_BYTES;
use edge_apps::{Delivery, Receipt, TriggerView};
use edge_model::audit::AuditKind;
use edge_model::{AppId, Config, Page, SourceKind};
use edge_store::Change;
use http::HeaderMap;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use super::expect;
use crate::access::Request;
use crate::error::Result;
use crate::input::{list_input, page};
use crate::{ApiError, Control, ErrorCode, HttpInput};

const SECRET_BYTES: std::ops::RangeInclusive<usize> = 16..=512;

list_input!(ListTriggers { slug: String });

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookSecret {
    slug: String,
    /// The webhook's.
    name: String,
    /// One that the service has issued, in place of the one that is there.
    #[schemars(with = "Option<String>", extend("writeOnly" = true))]
    secret: Option<SecretString>,
}

#[derive(Serialize, JsonSchema)]
pub struct RevealedSecret {
    secret: String,
}

pub async fn list(request: &Request<'_>, input: ListTriggers) -> Result<Page<TriggerView>> {
    let config = request.config().await?;
    let app = expect(request.managed_app(&config, &input.slug)?)?;
    Ok(page(request.control.authored.hosts.triggers(&app.id).await?, input.offset, input.limit))
}

pub async fn secret(request: &Request<'_>, input: WebhookSecret) -> Result<RevealedSecret> {
    let (config, control) = (request.config().await?, request.control);
    let app = expect(request.managed_app(&config, &input.slug)?)?;
    let given = input.secret.map(|it| it.expose_secret().trim().to_owned());
    if given.as_ref().is_some_and(|it| !SECRET_BYTES.contains(&it.len())) {
        return Err(ApiError::invalid("`secret` has 16 to 512 characters."));
    }
    let kind = if given.is_some() { AuditKind::Change } else { AuditKind::Access };
    control.audit(request.event(kind).subject(format!("{}/{:.128}", app.slug, input.name))).await?;
    let secret = control.authored.hosts.secret(&app.id, &input.name, given).await?;
    Ok(RevealedSecret {
        secret: secret.ok_or_else(|| ApiError::not_found("webhook", &input.name))?,
    })
}

impl Request<'_> {
    /// Tells the apps that have a new version, or an account to subscribe with. One that does not
    /// hear looks for itself a minute after its build, and daily.
    pub(crate) async fn reconcile_triggers(&self, config: &Config, changes: &[Change]) {
        let is_authored =
            |id: &AppId| config.apps.values().any(|it| it.id == *id && it.kind == SourceKind::Code);
        let apps = changes.iter().filter_map(|change| match change {
            Change::AddApp(app, _) if app.kind == SourceKind::Code => Some(&app.id),
            Change::Activate(id, _) | Change::PutLink(id, _) if is_authored(id) => Some(id),
            _ => None,
        });
        for app in BTreeSet::from_iter(apps) {
            self.control.authored.hosts.reconcile(app, &self.caller.origin).await.ok();
        }
    }
}

impl Control {
    /// Returns once the delivery's run is durable.
    pub async fn deliver(&self, headers: &HeaderMap, mut input: HttpInput) -> Result<()> {
        let mut path = std::mem::take(&mut input.path).into_iter().map(|(_, value)| value);
        let (app, webhook) =
            (AppId(path.next().unwrap_or_default()), path.next().unwrap_or_default());
        let absent = ApiError::not_found("webhook", &webhook);
        // First, so that a made-up id starts no object.
        if self.store.authored(&app).await?.is_none() {
            return Err(absent);
        }
        let body = String::from_utf8(input.bytes(DELIVERY_BYTES).await?)
            .map_err(|_| ApiError::invalid("A delivery's body must be UTF-8."))?;
        let headers = headers
            .iter()
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
        // A page of ours could be made to post here, with the viewer's cookie.
        let headers =
            headers.filter(|(name, _)| name != "cookie" && name != "authorization").collect();
        match self.authored.hosts.receive(&app, Delivery { webhook, headers, body }).await? {
            Receipt::Accepted => Ok(()),
            Receipt::NoSuchWebhook => Err(absent),
            Receipt::BadSignature => Err(ApiError::new(
                ErrorCode::Unauthorized,
                "The signature is missing, wrong or too old.",
            )),
            Receipt::NoAuthor => Err(ApiError::new(
                ErrorCode::NotConfigured,
                "Whoever deployed the app is no longer a member. Deploy it again.",
            )),
        }
    }
}
