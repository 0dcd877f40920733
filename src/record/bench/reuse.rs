//! Says what a suite was built from, so that it can stand in for a new measurement of its commit.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::{env, fs};

use bstr::ByteSlice;
use object::{Object, ObjectSection, SectionKind};
use xxhash_rust::xxh3::Xxh3;

use super::{Plan, Request};
use crate::platform;
use crate::record::build::cargo;
use crate::record::git::git;
use crate::record::notes::metadata;
use crate::record::{Project, Stdin, Target};
use crate::store::{Run, SuiteOrigin};

/// How the names start of the variables that cargo and rustc read for every build.
const FOR_EVERY_BUILD: [&str; 5] = [
    "CARGO_BUILD_",
    "CARGO_INCREMENTAL",
    "CARGO_TARGET_",
    "CARGO_UNSTABLE_",
    "RUSTC",
];

/// A checksum of the tools and the options with which a suite is measured. It takes no build.
#[derive(Clone, Copy, Default)]
pub struct Setup(u64);

impl Request {
    pub fn setup(&self, target: &Target) -> Setup {
        let options = self.settings.run_options();
        let mut checksum = Xxh3::new();
        (env!("CARGO_PKG_VERSION"), &self.valgrind.version).hash(&mut checksum);
        (cargo::ask_rustc("-vV"), platform::cpu_model()).hash(&mut checksum);
        (target.release, &target.profile, &target.triple).hash(&mut checksum);
        (target.feature_flags(), metadata::build_variables()).hash(&mut checksum);
        (options, self.iteration, &self.environment).hash(&mut checksum);
        self.selected().to_string().hash(&mut checksum);
        Setup(checksum.finish())
    }
}

impl Plan {
    pub fn setup(&self) -> Setup {
        self.request.setup(&self.target)
    }

    /// A checksum of what runs, and how. Debug info is left out, since it names the checkout.
    pub fn checksum_of_programs(&self) -> u64 {
        let mut checksum = Xxh3::new();
        for step in &self.steps {
            (&step.benchmark.name, &step.invocation.arguments).hash(&mut checksum);
            if let Stdin::File(path) = &step.invocation.stdin {
                fs::read(path).unwrap_or_default().hash(&mut checksum);
            }
        }
        self.each_loaded_section(|bytes| bytes.hash(&mut checksum));
        checksum.finish()
    }

    /// Whether the programs or their arguments spell the name of one of these files. A benchmark may
    /// ask whether a file exists, or how large it is, without opening it.
    pub fn names_any(&self, files: &[PathBuf]) -> bool {
        let names = files.iter().filter_map(|file| file.file_name());
        let is_in = |bytes: &[u8]| {
            names
                .clone()
                .any(|name| bytes.contains_str(name.as_encoded_bytes()))
        };
        let mut arguments = self
            .steps
            .iter()
            .flat_map(|step| &step.invocation.arguments);
        let mut is_named = arguments.any(|argument| is_in(argument.as_encoded_bytes()));
        self.each_loaded_section(|bytes| is_named |= is_in(bytes));
        is_named
    }

    fn each_loaded_section(&self, mut visit: impl FnMut(&[u8])) {
        let builds = self
            .recorders
            .iter()
            .filter_map(|it| it.launch().build.as_ref());
        let programs: BTreeSet<_> = builds.flat_map(|build| &build.traces.programs).collect();
        for path in programs {
            let bytes = fs::read(path).unwrap_or_default();
            let Ok(file) = object::File::parse(&bytes[..]) else {
                continue;
            };
            for section in file.sections() {
                if section.address() != 0 && section.kind() != SectionKind::Note {
                    visit(section.data().unwrap_or_default());
                }
            }
        }
    }
}

impl Project {
    /// The origin of a saved suite, if that can stand in for a new measurement of `commit`.
    pub fn reusable_origin<'a>(
        &self,
        run: &'a Run,
        commit: &str,
        setup: Setup,
    ) -> Option<&'a SuiteOrigin> {
        let origin = run.record.origin.as_ref()?;
        (run.succeeded() && origin.commit == commit && self.would_repeat(origin, setup))
            .then_some(origin)
    }

    /// Whether a measurement of that commit would now have the same inputs.
    pub fn would_repeat(&self, origin: &SuiteOrigin, setup: Setup) -> bool {
        *origin == self.origin(&origin.commit, origin.variables.clone(), setup)
    }

    /// The origin of a suite of `commit` that is measured now, if its build reads `variables`.
    pub fn origin(&self, commit: &str, variables: BTreeSet<String>, setup: Setup) -> SuiteOrigin {
        let packages = self.default_packages().into_iter();
        SuiteOrigin {
            commit: commit.to_owned(),
            packages: packages.map(str::to_owned).collect(),
            checksum: self.checksum_of_surroundings(&variables, setup),
            variables,
        }
    }

    /// Another commit is built with the user's variables and cargo configuration, and with their
    /// lock file unless git tracks that.
    fn checksum_of_surroundings(&self, variables: &BTreeSet<String>, setup: Setup) -> u64 {
        let mut checksum = Xxh3::with_seed(setup.0);
        for (name, value) in BTreeSet::from_iter(env::vars_os()) {
            let name = name.to_string_lossy();
            if variables.contains(&*name)
                || FOR_EVERY_BUILD.iter().any(|&each| name.starts_with(each))
            {
                (name, value).hash(&mut checksum);
            }
        }

        let here = env::current_dir().unwrap_or_default();
        let mut files: Vec<_> = cargo_config2::Walk::new(&here).collect();
        if git(self.root(), ["ls-files", "--error-unmatch", "Cargo.lock"]).is_err() {
            files.push(self.root().join("Cargo.lock"));
        }
        for file in files {
            fs::read(file).unwrap_or_default().hash(&mut checksum);
        }
        checksum.finish()
    }
}
