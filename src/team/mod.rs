//! What a team sees: the work in flight, and the questions that wait.

pub mod addressed;
pub mod board;
mod summary;
