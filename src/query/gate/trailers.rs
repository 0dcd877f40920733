//! What commits accept on purpose, with `Profiler-Accept: PATTERN`.

use super::verdict::{Outcome, Verdict};
use crate::analysis::select::pattern::{matching, named};

pub struct Acceptance {
    pub commit: String,
    pub pattern: String,
}

pub struct Trailers<'a> {
    pub acceptances: &'a [Acceptance],
    /// The benchmarks that a filter has left out. A trailer may mean one of them.
    pub other_names: Vec<&'a str>,
    /// Some targets were not built, so even those are not all.
    pub lacks_names: bool,
}

impl Trailers<'_> {
    pub fn apply_to(&self, verdict: &mut Verdict) {
        let cases = verdict.cases.clone();
        let mut names: Vec<&str> = cases
            .iter()
            .map(|case| case.name.name().unwrap_or_default())
            .collect();
        names.extend(&self.other_names);

        for Acceptance { commit, pattern } in self.acceptances {
            // Plain words may be the name of a benchmark that is not known.
            let must_be_name =
                self.lacks_names && !pattern.contains(['^', '$', '*', '+', '|', '[']);
            let indexes = if must_be_name {
                named(pattern, &names)
            } else {
                matching(pattern, &names, "benchmark").unwrap_or_default()
            };
            if indexes.is_empty() {
                verdict.warn(format!(
                    "commit {commit:.7} accepts `{pattern}`, which matches no benchmark here; \
                     give a whole name, or a pattern such as `^parse`"
                ));
            }
            for index in indexes {
                accept(verdict, index, commit);
            }
        }
    }
}

fn accept(verdict: &mut Verdict, index: usize, commit: &str) {
    let Some(case) = verdict.cases.get_mut(index) else {
        return;
    };
    match &case.outcome {
        Outcome::Over => {}
        Outcome::NoVerdict(reason) => {
            let problem = case.name.locate(reason);
            verdict
                .warnings
                .push(format!("accepted by {commit:.7}: {problem}"));
        }
        _ => return,
    }
    case.outcome = Outcome::Accepted;
    for mut breach in verdict
        .violations
        .extract_if(.., |breach| breach.case == index)
    {
        breach.accepted_by = Some(commit.to_owned());
        verdict.accepted.push(breach);
    }
}
