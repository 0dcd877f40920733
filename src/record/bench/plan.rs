//! Builds a project's benchmarks, and lists them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::harness::{self, Detected};
use super::lister::Lister;
use super::listing::Entry;
use super::request::Request;
use super::targets;
use crate::profile::{Circumstances, Recording, Warning};
use crate::record::build::cargo;
use crate::record::build::launch::{Build, Launch};
use crate::record::build::manifest::{Manifest, Table, Workload};
use crate::record::build::target::matches_glob;
use crate::record::recorder::Mode;
use crate::record::{
    Interrupts, Invocation, Kind, Project, RecordError, Recorder, Selection, Stdin, Target,
};
use crate::store::{Benchmark, Harness, Record, SuiteTarget, TargetName, TargetState};

/// What the list of runs shows as a suite's target.
const SUITE: &str = "suite";
const LISTS_NOTHING: &str = "it lists no benchmarks. If it needs a feature, pass `--features`; if it is \
    not meant to be measured, give it `bench = false` in Cargo.toml";

pub struct Plan {
    pub(super) request: Request,
    pub(super) project: Project,
    target: Target,
    /// One for each executable.
    pub(super) recorders: Vec<Recorder>,
    pub(super) steps: Vec<Step>,
    pub(super) targets: Vec<SuiteTarget>,
}

/// A benchmark that a harness has listed, or a whole program.
struct Listed {
    name: String,
    invocation: Invocation,
    fault: Option<&'static str>,
}

/// What a target turns out to have.
struct Listing {
    state: TargetState,
    harness: Option<Harness>,
    selected: Vec<Listed>,
    left_out: Vec<String>,
}

impl Listing {
    fn empty(state: TargetState) -> Self {
        Self {
            state,
            harness: None,
            selected: Vec::new(),
            left_out: Vec::new(),
        }
    }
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
        interrupts: &Interrupts,
    ) -> Result<Self, RecordError> {
        let mut plan = Self::empty(request, project, target);
        plan.add_targets(request.selection.clone(), interrupts)?;
        plan.add_workloads(manifest)?;
        Ok(plan)
    }

    /// Like [`Self::build`], but a named target that the project does not have yet is no error. Nor is
    /// a mistake that was committed, which must not stop the change that mends it.
    pub fn build_baseline(
        request: &Request,
        project: &Project,
        target: &Target,
        interrupts: &Interrupts,
    ) -> Result<Self, RecordError> {
        let mut selection = request.selection.clone();
        let exists = |glob: &String| project.targets().any(|it| matches_glob(glob, &it.name));
        selection.benches.retain(exists);
        selection.tests.retain(exists);

        let mut plan = Self::empty(request, project, target);
        plan.request.meta.clear();
        if selection.names_targets() == request.selection.names_targets() {
            plan.add_targets(selection, interrupts)?;
        }
        match Manifest::read(project).and_then(|manifest| plan.add_workloads(&manifest)) {
            Err(error @ RecordError::Manifest { .. }) => plan.leave_workloads_unlisted(&error),
            added => added?,
        }
        Ok(plan)
    }

    fn empty(request: &Request, project: &Project, target: &Target) -> Self {
        Self {
            request: request.clone(),
            project: project.clone(),
            target: target.clone(),
            recorders: Vec::new(),
            steps: Vec::new(),
            targets: Vec::new(),
        }
    }

    /// What is known about the suite before it is measured.
    pub fn suite(&self) -> Record {
        let mut recording = Recording::default();
        if let Some(recorder) = self.recorders.first() {
            let invocation = Invocation {
                environment: self.request.environment.clone(),
                ..Invocation::default()
            };
            recording = recorder.new_recording(Circumstances {
                target: Some(SUITE.to_owned()),
                arguments: None,
                selection: Some(self.request.selected()),
                features: Some(self.target.feature_flags().join(" ")),
                part: Some(String::new()),
                iteration: Some(self.request.iteration),
                ..recorder.circumstances(&invocation)
            });
        }
        recording.meta.extend(self.request.meta.clone());
        for SuiteTarget { name, state, .. } in &self.targets {
            if let TargetState::Skipped(reason) | TargetState::Unlisted(reason) = state {
                recording.warn(Warning::notice(format!(
                    "`{name}` is skipped, because {reason}"
                )));
            }
        }
        let benchmarks = self.steps.iter().map(|step| step.benchmark.clone());
        Record::of_suite(benchmarks.collect(), self.targets.clone(), recording)
    }

    pub fn has_code_outside(&self, folder: &Path) -> bool {
        let mut packages = self.builds().flat_map(|build| &build.local_packages);
        packages.any(|package| !package.starts_with(folder))
    }

    fn builds(&self) -> impl Iterator<Item = &Build> {
        self.recorders
            .iter()
            .filter_map(|recorder| recorder.launch().build.as_ref())
    }

    fn add_targets(
        &mut self,
        selection: Selection,
        interrupts: &Interrupts,
    ) -> Result<(), RecordError> {
        let target = Target {
            kind: Kind::Suite(selection),
            ..self.target.clone()
        };
        let mut features = BTreeMap::new();
        for mut launch in cargo::build_all(&target, &self.project)? {
            let Some(build) = &launch.build else { continue };
            let (package, cargo_target) = (build.package.clone(), build.cargo_target.clone());
            features.insert(package.clone(), build.features.clone());
            // Cargo adds `--bench`, and each harness needs other arguments to run just once.
            launch.process.command.truncate(1);
            let recorder = self.recorder(launch)?;
            let listing = match self.list(&recorder, &cargo_target, interrupts) {
                Err(RecordError::CannotList { cause, .. })
                    if self.target.other_commit.is_some() =>
                {
                    Listing::empty(TargetState::Unlisted(cause.replace('\n', " ")))
                }
                listing => listing?,
            };
            self.targets.push(SuiteTarget {
                name: recorder.target().clone(),
                package,
                state: listing.state,
                left_out: listing.left_out,
            });
            self.add(recorder, listing.harness, listing.selected);
        }
        let selection = &self.request.selection;
        targets::add_unbuilt(&mut self.targets, &self.project, selection, &features);
        Ok(())
    }

    fn list(
        &self,
        recorder: &Recorder,
        target: &cargo_metadata::Target,
        interrupts: &Interrupts,
    ) -> Result<Listing, RecordError> {
        let harness = match harness::detect(recorder) {
            Detected::Known(harness) => harness,
            Detected::Uncountable { name, reason } => {
                let reason = format!("{name} {reason}");
                return Ok(Listing::empty(TargetState::Skipped(reason)));
            }
            Detected::Unknown => return Ok(self.list_whole(target.name.clone())),
        };
        let supervisor = self.request.supervisor(interrupts, Arc::default());
        let lister = Lister {
            recorder,
            harness,
            request: &self.request,
            supervisor,
        };
        let all = lister.all()?;
        if all.is_empty() && (target.is_bench() || harness != Harness::Libtest) {
            let reason = LISTS_NOTHING.to_owned();
            return Ok(Listing::empty(TargetState::Unlisted(reason)));
        }

        // As under `cargo bench`, a test is no benchmark unless its target is asked for.
        let takes_tests = self.request.selection.takes_tests_of(target);
        let is_benchmark = |entry: &Entry| takes_tests || !entry.is_test;
        let (mut state, mut selected) = (TargetState::WithoutBenchmarks, Vec::new());
        if all.iter().any(is_benchmark) {
            (state, selected) = (TargetState::Listed, lister.selected(&all)?);
            selected.retain(is_benchmark);
        }
        let left_out = all.iter().filter(|entry| !selected.contains(entry));
        let listed = |entry: &Entry| Listed {
            invocation: harness::running(harness, &entry.name, entry.is_test),
            name: entry.name.clone(),
            fault: entry.fault,
        };
        Ok(Listing {
            state,
            harness: Some(harness),
            left_out: left_out.map(|entry| entry.name.clone()).collect(),
            selected: selected.iter().map(listed).collect(),
        })
    }

    fn list_whole(&self, name: String) -> Listing {
        let mut listing = Listing::empty(TargetState::Whole);
        if self.request.keeps(&name) {
            listing.selected.push(Listed {
                name,
                invocation: harness::invocation(&["--bench"], &[], Mode::Whole),
                fault: None,
            });
        } else {
            listing.left_out.push(name);
        }
        listing
    }

    /// Any binary may have had some.
    fn leave_workloads_unlisted(&mut self, error: &RecordError) {
        for package in &self.project.metadata().packages {
            for target in package.targets.iter().filter(|target| target.is_bin()) {
                self.targets.push(SuiteTarget {
                    name: TargetName::new(Some("bin"), &target.name),
                    package: package.name.to_string(),
                    state: TargetState::Unlisted(error.to_string()),
                    left_out: Vec::new(),
                });
            }
        }
    }

    fn add_workloads(&mut self, manifest: &Manifest) -> Result<(), RecordError> {
        let mut left_out = Vec::new();
        for table in &manifest.tables {
            let is_taken = !self.request.selection.names_targets() && self.takes_package_of(table);
            for (name, workload) in &table.workloads {
                if is_taken && self.request.keeps(name) {
                    self.add_workload(name, workload, table)?;
                } else {
                    left_out.push(name.clone());
                }
            }
        }
        if !left_out.is_empty() {
            self.targets.push(SuiteTarget {
                name: TargetName::new(None, "workloads"),
                package: String::new(),
                state: TargetState::Listed,
                left_out,
            });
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
        let wrong = |problem: String| table.error(format!("the workload `{name}` {problem}"));
        let Some(package) = self.package_with(&workload.bin, table) else {
            let bin = &workload.bin;
            return Err(wrong(format!(
                "runs `{bin}`, but no binary target has that name"
            )));
        };
        let mut invocation = harness::invocation(&[], &[], Mode::Whole);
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

        let (name, fault) = (name.to_owned(), None);
        let listed = vec![Listed {
            name,
            invocation,
            fault,
        }];
        self.add(self.recorder(launch)?, Some(Harness::Workload), listed);
        Ok(())
    }

    /// The package that has a binary. The table's own goes first.
    fn package_with(&self, bin: &str, table: &Table) -> Option<String> {
        let mut owners = Vec::from_iter(&self.project.metadata().packages);
        owners.retain(|package| {
            package
                .targets
                .iter()
                .any(|it| it.is_bin() && it.name == bin)
        });
        let names = Vec::from_iter(owners.iter().map(|package| package.name.to_string()));
        let own = table.package.as_ref().filter(|own| names.contains(own));
        own.or(names.first()).cloned()
    }

    fn recorder(&self, launch: Launch) -> Result<Recorder, RecordError> {
        let (valgrind, settings) = (self.request.valgrind.clone(), self.request.settings.clone());
        Recorder::new(valgrind, settings, launch, Some(self.project.root()))
    }

    fn add(&mut self, recorder: Recorder, harness: Option<Harness>, listed: Vec<Listed>) {
        if listed.is_empty() {
            return;
        }
        let build = recorder.launch().build.as_ref();
        for each in listed {
            let (name, mut invocation) = (each.name, each.invocation);
            invocation
                .environment
                .extend(self.request.environment.clone());
            invocation.benchmark = Some(name.clone());
            self.steps.push(Step {
                benchmark: Benchmark {
                    name,
                    target: recorder.target().clone(),
                    package: build.map(|build| build.package.clone()).unwrap_or_default(),
                    harness,
                    file: build.and_then(|build| own_file(&build.cargo_target, &self.project)),
                    error: each.fault.map(str::to_owned),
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
