//! Pairs the benchmarks of a suite with those of its baseline, and puts them before the gate.

use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::limits::SuiteLimits;
use crate::analysis::groups::stable::Rename;
use crate::profile::Detail;
use crate::query::compare::case::{Case, CaseName, cannot_check};
use crate::query::compare::gate::{self, Judgement, Trial};
use crate::session::{OpenError, Session};
use crate::store::{Benchmark, Found, Run};

/// A suite whose profiles have been read.
pub struct OpenSuite {
    pub run: Run,
    /// One for each benchmark. `None` where it failed.
    sessions: Vec<Option<Session>>,
}

/// A benchmark of the new suite, and what the baseline has of it.
pub struct Paired<'a> {
    pub benchmark: &'a Benchmark,
    /// Its name, with its target if another benchmark has the same name.
    pub label: String,
    /// `None` if it failed.
    pub new: Option<&'a Session>,
    pub old: Before<'a>,
}

#[derive(Clone, Copy)]
pub enum Before<'a> {
    Ran(&'a Session),
    Failed,
    Absent,
}

impl<'a> Before<'a> {
    pub fn session(self) -> Option<&'a Session> {
        match self {
            Self::Ran(session) => Some(session),
            Self::Failed | Self::Absent => None,
        }
    }
}

impl OpenSuite {
    pub fn open(suite: impl Into<Found>) -> Result<Self, OpenError> {
        let suite: Found = suite.into();
        let benchmarks = suite.run.record.benchmarks.par_iter().enumerate();
        let sessions = benchmarks.map(|(index, benchmark)| {
            if benchmark.error.is_some() {
                return Ok(None);
            }
            let inputs = [suite.benchmark(index)?.into()];
            Session::open(&inputs, Detail::Lines, |file| file).map(Some)
        });
        Ok(Self {
            sessions: sessions.collect::<Result<_, OpenError>>()?,
            run: suite.run,
        })
    }

    fn benchmarks(&self) -> &[Benchmark] {
        &self.run.record.benchmarks
    }

    fn find(&self, benchmark: &Benchmark) -> Before<'_> {
        let mut own = self.benchmarks().iter();
        match own.position(|other| other.is_same(benchmark)) {
            Some(index) => self.sessions[index]
                .as_ref()
                .map_or(Before::Failed, Before::Ran),
            None => Before::Absent,
        }
    }

    pub(super) fn pair_with<'a>(&'a self, old: Option<&'a Self>) -> Vec<Paired<'a>> {
        let mut pairs = Vec::new();
        for (benchmark, session) in self.benchmarks().iter().zip(&self.sessions) {
            pairs.push(Paired {
                benchmark,
                label: self.label(benchmark),
                new: session.as_ref(),
                old: old.map_or(Before::Absent, |old| old.find(benchmark)),
            });
        }
        pairs
    }

    fn label(&self, benchmark: &Benchmark) -> String {
        let all = self.benchmarks().iter();
        if all.filter(|other| other.name == benchmark.name).count() > 1 {
            return format!("{} ({})", benchmark.name, benchmark.target);
        }
        benchmark.name.clone()
    }

    /// Suites with other filters or targets say nothing about what was removed.
    pub(super) fn removed_since<'a>(&self, old: &'a Self) -> Vec<&'a Benchmark> {
        if old.run.record.circumstances().selection != self.run.record.circumstances().selection {
            return Vec::new();
        }
        let before = old.benchmarks().iter();
        before
            .filter(|benchmark| matches!(self.find(benchmark), Before::Absent))
            .collect()
    }

    /// Checks each benchmark against its limits.
    pub fn check(&self, old: Option<&Self>, limits: &SuiteLimits, renames: &[Rename]) -> Judgement {
        let pairs = self.pair_with(old);
        let is_compared = |pair: &Paired| pair.old.session().is_some() && pair.new.is_some();
        if old.is_some() && !pairs.iter().any(is_compared) {
            return Err(cannot_check(
                "no benchmark has a run on both sides, so nothing was compared",
            ));
        }

        let mut trials = Vec::new();
        for (limit, indexes) in limits.each(self.benchmarks().iter()) {
            let mut cases = Vec::new();
            for pair in indexes.into_iter().map(|index| &pairs[index]) {
                // A benchmark that failed has no cost, and a new one cannot have grown.
                let old = pair.old.session();
                if let Some(new) = pair.new
                    && (old.is_some() || !limit.needs_baseline())
                {
                    let name = CaseName::Benchmark {
                        name: &pair.benchmark.name,
                        label: &pair.label,
                    };
                    cases.push(Case::checked(limit, name, old, new)?);
                }
            }
            trials.push(Trial { limit, cases });
        }
        gate::judge(&trials, renames)
    }
}
