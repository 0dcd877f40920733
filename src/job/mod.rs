//! The jobs: measure a `program`, a `suite`, or the `history` of a suite; judge that, and save it.
//!
//! Nothing here prints: a job reports through [`Progress`], and returns data. The jobs on suites
//! reach cargo, git and valgrind only through a `Measurer`, so their tests need none of those.

mod again;
mod baseline;
mod cargo;
mod counting;
mod history;
mod limits;
mod measurer;
mod program;
mod progress;
mod saving;
mod suite;
pub mod sweep;
#[cfg(test)]
mod tests;

pub use baseline::Baseline;
pub use cargo::Cargo;
pub use counting::Counter;
pub use history::HistoryJob;
pub use limits::ChosenLimits;
pub use program::{JudgedRun, ProgramJob, Runnable};
pub use progress::{Progress, Tally, open};
pub use saving::Saver;
pub use suite::{JudgedSuite, SuiteJob};
