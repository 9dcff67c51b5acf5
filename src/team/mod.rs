//! What a team sees: the work in flight, the questions that wait, and the reasons behind the code.

pub mod addressed;
pub mod board;
mod glance;
pub mod why;
