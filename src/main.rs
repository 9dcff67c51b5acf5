//! `git handoff`: keeps a session handoff current, and checks it against the code.

mod model;

fn main() {}
