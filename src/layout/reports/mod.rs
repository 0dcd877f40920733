//! One layout for each query that the command line prints.

pub mod advice;
mod annotate;
pub mod assembly;
mod bench;
mod callers;
mod cycles;
pub mod diff;
pub mod explain;
mod function;
mod function_source;
mod history;
mod listing;
mod runs;
pub mod sweep;
mod top;
mod top_table;
mod tree;
