//! Runs the binary as its users do.

#[macro_use]
mod harness;
#[macro_use]
mod json;
mod project;

mod action;
mod advice;
mod allocators;
mod arm64;
mod attribution;
mod browsing;
mod building;
mod call_graph;
mod clock;
mod comparing;
mod completions;
mod debug_files;
mod evidence;
mod explaining;
mod gating;
mod harm;
mod harnesses;
mod heap;
mod history;
mod hostile;
mod labels;
mod library;
mod output;
mod parts;
mod pictures;
mod pprof;
mod reading;
mod reviewing;
mod running;
mod saved_runs;
mod snapshots;
mod steady;
mod suite_views;
mod suites;
mod sweeping;
mod views;
