//! Reaches a workspace's Feed object.

use edge_model::feed::{Announcement, WebhookDelivery};
use edge_model::{Page, WorkspaceId};
use edge_platform::object;
use edge_ports::{Fault, Feeds, async_trait};
use worker::ObjectNamespace;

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
