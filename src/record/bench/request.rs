//! What the user asks to measure, in whichever checkout.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use xxhash_rust::xxh3::Xxh3;

use crate::platform;
use crate::profile::{Iteration, Meta, Selected};
use crate::record::build::cargo;
use crate::record::process::last_output::LastOutput;
use crate::record::process::supervise::Supervisor;
use crate::record::{Interrupts, Project, Selection, Settings, SharedFiles, Target, Valgrind};

/// How the names start of the variables that differ from one terminal or command to the next.
const OF_THE_SHELL: [&str; 9] = [
    "_",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "SSH_",
    "TERM",
    "TMUX",
    "WINDOWID",
    "XDG_SESSION",
];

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
    /// For each run of a benchmark.
    pub timeout: Duration,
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
        for pattern in &self.skipped {
            words.push(format!("--skip={pattern}"));
        }
        words.join(" ")
    }

    /// For what has no harness to apply the filters.
    pub(super) fn keeps(&self, name: &str) -> bool {
        let matches = |patterns: &[String]| patterns.iter().any(|pattern| name.contains(pattern));
        (self.filters.is_empty() || matches(&self.filters)) && !matches(&self.skipped)
    }

    pub(super) fn supervisor<'a>(
        &self,
        interrupts: &'a Interrupts,
        output: Arc<LastOutput>,
    ) -> Supervisor<'a> {
        Supervisor {
            interrupts,
            relay: output,
            timeout: Some(self.timeout),
        }
    }

    /// Stands for all that can move the counts of a commit, apart from its own files. A build may read
    /// any variable, so all of them count.
    pub fn checksum(&self, project: &Project, target: &Target, shared: &SharedFiles) -> u64 {
        let mut checksum = Xxh3::new();
        (env!("CARGO_PKG_VERSION"), &self.valgrind.version).hash(&mut checksum);
        (cargo::ask_rustc("-vV"), platform::cpu_model()).hash(&mut checksum);
        let flags = [target.feature_flags(), target.config_flags().collect()].concat();
        (target.release, &target.profile, &target.triple, flags).hash(&mut checksum);
        (self.settings.run_options(), self.iteration, self.timeout).hash(&mut checksum);
        (&self.environment, self.selected().to_string()).hash(&mut checksum);
        (project.root(), project.default_packages()).hash(&mut checksum);

        for (name, value) in BTreeMap::from_iter(env::vars_os()) {
            let name = name.to_string_lossy();
            if !OF_THE_SHELL.iter().any(|start| name.starts_with(start)) {
                (name, value).hash(&mut checksum);
            }
        }
        for file in shared.files() {
            (fs::read(&file).unwrap_or_default(), file).hash(&mut checksum);
        }
        checksum.finish()
    }
}
