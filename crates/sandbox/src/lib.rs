//! The messages between the host and a program's engine. Nothing here knows of Boa, so another
//! engine can replay the same journal.

mod protocol;

pub use protocol::{End, Event, Request, Settlement, Step};
