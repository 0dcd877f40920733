//! What is saved with a run beside its counts, so that later views need nothing else.

pub mod allocator;
pub mod debug_info;
mod entry_points;
pub mod inlined_allocator;
pub mod lazy;
pub mod metadata;
pub mod programs;
pub mod roots;
