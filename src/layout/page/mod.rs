//! The data inside the HTML page, as its scripts read it. Costs are lists, in the order of
//! `events`.

mod changes;
mod lines;

use std::borrow::Cow;

use foldhash::HashMap;
use indexmap::IndexSet;
use serde::Serialize;

use super::table::{Entry, entries, more_rows};
use super::{NameAndPlace, json};
use crate::analysis::calls::call_sites;
use crate::analysis::groups::{Group, GroupCosts};
use crate::analysis::heap::blocks::Blocks;
use crate::analysis::{CallCosts, Costs, FunctionId};
use crate::notation::{Unit, counted, separated};
use crate::profile::{Meta, Profile, meta_key};
use crate::query::advice::AdviceRow;
use crate::query::pictures::page::{Page, PageFlame};
use crate::query::ranked::Ranked;
use crate::query::{Answer, totals};
use crate::source::paths::{Origin, file_name};
use changes::ChangesData;
use lines::{Explained, SourceFile};

/// Generated code can have lines of megabytes.
const LONGEST_LINE: usize = 400;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageData<'a> {
    title: &'a str,
    events: Vec<Event<'a>>,
    /// An index into `events`.
    sort: usize,
    totals: Vec<i64>,
    /// Label, count and remark.
    headline: Vec<(String, String, String)>,
    meta: &'a Meta,
    warnings: &'a [String],
    has_calls: bool,
    has_call_counts: bool,
    without_source: bool,
    left_out: Vec<String>,
    /// How many functions the profile has, including those that are not on the page.
    function_count: usize,
    functions: Vec<FunctionData<'a>>,
    /// Name, label, and the label of the function that it was inlined into.
    inlined: IndexSet<(&'a str, Cow<'a, str>, &'a str)>,
    crates: Vec<(Cow<'a, str>, Vec<i64>)>,
    hot_lines: Vec<HotLine<'a>>,
    files: Vec<SourceFile<'a>>,
    explained: Vec<Explained<'a>>,
    advice: &'a [AdviceRow],
    /// One for each event.
    flames: Vec<Flame>,
    diff: Option<ChangesData<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Event<'a> {
    name: &'a str,
    meaning: Option<&'a str>,
    is_bytes: bool,
    hint: Option<&'a str>,
}

#[derive(Serialize)]
struct FunctionData<'a> {
    /// What links call it. It stays the same when the page is written anew.
    key: String,
    name: Cow<'a, str>,
    label: Cow<'a, str>,
    place: Option<String>,
    object: Option<&'a str>,
    origin: Origin,
    own: Vec<i64>,
    inclusive: Option<Vec<i64>>,
    calls: Option<i64>,
    estimated: bool,
    /// What is notable about its blocks on the heap.
    remark: String,
    sites: Vec<CallSite<'a>>,
    callers: Vec<CallSite<'a>>,
    /// Whether its source file could be read.
    found: bool,
    listings: Vec<SourceFile<'a>>,
}

#[derive(Serialize)]
struct CallSite<'a> {
    place: String,
    /// The function at the other end. `None` for the sum of the sites that were left out.
    other: Option<Other<'a>>,
    calls: Option<i64>,
    costs: Vec<i64>,
    recursive: bool,
    estimated: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Other<'a> {
    /// An index into `functions`.
    Listed(usize),
    Label(&'a str),
}

#[derive(Serialize)]
struct HotLine<'a> {
    remark: String,
    file: &'a str,
    line: u32,
    label: Cow<'a, str>,
    text: Option<&'a String>,
    costs: Vec<i64>,
    estimated: bool,
}

#[derive(Serialize)]
struct Flame {
    exact: Option<f64>,
    complete: bool,
    /// Function, parent, cost, and whether that is an estimate. Parents come first.
    frames: Vec<(Option<usize>, Option<usize>, i64, bool)>,
}

impl<'a> PageData<'a> {
    pub fn new(answer: &'a Answer<Page>) -> Self {
        let page = &answer.data;
        let profile = &page.analysis.profile;
        let measures = &page.measures;
        let sort = measures.all.iter().position(|each| *each == measures.sort);
        let crates = page.crates.iter().map(|group| {
            let name = group.key.label(page.analysis);
            (name, list(page, &group.figures.own))
        });
        let inlined = page.inlined.iter().filter_map(|copy| {
            let (name, label) = (
                copy.function.name(page.analysis)?,
                copy.function.label(page.analysis)?,
            );
            Some((name, label, page.analysis.label(copy.host)))
        });
        let explained = page.source.users_lines.explained.iter();
        let hot_lines = page.source.hot_lines.iter();
        Self {
            title: title(profile),
            events: events(page),
            sort: sort.unwrap_or(0),
            totals: list(page, &measures.totals),
            headline: headline(profile),
            meta: &profile.provenance.recording.meta,
            warnings: &answer.warnings,
            has_calls: profile.has_calls(),
            has_call_counts: profile.has_call_counts(),
            without_source: page.options.without_source,
            left_out: left_out(page),
            function_count: page.analysis.functions.len(),
            functions: functions(page),
            inlined: inlined.collect(),
            crates: crates.collect(),
            hot_lines: hot_lines.map(|line| hot_line(page, line)).collect(),
            files: lines::source_files(page, &page.source.users_lines.files),
            explained: explained.map(|line| lines::explained(page, line)).collect(),
            advice: &page.advice,
            flames: page.flames.iter().map(|each| flame(page, each)).collect(),
            diff: ChangesData::new(page),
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

fn shorten(text: &str) -> String {
    text.chars().take(LONGEST_LINE).collect()
}

fn events<'a>(page: &'a Page) -> Vec<Event<'a>> {
    let events = page.measures.all.iter().zip(&page.hints);
    let events = events.map(|(measure, hint)| Event {
        name: &measure.name,
        meaning: page.analysis.profile.events.describe(&measure.name),
        is_bytes: measure.unit == Unit::Bytes,
        hint: hint.as_deref(),
    });
    events.collect()
}

/// A function's key is its name. Namesakes are numbered by their object and place, not by cost.
fn functions<'a>(page: &'a Page) -> Vec<FunctionData<'a>> {
    let analysis = page.analysis;
    let mut namesakes: HashMap<&str, Vec<_>> = HashMap::default();
    for function in analysis.functions.ids() {
        let name = analysis.functions.name(function);
        namesakes.entry(name).or_default().push(function);
    }
    let mut functions = Vec::with_capacity(page.functions.len());
    for &id in page.functions.keys() {
        let name = analysis.functions.name(id);
        let mut siblings = namesakes[name].clone();
        siblings.sort_by_cached_key(|&sibling| {
            let subject = NameAndPlace::of_function(analysis, sibling);
            (subject.object, subject.location)
        });
        let key = match siblings.iter().position(|&other| other == id) {
            Some(index @ 1..) => format!("{name}~{}", index + 1),
            _ => name.to_owned(),
        };
        functions.push(function(page, id, key));
    }
    functions
}

fn title(profile: &Profile) -> &str {
    let recording = &profile.provenance.recording;
    if let Some(name) = recording
        .benchmark
        .as_ref()
        .or(recording.meta.get(meta_key::TARGET))
    {
        return name;
    }
    match &profile.provenance.command {
        Some(command) => file_name(command.split(' ').next().unwrap_or_default()),
        None => "profile",
    }
}

fn headline(profile: &Profile) -> Vec<(String, String, String)> {
    let mut lines = Vec::new();
    for total in totals::query(profile).into_iter().flatten() {
        lines.push((total.label, total.unit.spell(total.value), total.remark));
    }
    lines
}

fn left_out(page: &Page) -> Vec<String> {
    let mut sentences = Vec::new();
    let function_count = page.analysis.functions.len();
    if page.functions.len() < function_count {
        sentences.push(format!(
            "{}, of {} in all. Their cost is in the totals.",
            counted(function_count - page.functions.len(), "cheap function"),
            separated(function_count as u64)
        ));
    }
    if !page.source.unlisted_functions.is_empty() {
        let functions = counted(page.source.unlisted_functions.len(), "cheaper function");
        sentences.push(format!("The source of {functions}."));
    }
    if page.options.without_source {
        sentences.push("All source text, as `--no-source` asked.".to_owned());
    }
    sentences
}

fn function<'a>(page: &'a Page, function: FunctionId, key: String) -> FunctionData<'a> {
    let subject = NameAndPlace::of_function(page.analysis, function);
    let costs = GroupCosts::of_function(page.analysis, function);
    FunctionData {
        place: subject.place_text(),
        key,
        name: subject.name,
        label: subject.label,
        object: subject.object,
        origin: page.analysis.origin(function),
        own: list(page, &costs.own),
        inclusive: costs.inclusive.as_ref().map(|costs| list(page, costs)),
        calls: costs.calls,
        estimated: costs.has_estimate(),
        remark: remark(page, &costs.own),
        sites: call_sites(page, &page.functions[&function].sites),
        callers: call_sites(page, &page.functions[&function].callers),
        found: page.source.is_found(function),
        listings: lines::source_files(page, page.source.listings(function)),
    }
}

fn remark(page: &Page, costs: &Costs) -> String {
    Blocks::of(&page.analysis.profile, costs)
        .map(Blocks::remarks)
        .unwrap_or_default()
}

fn call_sites<'a>(
    page: &'a Page,
    ranked: &Ranked<call_sites::CallSite, CallCosts>,
) -> Vec<CallSite<'a>> {
    let sites = entries(ranked).into_iter();
    let sites = sites.map(|Entry { key, figures }| CallSite {
        place: match key {
            Some(site) => page.analysis.location(site.place).to_string(),
            None => more_rows(ranked.omitted.rows, "call site"),
        },
        other: key.map(|site| match page.functions.get_index_of(&site.callee) {
            Some(index) => Other::Listed(index),
            None => Other::Label(page.analysis.label(site.callee)),
        }),
        calls: json::calls(page.analysis, figures),
        costs: list(page, &figures.inclusive),
        recursive: key.is_some_and(|site| site.is_recursive),
        estimated: figures.inclusive.estimated,
    });
    sites.collect()
}

fn hot_line<'a>(page: &'a Page, line: &'a Group) -> HotLine<'a> {
    let place = line.key.place(page.analysis);
    HotLine {
        remark: remark(page, &line.figures.own),
        file: page.analysis.paths.short(place.file),
        line: place.line,
        label: line.key.label(page.analysis),
        text: page.source.line_texts.get(&place),
        costs: list(page, &line.figures.own),
        estimated: line.figures.own.estimated,
    }
}

fn flame(page: &Page, flame: &PageFlame) -> Flame {
    let mut frames = Vec::with_capacity(flame.frames.len());
    for frame in &flame.frames {
        let function = page.functions.get_index_of(&frame.function);
        frames.push((
            function,
            frame.parent,
            frame.cost.value,
            frame.cost.estimated,
        ));
    }
    Flame {
        exact: flame.exact_share,
        complete: flame.is_complete,
        frames,
    }
}
