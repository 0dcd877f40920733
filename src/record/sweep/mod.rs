//! Runs one build at several input sizes, and saves each run.

mod plan;
mod runner;

pub use plan::{Step, plan};
pub use runner::{Runner, Swept};
