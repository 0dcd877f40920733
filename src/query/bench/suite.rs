//! Pairs the benchmarks of a suite with those of its baseline, and puts them before the gate.

use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::limits::SuiteLimits;
use crate::analysis::code::ledger::Ledger;
use crate::analysis::groups::stable::Rename;
use crate::analysis::heap::allocations;
use crate::analysis::timing::Timing;
use crate::profile::Detail;
use crate::query::QueryError;
use crate::query::compare::case::{
    Case, CaseName, cannot_check, why_not_new, why_unlike_iterations,
};
use crate::query::compare::gate::{self, Judgement, Trial};
use crate::query::compare::limit::Limit;
use crate::query::compare::violation;
use crate::session::{OpenError, Session};
use crate::store::{Benchmark, Counts, Found, IndexedBenchmark, Run};

/// A suite whose profiles have been read.
pub struct OpenSuite {
    pub run: Run,
    /// One for each benchmark. `None` where it failed.
    sessions: Vec<Option<Session>>,
    /// The first iteration of each benchmark whose session is a steady one.
    firsts: Vec<Option<Session>>,
    /// What the clock said of each benchmark, or why it could not be timed. It is never saved.
    pub timings: Vec<Result<Timing, String>>,
}

/// A benchmark of the new suite, and what the baseline has of it.
pub struct BenchmarkPair<'a> {
    pub benchmark: &'a Benchmark,
    /// Its name, with its target if another benchmark has the same name.
    pub label: String,
    /// `None` if it failed.
    pub new: Option<&'a Session>,
    /// The first iteration, if `new` is a steady one.
    pub first: Option<&'a Session>,
    pub timing: Option<&'a Result<Timing, String>>,
    pub old: Before<'a>,
}

pub enum Before<'a> {
    Ran(&'a Session),
    Failed,
    /// The benchmark is new, or there is no baseline.
    Absent,
    /// The baseline lacks it, but it may have existed. This says why.
    Unknown(String),
}

impl<'a> Before<'a> {
    pub fn session(&self) -> Option<&'a Session> {
        match *self {
            Self::Ran(session) => Some(session),
            Self::Failed | Self::Absent | Self::Unknown(_) => None,
        }
    }
}

/// Two suites, benchmark by benchmark.
pub struct Comparison<'a> {
    /// One for each benchmark of the new suite.
    pub pairs: Vec<BenchmarkPair<'a>>,
    /// Those that only the baseline has.
    pub removed: Vec<&'a Benchmark>,
}

impl OpenSuite {
    pub fn open(suite: impl Into<Found>) -> Result<Self, OpenError> {
        let suite: Found = suite.into();
        let open = |found: Found| Session::open(&[found.into()], Detail::Lines, |file| file);
        let benchmarks = suite.run.record.benchmarks.par_iter().enumerate();
        let opened = benchmarks.map(|(index, benchmark)| {
            if benchmark.error.is_some() {
                return Ok((None, None));
            }
            let found = suite.benchmark(index)?;
            let first = found.run.first_iteration()?;
            let first = first.map(|run| {
                open(Found {
                    run,
                    ..found.clone()
                })
            });
            Ok((Some(open(found)?), first.transpose()?))
        });
        let (sessions, firsts) = opened.collect::<Result<_, OpenError>>()?;
        Ok(Self {
            run: suite.run,
            sessions,
            firsts,
            timings: Vec::new(),
        })
    }

    /// What the index of `history` keeps. A count that could pass no gate is a failure there.
    pub fn for_index(&self) -> Vec<IndexedBenchmark> {
        let mut indexed = Vec::new();
        for (benchmark, session) in self.benchmarks().iter().zip(&self.sessions) {
            let mut benchmark = benchmark.clone();
            let doubt = session
                .as_ref()
                .and_then(|it| it.profile().provenance.recording.doubt());
            benchmark.error = benchmark.error.or(doubt.map(str::to_owned));
            let counts = session.as_ref().filter(|_| doubt.is_none()).map(counts);
            indexed.push(IndexedBenchmark { benchmark, counts });
        }
        indexed
    }

    /// False if it has only tests and whole programs.
    pub fn has_iterations(&self) -> bool {
        let mut sessions = self.sessions.iter().flatten();
        sessions.any(|session| session.iteration().is_some())
    }

    /// Puts each benchmark's first iteration in the place of its steady one.
    pub fn take_first_iterations(&mut self) {
        for (session, first) in self.sessions.iter_mut().zip(&mut self.firsts) {
            if first.is_some() {
                *session = first.take();
            }
        }
    }

    fn benchmarks(&self) -> &[Benchmark] {
        &self.run.record.benchmarks
    }

    pub(super) fn compare<'a>(
        &'a self,
        old: Option<&'a Self>,
        renames: &[Rename],
    ) -> Comparison<'a> {
        let mut pairs = Vec::new();
        for (index, benchmark) in self.benchmarks().iter().enumerate() {
            pairs.push(BenchmarkPair {
                benchmark,
                label: benchmark.label_among(self.benchmarks().iter()),
                new: self.sessions[index].as_ref(),
                first: self.firsts[index].as_ref(),
                timing: self.timings.get(index),
                old: Before::Absent,
            });
        }
        let Some(old) = old else {
            let removed = Vec::new();
            return Comparison { pairs, removed };
        };

        // A benchmark that has kept its name is paired first, so that no rename can take it.
        let mut unpaired: Vec<_> = old.benchmarks().iter().zip(&old.sessions).collect();
        pair_up(&mut pairs, &mut unpaired, Benchmark::is_same);
        if !renames.is_empty() {
            pair_up(&mut pairs, &mut unpaired, |old, new| {
                old.is_renamed_to(new, renames)
            });
        }

        let (old, new) = (&old.run.record, &self.run.record);
        if let Some(reason) = why_not_new(old, new) {
            for pair in pairs
                .iter_mut()
                .filter(|pair| matches!(pair.old, Before::Absent))
            {
                pair.old = Before::Unknown(reason.clone());
            }
        }
        // In the same way, a filter of the new suite may have left out what seems to be removed.
        if why_not_new(new, old).is_some() {
            unpaired.clear();
        }
        let removed = unpaired
            .into_iter()
            .map(|(benchmark, _)| benchmark)
            .collect();
        Comparison { pairs, removed }
    }

    /// Checks each benchmark against its limits.
    pub fn check(&self, old: Option<&Self>, limits: &SuiteLimits, renames: &[Rename]) -> Judgement {
        let pairs = self.compare(old, renames).pairs;
        let is_compared = |pair: &BenchmarkPair| pair.old.session().is_some() && pair.new.is_some();
        if old.is_some() && !pairs.iter().any(is_compared) {
            return Err(cannot_check(
                "no benchmark has a run on both sides, so nothing was compared",
            ));
        }

        let mut trials = Vec::new();
        let mut timed = Vec::new();
        let mut unchecked = Vec::new();
        for (limit, indexes) in limits.each(self.benchmarks().iter()) {
            let mut cases = Vec::new();
            for pair in indexes.into_iter().map(|index| &pairs[index]) {
                match pair.why_no_verdict(limit) {
                    Some(reason) => unchecked.push((&pair.label, reason)),
                    None if limit.is_on_time() => timed.push((limit, pair)),
                    None => cases.extend(pair.case(limit)?),
                }
            }
            trials.push(Trial { limit, cases });
        }
        let mut verdict = gate::judge(&trials, renames)?;
        violation::explain(&mut verdict.violations, &trials);
        for (limit, pair) in timed {
            if let Some(&Ok(timing)) = pair.timing {
                verdict.judge_time(limit, &pair.benchmark.name, &pair.label, timing);
            }
        }
        for (label, reason) in unchecked {
            verdict.leave_unchecked(label, reason);
        }
        Ok(verdict)
    }
}

fn counts(session: &Session) -> Counts {
    let profile = session.profile();
    let events = profile.measures_to_choose_from();
    Counts {
        totals: events
            .iter()
            .map(|it| (it.name.clone(), profile.total(it)))
            .collect(),
        allocations: allocations::count(session.analysis()),
        iteration: session.iteration(),
        lines: Ledger::of(session.analysis(), &events),
    }
}

/// Gives each benchmark that has no partner yet the first of `unpaired` that matches it.
fn pair_up<'a>(
    pairs: &mut [BenchmarkPair<'a>],
    unpaired: &mut Vec<(&'a Benchmark, &'a Option<Session>)>,
    is_match: impl Fn(&Benchmark, &Benchmark) -> bool,
) {
    for pair in pairs {
        if matches!(pair.old, Before::Absent)
            && let Some(index) = unpaired
                .iter()
                .position(|(old, _)| is_match(old, pair.benchmark))
        {
            let (_, session) = unpaired.remove(index);
            pair.old = session.as_ref().map_or(Before::Failed, Before::Ran);
        }
    }
}

impl BenchmarkPair<'_> {
    /// A reason that concerns this benchmark alone, and so need not stop the check of the others.
    fn why_no_verdict(&self, limit: &Limit) -> Option<String> {
        let sides = [self.new?].into_iter().chain(self.old.session());
        if limit.is_on_time() {
            self.old.session()?;
            return self.timing?.as_ref().err().cloned();
        }
        for side in sides {
            if let Some(doubt) = side.profile().provenance.recording.doubt() {
                return Some(doubt.to_owned());
            }
        }
        let doubt = |side: &Session| {
            let recording = &side.profile().provenance.recording;
            recording.doubt_about(&limit.event).map(str::to_owned)
        };
        if let Some(doubt) = doubt(self.new?) {
            return Some(doubt);
        }
        match &self.old {
            Before::Ran(old) if limit.needs_baseline() => {
                let unlike = why_unlike_iterations(old, self.new?).map(str::to_owned);
                unlike.or(doubt(old).map(|doubt| format!("in the baseline, {doubt}")))
            }
            Before::Unknown(reason) if limit.needs_baseline() => Some(reason.clone()),
            _ => None,
        }
    }

    /// `None` if the benchmark failed, or is new and so cannot have grown.
    fn case(&self, limit: &Limit) -> Result<Option<Case<'_>>, QueryError> {
        let old = self.old.session();
        let Some(new) = self
            .new
            .filter(|_| old.is_some() || !limit.needs_baseline())
        else {
            return Ok(None);
        };
        let name = CaseName::Benchmark {
            name: &self.benchmark.name,
            label: &self.label,
        };
        Case::checked(limit, name, old, new).map(Some)
    }
}
