//! The rules that apply to one caller.

use std::cmp::Reverse;

use edge_model::{AccountId, Action, Basis, Caller, Config, MemberId, Policy, Ruling, Scope};

use crate::Toolkits;
use crate::pattern::{last_literal, literal_segments, matches};

/// A call, apart from its arguments.
#[derive(Debug, Clone, Copy)]
pub struct Call<'c> {
    /// The short address.
    pub address: &'c str,
    pub account: Option<&'c AccountId>,
    /// What happens when no rule applies.
    pub default: Action,
    /// No toolkit shuts this tool out.
    pub in_every_toolkit: bool,
}

/// What a rule's condition came to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Truth {
    Holds,
    DoesNotHold,
    Unknown,
}

pub struct Rules<'a> {
    policies: Vec<&'a Policy>,
    /// Each rule's place, by a segment that every address it matches has. A search asks about a
    /// thousand tools, and this spares it trying every rule on each.
    by_segment: Vec<(&'a str, usize)>,
    pub toolkits: Toolkits<'a>,
}

impl<'a> Rules<'a> {
    pub fn new(config: &'a Config, caller: &Caller) -> Self {
        let toolkits = Toolkits::of(config, caller);
        Self { toolkits, ..Self::of_member(&config.policies, &caller.member) }
    }

    /// Those of `policies` that reach a member whom no toolkit narrows.
    pub fn of_member(policies: impl IntoIterator<Item = &'a Policy>, member: &MemberId) -> Self {
        let reaches = |rule: &&Policy| rule.scope == Scope::Org || rule.owner == *member;
        let policies: Vec<_> = policies.into_iter().filter(reaches).collect();
        let mut by_segment: Vec<_> =
            policies.iter().map(|rule| last_literal(&rule.pattern)).zip(0..).collect();
        by_segment.sort_unstable();
        Self { policies, by_segment, toolkits: Toolkits::default() }
    }

    /// What happens to a call. `truth` is asked only about [`Self::conditions`]. Where it does not
    /// know, the result is the stricter of that with the rule and that without.
    pub fn rule(&self, call: &Call<'_>, truth: impl Fn(&Policy) -> Truth) -> Ruling {
        if !self.admits(call) {
            return Ruling::new(Action::Block, Basis::Toolkit);
        }
        let org = self.within(Scope::Org, call, &truth, Ruling::new(call.default, Basis::Default));
        let user =
            self.within(Scope::User, call, &truth, Ruling::new(Action::Allow, Basis::Default));
        if user.action > org.action { user } else { org }
    }

    /// The most that any arguments could be granted.
    pub fn loosest(&self, call: &Call<'_>) -> Action {
        if !self.admits(call) {
            return Action::Block;
        }
        let loosest = |scope, default| {
            let (conditional, certain) = self.contenders(scope, call);
            let certain = certain.map_or(default, |rule| rule.action);
            conditional.iter().map(|rule| rule.action).fold(certain, Action::min)
        };
        loosest(Scope::Org, call.default).max(loosest(Scope::User, Action::Allow))
    }

    /// The rules whose conditions can decide the call.
    pub fn conditions(&self, call: &Call<'_>) -> Vec<&'a Policy> {
        if !self.admits(call) || self.policies.iter().all(|rule| rule.condition.is_none()) {
            return Vec::new();
        }
        [Scope::Org, Scope::User].map(|scope| self.contenders(scope, call).0).concat()
    }

    /// Every rule that matches the call, whatever its condition: the workspace's and then the
    /// member's, each from the highest rank down.
    pub fn matching(&self, call: &Call<'_>) -> Vec<&'a Policy> {
        let mut all = self.fitting(call);
        all.sort_by_key(|rule| (rule.scope == Scope::User, Reverse(rank(rule))));
        all
    }

    /// False when no tool at all is blocked, which spares a search from asking about each.
    pub fn may_block(&self) -> bool {
        self.toolkits.narrows() || self.policies.iter().any(|rule| rule.action == Action::Block)
    }

    /// The rules that match the call, in the order of the configuration.
    fn fitting(&self, call: &Call<'_>) -> Vec<&'a Policy> {
        let mut places = Vec::new();
        for segment in call.address.split('.').chain([""]) {
            let first = self.by_segment.partition_point(|(key, _)| *key < segment);
            let same = self.by_segment.iter().skip(first).take_while(|(key, _)| *key == segment);
            places.extend(same.map(|(_, place)| *place));
        }
        places.sort_unstable();
        places.dedup();
        let rules = places.into_iter().filter_map(|place| self.policies.get(place).copied());
        rules.filter(|rule| fits(rule, call)).collect()
    }

    fn admits(&self, call: &Call<'_>) -> bool {
        call.in_every_toolkit || self.toolkits.admit(call.address)
    }

    fn within(
        &self,
        scope: Scope,
        call: &Call<'_>,
        truth: impl Fn(&Policy) -> Truth,
        default: Ruling,
    ) -> Ruling {
        let (conditional, certain) = self.contenders(scope, call);
        let mut ruling = certain.map_or(default, |rule| Ruling::of(rule, Basis::Rule));
        for rule in conditional {
            match truth(rule) {
                Truth::Holds => ruling = Ruling::of(rule, Basis::Rule),
                Truth::Unknown if rule.action > ruling.action => {
                    ruling = Ruling::of(rule, Basis::ConditionFailed);
                }
                Truth::Unknown | Truth::DoesNotHold => {}
            }
        }
        ruling
    }

    /// The best rule with no condition, and the rules with one that outrank it, lowest first.
    fn contenders(&self, scope: Scope, call: &Call<'_>) -> (Vec<&'a Policy>, Option<&'a Policy>) {
        let fitting = self.fitting(call);
        let matching = |has_condition: bool| {
            (fitting.iter().copied()).filter(move |rule| {
                rule.scope == scope && rule.condition.is_some() == has_condition
            })
        };
        let certain = matching(false).max_by_key(|rule| rank(rule));
        let mut conditional: Vec<_> =
            matching(true).filter(|rule| Some(rank(rule)) > certain.map(rank)).collect();
        conditional.sort_by_key(|rule| rank(rule));
        (conditional, certain)
    }
}

fn fits(rule: &Policy, call: &Call<'_>) -> bool {
    (rule.account.is_none() || rule.account.as_ref() == call.account)
        && matches(&rule.pattern, call.address)
}

fn rank(rule: &Policy) -> (bool, usize, Action) {
    (rule.account.is_some(), literal_segments(&rule.pattern), rule.action)
}
