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
        let measured = self.steps.iter().map(|step| &step.benchmark.name);
        let left_out = self.targets.iter().flat_map(|target| &target.left_out);
        let known: Vec<&str> = measured.chain(left_out).map(String::as_str).collect();

        for table in manifest
            .tables
            .iter()
            .filter(|it| self.takes_package_of(it))
        {
            for name in table.benchmarks.keys() {
                if known.contains(&name.as_str()) {
                    continue;
                }
                if self.has_built_all_of(table) {
                    return Err(table.error(format!(
                        "there are limits for `{name}`, and no benchmark has that name; \
                         correct it, or remove them{}",
                        nearest(name, &known)
                    )));
                }
                warnings.push(format!(
                    "`{name}` has limits, but is not among these benchmarks"
                ));
            }
        }
        Ok(warnings)
    }

    /// Whether every benchmark target was taken of the packages that the table speaks of.
    fn has_built_all_of(&self, table: &Table) -> bool {
        let selection = &self.request.selection;
        !self.targets.iter().any(|target| {
            let is_covered = table
                .package
                .as_ref()
                .is_none_or(|it| *it == target.package);
            let may_have_benchmarks = target.name.kind.as_deref() == Some("bench")
                || !selection.has_package(&target.package, &self.project);
            is_covered && may_have_benchmarks && target.state == TargetState::NotSelected
        })
    }
}
