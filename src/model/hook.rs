//! The git hooks that the tool uses, and the ways they reach it.

use serde::{Deserialize, Serialize};

/// A git hook that the tool installs.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum GitHook {
    PostCommit,
    PrePush,
    PostCheckout,
    PostMerge,
    PostRewrite,
}

impl GitHook {
    /// Returns git's name for it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The installation through which a hook reached the tool. Its script sets `GIT_HANDOFF_VIA` to this.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Via {
    /// This clone's git configuration.
    Config,
    /// The machine's git configuration, or an agent's settings in the home folder.
    Global,
    /// A script in this clone's hooks folder.
    Script,
    /// A script that the team commits.
    Team,
    Lefthook,
    /// A line that someone added by hand.
    #[serde(other)]
    Manual,
}

/// A process. Its number alone may be given out again.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct ProcessId {
    pub number: u32,
    /// In seconds since the epoch.
    pub started: u64,
}
