//! Uncommitted work on its way to a remote, and back into a work tree.

mod inspection;
mod pack;
pub mod receive;
pub mod send;
