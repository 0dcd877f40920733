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
#[cfg(test)]
mod tests;

pub use baseline::Baseline;
pub use cargo::Cargo;
pub use history::HistoryJob;
pub use limits::ChosenLimits;
pub use program::{ProgramJob, Runnable, Timed};
pub use progress::{Progress, Tally, open};
pub use suite::SuiteJob;
