//! Putting the git hooks in place beside whatever is there, and taking them away again.

mod add;
pub mod binary;
mod clones;
pub mod doctor;
pub mod exposure;
mod lefthook;
mod lefthook_yaml;
mod lfs;
mod marked_lines;
mod markers;
pub mod out_of_reach;
mod plan;
pub mod private_files;
pub mod relocate;
mod remove;
mod script;
mod simple_git_hooks;
mod site;
mod slot;
pub mod team_sync;
pub mod untrack;
mod ways;

pub use add::{Method, first_snapshot, plan_global, plan_install, refuse_a_rival};
pub use clones::clones_under;
pub use plan::{Plan, Switch, Tense};
pub use remove::{plan_global_removal, plan_uninstall};
pub use ways::mention_if_missing;
