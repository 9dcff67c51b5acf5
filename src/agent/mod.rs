//! Coding agents: their settings, the hooks that they call, and the skill.

mod call;
mod client;
mod destination;
pub mod doctor;
mod file;
mod gaps;
mod hooks;
mod instructions;
pub mod locate;
pub mod quotes;
mod settings;
pub mod setup;

pub use call::Call;
#[cfg(test)]
pub use client::SKILL;
pub use client::{CLIENTS, Client};
pub use destination::Destination;
pub use gaps::remarks;
pub use hooks::Responder;
