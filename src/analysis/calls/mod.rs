//! The call graph, and how cost passes along it from callees to callers.

pub mod apportion;
pub mod call_sites;
pub mod charges;
pub mod cycles;
pub mod edges;
pub mod graph;
pub mod propagation;
pub mod under_way;
