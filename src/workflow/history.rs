//! Measures a suite at the commits of a range, in one worktree, and only where that is needed.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Job, Progress, Suite, Workspace};
use crate::query::bench::OpenSuite;
use crate::query::history::{History, Point, Probe, Search};
use crate::record::bench::{Plan, Runner, Setup};
use crate::record::{Checkout, CommitRange, Interrupts, Project, RecordError, changed_files};
use crate::store::{Footprint, IndexEntry, IndexedBenchmark, Run, Staged};

/// The walk through one range.
struct Walk<'a, P> {
    job: &'a Job<P>,
    suite: &'a Suite,
    project: &'a Project,
    setup: Setup,
    interrupts: &'a Interrupts,
    history: History,
    /// How long each commit has taken.
    times: Vec<Duration>,
}

impl<P: Progress> Job<P> {
    pub fn history(&self, suite: &Suite, range: &str, search: Search) -> Result<History> {
        let project = self.own.project()?;
        let range = CommitRange::find(range, project)?;
        let setup = suite.request.setup(&self.own.target);
        let saved = self.store.runs(&[])?.runs;
        let mut points = Vec::new();
        for commit in range.commits {
            let entry = self.known(&commit.id, setup, &saved)?;
            points.push(Point { commit, entry });
        }

        // A signal must not end this process while it has folders to remove.
        let interrupts = Interrupts::catch()?;
        let mut walk = Walk {
            job: self,
            suite,
            project,
            setup,
            interrupts: &interrupts,
            history: History {
                points,
                search,
                warnings: Vec::from_iter(range.warning),
            },
            times: Vec::new(),
        };
        let mut checkout = None;
        while let Some(probe) = walk.history.next_probe() {
            let checkout = match &mut checkout {
                Some(checkout) => checkout,
                None => checkout.insert(Checkout::open(project, &self.own.target, &interrupts)?),
            };
            walk.visit(&probe, checkout)?;
        }
        Ok(walk.history)
    }

    /// What the index has of a commit, or else a suite that `bench` has saved.
    fn known(&self, commit: &str, setup: Setup, saved: &[Run]) -> Result<Option<IndexEntry>> {
        let project = self.own.project()?;
        let mut indexed = self.store.indexed(commit).into_iter();
        if let Some(entry) = indexed.find(|entry| project.would_repeat(&entry.origin, setup)) {
            return Ok(Some(entry));
        }
        for run in saved.iter().rev() {
            if let Some(origin) = project.reusable_origin(run, commit, setup) {
                let mut entry = IndexEntry::new(origin.clone());
                entry.benchmarks = OpenSuite::open(run.clone())?.for_index();
                self.store.add_to_index(&entry)?;
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }
}

impl<P: Progress> Walk<'_, P> {
    fn visit(&mut self, probe: &Probe, checkout: &mut Checkout) -> Result<()> {
        let start = Instant::now();
        let commit = &self.history.points[probe.point].commit;
        let text = format!("{:.7} {}{}", commit.id, commit.subject, self.outlook(probe));
        self.job.progress.status("Visiting", &text);

        let built = self.build(&commit.id, checkout);
        self.interrupts.check()?;
        let (entry, is_lasting) = match built {
            Ok(plan) => self.measure(plan, probe, checkout)?,
            Err(error) => self.gap(&commit.id, error)?,
        };
        if is_lasting {
            self.job.store.add_to_index(&entry)?;
        }
        self.history.points[probe.point].entry = Some(entry);
        self.times.push(start.elapsed());
        Ok(())
    }

    fn outlook(&self, probe: &Probe) -> String {
        // The first commit has the dependencies to compile.
        let typical = self.times.get(1..).filter(|times| !times.is_empty());
        let typical = typical.unwrap_or(&self.times);
        let place = format!(
            "{} of about {}",
            self.times.len() + 1,
            self.times.len() + probe.left
        );
        let Some(each) = typical
            .iter()
            .sum::<Duration>()
            .checked_div(typical.len() as u32)
        else {
            return format!(" ({place})");
        };
        let left = Duration::from_secs((each * probe.left as u32).as_secs().max(1));
        format!(" ({place}, {} left)", humantime::format_duration(left))
    }

    fn build(&self, commit: &str, checkout: &mut Checkout) -> Result<Plan> {
        let (project, mut target) = checkout.switch(commit)?;
        if let Some(other) = &mut target.other_commit {
            other.is_quiet = true;
        }
        let workspace = Workspace {
            project: Ok(project),
            target,
        };
        let progress = &self.job.progress;
        let plan = || self.suite.plan_other(&workspace, progress);
        progress.while_running("building".to_owned(), |_| self.interrupts.abortable(plan))
    }

    /// The entry of a commit that cannot be built, and whether that will always be so.
    fn gap(&self, commit: &str, error: anyhow::Error) -> Result<(IndexEntry, bool)> {
        let (problem, is_lasting) = match error.downcast_ref() {
            Some(RecordError::QuietBuildFailed { is_lasting, .. }) => {
                (error.to_string(), *is_lasting)
            }
            Some(RecordError::NoProjectYet) => ("it does not have this project".to_owned(), true),
            Some(RecordError::NoProject(cause)) => {
                (format!("it does not build: {}", cause.0), false)
            }
            Some(RecordError::CannotList { .. } | RecordError::Manifest { .. }) => {
                (error.to_string(), false)
            }
            _ => return Err(error.context(format!("at {commit:.7}"))),
        };
        let mut entry = IndexEntry::new(self.project.origin(commit, [].into(), self.setup));
        entry.error = Some(problem.split_whitespace().collect::<Vec<_>>().join(" "));
        Ok((entry, is_lasting))
    }

    /// The entry of a commit that has been built, and whether the commit alone decides it.
    fn measure(
        &self,
        mut plan: Plan,
        probe: &Probe,
        checkout: &Checkout,
    ) -> Result<(IndexEntry, bool)> {
        let point = &self.history.points[probe.point];
        let inputs = plan.inputs();
        let is_lasting = inputs
            .files
            .iter()
            .all(|file| file.starts_with(&checkout.top));
        let origin = self
            .project
            .origin(&point.commit.id, inputs.variables, self.setup);
        let programs = plan.checksum_of_programs();

        let twin = || self.twin(&point.commit.id, &plan, programs, checkout);
        let earlier = point.entry.as_ref().or_else(twin);
        let mut entry = IndexEntry::new(origin);
        for benchmark in plan.benchmarks() {
            let mut known = earlier.iter().flat_map(|earlier| &earlier.benchmarks);
            let known = known.find(|known| known.benchmark.is_same(benchmark));
            entry
                .benchmarks
                .push(known.cloned().unwrap_or_else(|| IndexedBenchmark {
                    benchmark: benchmark.clone(),
                    counts: None,
                }));
        }
        let mut opened = match earlier {
            Some(earlier) => earlier.footprint.as_ref().map(|it| it.opened.clone()),
            None => Some([].into()),
        };

        let needed = probe.needed_in(&entry, &self.history.search.renames);
        if !needed.is_empty() {
            plan.keep_only(&needed);
            let watch = checkout.watch();
            let staged = self.run(&plan)?;
            let newly_opened = watch.and_then(|watch| watch.finish());
            opened = opened.zip(newly_opened).map(|(old, new)| &old | &new);

            let measured = OpenSuite::open(staged.as_run())?.for_index();
            for (&index, measured) in needed.iter().zip(measured) {
                entry.benchmarks[index] = measured;
            }
            if is_lasting && needed.len() == entry.benchmarks.len() {
                self.keep_if_an_end(staged, probe.point, &entry)?;
            }
        }
        entry.footprint = opened.map(|opened| Footprint { programs, opened });
        Ok((entry, is_lasting))
    }

    fn run(&self, plan: &Plan) -> Result<Staged> {
        let count = plan.benchmarks().len();
        self.job.progress.while_measuring(count, |on_done| {
            let runner = Runner {
                store: &self.job.store.for_history(),
                interrupts: self.interrupts,
                on_done,
            };
            Ok(runner.run(plan)?)
        })
    }

    /// The entry of a commit that has the same programs, and differs in nothing that they read.
    fn twin(
        &self,
        commit: &str,
        plan: &Plan,
        programs: u64,
        checkout: &Checkout,
    ) -> Option<&IndexEntry> {
        let mut entries = self
            .history
            .points
            .iter()
            .filter_map(|point| point.entry.as_ref());
        entries.rfind(|entry| {
            // A benchmark may have failed for want of a file, which it then could not open.
            let Some(footprint) = entry
                .footprint
                .as_ref()
                .filter(|_| entry.problem().is_none())
            else {
                return false;
            };
            let is_unread = |files: Vec<PathBuf>| {
                !files.iter().any(|file| footprint.includes(file)) && !plan.names_any(&files)
            };
            footprint.programs == programs
                && changed_files(&checkout.top, &entry.origin.commit, commit).is_some_and(is_unread)
        })
    }

    /// `bench --against` is most likely to want one of these two, and needs its profiles.
    fn keep_if_an_end(&self, mut staged: Staged, point: usize, entry: &IndexEntry) -> Result<()> {
        if point == 0 || point + 1 == self.history.points.len() {
            staged.record.origin = Some(entry.origin.clone());
            self.job.store.for_history().commit(staged)?;
        }
        Ok(())
    }
}
