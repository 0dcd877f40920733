//! Says what a suite was built from, so that it can stand in for a new measurement of its commit.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::{env, fs};

use xxhash_rust::xxh3::Xxh3;

use crate::record::Project;
use crate::record::git::git;
use crate::store::SuiteOrigin;

/// How the names start of the variables that cargo and rustc read for every build.
const FOR_EVERY_BUILD: [&str; 5] = [
    "CARGO_BUILD_",
    "CARGO_INCREMENTAL",
    "CARGO_TARGET_",
    "CARGO_UNSTABLE_",
    "RUSTC",
];

impl Project {
    /// The origin of a suite of `commit` that is measured now, if its build reads `variables`.
    pub fn origin(&self, commit: &str, variables: BTreeSet<String>) -> SuiteOrigin {
        let packages = self.default_packages().into_iter();
        SuiteOrigin {
            commit: commit.to_owned(),
            profiler: env!("CARGO_PKG_VERSION").to_owned(),
            packages: packages.map(str::to_owned).collect(),
            checksum: self.checksum_of_surroundings(&variables),
            variables,
        }
    }

    /// Another commit is built with the user's variables and cargo configuration, and with their
    /// lock file unless git tracks that.
    fn checksum_of_surroundings(&self, variables: &BTreeSet<String>) -> u64 {
        let mut checksum = Xxh3::new();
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
