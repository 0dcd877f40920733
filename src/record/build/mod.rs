//! What the user asked to profile, and how cargo builds and starts it.

pub mod cargo;
mod head_start;
pub mod launch;
pub mod project;
pub mod target;
