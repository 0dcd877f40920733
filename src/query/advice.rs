//! What should I change?

use super::options::{Cut, NameFilter};
use super::source::listing::trimmed_text;
use super::{Answer, warnings};
use crate::analysis::advice::{self, Advice, Finding};
use crate::analysis::heap::allocations;
use crate::analysis::{Analysis, Place};
use crate::notation::percent;
use crate::profile::{Detail, Kind};
use crate::session::Session;

#[derive(Clone, Debug, Default)]
pub struct AdviseOptions {
    pub cut: Cut,
    /// It is matched with a finding's kind and its place.
    pub filter: NameFilter,
}

/// A finding with all that a view shows of it.
#[derive(Clone, Debug)]
pub struct AdviceRow {
    pub finding: Finding,
    pub file: Option<String>,
    pub source: Option<String>,
    /// A percentage of the run.
    pub share: f64,
}

impl AdviceRow {
    pub fn location(&self) -> String {
        let line = self.finding.place.known_line();
        crate::analysis::Location {
            file: self.file.as_deref(),
            line,
        }
        .to_string()
    }
}

pub struct AdviceReport {
    /// `None` if the profile counts nothing that advice is about.
    pub event: Option<String>,
    /// The cost of the run, with the system calls of the findings.
    pub whole: i64,
    /// The percentage of the run that has a known remedy.
    pub remediable: f64,
    pub rows: Vec<AdviceRow>,
    /// How many findings the options leave out.
    pub omitted: usize,
}

pub fn query(session: &Session, options: &AdviseOptions) -> Answer<AdviceReport> {
    let analysis = session.analysis();
    let advice = advice::find(
        analysis,
        options.cut.threshold.unwrap_or(advice::LEAST_PERCENT),
    );
    let mut rows = rows_of(session, &advice);
    rows.retain(|row| options.filter.allows(&[row.finding.kind, &row.location()]));
    rows.truncate(options.cut.most_rows.unwrap_or(usize::MAX));

    let mut warnings = warnings::about_calls(session.profile());
    warnings.extend(blind_spots(analysis));
    let files = session.sources();
    for row in &rows {
        files.get(row.finding.place.file);
    }
    warnings.extend(warnings::about_sources(analysis, &files));
    let report = AdviceReport {
        event: advice::event(analysis).map(|event| event.name),
        whole: advice.whole,
        remediable: percent(advice.remediable(), advice.whole).unwrap_or(0.0),
        omitted: advice.findings.len() - rows.len(),
        rows,
    };
    Answer::new(report, warnings)
}

/// The rows of `advise`, for another view to show.
pub fn rows(session: &Session) -> Vec<AdviceRow> {
    rows_of(
        session,
        &advice::find(session.analysis(), advice::LEAST_PERCENT),
    )
}

pub fn on_line(rows: &[AdviceRow], line: Place) -> Option<&AdviceRow> {
    rows.iter()
        .find(|row| row.finding.place == line && !row.finding.is_about_the_build())
}

fn rows_of(session: &Session, advice: &Advice) -> Vec<AdviceRow> {
    let files = session.sources();
    let rows = advice.findings.iter().map(|finding| AdviceRow {
        file: session
            .analysis()
            .paths
            .known(finding.place.file)
            .map(str::to_owned),
        source: trimmed_text(&files, finding.place),
        share: percent(finding.cost.value, advice.whole).unwrap_or(0.0),
        finding: finding.clone(),
    });
    rows.collect()
}

/// The findings that a change brought in. A line that was only moved or reworded has none.
pub fn new_since(old: &Session, new: &Session) -> Vec<AdviceRow> {
    let [old, new] = [old, new].map(|side| side.read_again(Detail::Instructions));
    let before = rows_of(&old, &advice::find(old.analysis(), 0.0));
    let after = rows_of(&new, &advice::find(new.analysis(), 0.0));
    let cost_of_kind = |rows: &[AdviceRow], kind: &str, side: &Session| {
        let of_kind = rows.iter().filter(|row| row.finding.kind == kind);
        of_kind
            .map(|row| row.finding.cost.value as f64)
            .sum::<f64>()
            / f64::from(side.batch())
    };

    let mut brought = after.clone();
    brought.retain(|row| {
        let kind = row.finding.kind;
        let is_known = |other: &AdviceRow| {
            (other.finding.kind, &other.file, &other.source) == (kind, &row.file, &row.source)
        };
        let growth = cost_of_kind(&after, kind, &new) - cost_of_kind(&before, kind, &old);
        let cost = row.finding.cost.value as f64 / f64::from(new.batch());
        row.share >= advice::LEAST_PERCENT && !before.iter().any(is_known) && 2.0 * growth >= cost
    });
    // A breach is that of one iteration.
    if let batch @ 2.. = new.batch() {
        for row in &mut brought {
            let evidence = row.finding.evidence.trim_end_matches('.');
            row.finding.evidence = format!("{evidence}, in a batch of {batch} iterations.");
        }
    }
    brought
}

/// The kinds that this profile cannot show, and the recording that would.
fn blind_spots(analysis: &Analysis) -> Vec<String> {
    const RECORD: &str = "`cargo profiler callgrind --release`";
    let profile = &analysis.profile;
    if advice::event(analysis).is_none() {
        return vec![format!(
            "this profile counts no instructions, so it can show no kind of advice; {RECORD} does"
        )];
    }
    if profile.kind() == Kind::Instructions && !profile.has_calls() {
        return vec![format!(
            "this profile has no calls, so it can show only `unoptimised`; {RECORD} shows the other kinds"
        )];
    }
    let mut warnings = warnings::about_attribution(analysis);
    if profile.kind() == Kind::Heap {
        warnings.push(format!(
            "a heap profile shows only `regrowth` and `short-lived-allocation`; {RECORD} shows the other kinds"
        ));
        return warnings;
    }
    if profile.instructions.list.is_empty() {
        let reason = warnings::why_no_machine_code(profile);
        warnings.push(format!("`bounds-checks` cannot be found, since {reason}"));
    }
    if profile.inlining.sources.is_empty() {
        warnings.push(format!(
            "`not-inlined` needs the source as it was built, which {RECORD} saves"
        ));
    }
    if let Some(reason) = allocations::why_unknown(profile) {
        warnings.push(format!(
            "the kinds about allocation may be missed, since {reason}"
        ));
    }
    warnings
}
