//! The Durable Objects, their clients, and the wiring from bindings to logic.

pub mod account;
pub mod app;
pub mod feed;
mod services;
pub mod session;

pub use services::services;
