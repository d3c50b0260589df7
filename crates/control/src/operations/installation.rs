//! Operations on the installation's storage. The CLI strings them together.

use edge_model::limits::MIB;

use crate::Operation;
use crate::access::Access;
use crate::installation::{backup, restore};

#[rustfmt::skip]
pub static OPERATIONS: &[Operation] = &[
    operation!("storage.list", GET "/storage", "List all the parts that the installation stores", backup::inventory,
        description: "It is audited.", access: Access::Operator, tool: None),
    operation!("storage.read", POST "/storage/read", "Read the next pieces of a part, for a backup", backup::read,
        access: Access::Operator, tool: None),
    operation!("storage.reseal", POST "/storage/reseal", "Move the next envelopes of a part to the newest keys", backup::reseal,
        access: Access::Operator, tool: None),
    operation!("restore.begin", POST "/restore/begin", "Start to restore a backup into an empty installation", restore::begin,
        access: Access::Operator, tool: None),
    operation!("restore.write", POST "/restore/write", "Restore the next pieces of a part", restore::write,
        access: Access::Operator, tool: None, body_bytes: 16 * MIB),
    operation!("restore.finish", POST "/restore/finish", "Open the restored installation", restore::finish,
        access: Access::Operator, tool: None),
    operation!("restore.wake", POST "/restore/wake", "Have a restored object take up its schedules, before the restore is finished", restore::wake,
        access: Access::Operator, tool: None),
];
