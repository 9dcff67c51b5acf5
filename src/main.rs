//! `git handoff`: keeps a session handoff current, and checks it against the code.

mod config;
mod document;
mod git;
mod model;
mod store;

fn main() {}
