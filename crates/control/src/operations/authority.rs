//! Operations on rules and toolkits.

use crate::access::Access;
use crate::{Operation, policies, toolkits};

#[rustfmt::skip]
pub static OPERATIONS: &[Operation] = &[
    operation!("policies.list", GET "/policies", "List the policy rules", policies::list),
    operation!("policies.create", POST "/policies", "Add a rule that allows, holds or blocks calls", policies::create),
    operation!("policies.delete", DELETE "/policies/{id}", "Delete a policy rule", policies::delete),
    operation!("toolkits.list", GET "/toolkits", "List the toolkits", toolkits::list),
    operation!("toolkits.create", POST "/toolkits", "Make a toolkit: a named subset of tools", toolkits::create,
        access: Access::Admin),
    operation!("toolkits.update", PATCH "/toolkits/{slug}", "Replace a toolkit's patterns", toolkits::update,
        access: Access::Admin),
    operation!("toolkits.delete", DELETE "/toolkits/{slug}", "Delete a toolkit that no key uses", toolkits::delete,
        access: Access::Admin),
];
