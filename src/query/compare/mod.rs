//! The queries that hold a run against a baseline or a limit.

pub mod diff;
mod functions;
pub mod gate;
pub mod limit;
pub mod verdict;
