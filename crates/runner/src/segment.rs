//! A journal segment, before it is sealed.
//!
//! It is a JSON array of entries, or the byte 1 and that array as a size-prefixed LZ4 block.
//! Results repeat themselves, and compressing them costs less than encrypting and storing the rest.

use std::rc::Rc;

use edge_journal::Entry;
use edge_ports::Fault;

const LZ4: u8 = 1;
const COMPRESSED_FROM: usize = 8 * 1024;

pub(crate) fn encode(entries: Vec<Rc<Entry>>) -> Result<Vec<u8>, Fault> {
    let json = serde_json::to_vec(&entries)?;
    drop(entries);
    if json.len() < COMPRESSED_FROM {
        return Ok(json);
    }
    let mut block = lz4_flex::compress_prepend_size(&json);
    drop(json);
    block.insert(0, LZ4);
    Ok(block)
}

/// It gives no cause, since the parser's message could quote a payload.
pub(crate) fn decode(mut bytes: Vec<u8>) -> Option<Vec<Entry>> {
    if let [LZ4, block @ ..] = bytes.as_slice() {
        bytes = lz4_flex::decompress_size_prepended(block).ok()?;
    }
    serde_json::from_slice(&bytes).ok()
}
