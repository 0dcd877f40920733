//! How a job tells the user what it is doing.

use std::sync::Arc;

use anyhow::Result;

use crate::profile::{Reading, Warning};
use crate::record::Relay;
use crate::session::{Input, Reader, Session, SourceOptions};

pub trait Progress {
    /// A line such as cargo's `Compiling app`.
    fn status(&self, verb: &str, text: &str);
    fn warning(&self, text: &str);
    fn warnings(&self, warnings: &[Warning]) {
        for warning in warnings {
            self.warning(&warning.message);
        }
    }
    fn hint(&self, text: &str);
    /// Shows that a program runs, until the relay is dropped.
    fn running(&self, what: String) -> Arc<dyn Relay>;
    /// Shows how many benchmarks are done, until the tally is dropped.
    fn measuring(&self, benchmarks: usize) -> Box<dyn Tally>;
    /// Gives a wrapper for each of the files that are about to be read.
    fn reading(&self, bytes: u64) -> Box<dyn Fn(Reader) -> Reader>;
}

pub trait Tally: Sync {
    fn started(&self, name: &str);
    /// `output` is the end of what it printed, if it failed.
    fn ended(&self, name: &str, output: Option<&str>);
}

/// Reads and sums some profiles.
pub fn open(
    inputs: &[Input],
    reading: Reading,
    sources: &SourceOptions,
    progress: &dyn Progress,
) -> Result<Session> {
    let watch = progress.reading(inputs.iter().map(Input::size).sum());
    Ok(Session::open(inputs, reading, watch)?.with_sources(sources.clone()))
}
