//! A measurer that builds and runs nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::job::measurer::{Built, Measurer};
use crate::job::{Progress, Tally};
use crate::profile::{DebugInfo, Recording, Warning, meta_key};
use crate::query::gate::Acceptance;
use crate::record::bench::{Counted, Failure, GoOn, Rounds, Task};
use crate::record::{RecordError, Relay};
use crate::session::Reader;
use crate::store::{Benchmark, Harness, Record, SuiteTarget, TargetName, TargetState};

/// The name of the user's own files, among those of commits.
pub const OWN: &str = "own";

/// Each benchmark's name, and what its runs count in turn. With no counts, it fails.
pub type Benchmarks = Vec<(&'static str, Vec<i64>)>;

#[derive(Default)]
pub struct Fake {
    /// A commit that is not among them does not build.
    pub commits: BTreeMap<String, Benchmarks>,
    /// For the commits whose one target does not list its benchmarks.
    pub states: BTreeMap<String, TargetState>,
    pub trailers: Vec<&'static str>,
    /// What goes wrong, and at which of the steps.
    pub mishap: Option<(Mishap, usize)>,
    /// How many builds, runs and timings there have been.
    pub steps: AtomicUsize,
    /// How many rounds the last timing had.
    pub rounds: AtomicUsize,
    /// The commit and the benchmark of each run.
    pub runs: Mutex<Vec<(String, &'static str)>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    Fails,
    /// A build lists nothing, a run counts nothing, and the clock has no rounds.
    GivesNothing,
    /// Only a run can be incomplete. Any other step fails.
    IsIncomplete,
    Interrupted,
}

impl Fake {
    pub fn with<const N: usize>(commits: [(&str, Benchmarks); N]) -> Self {
        Self {
            commits: commits
                .map(|(id, benchmarks)| (id.to_owned(), benchmarks))
                .into(),
            ..Self::default()
        }
    }

    pub fn runs_of(&self, name: &str) -> usize {
        let runs = self.runs.lock().unwrap();
        runs.iter().filter(|(_, run)| *run == name).count()
    }

    fn step(&self) -> Option<Mishap> {
        let step = self.steps.fetch_add(1, Relaxed);
        let (mishap, at) = self.mishap?;
        (at == step).then_some(mishap)
    }
}

impl Measurer for &Fake {
    type Build = String;
    type Worker = ();

    fn build(&mut self, commit: Option<&str>) -> Result<Built<String>> {
        let commit = commit.unwrap_or(OWN).to_owned();
        let mut state = self
            .states
            .get(&commit)
            .cloned()
            .unwrap_or(TargetState::Listed);
        match self.step() {
            Some(Mishap::GivesNothing) => state = TargetState::Unlisted("it is empty".to_owned()),
            Some(_) => bail!("the build failed"),
            None => {}
        }
        let Some(listed) = self.commits.get(&commit) else {
            bail!(RecordError::QuietBuildFailed {
                complaint: "no".to_owned(),
                is_lasting: true
            });
        };

        let target = |name: &str, state| SuiteTarget {
            name: TargetName::new(Some("bench"), name),
            package: "app".to_owned(),
            state,
            left_out: Vec::new(),
        };
        // The second target has the benchmark `other`, and always lists it.
        let targets = vec![target("main", state), target("other", TargetState::Listed)];
        let mut benchmarks = Vec::new();
        for &(name, _) in listed {
            let target = &targets[usize::from(name == "other")];
            if target.state == TargetState::Listed {
                benchmarks.push(Benchmark {
                    name: name.to_owned(),
                    target: target.name.clone(),
                    package: target.package.clone(),
                    harness: Some(Harness::Criterion),
                    file: None,
                    error: None,
                });
            }
        }
        let mut recording = Recording::default();
        recording
            .meta
            .insert(meta_key::TARGET.to_owned(), "suite".to_owned());
        recording
            .meta
            .insert(meta_key::COMMIT.to_owned(), commit.clone());
        Ok(Built {
            suite: Record::of_suite(benchmarks, targets, recording),
            build: commit,
            has_outside_code: false,
        })
    }

    fn count(
        &self,
        (): &mut (),
        commit: &String,
        task: Task,
        folder: &Path,
    ) -> Result<Counted, Failure> {
        let (name, counts) = &self.commits[commit][task.index];
        let run = (commit.clone(), *name);
        let mut runs = self.runs.lock().unwrap();
        let earlier = runs.iter().filter(|&other| *other == run).count();
        runs.push(run);

        let mut recording = Recording::default();
        let count = match (self.step(), counts.iter().cycle().nth(earlier)) {
            (Some(Mishap::Fails | Mishap::Interrupted), _) | (_, None) => {
                return Err(Failure::without_output("it panicked"));
            }
            (Some(Mishap::GivesNothing), _) => 0,
            (Some(Mishap::IsIncomplete), _) => {
                let message = "a child was not counted".to_owned();
                recording.warn(Warning::partial(message));
                1
            }
            (None, Some(&count)) => count,
        };
        let profile = format!("events: Ir\nfl=lib.rs\nfn=work\n1 {count}\ntotals: {count}\n");
        fs::write(folder.join("out"), profile)?;
        let record = Record::new(
            vec!["out".to_owned()],
            [("Ir".to_owned(), count)].into(),
            recording,
        );
        record.save_in(folder, &[DebugInfo::default()]).unwrap();
        Ok(Counted {
            record,
            suspicion: None,
        })
    }

    /// An instruction takes a nanosecond, and a round a second.
    fn time(
        &self,
        new: (&String, usize),
        old: Option<(&String, usize)>,
        _: bool,
        go_on: GoOn,
    ) -> Result<Rounds> {
        let mut rounds = Rounds::default();
        match self.step() {
            Some(Mishap::GivesNothing) => return Ok(rounds),
            Some(_) => bail!("it failed without valgrind"),
            None => {}
        }
        let mut round = 0;
        while go_on(&rounds, Duration::from_secs(round as u64)) {
            let time = |(commit, index): (&String, usize)| {
                let counts = &self.commits[commit][index].1;
                counts[round % counts.len()] as f64
            };
            rounds.new.rounds.push(time(new));
            rounds.old.rounds.extend(old.map(time));
            round += 1;
        }
        self.rounds.store(round, Relaxed);
        Ok(rounds)
    }

    fn acceptances(&self, _: &str, new: &str) -> Vec<Acceptance> {
        let accept = |&pattern: &&str| Acceptance {
            commit: new.to_owned(),
            pattern: pattern.to_owned(),
        };
        self.trailers.iter().map(accept).collect()
    }

    fn check_interrupts(&self) -> Result<()> {
        match self.mishap {
            Some((Mishap::Interrupted, at)) if self.steps.load(Relaxed) > at => {
                bail!("interrupted")
            }
            _ => Ok(()),
        }
    }
}

pub struct Silent;

impl Progress for Silent {
    fn status(&self, _: &str, _: &str) {}
    fn warning(&self, _: &str) {}
    fn hint(&self, _: &str) {}

    fn running(&self, _: String) -> Arc<dyn Relay> {
        unreachable!("a suite shows a tally")
    }

    fn measuring(&self, _: usize) -> Box<dyn Tally> {
        Box::new(Self)
    }

    fn reading(&self, _: u64) -> Box<dyn Fn(Reader) -> Reader> {
        Box::new(|file| file)
    }
}

impl Tally for Silent {
    fn started(&self, _: &str) {}
    fn ended(&self, _: &str, _: Option<&str>) {}
}
