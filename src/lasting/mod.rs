//! Reads lasting memory: one insight to a file.

pub mod file;
pub mod folder;
