//! The real binary and real git, in sealed temporary repositories.
#![cfg(unix)]

mod adopt;
mod agents;
mod branches;
mod docs;
mod faults;
mod format_v1;
mod formats;
mod git_as_usual;
mod install;
mod main_job;
mod managers;
mod memory;
mod repositories;
mod share;
mod terminal;
mod trust;
mod world;
