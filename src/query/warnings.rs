//! The warnings that several queries give.

use indexmap::IndexMap;

use super::top::hot_lines;
use crate::analysis::Analysis;
use crate::analysis::select::Rename;
use crate::profile::{Circumstances, MachineCode, Profile, Recording, meta_key};
use crate::session::Session;
use crate::session::workloads::{self, Pair, Pairing};
use crate::source::finder::Sources;

/// What every view of this profile warns about.
pub fn about(profile: &Profile) -> Vec<String> {
    let mut warnings = about_counts(profile);
    if profile.provenance.batch > 1 {
        warnings.push(format!(
            "these figures are sums over a batch of {} iterations",
            profile.provenance.batch
        ));
    }
    warnings
}

/// The same, for a view that divides by the batch.
pub fn about_counts(profile: &Profile) -> Vec<String> {
    let recorded = &profile.provenance.recording.warnings;
    let mut warnings: Vec<String> = recorded
        .iter()
        .map(|warning| warning.message.clone())
        .collect();
    if profile.is_empty() {
        let mut message = "nothing was collected: every count is zero".to_owned();
        if profile.capabilities().counts_instructions {
            message += ". A `--toggle-collect` that matches no function does this";
        }
        warnings.push(message);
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
pub fn about_pair(old: &Session, new: &Session, renames: &[Rename]) -> Vec<String> {
    let mut warnings = Vec::new();
    for warning in about_counts(old.profile()) {
        warnings.push(format!("baseline: {warning}"));
    }
    warnings.extend(about(new.profile()));
    if old.is_same_run(new) {
        warnings.push("both sides are the same run, which is compared with itself".to_owned());
    }

    match workloads::pair(old, new, renames) {
        Pairing::Wholes => warnings.extend(about_differences(
            &old.profile().provenance.recording,
            &new.profile().provenance.recording,
        )),
        Pairing::Each(pairs) => {
            let mut by_workload = ByName::default();
            for pair in &pairs {
                by_workload.add(&pair.name, about_workload(pair));
            }
            warnings.extend(by_workload.into_warnings());
        }
    }
    warnings
}

pub fn about_differences(old: &Recording, new: &Recording) -> Vec<String> {
    let is_renamed =
        old.benchmark.is_some() && new.benchmark.is_some() && old.benchmark != new.benchmark;
    let (mut old, new) = (Circumstances::of(old), Circumstances::of(new));
    // A benchmark's arguments hold its name, in whichever way its harness's version takes that.
    if is_renamed || old.iteration.is_some() {
        old.arguments = None;
    }
    let differences = old.differences(&new);
    differences.iter().map(ToString::to_string).collect()
}

fn about_workload(pair: &Pair) -> Vec<String> {
    match (&pair.old, &pair.new) {
        (Some(old), Some(new)) => about_differences(old.recording(), new.recording()),
        (None, _) => vec!["the baseline has nothing to compare with".to_owned()],
        (_, None) => vec!["only the baseline has a profile".to_owned()],
    }
}

/// Warnings about workloads or benchmarks. One that holds for many of them is given once.
#[derive(Default)]
pub struct ByName(IndexMap<String, Vec<String>>);

impl ByName {
    pub fn add(&mut self, name: &str, warnings: Vec<String>) {
        for warning in warnings {
            self.0.entry(warning).or_default().push(name.to_owned());
        }
    }

    pub fn into_warnings(self) -> Vec<String> {
        let warnings = self.0.into_iter().map(|(warning, names)| match &names[..] {
            [only] => format!("in `{only}`, {warning}"),
            _ => format!("in `{}` and {} more, {warning}", names[0], names.len() - 1),
        });
        warnings.collect()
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
    if let Some(name) = analysis.paths.unknown_crates.first() {
        return vec![format!(
            "this profile has no source file of a crate `{name}`; \
             `cargo profiler report --by crate` lists the crates"
        )];
    }
    if hot_lines::can_be_found(analysis) {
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
    if recording.has_exact_calls() || !profile.has_calls() {
        return None;
    }
    Some(format!(
        "costs are those of {part} alone, but call counts are upper bounds: \
         they can include calls from outside"
    ))
}

/// Why some code cannot be shown or counted by instruction. It completes a sentence.
pub fn why_no_machine_code(profile: &Profile) -> String {
    if !profile.capabilities().counts_instructions {
        return "DHAT counts no instructions".to_owned();
    }
    let mut codes = profile.instructions.codes.iter();
    if let Some(code) = codes.find(|code| code.architecture != MachineCode::X86_64) {
        return format!(
            "machine code is read only for x86-64, and is not available for {}",
            code.architecture
        );
    }
    if !profile.instructions.codes.is_empty() {
        return "the run holds the machine code of its executable only".to_owned();
    }
    let lacks = if profile.has_frames() && profile.inlining.std_functions.is_empty() {
        "neither machine code nor the names of std's inlined functions"
    } else {
        "no machine code"
    };
    format!("this profile holds {lacks}; record it again with `cargo profiler callgrind`")
}
