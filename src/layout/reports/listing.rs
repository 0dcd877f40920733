//! A listing: lines of source with their costs, and under each the calls and branches on it.

use serde::Serialize;

use super::diff::CostChange;
use crate::analysis::calls::call_sites::CallsTo;
use crate::analysis::calls::under_way::means_under_way;
use crate::analysis::code::lines::BranchCounts;
use crate::analysis::{Analysis, Costs, FunctionId, Place};
use crate::layout::json::{self, CostsJson};
use crate::layout::table::more_rows;
use crate::layout::{Cell, Role, Table, Tone};
use crate::notation::{percent, separated};
use crate::profile::Measure;
use crate::query::measures::Measures;
use crate::query::source::changes::LineChanges;
use crate::query::source::listing::{ListedLine, Listing};

const MOST_CALLS_A_LINE: usize = 3;
const MOST_BRANCHES_A_LINE: usize = 2;
/// From these shares of the run on, a line is coloured.
const WARM_PERCENT: f64 = 2.0;
const HOT_PERCENT: f64 = 10.0;

#[derive(Serialize)]
pub struct LineJson<'a> {
    line: Option<u32>,
    source: Option<&'a str>,
    #[serde(rename = "self")]
    own: Option<CostsJson<'a>>,
    callees: Option<CostsJson<'a>>,
    estimated: bool,
    calls: Vec<CallJson<'a>>,
    branches: Vec<BranchJson>,
    never_ran: bool,
}

#[derive(Serialize)]
struct CallJson<'a> {
    name: &'a str,
    label: &'a str,
    calls: Option<i64>,
    inclusive: CostsJson<'a>,
    recursive: bool,
}

#[derive(Serialize)]
struct BranchJson {
    taken: i64,
    executed: i64,
}

impl<'a> LineJson<'a> {
    pub fn new(analysis: &'a Analysis, measures: &'a Measures, line: &'a ListedLine) -> Self {
        let calls = line.calls.iter().map(|(callee, call)| CallJson {
            name: analysis.functions.name(*callee),
            label: analysis.label(*callee),
            calls: json::calls(analysis, &call.figures),
            inclusive: CostsJson::new(measures, &call.figures.inclusive),
            recursive: call.is_recursive,
        });
        let branches = line.branches.iter().map(|branch| BranchJson {
            taken: branch.taken,
            executed: branch.executed,
        });
        Self {
            line: line.place.known_line(),
            source: line.text.as_deref(),
            own: CostsJson::optional(measures, &line.own),
            callees: CostsJson::optional(measures, &line.callees),
            estimated: line.has_estimate(),
            calls: calls.collect(),
            branches: branches.collect(),
            never_ran: line.never_ran,
        }
    }
}

/// A row of the table: a line of source, or a remark between two.
struct Entry<'a> {
    own: Option<&'a Costs>,
    callees: Option<&'a Costs>,
    /// `None` for a remark.
    place: Option<Place>,
    text: Cell,
}

impl Entry<'_> {
    fn remark(text: impl Into<String>) -> Self {
        Self {
            own: None,
            callees: None,
            place: None,
            text: faint_code(text),
        }
    }
}

fn faint_code(text: impl Into<String>) -> Cell {
    Cell::Code(text.into(), Tone::Faint)
}

pub fn table(
    analysis: &Analysis,
    measures: &Measures,
    listing: &Listing,
    with_callees: bool,
    changes: Option<&LineChanges>,
) -> Table {
    let file = analysis.paths.short(listing.file);
    let entries = entries(analysis, measures, listing);
    let mut table = Table::of(&entries);

    table.for_programs("File", |_| Cell::text(Some(file)));
    for measure in measures.shown() {
        table.cost_and_share(measure, measures.total(measure), "Self", |entry| {
            entry.own.map(|costs| costs.of(measure))
        });
        if with_callees {
            table.keyed("Callees", &format!("Callees {}", measure.name), |entry| {
                Cell::count(entry.callees.map(|costs| costs.of(measure)))
            });
        }
        if let Some(changes) = changes {
            table.keyed("Change", &format!("{} change", measure.name), |entry| {
                change_cell(changes, measure, entry.place)
            });
        }
    }
    table.column("Line", |entry| {
        let number = entry.place.and_then(Place::known_line);
        number.map_or(Cell::Empty, Cell::LineNumber)
    });
    table.column("Source", |entry| entry.text.clone());

    if listing.is_found {
        return table.finish_as(Role::Listing, file);
    }
    table.finish_as(Role::Listing, format!("{file} (source not found)"))
}

/// A line that has not changed stays empty, so that the others stand out.
fn change_cell(changes: &LineChanges, measure: &Measure, place: Option<Place>) -> Cell {
    let change = place.and_then(|place| changes.by_place.get(&place));
    let event = changes.events.iter().find(|event| event.new == *measure);
    match (change, event) {
        (Some(change), Some(event)) if change.growth(event) != 0 => {
            CostChange::new(change, event).change()
        }
        _ => Cell::Empty,
    }
}

fn entries<'a>(analysis: &Analysis, measures: &Measures, listing: &'a Listing) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    let mut previous: Option<u32> = None;
    for line in &listing.lines {
        let number = line.place.known_line();
        if let (Some(previous), Some(number)) = (previous, number)
            && number - previous > 1
            && listing.is_found
        {
            entries.push(Entry::remark("⋮"));
        }
        previous = number;

        entries.push(Entry {
            own: line.own.as_ref(),
            callees: line.callees.as_ref(),
            place: Some(line.place),
            text: source_cell(measures, line, listing.is_found),
        });
        let indent = indentation(line.text.as_deref().unwrap_or_default());
        for remark in remarks(analysis, measures, line) {
            entries.push(Entry::remark(format!("{indent}  {remark}")));
        }
    }

    if listing.omitted.rows > 0 {
        let mut rest = Entry::remark(more_rows(listing.omitted.rows, "line"));
        rest.own = Some(&listing.omitted.sum);
        entries.push(rest);
    }
    entries
}

fn source_cell(measures: &Measures, line: &ListedLine, file_is_found: bool) -> Cell {
    match &line.text {
        Some(text) if line.never_ran => faint_code(format!("{text}  ← never ran")),
        Some(text) => Cell::Code(text.clone(), heat(measures, line)),
        None if !line.place.has_line() => faint_code("(no line)"),
        None if file_is_found => faint_code("(past the end of the file)"),
        None => Cell::Empty,
    }
}

fn heat(measures: &Measures, line: &ListedLine) -> Tone {
    let costs = line.own.iter().chain(&line.callees);
    let cost: i128 = costs
        .map(|costs| i128::from(measures.sort_value(costs)))
        .sum();
    match percent(cost, measures.sort_total()) {
        Some(HOT_PERCENT..) => Tone::Bad,
        Some(WARM_PERCENT..) => Tone::Warm,
        _ => Tone::Plain,
    }
}

fn indentation(text: &str) -> &str {
    &text[..text.len() - text.trim_start().len()]
}

fn remarks(analysis: &Analysis, measures: &Measures, line: &ListedLine) -> Vec<String> {
    let calls = line.calls.iter();
    let calls = calls.map(|(callee, call)| call_remark(analysis, &measures.sort, *callee, call));
    let branches = line.branches.iter().map(branch_remark);
    let mut remarks = first_few(calls, MOST_CALLS_A_LINE);
    remarks.extend(first_few(branches, MOST_BRANCHES_A_LINE));
    remarks
}

fn call_remark(analysis: &Analysis, event: &Measure, callee: FunctionId, call: &CallsTo) -> String {
    let cost = if call.is_recursive {
        "recursive".to_owned()
    } else {
        call.figures.inclusive.of(event).with_event(event)
    };
    let callee = analysis.label(callee);
    if means_under_way(analysis, call.figures.calls.value) {
        format!("→ ({cost}) {callee}, already under way")
    } else if analysis.profile.has_call_counts() {
        format!("→ {}× ({cost}) {callee}", call.figures.calls)
    } else {
        format!("→ ({cost}) {callee}")
    }
}

fn branch_remark(branch: &BranchCounts) -> String {
    let (taken, executed) = (separated(branch.taken), separated(branch.executed));
    format!("↳ branch taken {taken} of {executed} times")
}

/// Keeps `most` remarks, and says at the end of the last how many more there are.
fn first_few(remarks: impl ExactSizeIterator<Item = String>, most: usize) -> Vec<String> {
    let more = remarks.len().saturating_sub(most);
    let mut kept: Vec<String> = remarks.take(most).collect();
    if more > 0
        && let Some(last) = kept.last_mut()
    {
        last.push_str(&format!(", and {more} more"));
    }
    kept
}
