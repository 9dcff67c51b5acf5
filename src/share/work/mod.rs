//! Uncommitted work on its way to a remote, and back into a work tree.

mod inspection;
pub mod large_files;
mod pack;
pub mod receive;
pub mod send;
