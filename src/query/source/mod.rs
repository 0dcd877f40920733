//! The queries that put costs beside source text.

pub mod annotate;
pub mod changes;
pub mod functions;
pub mod listing;
