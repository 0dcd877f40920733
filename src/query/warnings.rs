//! The warnings that several queries give.

use crate::analysis::Analysis;
use crate::profile::{Profile, comparable, meta_key};
use crate::session::Session;
use crate::session::workloads::{self, Pair};
use crate::source::finder::Sources;

/// What every view of this profile warns about.
pub fn about(profile: &Profile) -> Vec<String> {
    let recorded = &profile.provenance.recording.warnings;
    let mut warnings: Vec<String> = recorded
        .iter()
        .map(|warning| warning.message.clone())
        .collect();
    if profile.is_empty() {
        let message = "nothing was collected: every count is zero. \
                       A `--toggle-collect` that matches no function does this";
        warnings.push(message.to_owned());
    }
    warnings
}

/// What a view of the calls in this profile warns about.
pub fn about_calls(profile: &Profile) -> Vec<String> {
    let mut warnings = about(profile);
    if let Some(caveat) = calls_caveat(profile) {
        warnings.push(caveat);
    }
    warnings
}

/// The warnings of both sides of a comparison, and how the two are unlike.
pub fn about_pair(old: &Session, new: &Session) -> Vec<String> {
    let mut warnings = Vec::new();
    for warning in about(old.profile()) {
        warnings.push(format!("baseline: {warning}"));
    }
    warnings.extend(about(new.profile()));
    if old.is_latest_again(new) {
        warnings.push("the baseline is the latest run, which is compared with itself".to_owned());
    }

    let pairs = workloads::pair(old, new);
    if pairs.is_empty() {
        let old = &old.profile().provenance.recording;
        let new = &new.profile().provenance.recording;
        for difference in comparable::differences(old, new) {
            warnings.push(difference.to_string());
        }
    }
    for pair in &pairs {
        warnings.extend(about_workload(pair));
    }
    warnings
}

fn about_workload(pair: &Pair) -> Vec<String> {
    let name = &pair.name;
    match (&pair.old, &pair.new) {
        (Some(old), Some(new)) => comparable::differences(old.recording(), new.recording())
            .iter()
            .map(|difference| format!("in `{name}`, {difference}"))
            .collect(),
        (None, _) => vec![format!(
            "`{name}` is new, and has nothing to be compared with"
        )],
        (_, None) => vec![format!("`{name}` is only in the baseline")],
    }
}

/// What is in doubt about the source files that a query has read.
pub fn about_sources(analysis: &Analysis, sources: &Sources) -> Vec<String> {
    let mut warnings = Vec::new();
    for (file, doubt) in sources.doubts() {
        warnings.push(format!("{} {doubt}", analysis.paths.short(file)));
    }
    warnings
}

/// What `--mine` cannot do well with this profile. There is at most one such warning.
pub fn about_attribution(analysis: &Analysis) -> Vec<String> {
    let profile = &analysis.profile;
    if profile.has_frames() && analysis.has_users_files() {
        return Vec::new();
    }
    let message = if !profile
        .sites
        .iter()
        .any(|site| analysis.paths.is_users(site.file))
    {
        "no source file of yours is in this profile; \
         build with debug info, or say where your code is with `--root`"
    } else if profile.has_calls() {
        "this profile has no resolved addresses, so code inlined from elsewhere is charged to \
         your function but not to a line; `cargo profiler callgrind` records them"
    } else {
        "this profile has no calls or addresses, so only cost inside your own functions is \
         charged to them; `cargo profiler callgrind --cache-sim` records both"
    };
    vec![message.to_owned()]
}

/// Outside a toggled function, valgrind stops counting cost but goes on counting calls.
pub fn calls_caveat(profile: &Profile) -> Option<String> {
    let recording = &profile.provenance.recording;
    let part = recording.meta.get(meta_key::ONLY)?;
    if part.is_empty() || recording.exact_calls || !profile.has_calls() {
        return None;
    }
    Some(format!(
        "costs are those of {part} alone, but call counts are upper bounds: \
         they can include calls from outside"
    ))
}
