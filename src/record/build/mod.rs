//! What the user asked to profile, and how cargo builds and starts it.

pub mod cargo;
pub mod config;
mod freshness;
mod head_start;
pub mod launch;
pub mod layouts;
pub mod manifest;
pub mod project;
pub mod target;
