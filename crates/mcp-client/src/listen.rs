//! Change notifications (2026-07-28, Subscriptions), from a server of any revision.

use edge_mcp_wire::{Message, Object, RpcError};
use edge_model::ToolError;
use edge_ports::{Http, within};
use futures::future::{Either, select};
use serde_json::{Value, json};

use crate::call::Line;
use crate::channel::{Channel, Transport};
use crate::events::Event;
use crate::failure::Failure;
use crate::flight::{standing, to_value};
use crate::reply::rpc_error;
use crate::request::Request;
use crate::upstream::{COURTESY, Upstream};

impl Upstream {
    /// Passes on what the server announces until it stops or the line is cancelled. `filter` is
    /// the `notifications` of `subscriptions/listen`; an older server may say more than that asks.
    /// The first notification is the acknowledgement.
    pub async fn listen(&self, line: Line<'_>, filter: &Value) -> Result<(), ToolError> {
        let Line { http, notify, cancelled } = line;
        // A session of its own, since subscriptions belong to the session.
        let nothing = json!({});
        let channel = within(&*self.clock, self.timeout, self.connect(http, &nothing)).await;
        let channel =
            channel.unwrap_or(Err(self.timed_out().into())).map_err(Failure::into_error)?;
        let listening = Box::pin(async {
            match channel.transport() {
                Transport::Stateless => self.listen_modern(http, &channel, filter, notify).await,
                _ => self.listen_legacy(http, &channel, filter, notify).await,
            }
        });
        let outcome = match select(listening, cancelled).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => Ok(()),
        };
        within(&*self.clock, COURTESY, channel.end_session(http)).await;
        outcome.map_err(Failure::into_error)
    }

    async fn listen_modern(
        &self,
        http: &dyn Http,
        channel: &Channel,
        filter: &Value,
        notify: &dyn Fn(Value),
    ) -> Result<(), Failure> {
        let params = Object::default().with("notifications", filter);
        let request = Request::plain("subscriptions/listen", params);
        let mut flight = self.launch(http, channel.clone(), self.new_id(), &request, None).await?;
        match flight.next(http, &*self.clock, notify).await? {
            crate::flight::Heard::Answer(Err(error)) => Err(Failure::Refused(rpc_error(error))),
            _ => Ok(()),
        }
    }

    async fn listen_legacy(
        &self,
        http: &dyn Http,
        channel: &Channel,
        filter: &Value,
        notify: &dyn Fn(Value),
    ) -> Result<(), Failure> {
        let uris = filter.get("resourceSubscriptions").and_then(Value::as_array);
        for uri in uris.into_iter().flatten() {
            let params = Object::default().with("uri", uri);
            let answer = self.exchange(http, channel, "resources/subscribe", params).await?;
            answer.map_err(|error| Failure::Refused(rpc_error(error)))?;
        }
        if channel.transport() == Transport::Streamable {
            let events = channel.open(http, None).await?;
            *channel.standing.events.lock().await = Some(events);
        }
        let params = json!({"notifications": filter});
        notify(json!({"method": "notifications/subscriptions/acknowledged", "params": params}));
        while let Ok(Event::Message(message)) = standing(&channel.standing).await {
            match message {
                Message::Notification { method, params } => {
                    notify(json!({"method": method, "params": to_value(&params)}));
                }
                Message::Request { id, method, .. } => {
                    let pong = (method == "ping").then(Object::default);
                    let outcome = pong.ok_or_else(|| RpcError::method_not_found(&method));
                    channel.tell(http, &Message::Response { id, outcome }).await?;
                }
                Message::Response { .. } => {}
            }
        }
        Ok(())
    }
}
