//! A body's bytes, gathered as one text.

use edge_import::ImportError;
use edge_model::limits::{DESCRIPTION_BYTES, MIB};
use encoding_rs::{Decoder, UTF_8};

use crate::host::{Host, Result};

/// The capacities that a text of unknown length goes through. A buffer that doubled would leave
/// as much again behind it, and wasm never gives memory back.
const CAPACITIES: [usize; 3] = [MIB, 16 * MIB, DESCRIPTION_BYTES];

#[derive(Default)]
pub struct Text {
    pub content: String,
    /// Some bytes were not text, and stand as U+FFFD.
    pub lossy: bool,
}

/// A body, decoded piece by piece as UTF-8 or as its byte order mark says.
pub struct Pieces<'a> {
    host: &'a Host,
    body: usize,
    decoder: Option<Decoder>,
    pub lossy: bool,
}

impl<'a> Pieces<'a> {
    pub fn new(host: &'a Host, body: usize) -> Self {
        Self { host, body, decoder: Some(UTF_8.new_decoder()), lossy: false }
    }

    pub async fn next(&mut self) -> Result<Option<String>> {
        let Some(decoder) = &mut self.decoder else { return Ok(None) };
        let chunk = self.host.pull(self.body).await?;
        let bytes = chunk.as_deref().unwrap_or_default();
        let room = decoder.max_utf8_buffer_length(bytes.len()).ok_or(ImportError::TooLarge)?;
        let mut piece = String::with_capacity(room);
        self.lossy |= decoder.decode_to_string(bytes, &mut piece, chunk.is_none()).2;
        if chunk.is_none() {
            self.decoder = None;
        }
        Ok(Some(piece))
    }
}

pub struct Buffer {
    content: String,
    expected: usize,
    limit: usize,
}

impl Buffer {
    pub fn new(expected: Option<usize>, limit: usize) -> Self {
        Self { content: String::new(), expected: expected.unwrap_or(0), limit }
    }

    pub async fn push(&mut self, host: &Host, piece: &str) -> Result<()> {
        let first = self.content.is_empty();
        // A text that was read from a file and put into JSON still has its mark.
        let piece = if first { piece.trim_start_matches('\u{feff}') } else { piece };
        let needed = self.content.len() + piece.len();
        if needed > self.limit {
            return Err(ImportError::TooLarge);
        }
        if needed > self.content.capacity() {
            let first_guess = first.then_some(self.expected.max(needed));
            let capacity = first_guess.or(CAPACITIES.into_iter().find(|size| *size >= needed));
            let capacity = capacity.unwrap_or(needed).min(self.limit);
            if capacity > MIB {
                host.reserve(capacity).await?;
            }
            self.content.reserve_exact(capacity - self.content.len());
        }
        self.content.push_str(piece);
        Ok(())
    }

    pub fn finish(mut self, lossy: bool) -> Text {
        self.content.shrink_to_fit();
        Text { content: self.content, lossy }
    }
}

/// Reads a whole body, and stops as soon as it is known to pass `limit`.
pub async fn read(host: &Host, body: usize, length: Option<usize>, limit: usize) -> Result<Text> {
    if length.is_some_and(|length| length > limit) {
        return Err(ImportError::TooLarge);
    }
    let mut pieces = Pieces::new(host, body);
    let mut buffer = Buffer::new(length, limit);
    while let Some(piece) = pieces.next().await? {
        buffer.push(host, &piece).await?;
    }
    Ok(buffer.finish(pieces.lossy))
}
