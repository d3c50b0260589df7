//! The one gate. Every call is resolved, judged and validated here before anything is sent.

mod arguments;
mod check;
mod discover;
mod dispatch;
mod resolve;
mod upstream;

pub use check::Gate;
