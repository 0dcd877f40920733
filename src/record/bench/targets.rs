//! What has become of the targets that cargo did not build.

use std::collections::BTreeMap;

use cargo_metadata::{Package, Target};

use crate::record::{Project, Selection};
use crate::store::{SuiteTarget, TargetState};

/// Adds every target of the workspace that could have benchmarks, and is not among `targets` yet.
/// `features` says which features a package was built with, if any of it was.
pub fn add_unbuilt(
    targets: &mut Vec<SuiteTarget>,
    project: &Project,
    selection: &Selection,
    features: &BTreeMap<String, Vec<String>>,
) {
    for package in &project.metadata().packages {
        for target in package.targets.iter().filter(|it| !it.is_custom_build()) {
            let name = project.harness_name(target, &package.id);
            let is_it =
                |known: &SuiteTarget| known.package == *package.name && known.name.is_same(&name);
            if targets.iter().any(is_it) {
                continue;
            }
            let mut state = TargetState::NotBuilt;
            if !selection.has_package(&package.name, project) || !selection.takes(target) {
                // Neither of these has benchmarks unless it is asked for.
                if !target.is_test() && !target.is_example() {
                    state = TargetState::NotSelected;
                }
            } else if let Some(flag) =
                missing_features(package, target, features.get(package.name.as_str()))
            {
                state = TargetState::Skipped(format!("cargo needs `{flag}` to build it"));
            }
            targets.push(SuiteTarget {
                name,
                package: package.name.to_string(),
                state,
                left_out: Vec::new(),
            });
        }
    }
}

fn missing_features(
    package: &Package,
    target: &Target,
    enabled: Option<&Vec<String>>,
) -> Option<String> {
    let enabled = enabled.or(package.features.get("default"));
    let mut missing = target.required_features.clone();
    missing.retain(|feature| !enabled.is_some_and(|enabled| enabled.contains(feature)));
    if missing.is_empty() || !target.is_bench() {
        return None;
    }
    Some(format!("--features {}", missing.join(",")))
}
