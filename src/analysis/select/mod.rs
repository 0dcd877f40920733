//! Finds the functions and files that the user means.

pub mod pattern;
pub mod selector;
