//! Runs the binary as its users do.


mod allocators;
mod arm64;
mod attribution;
mod browsing;
mod building;
mod call_graph;
mod comparing;
mod completions;
mod debug_files;
mod explaining;
mod gating;
mod harness;
mod harnesses;
mod heap;
mod hostile;
mod labels;
mod library;
mod output;
mod parts;
mod pictures;
mod pprof;
mod project;
mod reading;

mod running;
mod saved_runs;
mod snapshots;
mod steady;
mod suites;
mod sweeping;
mod views;
