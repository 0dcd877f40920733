//! The regressions that commits accept on purpose.

use std::env;

use super::git;
use crate::query::gate::Acceptance;
use crate::record::Project;

/// One line for each commit: its id, and the value of each of its trailers, between NULs.
const FORMAT: &str =
    "--format=%H%x00%(trailers:key=Profiler-Accept,valueonly,unfold,separator=%x00)";

/// The action sets it to the head of a pull request that a merge queue has squashed.
const SQUASHED_VARIABLE: &str = "_CARGO_PROFILER_SQUASHED";

impl Project {
    /// Those of the commits that `new` has and `old` lacks. There are none unless git knows both.
    pub fn acceptances(&self, old: &str, new: &str) -> Vec<Acceptance> {
        let range = format!("{old}..{new}");
        let squashed = env::var(SQUASHED_VARIABLE).ok();
        let mut arguments = vec!["log", "--no-show-signature", FORMAT, "--end-of-options"];
        arguments.push(&range);
        arguments.extend(squashed.as_deref());
        arguments.push("--");
        let log = git(self.root(), arguments).unwrap_or_default();

        let mut acceptances = Vec::new();
        for (commit, patterns) in log.lines().filter_map(|line| line.split_once('\0')) {
            // An empty pattern would match every benchmark.
            for pattern in patterns
                .split('\0')
                .map(str::trim)
                .filter(|it| !it.is_empty())
            {
                acceptances.push(Acceptance {
                    commit: commit.to_owned(),
                    pattern: pattern.to_owned(),
                });
            }
        }
        acceptances
    }
}
