//! The rules that apply to one caller.

use edge_model::{AccountId, Action, Caller, Config, Effect, Policy, Scope};

use crate::pattern::{contains, literal_segments, matches};

pub struct Rules<'a> {
    policies: Vec<&'a Policy>,
    /// The patterns of each toolkit. One that no longer exists has none, and so admits nothing.
    toolkits: Vec<&'a [String]>,
}

impl<'a> Rules<'a> {
    pub fn new(config: &'a Config, caller: &Caller) -> Self {
        let policies = config.policies.iter().filter(|p| p.scope.reaches(&p.owner, caller));
        let patterns = |slug| config.toolkits.get(slug).map_or(&[][..], |kit| &kit.patterns);
        Self {
            policies: policies.collect(),
            toolkits: caller.toolkits.iter().map(patterns).collect(),
        }
    }

    /// What happens to a call of the tool at the short `address`.
    pub fn decide(&self, address: &str, effect: Effect, account: Option<&AccountId>) -> Action {
        let default = match effect {
            Effect::Read => Action::Allow,
            Effect::Write => Action::RequireApproval,
        };
        self.decide_from(default, address, account)
    }

    /// As [`Self::decide`], for a tool with a default of its own.
    pub fn decide_from(
        &self,
        default: Action,
        address: &str,
        account: Option<&AccountId>,
    ) -> Action {
        if !self.in_toolkits(address) {
            return Action::Block;
        }
        let org = self.winner(Scope::Org, address, account).unwrap_or(default);
        self.winner(Scope::User, address, account).map_or(org, |user| user.max(org))
    }

    pub fn in_toolkits(&self, address: &str) -> bool {
        self.toolkits.iter().all(|patterns| patterns.iter().any(|p| matches(p, address)))
    }

    /// Whether these toolkits admit every tool that `other`'s do, now or in any later catalog.
    pub fn covers(&self, other: &Self) -> bool {
        let is_within = |mine: &[String], theirs: &[String]| {
            theirs.iter().all(|narrow| mine.iter().any(|wide| contains(wide, narrow)))
        };
        let everything = ["*".to_owned()];
        self.toolkits.iter().all(|mine| {
            other.toolkits.iter().chain([&&everything[..]]).any(|theirs| is_within(mine, theirs))
        })
    }

    /// False when no tool at all is blocked, which spares a search from asking about each.
    pub fn may_block(&self) -> bool {
        !self.toolkits.is_empty() || self.policies.iter().any(|p| p.action == Action::Block)
    }

    fn winner(&self, scope: Scope, address: &str, account: Option<&AccountId>) -> Option<Action> {
        self.policies
            .iter()
            .filter(|p| p.scope == scope && (p.account.is_none() || p.account.as_ref() == account))
            .filter(|p| matches(&p.pattern, address))
            .max_by_key(|p| (p.account.is_some(), literal_segments(&p.pattern), p.action))
            .map(|p| p.action)
    }
}

#[cfg(test)]
mod tests {
    use edge_model::Action::{Allow, Block, RequireApproval, RequireHuman};
    use edge_model::{Actor, Role, Toolkit};
    use proptest::prelude::{ProptestConfig, Strategy, any, prop, prop_assert, proptest};
    use proptest::test_runner::RngSeed;

    use super::{Action, Caller, Config, Effect, Policy, Rules, Scope};

    fn rule(pattern: &str, action: Action) -> Policy {
        let (id, owner) = ("p".into(), "me".into());
        Policy { id, pattern: pattern.into(), action, scope: Scope::Org, owner, account: None }
    }

    fn decide(policies: &[Policy], toolkits: &[&str], effect: Effect) -> Action {
        let kit = |slug: &str, pattern: &str| {
            (slug.to_owned(), Toolkit { slug: slug.into(), patterns: vec![pattern.into()] })
        };
        let config = Config {
            policies: policies.to_vec(),
            toolkits: [kit("wide", "a.*"), kit("other", "z.*")].into(),
            ..Config::default()
        };
        let caller = Caller {
            workspace: "w".into(),
            member: "me".into(),
            role: Role::Member,
            credential: "k".into(),
            actor: Actor::Agent,
            toolkits: toolkits.iter().map(|slug| slug.to_string()).collect(),
            revision: 0,
            origin: String::new(),
        };
        Rules::new(&config, &caller).decide("a.b.c", effect, Some(&"main".into()))
    }

    #[test]
    fn with_no_rule_reads_pass_and_writes_wait() {
        assert_eq!(decide(&[], &[], Effect::Read), Allow);
        assert_eq!(decide(&[], &[], Effect::Write), RequireApproval);
    }

    #[test]
    fn an_account_wins_then_literal_segments_then_strictness() {
        let on = |account: &str| Policy { account: Some(account.into()), ..rule("*", Allow) };
        let write = |rules: &[Policy]| decide(rules, &[], Effect::Write);
        assert_eq!(write(&[rule("a.b.c", Block), on("main")]), Allow);
        assert_eq!(write(&[rule("a.b.c", Block), on("spare")]), Block);
        assert_eq!(write(&[rule("a.*", Block), rule("a.b.*", Allow)]), Allow);
        assert_eq!(write(&[rule("a.*.c", RequireHuman), rule("a.b.*", Allow)]), RequireHuman);
    }

    #[test]
    fn another_members_rule_does_not_apply() {
        let theirs = Policy { scope: Scope::User, owner: "them".into(), ..rule("*", Block) };
        assert_eq!(decide(&[theirs], &[], Effect::Read), Allow);
    }

    #[test]
    fn toolkits_intersect_and_a_missing_one_admits_nothing() {
        assert_eq!(decide(&[], &["wide"], Effect::Read), Allow);
        assert_eq!(decide(&[], &["wide", "other"], Effect::Read), Block);
        assert_eq!(decide(&[], &["deleted"], Effect::Read), Block);
    }

    fn rules(scope: Scope) -> impl Strategy<Value = Vec<Policy>> {
        let pattern = prop::sample::select(vec!["*", "a.*", "a.b.*", "*.b.c", "a.b.c", "z.*"]);
        let action = prop::sample::select(vec![Allow, RequireApproval, RequireHuman, Block]);
        let one = (pattern, action, any::<bool>()).prop_map(move |(pattern, action, named)| {
            Policy { scope, account: named.then(|| "main".into()), ..rule(pattern, action) }
        });
        prop::collection::vec(one, 0..5)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn a_users_rules_never_loosen(org in rules(Scope::Org), user in rules(Scope::User)) {
            for effect in [Effect::Read, Effect::Write] {
                let both = [org.clone(), user.clone()].concat();
                prop_assert!(decide(&both, &[], effect) >= decide(&org, &[], effect));
            }
        }
    }
}
