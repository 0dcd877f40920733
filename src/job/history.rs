//! `history`: measures a suite at the commits of a range, and only where that is needed.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::again;
use super::counting::Counter;
use super::measurer::{Built, Measurer};
use crate::query::gate::Results;
use crate::query::history::{History, LoggedCommit, Point, Probe, Search};
use crate::record::RecordError;
use crate::record::bench::Task;
use crate::store::{IndexEntry, IndexedBenchmark};

pub struct HistoryJob<'a> {
    /// Of the circumstances. Only the index's entries with the same are used.
    pub checksum: u64,
    pub counter: Counter<'a>,
}

impl HistoryJob<'_> {
    /// `commits` are oldest first.
    pub fn run(
        &self,
        mut measurer: impl Measurer,
        commits: Vec<LoggedCommit>,
        search: Search,
    ) -> Result<History> {
        let mut acceptances = Vec::new();
        if let [first, .., last] = &commits[..] {
            acceptances = measurer.acceptances(&first.id, &last.id);
        }
        let mut points = Vec::new();
        for commit in commits {
            let mut indexed = self.counter.store.indexed(&commit.id).into_iter();
            let entry = indexed.find(|entry| entry.origin.checksum == self.checksum);
            points.push(Point { commit, entry });
        }
        let mut history = History {
            points,
            search,
            acceptances,
        };

        history.forget_other_batches();

        let mut times = Vec::new();
        while let Some(probe) = history
            .next_probe()
            .or_else(|| again::commit_to_revisit(&history))
        {
            let start = Instant::now();
            let LoggedCommit { id, subject } = &history.points[probe.point].commit;
            let text = format!("{id:.7} {subject} ({})", outlook(&times, probe.left));
            self.counter.progress.status("Visiting", &text);
            self.visit(&mut measurer, &probe, &mut history)?;
            times.push(start.elapsed());
        }
        Ok(history)
    }

    fn visit(
        &self,
        measurer: &mut impl Measurer,
        probe: &Probe,
        history: &mut History,
    ) -> Result<()> {
        let commit = history.points[probe.point].commit.id.clone();
        let built = measurer.build(Some(&commit));
        measurer.check_interrupts()?;
        let is_lasting = match built {
            Ok(built) => {
                self.measure(measurer, &built, probe, history)?;
                !built.has_outside_code
            }
            Err(error) => {
                let (problem, is_lasting) = gap(error, &commit)?;
                let mut entry = IndexEntry::new(&commit, self.checksum);
                entry.error = Some(problem.split_whitespace().collect::<Vec<_>>().join(" "));
                history.points[probe.point].entry = Some(entry);
                is_lasting
            }
        };
        if let Some(entry) = &history.points[probe.point].entry
            && is_lasting
        {
            self.counter.store.add_to_index(entry)?;
        }
        Ok(())
    }

    /// Gives the probe's point the counts that it lacks, and a second count for each of its steps.
    fn measure<M: Measurer>(
        &self,
        measurer: &M,
        built: &Built<M::Build>,
        probe: &Probe,
        history: &mut History,
    ) -> Result<()> {
        let mut entry = self.listed(built, &history.points[probe.point]);
        let needed = probe.needed_in(&entry, &history.search.renames);
        if !needed.is_empty() {
            let task = |&index: &usize| {
                Task::new(index, history.batch_of(&entry.benchmarks[index].benchmark))
            };
            let tasks = Vec::from_iter(needed.iter().map(task));
            let (_, suite) = self.counter.count(measurer, built, &tasks, "Profiling")?;
            for (place, &index) in needed.iter().enumerate() {
                entry.benchmarks[index] = suite.results.for_index(place);
            }
        }
        history.points[probe.point].entry = Some(entry.clone());

        let stepping = again::to_repeat_at(history, probe.point);
        let mut results = Results::indexed(&entry);
        self.counter
            .repeat(measurer, built, &mut results, &stepping)?;
        for index in stepping {
            entry.benchmarks[index] = results.for_index(index);
        }
        history.points[probe.point].entry = Some(entry);
        Ok(())
    }

    /// The benchmarks of a build, with what an earlier visit has counted of them.
    fn listed<B>(&self, built: &Built<B>, point: &Point) -> IndexEntry {
        let mut entry = IndexEntry::new(&point.commit.id, self.checksum);
        entry.targets.clone_from(&built.suite.targets);
        for benchmark in &built.suite.benchmarks {
            let mut earlier = point.benchmarks().iter();
            let known = earlier.find(|known| known.benchmark.is_same(benchmark));
            let (benchmark, counts) = (benchmark.clone(), None);
            let untried = IndexedBenchmark { benchmark, counts };
            entry.benchmarks.push(known.cloned().unwrap_or(untried));
        }
        entry
    }
}

/// Why a commit cannot be built, and whether that will always be so. Any other error is passed on.
fn gap(error: anyhow::Error, commit: &str) -> Result<(String, bool)> {
    Ok(match error.downcast_ref() {
        Some(RecordError::QuietBuildFailed { is_lasting, .. }) => (error.to_string(), *is_lasting),
        Some(RecordError::NoProjectYet) => ("it does not have this project".to_owned(), true),
        Some(RecordError::NoProject(cause)) => (format!("it does not build: {}", cause.0), false),
        Some(RecordError::CannotList { .. } | RecordError::Manifest { .. }) => {
            (error.to_string(), false)
        }
        _ => return Err(error.context(format!("at {commit:.7}"))),
    })
}

/// `times` are those of the commits so far, and `left` counts the one in hand too.
fn outlook(times: &[Duration], left: usize) -> String {
    let place = format!("{} of about {}", times.len() + 1, times.len() + left);
    let typical = match times {
        [] => return place,
        [_] => times,
        // The first commit had the dependencies to compile.
        [_, later @ ..] => later,
    };
    let each = typical.iter().sum::<Duration>() / typical.len() as u32;
    let left = Duration::from_secs((each * left as u32).as_secs().max(1));
    format!("{place}, {} left", humantime::format_duration(left))
}
