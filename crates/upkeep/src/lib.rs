//! Work on whole databases, whatever they hold: copying them out and in, and moving their
//! envelopes to a new key. Each goes a step at a time, and a [`Cursor`] says where the next starts.

mod copy;
mod reseal;
mod sql;
mod sqlite;
mod table;

pub use copy::{Copied, Piece, read, write};
pub use reseal::{Keys, Resealed, reseal};
use serde::{Deserialize, Serialize};
pub use sql::{Cell, Local, Shared, Sql};
pub use sqlite::{read_sqlite, tables_of};
pub use table::{Cursor, Table};

/// What an object can be asked to do with its storage. A variant names its format.
#[derive(Serialize, Deserialize)]
pub enum Chore {
    /// Answers with a [`Copied`]. `of_data` means an authored app's own database.
    ReadV1 {
        cursor: Option<Cursor>,
        of_data: bool,
    },
    WriteV1 {
        pieces: Vec<Piece>,
        of_data: bool,
    },
    /// Answers with a [`Resealed`].
    ResealV1 {
        cursor: Option<Cursor>,
    },
    /// Answers whether it has. If `waits`, it does not while it has calls still to record.
    EraseV1 {
        waits: bool,
    },
    /// Has it look at what it holds, as if its alarm were due.
    WakeV1,
}
