//! Writes lasting memory, and searches it with all other notes.

mod advice;
mod corpus;
pub mod index;
mod rank;
pub mod remember;
pub mod search;
