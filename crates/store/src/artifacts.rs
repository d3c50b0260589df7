//! Artifacts. A member's id belongs to one workspace, so it is enough to find theirs.

use edge_model::{Caller, MemberId, Millis};
use edge_ports::{Fault, Row, sql};

use crate::Store;
use crate::columns::Columns;

const COLUMNS: &str = "id, title, description, toolkits, created_at, updated_at";

#[derive(Debug, Clone, PartialEq)]
pub struct Artifact {
    pub id: String,
    pub title: String,
    pub description: String,
    /// Those of whoever saved its JSX.
    pub toolkits: Vec<String>,
    pub created_at: Millis,
    pub updated_at: Millis,
}

impl Store {
    /// The last saved first.
    pub async fn artifacts(&self, member: &MemberId) -> Result<Vec<Artifact>, Fault> {
        let query = format!(
            "SELECT {COLUMNS} FROM artifacts WHERE member_id = ?1 ORDER BY updated_at DESC, id"
        );
        self.all(sql!(query, member.as_str()), |mut row| artifact(&mut row)).await
    }

    /// With its JSX, in an envelope of the payload key.
    pub async fn artifact(
        &self,
        member: &MemberId,
        id: &str,
    ) -> Result<Option<(Artifact, String)>, Fault> {
        let query =
            format!("SELECT {COLUMNS}, sealed FROM artifacts WHERE member_id = ?1 AND id = ?2");
        self.first(sql!(query, member.as_str(), id), |mut row| {
            Ok((artifact(&mut row)?, row.text()?))
        })
        .await
    }

    pub async fn put_artifact(
        &self,
        owner: &Caller,
        it: &Artifact,
        sealed: &str,
    ) -> Result<(), Fault> {
        let put = sql!(
            format!(
                "INSERT INTO artifacts ({COLUMNS}, sealed, workspace_id, member_id) \
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (id) DO UPDATE \
                 SET title = ?2, description = ?3, toolkits = ?4, updated_at = ?6, sealed = ?7"
            ),
            it.id.as_str(),
            it.title.as_str(),
            it.description.as_str(),
            serde_json::to_string(&it.toolkits)?,
            it.created_at,
            it.updated_at,
            sealed,
            owner.workspace.as_str(),
            owner.member.as_str()
        );
        self.batch(vec![put]).await.map(drop)
    }

    pub async fn delete_artifact(&self, id: &str) -> Result<(), Fault> {
        self.batch(vec![sql!("DELETE FROM artifacts WHERE id = ?1", id)]).await.map(drop)
    }
}

fn artifact(row: &mut Row) -> Result<Artifact, Fault> {
    Ok(Artifact {
        id: row.text()?,
        title: row.text()?,
        description: row.text()?,
        toolkits: row.json()?,
        created_at: row.integer()?,
        updated_at: row.integer()?,
    })
}
