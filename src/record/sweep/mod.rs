//! Runs one build at several input sizes, and saves each run.

mod plan;
mod runner;

pub use plan::{Step, Variable, parse_size, plan};
pub use runner::{Runner, Swept};
