//! Finds the functions and files that the user means.

pub mod pattern;
mod rename;
pub mod selector;

pub use rename::{Rename, renamed};
