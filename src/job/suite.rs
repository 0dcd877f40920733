//! `bench`: builds both sides, counts them, times them if asked, judges, and saves.

use std::num::NonZero;

use anyhow::{Context, Result, bail};

use super::again;
use super::baseline::Baseline;
use super::counting::Counter;
use super::measurer::{Built, Measurer};
use super::saving::Saver;
use crate::analysis::select::Rename;
use crate::notation::counted;
use crate::profile::{Iteration, meta_key};
use crate::query::bench::OpenSuite;
use crate::query::gate::{
    Acceptance, BreachDetail, Judgement, Measurement, Results, SuiteCases, SuiteLimits,
};
use crate::record::Revision;
use crate::record::bench::Task;
use crate::session::{Input, pairing};
use crate::store::{PickedBy, Staged};

pub struct SuiteJob<'a> {
    pub baseline: Baseline,
    pub limits: &'a SuiteLimits,
    pub renames: &'a [Rename],
    pub is_timed: bool,
    pub jobs: NonZero<usize>,
    pub saver: Saver<'a>,
}

/// Both sides have been saved.
pub struct JudgedSuite {
    pub old: Option<OpenSuite>,
    pub new: OpenSuite,
    /// Even without limits, it says whether a benchmark failed.
    pub judgement: Judgement,
}

/// The baseline, and what there is of it if it is another commit.
struct Old<B> {
    suite: OpenSuite,
    fresh: Option<(Built<B>, Staged)>,
}

impl SuiteJob<'_> {
    pub fn run<M: Measurer>(&self, mut measurer: M) -> Result<JudgedSuite> {
        let built = measurer.build(None)?;
        // A baseline that cannot be had should not cost the time of a run, so it goes first.
        let mut old = self.baseline(&mut measurer, &built)?;
        let old_results = old.as_ref().map(|old| &old.suite.results);
        let (staged, mut new) = self.count_all(&measurer, &built, old_results)?;
        if self.is_timed {
            self.time(&measurer, &built, &mut new, old.as_mut())?;
        }

        let old_suite = old.as_ref().map(|old| &old.suite);
        let acceptances = self.acceptances(&measurer, old_suite, &new);
        let judge = |new: &OpenSuite, detail| {
            let old = old_suite.map(|old| &old.results);
            let cases = SuiteCases::new(old, &new.results, self.limits, self.renames);
            cases.judge(&acceptances, detail)
        };
        if let Ok(verdict) = judge(&new, BreachDetail::None) {
            let breaching = again::to_repeat(&verdict);
            self.counter()
                .repeat(&measurer, &built, &mut new.results, &breaching)?;
        }
        let judgement = judge(&new, BreachDetail::AdviceAndLines);

        measurer.check_interrupts()?;
        let old = old.map(|old| self.save_baseline(old)).transpose()?;
        let gate = (!self.limits.is_empty()).then_some(&judgement);
        new.run = self
            .saver
            .save(staged, gate, old.as_ref().map(|old| &old.run))?;
        let saved = new.run.describe();
        self.status("Saved", format!("{saved}; views take `--benchmark NAME`"));
        Ok(JudgedSuite {
            old,
            new,
            judgement,
        })
    }

    fn counter(&self) -> Counter<'_> {
        Counter {
            store: self.saver.store,
            progress: self.saver.progress,
            jobs: self.jobs,
        }
    }

    fn status(&self, verb: &str, text: String) {
        self.saver.progress.status(verb, &text);
    }

    /// Each benchmark gets the batch that it has in `old`.
    fn count_all<M: Measurer>(
        &self,
        measurer: &M,
        built: &Built<M::Build>,
        old: Option<&Results>,
    ) -> Result<(Staged, OpenSuite)> {
        let earlier = old.map_or(&[][..], |old| &old.benchmarks);
        let partners = pairing::pair(earlier, &built.suite.benchmarks, self.renames);
        let mut tasks = Vec::new();
        for (index, partner) in partners.into_iter().enumerate() {
            let batch = partner.and_then(|partner| old?.batch(partner));
            tasks.push(Task::new(index, batch));
        }
        self.counter().count(measurer, built, &tasks, "Profiling")
    }

    fn baseline<M: Measurer>(
        &self,
        measurer: &mut M,
        new: &Built<M::Build>,
    ) -> Result<Option<Old<M::Build>>> {
        if let Baseline::Commit(revision) = &self.baseline {
            let old = self.measure_commit(measurer, revision);
            return Ok(Some(old.with_context(|| format!("at {revision}"))?));
        }
        let circumstances = new.suite.circumstances();
        let saved = self.baseline.saved(self.saver.store, &circumstances)?;
        let found = match saved.as_deref() {
            None => return Ok(None),
            Some([Input::Run(found)]) if found.run.is_suite() => *found.clone(),
            Some(_) => {
                bail!("the baseline is no suite; save one with `cargo profiler bench --save NAME`")
            }
        };
        if found.picked_by == PickedBy::Previous {
            self.saver.progress.warnings(&found.warnings);
            self.status("Comparing", format!("with suite {}", found.run.id));
        }
        let suite = OpenSuite::open(found)?;
        Ok(Some(Old { suite, fresh: None }))
    }

    fn measure_commit<M: Measurer>(
        &self,
        measurer: &mut M,
        revision: &Revision,
    ) -> Result<Old<M::Build>> {
        self.status("Comparing", format!("with {revision}"));
        let built = measurer.build(Some(&revision.commit))?;
        if built.suite.benchmarks.is_empty() {
            let recording = &built.suite.recording;
            self.saver.progress.warnings(&recording.warnings);
            bail!("none of these benchmarks exists, so nothing can be compared");
        }
        let (staged, suite) = self.count_all(measurer, &built, None)?;
        let fresh = Some((built, staged));
        Ok(Old { suite, fresh })
    }

    fn save_baseline<B>(&self, old: Old<B>) -> Result<OpenSuite> {
        let mut suite = old.suite;
        if let (Some((_, staged)), Baseline::Commit(revision)) = (old.fresh, &self.baseline) {
            suite.run = self.saver.store.commit(staged)?;
            self.status("Saved", format!("suite {} of {revision}", suite.run.id));
        }
        Ok(suite)
    }

    /// Adds what the clock says to the measurements of both sides.
    fn time<M: Measurer>(
        &self,
        measurer: &M,
        built: &Built<M::Build>,
        new: &mut OpenSuite,
        old: Option<&mut Old<M::Build>>,
    ) -> Result<()> {
        let (old_build, earlier, old_measurements) = match old {
            Some(Old {
                suite,
                fresh: Some((built, _)),
            }) => (
                Some(&built.build),
                &built.suite.benchmarks[..],
                &mut suite.results.measurements[..],
            ),
            _ => (None, &[][..], &mut [][..]),
        };
        let benchmarks = &built.suite.benchmarks;
        let partners = pairing::pair(earlier, benchmarks, self.renames);
        self.status("Timing", counted(benchmarks.len(), "benchmark"));
        let tally = self.saver.progress.measuring(benchmarks.len());
        for (index, benchmark) in benchmarks.iter().enumerate() {
            tally.started(&benchmark.name);
            if let Some(after) = &mut new.results.measurements[index] {
                let partner = partners[index].filter(|&it| old_measurements[it].is_some());
                let before = partner.and_then(|it| old_measurements[it].as_mut());
                let is_warm = is_steady(after) && before.as_deref().is_none_or(is_steady);
                let limits = self.limits.of(benchmark);
                let go_on =
                    |rounds: &_, elapsed| again::needs_another_round(limits, rounds, elapsed);
                let old = old_build.zip(partner);
                let rounds = measurer.time((&built.build, index), old, is_warm, &go_on);
                again::note_rounds(rounds, before, after);
            }
            measurer.check_interrupts()?;
            tally.ended(&benchmark.name, None);
        }
        Ok(())
    }

    /// The trailers of the commits between the two sides.
    fn acceptances(
        &self,
        measurer: &impl Measurer,
        old: Option<&OpenSuite>,
        new: &OpenSuite,
    ) -> Vec<Acceptance> {
        let commit_of = |suite: &OpenSuite| suite.run.meta().get(meta_key::COMMIT).cloned();
        match (old.and_then(commit_of), commit_of(new)) {
            (Some(old), Some(new)) if !self.limits.is_empty() => measurer.acceptances(&old, &new),
            _ => Vec::new(),
        }
    }
}

fn is_steady(measurement: &Measurement) -> bool {
    measurement.iteration() == Some(Iteration::Steady)
}
