//! The repository: reads through gix, and the `git` program for whatever gix cannot do.

mod blame;
mod cat_file;
mod diff;
mod exclude;
mod filters;
mod gix_ids;
mod gix_reader;
mod gix_status;
mod index_file;
mod jj;
pub mod lfs;
mod marks;
mod names;
mod objects;
mod open;
mod program;
mod program_reader;
mod queries;
mod reader;
mod reftable;
mod repo;
mod scratch_index;
#[cfg(all(test, unix))]
mod tests;
mod their_hooks;
mod thin;
pub mod trace;
mod work_trees;

pub use blame::{BlamedLine, FileAt};
pub use cat_file::ObjectReader;
pub use diff::{Hunk, LineDiff, diff_lines, hunks, pair_renames};
pub use exclude::ignore_pattern;
pub use filters::Direction;
pub use marks::Marks;
pub use names::{is_branch_name, is_forbidden_by_windows, is_safe_path};
pub use objects::ListedObject;
pub use open::NO_REPOSITORY;
pub use program::{Git, has_config_hooks, path_list, read_config, records, shell};
pub use reader::{BranchRef, Filters, Person, ReflogEntry};
pub use repo::Repo;
pub use scratch_index::{IndexEdit, Rules, ScratchIndex};
pub use their_hooks::{Rejection, Verify};
pub use work_trees::{Location, WorkTree, work_trees_of};
