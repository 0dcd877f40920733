//! The queries that hold a run against a baseline.

mod change;
pub mod diff;
mod lines;

pub use change::{Change, Changed, SharedEvent};
