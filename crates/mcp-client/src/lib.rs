//! A client for remote MCP servers: 2026-07-28, the Streamable HTTP of 2025, and the HTTP+SSE
//! transport before it.
//!
//! A request is sent a second time only if the server refused it at the door, or if it is a read.

mod call;
mod catalog;
mod channel;
mod connect;
mod events;
mod failure;
mod flight;

mod question;
mod reply;
mod request;
mod upstream;

pub use call::{Line, Step};
pub use catalog::{Listing, Reader};
pub use channel::Transport;
pub use request::{Request, definition, protocol_tool, request};
pub use upstream::{Memory, Upstream};
