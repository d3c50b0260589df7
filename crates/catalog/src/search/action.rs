//! What a query asks to have done, and what a tool does, in terms that can be compared.

use edge_model::Effect;

use crate::route::Route;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Get,
    List,
    Search,
    Create,
    Update,
    Delete,
    /// Any other write.
    Act,
}

impl Action {
    #[rustfmt::skip]
    pub fn of_verb(lowercase: &str) -> Option<Self> {
        Some(match lowercase {
            "get" | "fetch" | "retrieve" | "read" | "show" | "view" | "see" | "display" | "describe"
            | "inspect" | "check" | "download" | "tell" | "give" | "look" | "lookup" | "compare"
            | "what" | "when" | "where" | "how" | "is" | "are" | "am" | "does" | "did" | "has"
            | "have" | "was" | "why" => Self::Get,
            "list" | "enumerate" | "browse" | "which" | "who" | "count" | "all" => Self::List,
            "search" | "find" | "query" | "filter" | "locate" | "discover" => Self::Search,
            "create" | "add" | "make" | "insert" | "post" | "send" | "register" | "open" | "submit"
            | "upload" | "invite" | "generate" | "write" | "leave" | "provision" | "attach"
            | "append" | "grant" | "compose" => Self::Create,
            "update" | "edit" | "modify" | "change" | "set" | "patch" | "put" | "replace" | "rename"
            | "configure" | "adjust" | "close" | "reopen" | "mark" | "move" | "increase"
            | "decrease" | "overwrite" => Self::Update,
            "delete" | "remove" | "destroy" | "erase" | "drop" | "purge" | "clear" | "revoke"
            | "kick" | "discard" | "wipe" | "detach" | "uninstall" | "unassign" | "unlink"
            | "unfollow" | "unsubscribe" => Self::Delete,
            "cancel" | "stop" | "abort" | "start" | "trigger" | "run" | "execute" | "restart"
            | "retry" | "rerun" | "enable" | "disable" | "approve" | "reject" | "accept" | "decline"
            | "merge" | "publish" | "archive" | "restore" | "lock" | "unlock" | "block" | "unblock"
            | "assign" | "pause" | "resume" | "transfer" | "copy" | "duplicate" | "turn" | "save"
            | "follow" | "subscribe" | "reply" | "share" | "reset" | "sync" | "pin" | "unpin"
            | "dismiss" | "activate" | "deactivate" | "resend" | "skip" | "request" => Self::Act,
            _ => return None,
        })
    }

    /// The verb that opens a query, or follows an opening such as "how do I" or "I want to".
    pub fn of_query(words: &[String]) -> Option<Self> {
        let is_opening = |word: &str| {
            let fillers = ["i", "we", "you", "to", "can", "could", "do", "please", "want", "need"];
            fillers.contains(&word) || word.ends_with("ly")
        };
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let words = match words.as_slice() {
            ["how", "do" | "can" | "to", rest @ ..] => rest,
            ["how", "many", ..] => return Some(Self::List),
            ["find" | "figure", "out", ..] => return Some(Self::Get),
            ["set" | "spin", "up", ..] | ["new", ..] => return Some(Self::Create),
            ["get", "rid", ..] => return Some(Self::Delete),
            all => all,
        };
        let mut words = words.iter().skip_while(|word| is_opening(word));
        // Keyword queries put the verb anywhere: "slack send message", "issue create".
        words.next().and_then(|first| Self::of_verb(first)).or_else(|| {
            let plain = ["get", "list", "search", "create", "add", "send", "update", "delete"];
            words.find(|word| plain.contains(word)).and_then(|word| Self::of_verb(word))
        })
    }

    /// A tool's own verb says more than its method, unless its effect contradicts it.
    pub fn of_tool(verb: Option<Self>, route: Route, effect: Effect) -> Self {
        let is_post_that_reads = route.method == "POST";
        match (verb, route.method) {
            (_, "DELETE") => Self::Delete,
            (Some(verb), _) if verb.effect() == effect || is_post_that_reads => verb,
            _ if effect == Effect::Read => Self::Get,
            (_, "PUT" | "PATCH") => Self::Update,
            _ => Self::Act,
        }
    }

    pub fn effect(self) -> Effect {
        match self {
            Self::Get | Self::List | Self::Search => Effect::Read,
            Self::Create | Self::Update | Self::Delete | Self::Act => Effect::Write,
        }
    }
}
