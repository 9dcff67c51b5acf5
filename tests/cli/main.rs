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
mod leaks;
mod main_job;
mod managers;
mod memory;
mod project_hooks;
mod real_filters;
mod remotes;
mod repositories;
mod share;
mod terminal;
mod trust;
mod work;
mod work_property;
mod world;
