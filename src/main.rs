//! `git handoff`: keeps a session handoff current, and checks it against the code.

mod agent;
mod brief;
mod check;
mod cli;
mod config;
mod document;
mod export;
mod facts;
mod git;
mod handoffs;
mod hooks;
mod install;
mod lasting;
mod memory;
mod model;
mod outgoing;
mod render;
mod run;
mod secrets;
mod session;
mod share;
mod store;
mod team;
mod why;
mod workspace;

fn main() -> std::process::ExitCode {
    cli::main()
}
