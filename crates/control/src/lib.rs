//! Management: apps, accounts, policies, keys, toolkits, runs and approvals.
//!
//! [`operations()`] defines each operation once. The HTTP routes, the OpenAPI document and the tools
//! of the `executor` app all come from that table.

mod access;
mod accounts;
mod api;
mod apps;
mod audit;
mod authenticate;
pub mod builtin;
mod capabilities;
mod catalog;
mod configs;
mod decisions;
mod document;
mod error;
mod input;
mod keys;
mod names;
mod operation;
mod operations;
mod policies;
mod rate_limits;
mod runs;
mod schedule;
mod tally;
mod time;
mod toolkits;
mod tools;
mod webhook;
mod who;

use std::rc::Rc;

use edge_budget::Budget;
use edge_catalog::Library;
use edge_egress::Egress;
use edge_policy::Conditions;
use edge_ports::{Clock, Feeds, Guests, Oversight, Random, Sessions, Versions};
use edge_store::Store;
use edge_vault::Keyring;
use secrecy::SecretString;

pub use api::HttpInput;
pub use audit::export::Export;
pub use audit::{EXPORT_PATH, FEED_PATH};
pub use configs::ConfigCache;
pub use decisions::{Case, Findings};
pub use document::{DOCUMENT_PATH, HEALTH_PATH, document};
pub use error::{ApiError, ErrorCode};
pub use operation::Operation;
pub use operations::operations;
pub use tally::Tally;

/// Belongs to one request or object, as its `egress` and `library` do.
pub struct Control {
    pub store: Store,
    pub versions: Rc<dyn Versions>,
    pub sessions: Rc<dyn Sessions>,
    pub oversight: Rc<dyn Oversight>,
    pub feeds: Rc<dyn Feeds>,
    pub conditions: Rc<Conditions>,
    pub egress: Egress,
    pub guests: Rc<dyn Guests>,
    pub budget: Rc<Budget>,
    pub library: Library,
    pub credential_keys: Rc<Keyring>,
    /// `EXECUTOR_ADMIN_KEY`.
    pub admin_key: Option<SecretString>,
    pub clock: Rc<dyn Clock>,
    pub random: Rc<dyn Random>,
    pub configs: ConfigCache,
}
