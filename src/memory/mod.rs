//! Lasting memory: one insight to a file, found by search and recalled by `resume`.

mod advice;
mod corpus;
pub mod index;
mod rank;
mod recall;
pub mod remember;
pub mod search;

pub use recall::recall;
