//! Finds the benchmarks that a project has, and measures each under callgrind.
//!
//! `plan` builds the targets and has the `lister` ask each `harness` for its benchmarks, `manifest` adds the
//! workloads, and `runner` makes a run of each and saves them together as a suite. `rounds` times them.

mod benchmark;
mod harness;
mod lister;
mod listing;
mod manifest;
mod names;
mod plan;
mod reuse;
mod rounds;
mod runner;

pub use manifest::{Manifest, Table};
pub use plan::{Plan, Request};
pub use reuse::Setup;
pub use runner::{OnDone, Runner};
