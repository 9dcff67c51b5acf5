//! What must, may and must not be open in each handoff. It knows nothing of how the tool decides.

use std::collections::BTreeSet;

pub type Tokens = BTreeSet<String>;

/// What is known of one handoff, in a clone or on the remote.
#[derive(Clone, Default)]
pub struct Notes {
    /// Open, unless `heard` has it.
    pub open: Tokens,
    /// Those that have a way to get here.
    pub allowed: Tokens,
    /// Closed here, or in a copy that was merged in.
    pub closed: Tokens,
    /// Closed somewhere from where the closing may or may not have come.
    pub heard: Tokens,
    /// May be another branch's, and so need not go where this handoff is sent.
    pub inherited: Tokens,
    /// From commit messages. They leave the clone only with their commits, which the model does not follow.
    pub from_commits: Tokens,
}

impl Notes {
    pub fn add(&mut self, token: &str) {
        self.open.insert(token.to_owned());
        self.allowed.insert(token.to_owned());
    }

    pub fn close(&mut self, token: &str) {
        self.open.remove(token);
        self.closed.insert(token.to_owned());
    }

    /// The other's notes may have come here, and its closings too.
    pub fn may_have(&mut self, other: &Notes) {
        self.allowed.extend(other.allowed.clone());
        self.heard.extend(other.closed.union(&other.heard).cloned());
    }

    /// The other's open notes and its closings have come here.
    pub fn receive(&mut self, other: &Notes) {
        self.may_have(other);
        self.inherited.extend(other.inherited.clone());
        // An inherited note that was dropped is only hidden there.
        self.closed
            .extend(other.closed.difference(&other.inherited).cloned());
        self.open
            .extend(other.open.difference(&other.inherited).cloned());
        self.open.retain(|token| !self.closed.contains(token));
    }

    /// Compares what the tool shows with what is known, and learns from it.
    pub fn check(&mut self, shown: &[String]) -> Result<(), String> {
        let mut seen = Tokens::new();
        for token in shown {
            if !seen.insert(token.clone()) {
                return Err(format!("{token} is doubled"));
            }
            if self.closed.contains(token) {
                return Err(format!("{token} was closed, and is back"));
            }
            if !self.allowed.contains(token) {
                return Err(format!("{token} has no way to this branch"));
            }
        }
        if let Some(token) = self
            .open
            .difference(&seen)
            .find(|token| !self.heard.contains(*token))
        {
            return Err(format!("{token} is lost"));
        }
        self.open = seen;
        Ok(())
    }
}
