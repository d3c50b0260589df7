//! Operations on members and their credentials.

use crate::operation::handler;
use crate::{Operation, keys};

#[rustfmt::skip]
pub static OPERATIONS: &[Operation] = &[
    operation!("keys.list", GET "/keys", "List the keys, without their tokens", keys::list),
    operation!("keys.create", POST "/keys", "Make a key for an agent or an admin", keys::create,
        description: "The token is shown once. As a tool it returns a link at which a person makes the key.",
        tool: Some(handler!(keys::hand_off))),
    operation!("keys.revoke", DELETE "/keys/{id}", "Revoke a key", keys::revoke),
];
