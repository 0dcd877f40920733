//! The queries that hold a run against a baseline or a limit.

pub mod diff;
pub mod gate;
pub mod limit;
