//! Finds the benchmarks that a project has, and measures them.
//!
//! `plan` builds the targets and has the `lister` ask each `harness` for its benchmarks, and adds
//! the workloads. `benchmark` counts one of them, and `rounds` times one.

mod benchmark;
mod harness;
mod lister;
mod listing;
mod names;
mod plan;
mod request;
mod rounds;
mod targets;

pub use benchmark::{Counted, Failure, Suspicion, Task, Way};
pub use plan::Plan;
pub use request::Request;
pub use rounds::{GoOn, Rounds};
