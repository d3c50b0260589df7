//! The logic of a workspace's Feed object: what runs announce, and the webhook's durable queue.
//! Deliveries follow Standard Webhooks 1.0.0.

mod queue;
mod runs;
mod signature;
mod webhook;

pub use runs::announcements;
pub use signature::new_secret;
pub use webhook::{Endpoint, Endpoints, Host, Webhook, message_id};
