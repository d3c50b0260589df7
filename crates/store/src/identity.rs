//! Workspaces, members and keys: who a credential stands for.

use edge_model::{Actor, Caller, CredentialId, MemberId, Millis, Role, WorkspaceId};
use edge_ports::{Fault, Random, Row, sql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Store;
use crate::columns::{Columns, word};

/// Stands for `EXECUTOR_ADMIN_KEY`, which has no row among the keys.
pub const ADMIN_KEY_CREDENTIAL: &str = "executor_admin_key";

/// An `agent` key runs programs and reads. An `admin` key acts on the HTTP API as the person who
/// made it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyRole {
    Agent,
    Admin,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Key {
    pub id: CredentialId,
    /// The member for whom it acts.
    pub member: MemberId,
    pub name: String,
    pub role: KeyRole,
    pub toolkit: Option<String>,
    pub created_at: Millis,
}

const KEY_HOLDER: &str = "SELECT k.workspace_id, k.member_id, m.role, k.id, k.role AS key_role, \
    k.toolkit, w.revision FROM keys k JOIN members m ON m.id = k.member_id \
    JOIN workspaces w ON w.id = k.workspace_id WHERE k.revoked_at IS NULL";

impl Store {
    /// The holder of a key, with no `origin` yet.
    pub async fn authenticate(&self, token_hash: &str) -> Result<Option<Caller>, Fault> {
        self.first(sql!(format!("{KEY_HOLDER} AND k.token_hash = ?1"), token_hash), caller).await
    }

    /// The owner of the first workspace, with no `origin` yet. Both are made on first use.
    pub async fn first_owner(&self, random: &dyn Random, now: Millis) -> Result<Caller, Fault> {
        if let Some(owner) = self.installed_owner().await? {
            return Ok(owner);
        }
        let (workspace, member) = (random.id("wsp"), random.id("mem"));
        let (workspace, member) = (workspace.as_str(), member.as_str());
        let batch = vec![
            sql!(
                "INSERT INTO workspaces (id, name, revision, created_at) VALUES (?1, ?2, 0, ?3)",
                workspace,
                "Workspace",
                now
            ),
            sql!(
                "INSERT INTO members (id, workspace_id, role, created_at) VALUES (?1, ?2, ?3, ?4)",
                member,
                workspace,
                word(Role::Owner)?,
                now
            ),
            sql!(
                "INSERT INTO installation (id, workspace_id, owner_id) VALUES (1, ?1, ?2)",
                workspace,
                member
            ),
        ];
        // The loser of a race fails here, and takes the winner's workspace.
        let failure = self.batch(batch).await.err();
        let owner = self.installed_owner().await?;
        owner.ok_or_else(|| failure.unwrap_or_else(|| Fault::new("the first workspace is missing")))
    }

    /// The caller as of now, or `None` if its credential has been revoked. What narrowed the
    /// caller before still does.
    pub async fn reauthenticate(&self, before: &Caller) -> Result<Option<Caller>, Fault> {
        let credential = before.credential.as_str();
        let found = if credential == ADMIN_KEY_CREDENTIAL {
            self.installed_owner().await?
        } else {
            self.first(sql!(format!("{KEY_HOLDER} AND k.id = ?1"), credential), caller).await?
        };
        let same = found.filter(|now| now.member == before.member);
        Ok(same.map(|now| Caller { role: now.role, revision: now.revision, ..before.clone() }))
    }

    /// The keys that have not been revoked, oldest first.
    pub async fn keys(&self, workspace: &WorkspaceId) -> Result<Vec<Key>, Fault> {
        let query = sql!(
            "SELECT id, member_id, name, role, toolkit, created_at FROM keys \
             WHERE workspace_id = ?1 AND revoked_at IS NULL ORDER BY created_at, id",
            workspace.as_str()
        );
        self.all(query, |mut row| {
            Ok(Key {
                id: row.word()?,
                member: row.word()?,
                name: row.text()?,
                role: row.word()?,
                toolkit: row.optional_text()?,
                created_at: row.integer()?,
            })
        })
        .await
    }

    async fn installed_owner(&self) -> Result<Option<Caller>, Fault> {
        let query = sql!(
            "SELECT i.workspace_id, i.owner_id, m.role, CAST(?1 AS TEXT) AS id, \
             'admin' AS key_role, NULL AS toolkit, w.revision FROM installation i \
             JOIN members m ON m.id = i.owner_id JOIN workspaces w ON w.id = i.workspace_id",
            ADMIN_KEY_CREDENTIAL
        );
        self.first(query, caller).await
    }
}

fn caller(mut row: Row) -> Result<Caller, Fault> {
    Ok(Caller {
        workspace: row.word()?,
        member: row.word()?,
        role: row.word()?,
        credential: row.word()?,
        actor: match row.word()? {
            KeyRole::Admin => Actor::Person,
            KeyRole::Agent => Actor::Agent,
        },
        toolkits: row.optional_text()?.into_iter().collect(),
        revision: row.count()?,
        origin: String::new(),
    })
}
