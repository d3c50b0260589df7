//! Which calls are allowed, held for approval, or blocked.

mod conditions;
mod pattern;
mod rules;
mod toolkits;

pub use conditions::{Conditions, Evaluation};
pub use pattern::{Pattern, PatternError};
pub use rules::{Call, Rules, Truth};
pub use toolkits::Toolkits;
