//! What a host needs of the rest of the installation.

use edge_model::{AccountId, AppId, Caller, Effect, VersionId, WorkspaceId};
use edge_ports::{Fault, HttpError, HttpRequest, HttpResponse, Sessions, async_trait};

/// An app as the database has it now.
pub struct Home {
    pub workspace: WorkspaceId,
    pub slug: String,
    pub version: VersionId,
}

#[async_trait(?Send)]
pub trait Outside {
    /// Through the guarded fetch, following no redirect to a host that is not the account's.
    async fn fetch(
        &self,
        caller: &Caller,
        account: Option<&AccountId>,
        effect: Effect,
        request: HttpRequest,
    ) -> Result<HttpResponse, HttpError>;

    fn sessions(&self) -> &dyn Sessions;

    async fn home(&self, app: &AppId) -> Result<Option<Home>, Fault>;

    /// The caller as of now, or `None` if it may no longer act.
    async fn reauthenticate(&self, caller: &Caller) -> Result<Option<Caller>, Fault>;
}
