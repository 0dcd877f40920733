//! The cases of two suites: every benchmark that either lists, and every target that lists none.

use super::case::{Case, CaseName, Side};
use super::judge::{BreachDetail, judge};
use super::limit::Limit;
use super::measurement::Measurement;
use super::suite_limits::SuiteLimits;
use super::trailers::{Acceptance, Trailers};
use super::verdict::Judgement;
use crate::analysis::select::Rename;
use crate::profile::{INSTRUCTIONS, Iteration};
use crate::session::pairing;
use crate::store::{Benchmark, Coverage, IndexEntry, IndexedBenchmark, SuiteTarget, TargetState};

/// What a suite measured, whether it was just made, saved, or kept in the index of `history`.
#[derive(Clone)]
pub struct Results {
    pub benchmarks: Vec<Benchmark>,
    /// One for each benchmark. `None` where it failed.
    pub measurements: Vec<Option<Measurement>>,
    pub coverage: Coverage,
}

impl Results {
    pub fn indexed(entry: &IndexEntry) -> Self {
        let indexed = entry.benchmarks.iter();
        Self {
            benchmarks: indexed.clone().map(|it| it.benchmark.clone()).collect(),
            measurements: indexed
                .map(|it| it.counts.as_ref().map(Measurement::indexed))
                .collect(),
            coverage: Coverage {
                selection: None,
                targets: entry.targets.clone(),
            },
        }
    }

    /// What the index of `history` keeps. A count that could pass no gate is a failure there.
    pub fn for_index(&self, index: usize) -> IndexedBenchmark {
        let mut benchmark = self.benchmarks[index].clone();
        let mut counts = None;
        if let Some(measurement) = &self.measurements[index] {
            match measurement.doubt_about(INSTRUCTIONS) {
                Some(doubt) => benchmark.error = Some(doubt.to_owned()),
                None => counts = Some(measurement.counts()),
            }
        }
        IndexedBenchmark { benchmark, counts }
    }

    /// `None` unless the benchmark was counted in its steady state.
    pub fn batch(&self, index: usize) -> Option<u32> {
        let measurement = self.measurements[index].as_ref()?;
        (measurement.iteration() == Some(Iteration::Steady)).then(|| measurement.batch())
    }

    fn side(&self, index: usize) -> Side<'_> {
        match &self.measurements[index] {
            Some(measurement) => Side::Measured(measurement),
            None => Side::Failed,
        }
    }
}

pub struct SuiteCases<'a> {
    /// The new suite's benchmarks in their order, then those that it lacks, and then targets.
    pub cases: Vec<Case<'a>>,
    /// The benchmark of each case that is one.
    pub benchmarks: Vec<&'a Benchmark>,
    old: Option<&'a Results>,
    new: &'a Results,
    renames: &'a [Rename],
}

impl<'a> SuiteCases<'a> {
    pub fn new(
        old: Option<&'a Results>,
        new: &'a Results,
        limits: &'a SuiteLimits,
        renames: &'a [Rename],
    ) -> Self {
        let earlier = old.map_or(&[][..], |old| &old.benchmarks);
        let partners = pairing::pair(earlier, &new.benchmarks, renames);
        let mut sides = Vec::new();
        for (index, benchmark) in new.benchmarks.iter().enumerate() {
            let before = match (old, partners[index]) {
                (Some(old), Some(partner)) => old.side(partner),
                (Some(old), None) => not_in_baseline(benchmark, &old.coverage, &new.coverage),
                (None, _) => Side::Absent,
            };
            sides.push((benchmark, align(before, new.side(index))));
        }
        for (index, benchmark) in earlier.iter().enumerate() {
            if let Some(old) = old
                && !partners.contains(&Some(index))
                && let Some(after) = not_in_run(benchmark, &old.coverage, &new.coverage)
            {
                sides.push((benchmark, (old.side(index), after)));
            }
        }

        let benchmarks: Vec<&Benchmark> = sides.iter().map(|&(benchmark, _)| benchmark).collect();
        let mut cases = Vec::new();
        for (benchmark, (old, new)) in sides {
            let name = CaseName::Benchmark {
                name: benchmark.name.clone(),
                label: benchmark.label_among(&benchmarks),
            };
            let limits = limits.of(benchmark);
            cases.push(Case {
                name,
                limits,
                old,
                new,
            });
        }
        for target in &new.coverage.targets {
            // The benchmarks that it has lost speak for it.
            if !benchmarks.iter().any(|benchmark| target.has(benchmark)) {
                cases.extend(case_of_target(target, limits.first_list()));
            }
        }
        Self {
            cases,
            benchmarks,
            old,
            new,
            renames,
        }
    }

    /// `acceptances` are the trailers of the commits between the two sides.
    pub fn judge(&self, acceptances: &[Acceptance], detail: BreachDetail) -> Judgement {
        let mut verdict = judge(&self.cases, self.renames, detail)?;
        verdict.needs_comparison = self.old.is_some();

        let mut trailers = Trailers {
            acceptances,
            other_names: Vec::new(),
            lacks_names: false,
        };
        for suite in self.old.into_iter().chain([self.new]) {
            for target in &suite.coverage.targets {
                trailers
                    .other_names
                    .extend(target.left_out.iter().map(String::as_str));
                trailers.lacks_names |= target.state == TargetState::NotSelected;
            }
        }
        trailers.apply_to(&mut verdict);
        Ok(verdict)
    }
}

/// If one side has only a first iteration, the other's first is compared with it.
fn align<'a>(old: Side<'a>, new: Side<'a>) -> (Side<'a>, Side<'a>) {
    let first_of = |side: Side<'a>, other: &Side| {
        let other = other.measurement().and_then(Measurement::iteration);
        match side.measurement().and_then(|it| it.first.as_deref()) {
            Some(first) if other == Some(Iteration::First) => Side::Measured(first),
            _ => side,
        }
    };
    (first_of(old.clone(), &new), first_of(new, &old))
}

fn case_of_target<'a>(target: &SuiteTarget, limits: &'a [Limit]) -> Option<Case<'a>> {
    let new = match &target.state {
        TargetState::Skipped(_) => Side::Skipped,
        TargetState::Unlisted(reason) => Side::Unknown(reason.clone()),
        TargetState::Listed
        | TargetState::Whole
        | TargetState::WithoutBenchmarks
        | TargetState::NotSelected
        | TargetState::NotBuilt => return None,
    };
    let name = CaseName::Target {
        name: target.name.name.clone(),
        label: target.name.to_string(),
    };
    let old = Side::Absent;
    Some(Case {
        name,
        limits,
        old,
        new,
    })
}

/// What it means that the baseline lacks a benchmark.
pub(super) fn not_in_baseline<'a>(
    benchmark: &Benchmark,
    old: &Coverage,
    new: &Coverage,
) -> Side<'a> {
    if !old.selects_all_of(new) {
        let selection = match old.selection.as_ref().map(ToString::to_string) {
            Some(text) if !text.is_empty() => format!("`{text}`"),
            _ => "no targets named".to_owned(),
        };
        return Side::Unknown(format!(
            "the baseline was measured with {selection}, which may have left this benchmark out; \
             measure both sides with the same filters and targets"
        ));
    }
    match old.target_of(benchmark) {
        // It is the target's first benchmark.
        Some(target) if target.state == TargetState::WithoutBenchmarks => Side::Absent,
        target => lacking(benchmark, target, "in the baseline"),
    }
}

/// What it means that the new suite lacks a benchmark. `None` if the user has left it out.
pub(super) fn not_in_run<'a>(
    benchmark: &Benchmark,
    old: &Coverage,
    new: &Coverage,
) -> Option<Side<'a>> {
    let target = new.target_of(benchmark);
    let is_left_out = |target: &SuiteTarget| {
        target.state == TargetState::NotSelected || target.left_out.contains(&benchmark.name)
    };
    if !new.selects_all_of(old) && target.is_none_or(is_left_out) {
        return None;
    }
    Some(lacking(benchmark, target, "now"))
}

/// `target` is the benchmark's on the side that lacks it, unless that side's manifest has none.
fn lacking<'a>(benchmark: &Benchmark, target: Option<&SuiteTarget>, when: &str) -> Side<'a> {
    let Some(target) = target else {
        return Side::Absent;
    };
    let problem = match &target.state {
        TargetState::Listed if benchmark.harness.is_some() => return Side::Absent,
        TargetState::Listed => "it has a harness, and is not run whole",
        TargetState::Whole => "its harness is not known, so it is run whole",
        TargetState::WithoutBenchmarks => "it lists no benchmarks",
        TargetState::NotSelected | TargetState::NotBuilt => "`cargo bench` does not take it",
        TargetState::Skipped(reason) | TargetState::Unlisted(reason) => reason,
    };
    Side::Unknown(format!(
        "its target `{}` is not measured in the same way {when}: {problem}",
        target.name
    ))
}
