//! Builds a project's benchmarks, and lists them.

use std::mem;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use super::harness::{self, Detected};
use super::lister::Lister;
use super::manifest::{Manifest, Table, Workload};
use crate::profile::{Iteration, Meta, Selected};
use crate::record::Inputs;
use crate::record::build::cargo;
use crate::record::build::launch::Launch;
use crate::record::build::target::matches_glob;
use crate::record::{
    Invocation, Kind, Project, RecordError, Recorder, Selection, Settings, Stdin, Target, Valgrind,
};
use crate::store::{Benchmark, Harness, TargetName};

/// What the user asks to measure, in whichever checkout.
#[derive(Clone)]
pub struct Request {
    pub valgrind: Valgrind,
    pub settings: Settings,
    /// Which one is counted, where a harness times a region.
    pub iteration: Iteration,
    pub selection: Selection,
    /// A benchmark must match one of these, if there are any, and none of `skipped`.
    pub filters: Vec<String>,
    pub skipped: Vec<String>,
    /// For every benchmark.
    pub environment: Vec<(String, String)>,
    /// To be noted with the suite of the user's own checkout.
    pub meta: Meta,
    /// How many benchmarks run at once.
    pub jobs: NonZero<usize>,
}

impl Request {
    pub(super) fn selected(&self) -> Selected {
        Selected {
            targets: self.selection.arguments(),
            filters: self.filter_words(),
        }
    }

    /// The filters as the user would type them. It is empty if there are none.
    pub fn filter_words(&self) -> String {
        let mut words = self.filters.clone();
        words.extend(
            self.skipped
                .iter()
                .map(|pattern| format!("--skip={pattern}")),
        );
        words.join(" ")
    }

    /// For what has no harness to apply the filters.
    fn keeps(&self, name: &str) -> bool {
        let matches = |patterns: &[String]| patterns.iter().any(|pattern| name.contains(pattern));
        (self.filters.is_empty() || matches(&self.filters)) && !matches(&self.skipped)
    }
}

pub struct Plan {
    pub(super) request: Request,
    pub(super) project: Project,
    pub(super) target: Target,
    /// One for each executable.
    pub(super) recorders: Vec<Recorder>,
    pub(super) steps: Vec<Step>,
    /// The names of the tests that were listed but not asked for.
    pub(super) unmeasured_tests: Vec<String>,
    /// For each target whose harness cannot be counted, a sentence that says why.
    pub skipped_targets: Vec<String>,
    /// These benchmarks have been measured once already.
    pub is_repetition: bool,
}

/// A benchmark that a harness has listed, or a whole program.
struct Listed {
    name: String,
    invocation: Invocation,
    fault: Option<&'static str>,
}

pub(super) struct Step {
    pub benchmark: Benchmark,
    /// An index into the plan's recorders.
    pub recorder: usize,
    pub invocation: Invocation,
}

impl Plan {
    /// `target` says how to build. Its kind is ignored.
    pub fn build(
        request: &Request,
        project: &Project,
        target: &Target,
        manifest: &Manifest,
    ) -> Result<Self, RecordError> {
        let mut plan = Self::empty(request, project, target);
        plan.add_targets(request.selection.clone())?;
        plan.add_workloads(manifest)?;
        Ok(plan)
    }

    /// Like [`Self::build`], but a named target that the project does not have yet is no error.
    pub fn build_baseline(
        request: &Request,
        project: &Project,
        target: &Target,
        manifest: &Manifest,
    ) -> Result<Self, RecordError> {
        let mut selection = request.selection.clone();
        for globs in [&mut selection.benches, &mut selection.tests] {
            globs.retain(|glob| {
                project
                    .targets()
                    .any(|target| matches_glob(glob, &target.name))
            });
        }

        let mut plan = Self::empty(request, project, target);
        plan.request.meta.clear();
        if selection.names_targets() == request.selection.names_targets() {
            plan.add_targets(selection)?;
        }
        plan.add_workloads(manifest)?;
        Ok(plan)
    }

    fn empty(request: &Request, project: &Project, target: &Target) -> Self {
        Self {
            request: request.clone(),
            project: project.clone(),
            target: target.clone(),
            recorders: Vec::new(),
            steps: Vec::new(),
            unmeasured_tests: Vec::new(),
            skipped_targets: Vec::new(),
            is_repetition: false,
        }
    }

    pub fn benchmarks(&self) -> impl ExactSizeIterator<Item = &Benchmark> {
        self.steps.iter().map(|step| &step.benchmark)
    }

    pub fn count(&mut self, iteration: Iteration) {
        self.request.iteration = iteration;
        for step in &mut self.steps {
            step.invocation.is_as_before_warm_ups = iteration == Iteration::Tested;
        }
    }

    /// Keeps only the benchmarks with these indexes.
    pub fn keep_only(&mut self, indexes: &[usize]) {
        let steps = mem::take(&mut self.steps).into_iter().enumerate();
        let kept = steps.filter(|(index, _)| indexes.contains(index));
        self.steps = kept.map(|(_, step)| step).collect();
    }

    pub fn inputs(&self) -> Inputs {
        let launches = self.recorders.iter().map(Recorder::launch);
        let builds = launches.filter_map(|launch| launch.build.as_ref());
        let mut traces: Vec<_> = builds.map(|build| &build.traces).collect();
        // One build makes all the benchmark targets.
        traces.dedup_by(|one, other| Arc::ptr_eq(one, other));

        let mut inputs = Inputs::default();
        for traces in traces {
            traces.add_to(&mut inputs);
        }
        inputs
    }

    fn add_targets(&mut self, selection: Selection) -> Result<(), RecordError> {
        let target = Target {
            kind: Kind::Suite(selection),
            ..self.target.clone()
        };
        for mut launch in cargo::build_all(&target, &self.project)? {
            // Cargo adds `--bench`, and each harness needs other arguments to run just once.
            launch.process.command.truncate(1);
            let recorder = self.recorder(launch)?;
            match harness::detect(&recorder) {
                Detected::Known(harness) => {
                    let listed = self.list(&recorder, harness)?;
                    self.add(recorder, Some(harness), listed);
                }
                Detected::Uncountable { name, reason } => {
                    let target = recorder.target();
                    let sentence = format!("`{target}` is skipped, because {name} {reason}");
                    self.skipped_targets.push(sentence);
                }
                Detected::Unknown => self.add_whole(recorder),
            }
        }
        Ok(())
    }

    fn list(&mut self, recorder: &Recorder, harness: Harness) -> Result<Vec<Listed>, RecordError> {
        let lister = Lister {
            recorder,
            harness,
            request: &self.request,
        };
        // As under `cargo bench`, a test is no benchmark unless its target is asked for.
        let build = recorder.launch().build.as_ref();
        let takes_tests =
            build.is_some_and(|build| self.request.selection.takes_tests_of(&build.cargo_target));

        let mut listed = Vec::new();
        for entry in lister.entries()? {
            if entry.is_test && !takes_tests {
                self.unmeasured_tests.push(entry.name);
                continue;
            }
            listed.push(Listed {
                invocation: harness::running(harness, &entry.name, entry.is_test),
                name: entry.name,
                fault: entry.fault,
            });
        }
        Ok(listed)
    }

    fn add_whole(&mut self, recorder: Recorder) {
        let name = recorder.target().name.clone();
        if self.request.keeps(&name) {
            let whole = Listed {
                name,
                invocation: harness::invocation(&["--bench"], &[], None),
                fault: None,
            };
            self.add(recorder, None, vec![whole]);
        }
    }

    fn add_workloads(&mut self, manifest: &Manifest) -> Result<(), RecordError> {
        if self.request.selection.names_targets() {
            return Ok(());
        }
        for table in &manifest.tables {
            for (name, workload) in &table.workloads {
                if self.takes_package_of(table) && self.request.keeps(name) {
                    self.add_workload(name, workload, table)?;
                }
            }
        }
        Ok(())
    }

    /// The workspace's own table always counts.
    pub(super) fn takes_package_of(&self, table: &Table) -> bool {
        let package = table.package.as_ref();
        package.is_none_or(|package| self.request.selection.has_package(package, &self.project))
    }

    fn add_workload(
        &mut self,
        name: &str,
        workload: &Workload,
        table: &Table,
    ) -> Result<(), RecordError> {
        let wrong = |problem: String| RecordError::Manifest {
            path: table.path.clone(),
            problem: format!("the workload `{name}` {problem}"),
        };
        let Some(package) = self.package_with(&workload.bin, table) else {
            let bin = &workload.bin;
            return Err(wrong(format!(
                "runs `{bin}`, but no binary target has that name"
            )));
        };
        let mut invocation = harness::invocation(&[], &[], None);
        invocation.arguments = workload.args.iter().map(Into::into).collect();
        if let Some(file) = &workload.stdin {
            if !table.folder().join(file).is_file() {
                return Err(wrong(format!("reads {}, which is no file", file.display())));
            }
            invocation.stdin = Stdin::File(table.folder().join(file));
        }

        let target = Target {
            kind: Kind::Bin(workload.bin.clone().into()),
            package: Some(package),
            profile: self.target.profile.clone().or(Some("bench".to_owned())),
            ..self.target.clone()
        };
        let mut launch = cargo::build(&target, &self.project)?;
        launch.process.command[0] = launch.process.program().into();
        launch.process.folder = table.folder().into();
        launch.target = TargetName::new(Some("bin"), &workload.bin);

        let name = name.to_owned();
        let recorder = self.recorder(launch)?;
        self.add(
            recorder,
            Some(Harness::Workload),
            vec![Listed {
                name,
                invocation,
                fault: None,
            }],
        );
        Ok(())
    }

    /// The package that has a binary. The table's own goes first.
    fn package_with(&self, bin: &str, table: &Table) -> Option<String> {
        let mut owners = Vec::new();
        for package in &self.project.metadata().packages {
            if package
                .targets
                .iter()
                .any(|target| target.is_bin() && target.name == bin)
            {
                owners.push(package.name.to_string());
            }
        }
        let own = owners
            .iter()
            .find(|&name| Some(name) == table.package.as_ref());
        own.or(owners.first()).cloned()
    }

    fn recorder(&self, launch: Launch) -> Result<Recorder, RecordError> {
        let Request {
            valgrind, settings, ..
        } = &self.request;
        Recorder::new(
            valgrind.clone(),
            settings.clone(),
            launch,
            Some(self.project.root()),
        )
    }

    fn add(&mut self, recorder: Recorder, harness: Option<Harness>, listed: Vec<Listed>) {
        if listed.is_empty() {
            return;
        }
        let build = recorder.launch().build.as_ref();
        for Listed {
            name,
            mut invocation,
            fault,
        } in listed
        {
            invocation
                .environment
                .extend(self.request.environment.iter().cloned());
            invocation.benchmark = Some(name.clone());
            self.steps.push(Step {
                benchmark: Benchmark {
                    name,
                    target: recorder.target().clone(),
                    package: build.map(|build| build.package.clone()).unwrap_or_default(),
                    harness,
                    file: build.and_then(|build| own_file(&build.cargo_target, &self.project)),
                    error: fault.map(str::to_owned),
                },
                recorder: self.recorders.len(),
                invocation,
            });
        }
        self.recorders.push(recorder);
    }
}

fn own_file(target: &cargo_metadata::Target, project: &Project) -> Option<PathBuf> {
    let file = target.src_path.strip_prefix(project.root()).ok()?;
    (target.is_bench() || target.is_test()).then(|| file.into())
}
