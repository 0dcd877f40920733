//! Checks that the manifest's limits are for benchmarks that exist.
//!
//! The limits of a benchmark that was renamed would otherwise pass for ever. But a plan knows only
//! the targets that it has built, so a name that it lacks may be another target's.

use super::plan::Plan;
use crate::analysis::select::pattern::nearest;
use crate::record::RecordError;
use crate::record::build::manifest::{Manifest, Table};
use crate::store::TargetState;

impl Plan {
    /// Fails on a name that should have been found, and warns of one that may be elsewhere.
    pub fn check_names(&self, manifest: &Manifest) -> Result<Vec<String>, RecordError> {
        let mut warnings = Vec::new();
        if !self.request.filter_words().is_empty() {
            return Ok(warnings);
        }
        let mut known: Vec<&str> = self
            .steps
            .iter()
            .map(|step| &*step.benchmark.name)
            .collect();
        for target in &self.targets {
            known.extend(target.left_out.iter().map(String::as_str));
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

    /// Whether every benchmark target was taken of the packages that the table speaks of.
    fn has_built_all_of(&self, table: &Table) -> bool {
        !self.targets.iter().any(|target| {
            table
                .package
                .as_ref()
                .is_none_or(|package| *package == target.package)
                && target.state == TargetState::NotSelected
                && (target.name.kind.as_deref() == Some("bench")
                    || !self
                        .request
                        .selection
                        .has_package(&target.package, &self.project))
        })
    }
}
