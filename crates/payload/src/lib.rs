//! What crosses between a program and an upstream: files, integers and responses, without loss.

mod failure;
mod file;
mod headers;
mod keywords;
mod lossless;
mod multipart;
mod reply;
mod text;
mod write;

pub use failure::http_error;
pub use file::{FileError, ToolFile};
pub use headers::http_info;
pub use keywords::{AS_TEXT, EXACT, Keywords, ONE_OR_MANY, Resolver, Types};
pub use lossless::{MAX_DEPTH, is_integer_text, is_unsafe_integer, lossless_json};
pub use multipart::{Part, write_multipart};
pub use reply::reply;
pub use text::{clip, one_line};
pub use write::write_json;
