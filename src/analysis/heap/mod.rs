//! What a profile says about allocations and their blocks.

pub mod allocations;
pub mod blocks;
