//! `git handoff`: keeps a session handoff current, and checks it against the code.

mod agent;
mod check;
mod cli;
mod config;
mod document;
mod facts;
mod git;
mod install;
mod memory;
mod model;
mod render;
mod secrets;
mod session;
mod share;
mod store;
mod team;

fn main() -> std::process::ExitCode {
    cli::main()
}
