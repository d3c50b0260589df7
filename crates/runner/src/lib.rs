//! Drives the runs of one Session object: stores their journals, feeds their engines, and takes
//! their calls through the gate.

mod calls;
mod direct;
mod driver;
mod host;
mod live;
mod oversight;
mod repeats;
mod requests;
mod sandbox;
mod saving;
mod segment;
mod session;
mod storage;
mod upkeep;
mod watched;

pub use host::{Finished, Gate, History, Host, Line, Outbound, Sent, Timing, Verdict};
pub use live::Listener;
pub use repeats::{home_for, homes};
pub use requests::not_found;
pub use session::Session;
pub use storage::{abandon_restored_runs, has_unrecorded_calls};
