//! All that a job on a suite asks of the world outside.

use std::path::Path;

use anyhow::Result;

use crate::query::gate::Acceptance;
use crate::record::bench::{Counted, Failure, GoOn, Rounds, Task};
use crate::store::Record;

pub trait Measurer: Sync {
    type Build: Sync;
    /// What a thread keeps from one run to the next.
    type Worker: Default;

    /// Builds the benchmarks of a commit, or with none those of the user's own files.
    fn build(&mut self, commit: Option<&str>) -> Result<Built<Self::Build>>;

    /// Runs a benchmark once, and saves its run in `folder`.
    fn count(
        &self,
        worker: &mut Self::Worker,
        build: &Self::Build,
        task: Task,
        folder: &Path,
    ) -> Result<Counted, Failure>;

    /// Times a benchmark, in turns with its baseline if it has one. `is_warm` says that they have
    /// been counted in their steady state.
    fn time(
        &self,
        new: (&Self::Build, usize),
        old: Option<(&Self::Build, usize)>,
        is_warm: bool,
        go_on: GoOn,
    ) -> Result<Rounds>;

    /// The trailers of the commits that `new` has and `old` lacks.
    fn acceptances(&self, old: &str, new: &str) -> Vec<Acceptance>;

    /// Fails once the user has interrupted the job.
    fn check_interrupts(&self) -> Result<()>;
}

pub struct Built<B> {
    pub build: B,
    /// Its benchmarks and targets, with no counts yet.
    pub suite: Record,
    /// It took a package from somewhere else than the commit or a registry.
    pub has_outside_code: bool,
}
