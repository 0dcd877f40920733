//! The queries behind pictures, exports and the page, which are drawn and not laid out as tables.

pub mod call_graph;
mod fineness;
pub mod flame;
pub mod page;
pub mod samples;

pub use fineness::Fineness;
