//! The queries that hold a run against a baseline or a limit.

pub mod case;
pub mod diff;
mod functions;
pub mod gate;
pub mod limit;
mod lines;
#[cfg(test)]
mod tests;
pub mod verdict;
pub mod violation;
