//! What is saved with a run beside its counts, so that later views need nothing else.

pub mod allocator;
pub mod debug_info;
pub mod metadata;
pub mod programs;
pub mod roots;
