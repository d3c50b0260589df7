//! Automations, and their versions.

use edge_model::{MemberId, Millis, WorkspaceId};
use edge_ports::{Fault, Row, Statement, sql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Store;
use crate::columns::{Columns, word};

const COLUMNS: &str = "workspace_id, id, member_id, name, status, reason, approved_number, \
    latest_number, toolkits, addresses, origin, sealed_secret, created_at";

/// `suspended`: a tool has changed or an account has died. `cancelled` is final.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AutomationStatus {
    Draft,
    Active,
    Paused,
    Suspended,
    Cancelled,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Automation {
    pub workspace: WorkspaceId,
    pub id: String,
    pub owner: MemberId,
    pub name: String,
    pub status: AutomationStatus,
    /// Why it is suspended.
    pub reason: Option<String>,
    /// The version that runs.
    pub approved: Option<u32>,
    pub latest: u32,
    /// Of whoever wrote the latest version.
    pub toolkits: Vec<String>,
    /// The short addresses that the approved version may call.
    pub addresses: Vec<String>,
    /// For links.
    pub origin: String,
    /// Signs its output for a webhook. In an envelope of the credential key.
    pub sealed_secret: String,
    pub created_at: Millis,
}

#[derive(Debug, Clone)]
pub enum AutomationChange {
    Put(Automation),
    /// It never changes a version that has been approved.
    PutVersion {
        id: String,
        number: u32,
        sealed: String,
        is_approved: bool,
    },
    Delete(Automation),
}

impl AutomationChange {
    pub(crate) fn statement(&self, workspace: &str, now: Millis) -> Result<Statement, Fault> {
        Ok(match self {
            Self::Put(it) => sql!(
                format!(
                    "INSERT INTO automations ({COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13) \
                     ON CONFLICT (id) DO UPDATE SET name = ?4, status = ?5, reason = ?6, approved_number = ?7, \
                     latest_number = ?8, toolkits = ?9, addresses = ?10, origin = ?11 WHERE automations.workspace_id = ?1"
                ),
                workspace,
                it.id.as_str(),
                it.owner.as_str(),
                it.name.as_str(),
                word(it.status)?,
                it.reason.as_deref(),
                it.approved,
                it.latest,
                serde_json::to_string(&it.toolkits)?,
                serde_json::to_string(&it.addresses)?,
                it.origin.as_str(),
                it.sealed_secret.as_str(),
                it.created_at
            ),
            Self::PutVersion { id, number, sealed, is_approved } => sql!(
                "INSERT INTO automation_versions (workspace_id, automation_id, number, sealed, approved_at) \
                 VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (automation_id, number) DO UPDATE \
                 SET sealed = ?4, approved_at = ?5 WHERE automation_versions.approved_at IS NULL",
                workspace,
                id.as_str(),
                *number,
                sealed.as_str(),
                is_approved.then_some(now)
            ),
            Self::Delete(it) => sql!(
                "DELETE FROM automations WHERE workspace_id = ?1 AND id = ?2",
                workspace,
                it.id.as_str()
            ),
        })
    }
}

impl Store {
    /// Newest first.
    pub async fn automations(&self, workspace: &WorkspaceId) -> Result<Vec<Automation>, Fault> {
        let query = format!(
            "SELECT {COLUMNS} FROM automations WHERE workspace_id = ?1 ORDER BY created_at DESC, id"
        );
        self.all(sql!(query, workspace.as_str()), automation).await
    }

    pub async fn automation(&self, id: &str) -> Result<Option<Automation>, Fault> {
        self.first(sql!(format!("SELECT {COLUMNS} FROM automations WHERE id = ?1"), id), automation)
            .await
    }

    /// In an envelope of the payload key.
    pub async fn automation_version(&self, id: &str, number: u32) -> Result<Option<String>, Fault> {
        let query =
            "SELECT sealed FROM automation_versions WHERE automation_id = ?1 AND number = ?2";
        self.first(sql!(query, id, number), |mut row| row.text()).await
    }
}

fn automation(mut row: Row) -> Result<Automation, Fault> {
    Ok(Automation {
        workspace: row.word()?,
        id: row.text()?,
        owner: row.word()?,
        name: row.text()?,
        status: row.word()?,
        reason: row.optional_text()?,
        approved: row.optional_integer()?.and_then(|it| it.try_into().ok()),
        latest: row.count()?,
        toolkits: row.json()?,
        addresses: row.json()?,
        origin: row.text()?,
        sealed_secret: row.text()?,
        created_at: row.integer()?,
    })
}
