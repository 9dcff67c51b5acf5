//! Coding agents: their settings, the two hooks they call, and the skill.

mod client;
mod destination;
pub mod doctor;
pub mod hooks;
pub mod settings;

#[cfg(test)]
pub use client::SKILL;
pub use client::{CLIENTS, Client};
pub use destination::Destination;
