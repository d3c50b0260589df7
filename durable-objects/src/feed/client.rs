//! Reaches a workspace's Feed object.

use edge_model::feed::{Announcement, WebhookDelivery};
use edge_model::{Caller, Page, WorkspaceId};
use edge_platform::object;
use edge_ports::{Fault, Feeds, async_trait};
use worker::{Env, Method, ObjectNamespace, Request, Url, WebSocket};

use super::Message;

pub struct FeedObjects(pub ObjectNamespace);

impl FeedObjects {
    async fn send(&self, workspace: &WorkspaceId, message: Message) -> Result<Vec<u8>, Fault> {
        object::call(&self.0, workspace.as_str(), &serde_json::to_vec(&message)?).await
    }
}

#[async_trait(?Send)]
impl Feeds for FeedObjects {
    async fn publish(
        &self,
        workspace: &WorkspaceId,
        announcements: Vec<Announcement>,
    ) -> Result<(), Fault> {
        let message = Message::Publish { workspace: workspace.clone(), announcements };
        self.send(workspace, message).await.map(drop)
    }

    async fn deliveries(
        &self,
        workspace: &WorkspaceId,
        offset: usize,
        limit: usize,
    ) -> Result<Page<WebhookDelivery>, Fault> {
        let answer = self.send(workspace, Message::Deliveries { offset, limit }).await?;
        Ok(serde_json::from_slice(&answer)?)
    }
}

/// The client's end of a socket on which the caller hears from its workspace's feed.
pub async fn listen(env: &Env, caller: &Caller) -> Result<WebSocket, Fault> {
    let query = [("caller", serde_json::to_string(caller)?)];
    let url = Url::parse_with_params("https://object/", query).map_err(Fault::new)?;
    let upgrade = async {
        let request = Request::new(url.as_str(), Method::Get)?;
        request.headers().set("upgrade", "websocket")?;
        let stub = env.durable_object("FEED")?.get_by_name(caller.workspace.as_str())?;
        stub.fetch_with_request(request).await
    };
    let response = upgrade.await.map_err(Fault::new)?;
    response.websocket().ok_or_else(|| Fault::new("the Feed object gave no WebSocket"))
}

/// The object's side of [`listen`].
pub(super) fn caller_of(request: &Request) -> Result<Caller, Fault> {
    let url = request.url().map_err(Fault::new)?;
    let (_, caller) = url.query_pairs().next().unwrap_or_default();
    Ok(serde_json::from_str(&caller)?)
}
