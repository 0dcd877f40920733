//! `bench`: builds both sides, counts them, times them if asked, judges, and saves.

use std::num::NonZero;

use anyhow::{Context, Result, bail};

use super::again;
use super::baseline::Baseline;
use super::counting::Counter;
use super::measurer::{Built, Measurer};
use super::progress::Progress;
use super::saving::{Done, save};
use crate::analysis::select::Rename;
use crate::notation::counted;
use crate::profile::{Iteration, meta_key};
use crate::query::bench::OpenSuite;
use crate::query::gate::{Judgement, Measurement, Results, SuiteCases, SuiteLimits};
use crate::record::Revision;
use crate::record::bench::Task;
use crate::session::{Input, pairing};
use crate::store::{PickedBy, RunName, Staged, Store};

pub struct SuiteJob<'a> {
    pub baseline: Baseline,
    pub limits: &'a SuiteLimits,
    pub renames: &'a [Rename],
    pub is_timed: bool,
    pub name: Option<RunName>,
    pub jobs: NonZero<usize>,
    pub store: &'a Store,
    pub progress: &'a dyn Progress,
}

/// The baseline, and what there is of it if it is another commit.
struct Old<B> {
    suite: OpenSuite,
    fresh: Option<(Built<B>, Staged)>,
}

impl SuiteJob<'_> {
    pub fn run<M: Measurer>(&self, mut measurer: M) -> Result<Done<OpenSuite>> {
        let built = measurer.build(None)?;
        // A baseline that cannot be had should not cost the time of a run, so it goes first.
        let mut old = self.baseline(&mut measurer, &built)?;
        let (staged, mut new) = self.count_all(
            &measurer,
            &built,
            old.as_ref().map(|old| &old.suite.results),
        )?;
        if self.is_timed {
            self.time(&measurer, &built, &mut new, old.as_mut())?;
        }

        let old_suite = old.as_ref().map(|old| &old.suite);
        let mut judgement = self.judge(&measurer, old_suite, &new);
        let breaching = judgement.as_ref().map(again::to_repeat).unwrap_or_default();
        if !breaching.is_empty() {
            let (_, second) = self.counter().count(
                &measurer,
                &built,
                &again::repeats(&new.results, &breaching),
                "Repeating",
            )?;
            again::note_repeats(&mut new.results, &breaching, &second.results);
            judgement = self.judge(&measurer, old_suite, &new);
        }

        measurer.check_interrupts()?;
        let old = old.map(|old| self.save_baseline(old)).transpose()?;
        let gate = if self.limits.any().is_empty() {
            None
        } else {
            Some(&judgement)
        };
        let baseline = old.as_ref().map(|old| &old.run);
        new.run = save(
            staged,
            self.name.as_ref(),
            gate,
            baseline,
            self.store,
            self.progress,
        )?;
        let text = format!("{}; views take `--benchmark NAME`", new.run.describe());
        self.progress.status("Saved", &text);
        Ok(Done {
            run: new.run.clone(),
            old,
            new,
            judgement: Some(judgement),
        })
    }

    fn counter(&self) -> Counter<'_> {
        Counter {
            store: self.store,
            progress: self.progress,
            jobs: self.jobs,
        }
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
            tasks.push(Task::new(
                index,
                old.zip(partner)
                    .and_then(|(old, partner)| old.batch(partner)),
            ));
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
        let found = match self
            .baseline
            .saved(self.store, &new.suite.circumstances())?
            .as_deref()
        {
            None => return Ok(None),
            Some([Input::Run(found)]) if found.run.is_suite() => *found.clone(),
            Some(_) => {
                bail!("the baseline is no suite; save one with `cargo profiler bench --save NAME`")
            }
        };
        if found.picked_by == PickedBy::Previous {
            for warning in &found.warnings {
                self.progress.warning(&warning.message);
            }
            self.progress
                .status("Comparing", &format!("with suite {}", found.run.id));
        }
        let suite = OpenSuite::open(found)?;
        Ok(Some(Old { suite, fresh: None }))
    }

    fn measure_commit<M: Measurer>(
        &self,
        measurer: &mut M,
        revision: &Revision,
    ) -> Result<Old<M::Build>> {
        self.progress
            .status("Comparing", &format!("with {revision}"));
        let built = measurer.build(Some(&revision.commit))?;
        if built.suite.benchmarks.is_empty() {
            for warning in &built.suite.recording.warnings {
                self.progress.warning(&warning.message);
            }
            bail!("none of these benchmarks exists, so nothing can be compared");
        }
        let (staged, suite) = self.count_all(measurer, &built, None)?;
        let fresh = Some((built, staged));
        Ok(Old { suite, fresh })
    }

    fn save_baseline<B>(&self, old: Old<B>) -> Result<OpenSuite> {
        let mut suite = old.suite;
        if let (Some((_, staged)), Baseline::Commit(revision)) = (old.fresh, &self.baseline) {
            suite.run = self.store.commit(staged)?;
            self.progress
                .status("Saved", &format!("suite {} of {revision}", suite.run.id));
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
        self.progress
            .status("Timing", &counted(benchmarks.len(), "benchmark"));
        let tally = self.progress.measuring(benchmarks.len());
        for (index, benchmark) in benchmarks.iter().enumerate() {
            tally.started(&benchmark.name);
            if let Some(after) = &mut new.results.measurements[index] {
                let partner = partners[index].filter(|&it| old_measurements[it].is_some());
                let before = partner.and_then(|it| old_measurements[it].as_mut());
                let is_warm = is_steady(after) && before.as_deref().is_none_or(is_steady);
                let limits = self.limits.of(benchmark);
                let go_on =
                    |rounds: &_, elapsed| again::needs_another_round(limits, rounds, elapsed);
                let rounds = measurer.time(
                    (&built.build, index),
                    old_build.zip(partner),
                    is_warm,
                    &go_on,
                );
                again::note_rounds(rounds, before, after);
            }
            measurer.check_interrupts()?;
            tally.ended(&benchmark.name, None);
        }
        Ok(())
    }

    fn judge(
        &self,
        measurer: &impl Measurer,
        old: Option<&OpenSuite>,
        new: &OpenSuite,
    ) -> Judgement {
        let commit_of = |suite: &OpenSuite| suite.run.meta().get(meta_key::COMMIT).cloned();
        let mut acceptances = Vec::new();
        if let (Some(old), Some(new)) = (old.and_then(commit_of), commit_of(new))
            && !self.limits.any().is_empty()
        {
            acceptances = measurer.acceptances(&old, &new);
        }
        let old = old.map(|old| &old.results);
        SuiteCases::new(old, &new.results, self.limits, self.renames).judge(&acceptances)
    }
}

fn is_steady(measurement: &Measurement) -> bool {
    measurement.iteration() == Some(Iteration::Steady)
}
