//! Automations, as the HTTP API shows them.

use edge_model::audit::AuditKind;
use edge_model::{MemberId, Millis, Page};
use edge_store::{Automation, AutomationStatus};
use schemars::JsonSchema;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use super::brief::{Brief, Version};
use super::review::Review;
use super::{find, is_open, owner_of};
use crate::ApiError;
use crate::access::Request;
use crate::agents::{SchedulerOrder, Timing};
use crate::authenticate::WORKSPACE_PARAMETER;
use crate::error::Result;
use crate::input::{ById, List, Offset, page};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetAutomation {
    id: String,
    /// The latest, by default.
    #[serde(default)]
    version: Offset,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Automation")]
pub struct AutomationView {
    /// Its runs have this as their `credential`.
    id: String,
    name: String,
    owner: MemberId,
    status: AutomationStatus,
    /// Why it is suspended.
    reason: Option<String>,
    /// The version that runs.
    approved_version: Option<u32>,
    /// If it is not the approved one, it waits for approval.
    latest_version: u32,
    /// Where a person reviews it.
    url: String,
    created_at: Millis,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AutomationDetail {
    #[serde(flatten)]
    automation: AutomationView,
    /// The version that `brief` and `review` are of.
    version: u32,
    brief: Brief,
    review: Review,
    next_at: Option<Millis>,
    /// A time that was skipped, or output that could not be delivered.
    note: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct AutomationSecret {
    /// For Standard Webhooks.
    secret: String,
}

impl AutomationView {
    pub(super) fn of(it: Automation) -> Self {
        Self {
            url: format!(
                "{}/automations/{}?{WORKSPACE_PARAMETER}={}",
                it.origin, it.id, it.workspace
            ),
            id: it.id,
            name: it.name,
            owner: it.owner,
            status: it.status,
            reason: it.reason,
            approved_version: it.approved,
            latest_version: it.latest,
            created_at: it.created_at,
        }
    }
}

pub async fn list(request: &Request<'_>, input: List) -> Result<Page<AutomationView>> {
    let all = request.control.store.automations(&request.caller.workspace).await?;
    Ok(page(all.into_iter().filter(|it| is_open(request, it)), input.offset, input.limit)
        .map(AutomationView::of))
}

pub async fn get(request: &Request<'_>, input: GetAutomation) -> Result<AutomationDetail> {
    let (control, automation) = (request.control, find(request, &input.id).await?);
    let number = if input.version.0 == 0 { automation.latest } else { input.version.0 as u32 };
    if number > automation.latest {
        return Err(ApiError::not_found("version", number));
    }
    let version = Version::read(control, &input.id, number).await?;
    let review = match (automation.status, &version.grants) {
        (AutomationStatus::Cancelled, _) => Review::default(),
        (_, grants) => {
            let mut review =
                control.review(&owner_of(request, &automation, &version).await?, &version).await?;
            if let Some(grants) = grants {
                review.show_frozen(&version.brief, grants);
            }
            review
        }
    };
    let Timing { next_at, note } = match automation.approved {
        Some(_) => control.agents.schedulers.ask(&input.id, &SchedulerOrder::ReadV1).await?,
        None => Timing::default(),
    };
    Ok(AutomationDetail {
        automation: AutomationView::of(automation),
        version: number,
        brief: version.brief,
        review,
        next_at,
        note,
    })
}

pub async fn secret(request: &Request<'_>, ById { id }: ById) -> Result<AutomationSecret> {
    let secret = request.control.automation_secret(&find(request, &id).await?)?;
    request.control.audit(request.event(AuditKind::Access).subject(id)).await?;
    Ok(AutomationSecret { secret: secret.expose_secret().into() })
}
