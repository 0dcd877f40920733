//! The data inside the HTML page, as its scripts read it. Costs are lists, in the order of
//! `events`.

use std::borrow::Cow;

use serde::Serialize;

use super::table::more_rows;
use super::{Subject, totals};
use crate::analysis::groups::Group;
use crate::analysis::{CallCosts, Costs};
use crate::notation::{counted, separated};
use crate::profile::{Meta, Profile, meta_key};
use crate::query::compare::diff::{Change, Diff, SharedEvent};
use crate::query::pictures::page::{Page, PageFlame, PageFunction};
use crate::query::source::listing::{ListedLine, Listing};
use crate::query::{self, Answer};
use crate::source::paths::{Origin, file_name};

/// Generated code can have lines of megabytes.
const LONGEST_LINE: usize = 400;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageData<'a> {
    title: &'a str,
    events: Vec<&'a str>,
    /// An index into `events`.
    sort: usize,
    totals: Vec<i64>,
    /// Label, count and remark.
    headline: Vec<(String, String, String)>,
    meta: &'a Meta,
    warnings: &'a [String],
    left_out: Vec<String>,
    functions: Vec<Function<'a>>,
    crates: Vec<(Cow<'a, str>, Vec<i64>)>,
    hot_lines: Vec<HotLine<'a>>,
    /// One for each event.
    flames: Vec<Flame>,
    diff: Option<Changes<'a>>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: Cow<'a, str>,
    place: Option<String>,
    object: Option<&'a str>,
    origin: Origin,
    own: Vec<i64>,
    inclusive: Option<Vec<i64>>,
    calls: Option<i64>,
    estimated: bool,
    sites: Vec<CallSite>,
    listings: Vec<SourceFile<'a>>,
}

#[derive(Serialize)]
struct CallSite {
    place: String,
    /// An index into `functions`. `None` for the sum of the sites that were left out.
    callee: Option<usize>,
    calls: i64,
    costs: Vec<i64>,
    recursive: bool,
}

#[derive(Serialize)]
struct SourceFile<'a> {
    file: &'a str,
    lines: Vec<SourceLine>,
}

#[derive(Serialize)]
struct SourceLine {
    line: Option<u32>,
    text: Option<String>,
    own: Option<Vec<i64>>,
    callees: Option<Vec<i64>>,
    estimated: bool,
}

#[derive(Serialize)]
struct HotLine<'a> {
    place: String,
    name: Cow<'a, str>,
    text: Option<&'a String>,
    costs: Vec<i64>,
    estimated: bool,
}

#[derive(Serialize)]
struct Flame {
    exact: Option<f64>,
    /// Function, parent, cost, and whether that is an estimate. Parents come first.
    frames: Vec<(Option<usize>, Option<usize>, i64, bool)>,
}

#[derive(Serialize)]
struct Changes<'a> {
    event: &'a str,
    /// One for each event.
    totals: Vec<BeforeAndAfter<'a>>,
    rows: Vec<BeforeAndAfter<'a>>,
}

/// A name, and its cost on each side.
#[derive(Serialize)]
struct BeforeAndAfter<'a>(&'a str, Option<i64>, Option<i64>);

impl<'a> PageData<'a> {
    pub fn new(answer: &'a Answer<Page>) -> Self {
        let page = &answer.data;
        let profile = &page.analysis.profile;
        let measures = &page.measures;
        Self {
            title: title(profile),
            events: measures
                .all
                .iter()
                .map(|measure| measure.name.as_str())
                .collect(),
            sort: measures
                .all
                .iter()
                .position(|measure| *measure == measures.sort)
                .unwrap_or(0),
            totals: list(page, &measures.totals),
            headline: headline(profile),
            meta: &profile.provenance.recording.meta,
            warnings: &answer.warnings,
            left_out: left_out(page),
            functions: page
                .functions
                .iter()
                .map(|each| function(page, each))
                .collect(),
            crates: page
                .crates
                .iter()
                .map(|group| {
                    (
                        group.key.name(page.analysis),
                        list(page, &group.figures.own),
                    )
                })
                .collect(),
            hot_lines: page
                .hot_lines
                .iter()
                .map(|line| hot_line(page, line))
                .collect(),
            flames: page.flames.iter().map(|each| flame(page, each)).collect(),
            diff: page.diff.as_ref().map(changes),
        }
    }
}

fn list(page: &Page, costs: &Costs) -> Vec<i64> {
    page.measures
        .all
        .iter()
        .map(|measure| costs.of(measure).value)
        .collect()
}

fn title(profile: &Profile) -> &str {
    if let Some(target) = profile.provenance.recording.meta.get(meta_key::TARGET) {
        return target;
    }
    match &profile.provenance.command {
        Some(command) => file_name(command.split(' ').next().unwrap_or_default()),
        None => "profile",
    }
}

fn headline(profile: &Profile) -> Vec<(String, String, String)> {
    let mut lines = Vec::new();
    for total in query::totals::query(profile).iter().flatten() {
        let line = totals::line(total);
        lines.push((line.label, total.unit.spell(total.value), line.remark));
    }
    lines
}

fn left_out(page: &Page) -> Vec<String> {
    let mut sentences = Vec::new();
    let function_count = page.analysis.functions.len();
    if page.included.len() < function_count {
        sentences.push(format!(
            "{}, of {} in all. Their cost is in the totals.",
            counted(function_count - page.included.len(), "cheap function"),
            separated(function_count as u64)
        ));
    }
    if page.unlisted_functions > 0 {
        let functions = counted(page.unlisted_functions, "cheaper function");
        sentences.push(format!("The source of {functions}."));
    }
    if page.options.without_source {
        sentences.push("All source text, as `--no-source` asked.".to_owned());
    }
    sentences
}

fn function<'a>(page: &'a Page, function: &PageFunction) -> Function<'a> {
    let subject = Subject::of_function(page.analysis, function.function);
    let costs = &function.costs;
    Function {
        place: subject.place_text(),
        name: subject.name,
        object: subject.object,
        origin: page.analysis.origin(function.function),
        own: list(page, &costs.own),
        inclusive: costs.inclusive.as_ref().map(|costs| list(page, costs)),
        calls: costs.calls,
        estimated: costs.has_estimate(),
        sites: call_sites(page, function),
        listings: function
            .listings
            .iter()
            .map(|listing| source_file(page, listing))
            .collect(),
    }
}

fn call_sites(page: &Page, function: &PageFunction) -> Vec<CallSite> {
    let mut sites = Vec::new();
    for row in &function.call_sites.rows {
        let place = page.analysis.location(row.key.place).to_string();
        let callee = page.included.get_index_of(&row.key.callee);
        sites.push(call_site(page, place, callee, &row.figures));
    }
    let omitted = &function.call_sites.omitted;
    if omitted.rows > 0 {
        sites.push(call_site(
            page,
            more_rows(omitted.rows, "call site"),
            None,
            &omitted.sum,
        ));
    }
    sites
}

fn call_site(page: &Page, place: String, callee: Option<usize>, figures: &CallCosts) -> CallSite {
    CallSite {
        place,
        callee,
        calls: figures.calls.value,
        costs: list(page, &figures.inclusive),
        // Only recursion makes the cost of a call site an estimate.
        recursive: figures.inclusive.estimated,
    }
}

fn source_file<'a>(page: &'a Page, listing: &Listing) -> SourceFile<'a> {
    SourceFile {
        file: page.analysis.paths.short(listing.file),
        lines: listing
            .lines
            .iter()
            .map(|line| source_line(page, line))
            .collect(),
    }
}

fn source_line(page: &Page, line: &ListedLine) -> SourceLine {
    SourceLine {
        line: line.place.known_line(),
        text: line
            .text
            .as_ref()
            .map(|text| text.chars().take(LONGEST_LINE).collect()),
        own: line.own.as_ref().map(|costs| list(page, costs)),
        callees: line.callees.as_ref().map(|costs| list(page, costs)),
        estimated: line.has_estimate(),
    }
}

fn hot_line<'a>(page: &'a Page, line: &'a Group) -> HotLine<'a> {
    let place = line.key.place(page.analysis);
    HotLine {
        place: page.analysis.location(place).to_string(),
        name: line.key.name(page.analysis),
        text: page.line_texts.get(&place),
        costs: list(page, &line.figures.own),
        estimated: line.figures.own.estimated,
    }
}

fn flame(page: &Page, flame: &PageFlame) -> Flame {
    let mut frames = Vec::with_capacity(flame.frames.len());
    for frame in &flame.frames {
        let function = page.included.get_index_of(&frame.function);
        frames.push((
            function,
            frame.parent,
            frame.cost.value,
            frame.cost.estimated,
        ));
    }
    Flame {
        exact: flame.exact_share,
        frames,
    }
}

fn changes(diff: &Diff) -> Changes<'_> {
    let rows = diff.changes.rows.iter();
    let events = diff.events.iter();
    Changes {
        event: diff.sort.name(),
        totals: events
            .map(|event| before_and_after(event.name(), &diff.totals, event))
            .collect(),
        rows: rows
            .map(|row| before_and_after(&row.key.name, &row.figures, &diff.sort))
            .collect(),
    }
}

fn before_and_after<'a>(name: &'a str, change: &Change, event: &SharedEvent) -> BeforeAndAfter<'a> {
    BeforeAndAfter(
        name,
        change.before(event).map(|cost| cost.value),
        change.after(event).map(|cost| cost.value),
    )
}
