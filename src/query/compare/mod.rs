//! The queries that hold a run against a baseline.

pub mod diff;
mod lines;
