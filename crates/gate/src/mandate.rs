//! What a mandate makes of a ruling. A run that has one never waits for anyone.

use edge_model::{Action, Basis, Mandate, Ruling};
use edge_policy::Pattern;

pub(crate) fn admits(mandate: &Mandate, address: &str) -> bool {
    match mandate {
        Mandate::Inner { patterns, .. } => {
            patterns.iter().any(|it| Pattern::parse(it).is_ok_and(|it| it.matches(address)))
        }
        Mandate::Trigger { address: own, .. } | Mandate::Workflow { address: own, .. } => {
            own == address
        }
    }
}

/// For a call that it admits. No mandate lifts a block.
pub(crate) fn settle(mandate: &Mandate, ruling: Ruling) -> Ruling {
    let is_covered = match (mandate, ruling.action) {
        (_, Action::Allow | Action::Block) => return ruling,
        (Mandate::Workflow { .. }, _) => true,
        (_, Action::RequireHuman) => false,
        (Mandate::Inner { is_approved, .. }, _) => *is_approved,
        // With no rule, the app's own code decides whether its tool asks, so it may not ask here.
        (Mandate::Trigger { is_approved, .. }, _) => *is_approved || ruling.rule.is_none(),
    };
    Ruling::new(if is_covered { Action::Allow } else { Action::Block }, Basis::Mandate)
}
