//! The queries behind pictures, exports and the page, which are drawn and not laid out as tables.

pub mod call_graph;
pub mod flame;
pub mod page;
pub mod samples;

/// Exports hold the stacks down to one part in this many of the total.
pub const EXPORT_RESOLUTION: i64 = 200_000;
