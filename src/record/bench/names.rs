//! Checks that the manifest's limits are for benchmarks that exist.
//!
//! The limits of a benchmark that was renamed would otherwise pass for ever. But a plan knows only
//! the targets that it has built, so a name that it lacks may be another target's.

use super::manifest::{Manifest, Table};
use super::plan::Plan;
use crate::analysis::select::pattern::nearest;
use crate::record::RecordError;
use crate::record::build::target::matches_glob;

impl Plan {
    /// Fails on a name that should have been found, and warns of one that may be elsewhere.
    pub fn check_names(&self, manifest: &Manifest) -> Result<Vec<String>, RecordError> {
        let mut warnings = Vec::new();
        if !self.request.filter_words().is_empty() {
            return Ok(warnings);
        }
        let mut known: Vec<&str> = self.benchmarks().map(|each| each.name.as_str()).collect();
        known.extend(self.unmeasured_tests.iter().map(String::as_str));
        for table in &manifest.tables {
            known.extend(table.workloads.keys().map(String::as_str));
        }

        for table in manifest
            .tables
            .iter()
            .filter(|table| self.takes_package_of(table))
        {
            for name in table
                .benchmarks
                .keys()
                .filter(|name| !known.contains(&name.as_str()))
            {
                if !self.has_built_all_of(table) {
                    warnings.push(format!(
                        "`{name}` has limits, but is not among these benchmarks"
                    ));
                    continue;
                }
                return Err(RecordError::Manifest {
                    path: table.path.clone(),
                    problem: format!(
                        "there are limits for `{name}`, and no benchmark has that name; \
                         correct it, or remove them{}",
                        nearest(name, &known)
                    ),
                });
            }
        }
        Ok(warnings)
    }

    /// Whether every package that the table speaks of was taken, with all of its benchmark targets.
    fn has_built_all_of(&self, table: &Table) -> bool {
        let selection = &self.request.selection;
        for package in &self.project.metadata().packages {
            if table
                .package
                .as_ref()
                .is_some_and(|name| *name != package.name.as_str())
            {
                continue;
            }
            let mut benches = package.targets.iter().filter(|target| target.is_bench());
            let has_all_benches = !selection.names_targets()
                || selection.all_benches
                || benches.all(|bench| {
                    selection
                        .benches
                        .iter()
                        .any(|glob| matches_glob(glob, &bench.name))
                });
            if !has_all_benches || !selection.has_package(&package.name, &self.project) {
                return false;
            }
        }
        true
    }
}
