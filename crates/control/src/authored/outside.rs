//! The installation, as an app's host reaches it.

use edge_apps::{Home, Outside};
use edge_model::{AccountId, AppId, Caller, Effect};
use edge_ports::{Fault, Http, HttpError, HttpRequest, HttpResponse, Sessions, async_trait};

use crate::Control;

#[async_trait(?Send)]
impl Outside for Control {
    async fn fetch(
        &self,
        caller: &Caller,
        account: Option<&AccountId>,
        effect: Effect,
        request: HttpRequest,
    ) -> Result<HttpResponse, HttpError> {
        self.connection(caller, account, effect).confined().send(request).await
    }

    fn sessions(&self) -> &dyn Sessions {
        &*self.sessions
    }

    async fn home(&self, app: &AppId) -> Result<Option<Home>, Fault> {
        Ok(self.store.authored(app).await?.map(|(workspace, slug, version)| Home {
            workspace,
            slug,
            version,
        }))
    }

    async fn reauthenticate(&self, caller: &Caller) -> Result<Option<Caller>, Fault> {
        self.store.reauthenticate(caller).await
    }
}
