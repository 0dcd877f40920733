//! The trend of each benchmark, and the steps in it.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::{History, Point, Series};
use crate::analysis::code::ledger::{self, Culprit};
use crate::notation::{counted, percent, separated, signed_percent};
use crate::profile::INSTRUCTIONS;
use crate::query::Answer;
use crate::query::bench::renames;
use crate::store::Counts;

const BLIND_SPOT: &str = "A bisection looks only between counts that differ, so a rise that was \
    later undone is invisible to it. Leave out `--bisect` to measure every commit.";

const REMEMBERED: &str = "A compiler's error and a benchmark's failure are remembered. To try them \
    again, remove the folder `history` in the store, which is `target/profiler` by default.";

pub struct HistoryReport<'a> {
    pub points: &'a [Point],
    pub series: Vec<Series<'a>>,
    /// The event that the trends show.
    pub event: &'a str,
    /// The largest first.
    pub steps: Vec<Step<'a>>,
    pub notes: Vec<String>,
}

/// A change between two neighbouring counts of a benchmark.
pub struct Step<'a> {
    pub label: String,
    /// The commits that it may belong to. The last is the first with the new count, and any others
    /// are gaps.
    pub commits: &'a [Point],
    pub old: &'a Counts,
    pub new: &'a Counts,
    /// The one in which the limit was crossed.
    pub event: &'a str,
    pub before: i64,
    pub after: i64,
    pub culprits: Vec<Culprit>,
    /// What else changed with it, and may be the cause.
    pub notes: Vec<String>,
}

impl Step<'_> {
    fn size(&self) -> f64 {
        let growth = i128::from(self.after) - i128::from(self.before);
        percent(growth, self.before).map_or(f64::INFINITY, f64::abs)
    }
}

/// The files that differ between two commits.
type ChangedFiles<'a> = &'a dyn Fn(&str, &str) -> Vec<PathBuf>;

pub fn query<'a>(history: &'a History, changed_files: ChangedFiles) -> Answer<HistoryReport<'a>> {
    let series = history.series();
    let mut steps = Vec::new();
    let mut notes = Vec::new();
    for series in &series {
        steps.extend(steps_of(series, history, changed_files));
        notes.extend(spread_changes(series, history));
    }
    steps.sort_by(|one, other| other.size().total_cmp(&one.size()));
    if history.search.bisects && history.points.iter().any(|point| !point.is_done()) {
        notes.push(BLIND_SPOT.to_owned());
    }

    let gaps = gaps(&history.points);
    if !gaps.is_empty() {
        notes.push(REMEMBERED.to_owned());
    }

    let mut warnings = gaps;
    warnings.extend(series.iter().filter_map(|it| unsteadiness(it, history)));
    warnings.extend(rename_advice(&series, &history.points));
    let mut counts = series.iter().flat_map(Series::counted);
    let event = counts.find_map(|(_, counts)| counts.totals.get(&history.search.limits[0].event));
    let report = HistoryReport {
        points: &history.points,
        event: event.map_or(INSTRUCTIONS, |(event, _)| event),
        series,
        steps,
        notes,
    };
    Answer {
        data: report,
        warnings,
        violations: Some(Vec::new()),
    }
}

fn steps_of<'a>(
    series: &Series<'a>,
    history: &'a History,
    changed_files: ChangedFiles,
) -> Vec<Step<'a>> {
    let mut steps = Vec::new();
    for pair in series.counted().windows(2) {
        let [(from, old), (to, new)] = [pair[0], pair[1]];
        let Some((event, before, after)) = history.search.step_between(series, old, new) else {
            continue;
        };
        let [older, newer] = [from, to].map(|point| &history.points[point].commit.id);
        let changed = changed_files(older, newer);
        let own_file = series.at[to].and_then(|found| found.benchmark.file.as_ref());

        let mut notes = Vec::new();
        if let Some(file) = own_file.filter(|file| changed.contains(file)) {
            notes.push(format!(
                "The benchmark's own file, {}, changed too.",
                file.display()
            ));
        }
        if changed.iter().any(|file| file == "Cargo.lock") {
            notes.push("Cargo.lock changed too, so the cause may be a dependency.".to_owned());
        }
        if old.iteration != new.iteration {
            notes.push("The two sides count different iterations.".to_owned());
        }
        steps.push(Step {
            label: series.label.clone(),
            commits: &history.points[from + 1..=to],
            old,
            new,
            event,
            before,
            after,
            culprits: ledger::largest(new.lines.changes_since(&old.lines, event)),
            notes,
        });
    }
    steps
}

/// The stretches without a step whose ends are a step apart all the same.
fn spread_changes(series: &Series, history: &History) -> Vec<String> {
    let search = &history.search;
    let mut notes = Vec::new();
    let points = series.counted();
    for stretch in
        points.chunk_by(|(_, old), (_, new)| search.step_between(series, old, new).is_none())
    {
        if let [(from, old), .., (to, new)] = *stretch
            && let Some((event, before, after)) = search.step_between(series, old, new)
        {
            notes.push(format!(
                "In `{}`, a {} of {} in {event} is spread over the {} of {:.7}..{:.7}, with no one step.",
                series.label,
                if after > before { "rise" } else { "fall" },
                signed_percent(before, after).unwrap_or_default(),
                counted(to - from, "commit"),
                history.points[from].commit.id,
                history.points[to].commit.id,
            ));
        }
    }
    notes
}

fn unsteadiness(series: &Series, history: &History) -> Option<String> {
    let mut events = history.search.limits.iter().map(|limit| &limit.event);
    let event = events.find(|event| series.spread(event) > 0)?;
    Some(format!(
        "in `{}`, the count is unsteady: two runs of one commit differed by {} {event}, so only a \
         far larger change is a step",
        series.label,
        separated(series.spread(event))
    ))
}

/// One warning for each problem, however many commits have it.
fn gaps(points: &[Point]) -> Vec<String> {
    let mut by_problem: IndexMap<String, Vec<String>> = IndexMap::new();
    for point in points {
        if let Some(problem) = point.entry.as_ref().and_then(|entry| entry.problem()) {
            let id = format!("{:.7}", point.commit.id);
            by_problem.entry(problem).or_default().push(id);
        }
    }
    let gaps = by_problem.into_iter();
    gaps.map(|(problem, ids)| format!("gap at {}: {problem}", ids.join(", ")))
        .collect()
}

fn rename_advice(series: &[Series], points: &[Point]) -> Option<String> {
    let mut listing = (0..points.len()).filter(|&point| !points[point].benchmarks().is_empty());
    let (first, last) = (listing.next()?, listing.next_back()?);
    let only_at = |has: usize, lacks: usize| {
        let found = series
            .iter()
            .filter(|it| it.at[has].is_some() && it.at[lacks].is_none());
        Vec::from_iter(found.map(|it| it.benchmark))
    };
    renames::suggest(&only_at(first, last), &only_at(last, first))
}
