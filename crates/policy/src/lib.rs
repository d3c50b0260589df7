//! Which calls are allowed, held for approval, or blocked.

mod pattern;
mod rules;

pub use pattern::{Pattern, PatternError};
pub use rules::Rules;
