#![cfg(test)]

mod approvals;
mod bench;
mod crashes;
mod engine;
mod lifecycle;
mod stored;
