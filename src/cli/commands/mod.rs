//! One file a command: its arguments, and the few lines that join input, report and output.

pub mod advise;
pub mod annotate;
pub mod bench;
pub mod browse;
pub mod callers;
pub mod completions;
pub mod cycles;
pub mod diff;
pub mod explain;
pub mod export;
pub mod flamegraph;
pub mod function;
pub mod history;
pub mod html;
pub mod internal;
pub mod profile;
pub mod report;
pub mod runs;
pub mod sweep;
pub mod tree;
