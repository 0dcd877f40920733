//! Runs the binary as its users do.

mod attribution;
mod browsing;
mod building;
mod call_graph;
mod comparing;
mod completions;
mod debug_files;
mod explaining;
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
mod reading;
mod running;
mod saved_runs;
mod snapshots;
mod suites;
mod sweeping;
mod views;
