//! The queries that put costs beside source text.

pub mod annotate;
pub mod assembly;
pub mod changes;
pub mod excerpt;
pub mod functions;
pub mod listing;
pub mod scope;
