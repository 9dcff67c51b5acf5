//! What a team sees: the work in flight, and the questions that wait.

pub mod addressed;
pub mod board;
pub mod everywhere;
pub mod here;
pub mod news;
mod summary;
