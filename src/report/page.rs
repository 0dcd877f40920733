//! `html`: everything that the page shows. Costs are lists, in the order of `events`.

use foldhash::HashMap;
use indexmap::IndexSet;
use serde::Serialize;

use super::columns::{Costs, Measures};
use super::document::{counted, separated};
use super::flame::{exact_share, stacks};
use super::function::CallSites;
use super::function_source::function_sources;
use super::listing::Listing;
use super::location::{Location, Subject};
use super::shape::Shape;
use super::totals::Totals;
use super::{ReportError, diff, flat, source_warnings, warnings};
use crate::analysis::attribution::Viewpoint;
use crate::analysis::groups::{By, Grouping, Groups, Label};
use crate::analysis::{Analysis, Direction, FunctionId};
use crate::profile::{Id, Meta, meta_key};
use crate::source::finder::Sources;
use crate::source::paths::{Origin, file_name};

/// These keep the page of a profile as large as rustc's under 10 MB.
const FUNCTIONS: usize = 2000;
const CALL_SITES: usize = 40;
const LISTINGS: usize = 300;
const HOT_LINES: usize = 8;
const CHANGES: usize = 300;
const FLAME_RESOLUTION: i64 = 1500;
const FLAME_FRAMES: usize = 6000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub title: String,
    events: Vec<String>,
    sort: usize,
    totals: Vec<i64>,
    /// Label, count and remark.
    headline: Vec<(String, String, String)>,
    meta: Meta,
    pub warnings: Vec<String>,
    left_out: Vec<String>,
    functions: Vec<Function>,
    crates: Vec<(String, Vec<i64>)>,
    hot_lines: Vec<HotLine>,
    /// By event.
    flames: Vec<Flame>,
    diff: Option<Changes>,
}

#[derive(Serialize)]
struct Function {
    name: String,
    place: Option<String>,
    object: Option<String>,
    origin: Origin,
    own: Vec<i64>,
    inclusive: Option<Vec<i64>>,
    calls: Option<i64>,
    estimated: bool,
    sites: Vec<CallSite>,
    listings: Vec<SourceFile>,
}

#[derive(Serialize)]
struct CallSite {
    place: String,
    /// `None` sums the sites that were left out.
    callee: Option<usize>,
    calls: i64,
    costs: Vec<i64>,
    recursive: bool,
}

#[derive(Serialize)]
struct SourceFile {
    file: String,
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
struct HotLine {
    place: String,
    name: String,
    text: Option<String>,
    costs: Vec<i64>,
    estimated: bool,
}

#[derive(Serialize)]
struct Flame {
    exact: Option<f64>,
    /// Function, parent, cost, and whether that is an estimate. Parents come first.
    frames: Vec<(usize, Option<usize>, i64, bool)>,
}

#[derive(Serialize)]
struct Changes {
    event: String,
    /// Event, before and after.
    totals: Vec<(String, i64, i64)>,
    /// Name, before and after.
    rows: Vec<(String, Option<i64>, Option<i64>)>,
}

fn list(costs: &Costs) -> Vec<i64> {
    costs.values().to_vec()
}

/// With no `sources`, the page holds no source text.
pub fn report(
    analysis: &Analysis,
    sources: Option<&Sources>,
    old: Option<&Analysis>,
    shape: &Shape,
) -> Result<Page, ReportError> {
    let profile = analysis.profile;
    let measures = Measures::new(profile, shape)?;
    let mut included = costliest(analysis, &measures, shape.rows.unwrap_or(FUNCTIONS));
    let flames: Vec<Flame> = (0..measures.all.len())
        .map(|measure| flame(analysis, &measures, measure, &mut included))
        .collect();
    let mut left_out = Vec::new();
    if included.len() < analysis.functions.len() {
        let count = counted(
            analysis.functions.len() - included.len(),
            "cheap",
            "function",
        );
        left_out.push(format!(
            "{count}, of {} in all. Their cost is in the totals.",
            separated(analysis.functions.len() as u64)
        ));
    }
    let functions = functions(analysis, sources, &measures, &included, &mut left_out);

    let crates = Groups::new(
        analysis,
        Grouping {
            by: By::Crate,
            ..Grouping::default()
        },
    );
    let crate_costs = crates
        .own
        .rows()
        .into_iter()
        .map(|row| list(&measures.costs(row)));
    let hot_line = |row: flat::Row| HotLine {
        place: row.subject.location.to_string(),
        name: row.subject.name,
        text: row.source,
        costs: list(&row.own),
        estimated: row.own_estimated,
    };
    let hot_lines = flat::users_lines(analysis, sources, &measures, &measures.all, HOT_LINES)
        .into_iter()
        .map(hot_line)
        .collect();
    let mut warnings = old.map_or_else(
        || warnings(profile),
        |old| diff::pair_warnings(old.profile, profile),
    );
    warnings.extend(
        sources
            .into_iter()
            .flat_map(|sources| source_warnings(analysis, sources)),
    );
    let meta = &profile.provenance.recording.meta;
    let program = profile
        .provenance
        .command
        .as_ref()
        .and_then(|command| command.split(' ').next())
        .map(file_name);
    Ok(Page {
        title: meta
            .get(meta_key::TARGET)
            .map(String::as_str)
            .or(program)
            .unwrap_or("profile")
            .to_owned(),
        events: measures
            .all
            .iter()
            .map(|measure| measure.name.clone())
            .collect(),
        sort: measures.sort,
        totals: list(&measures.totals),
        headline: Totals::new(profile)
            .lines()
            .map(|(label, value, remark)| (label.to_owned(), separated(value), remark.to_owned()))
            .collect(),
        meta: meta.clone(),
        crates: crates
            .labels
            .iter()
            .map(|label| label.name.to_string())
            .zip(crate_costs)
            .collect(),
        diff: old.map(|old| changes(old, analysis, shape)).transpose()?,
        warnings,
        left_out,
        functions,
        hot_lines,
        flames,
    })
}

/// By their largest share of any event, with self cost counting for more than inclusive.
fn costliest(analysis: &Analysis, measures: &Measures, count: usize) -> IndexSet<FunctionId> {
    let costs = &analysis.costs;
    let importance = |function: FunctionId| {
        let share = |(at, measure): (usize, &crate::profile::Measure)| {
            let cost = |costs: &ndarray::Array2<i64>| {
                i128::from(measure.of(costs.row(function.index()))).abs()
            };
            let weight = if at == measures.sort { 8 } else { 1 };
            (((4 * cost(&costs.own) + cost(&costs.inclusive)) * weight) << 40)
                / i128::from(measures.totals[at]).abs().max(1)
        };
        measures.all.iter().enumerate().map(share).max()
    };
    let mut ranked: Vec<FunctionId> = analysis.functions.ids().collect();
    ranked.sort_by_cached_key(|&function| {
        (
            std::cmp::Reverse(importance(function)),
            analysis.functions.name(function),
        )
    });
    ranked.into_iter().take(count).collect()
}

fn flame(
    analysis: &Analysis,
    measures: &Measures,
    measure: usize,
    included: &mut IndexSet<FunctionId>,
) -> Flame {
    let measure = &measures.all[measure];
    let stacks = stacks(analysis, measure, Direction::ToCallees, FLAME_RESOLUTION);
    let floor = stacks.total() / FLAME_RESOLUTION;
    let mut placed: Vec<Option<usize>> = Vec::new();
    let mut frames = Vec::new();
    for frame in &stacks.frames {
        let parent = frame.parent.map(|parent| placed[parent]);
        let is_kept = parent != Some(None) && frame.cost >= floor && frames.len() < FLAME_FRAMES;
        placed.push(is_kept.then_some(frames.len()));
        frames.extend(is_kept.then(|| {
            (
                included.insert_full(frame.function).0,
                parent.flatten(),
                frame.cost,
                frame.estimated,
            )
        }));
    }
    Flame {
        exact: exact_share(analysis, measure),
        frames,
    }
}

fn functions(
    analysis: &Analysis,
    sources: Option<&Sources>,
    measures: &Measures,
    included: &IndexSet<FunctionId>,
    left_out: &mut Vec<String>,
) -> Vec<Function> {
    let Analysis { profile, costs, .. } = analysis;
    let has_source = |&&function: &&FunctionId| {
        sources.is_some_and(|sources| sources.get(analysis.place(function).file).is_some())
    };
    let mut labels: Vec<Label> = included
        .iter()
        .filter(has_source)
        .map(|&function| Label::of_function(analysis, function))
        .collect();
    if labels.len() > LISTINGS {
        left_out.push(format!(
            "The source of {}.",
            counted(labels.len() - LISTINGS, "cheaper", "function")
        ));
        labels.truncate(LISTINGS);
    }
    left_out.extend(
        sources
            .is_none()
            .then(|| "All source text, as `--no-source` asked.".to_owned()),
    );
    let listed = sources.map(|sources| {
        function_sources(
            analysis,
            sources,
            &labels.iter().collect::<Vec<_>>(),
            measures,
            false,
        )
    });
    let mut listings: HashMap<Option<FunctionId>, Vec<Listing>> = labels
        .iter()
        .map(|label| label.function)
        .zip(listed.into_iter().flatten().map(|source| source.listings))
        .collect();

    let viewpoint = Viewpoint::new(analysis, profile.has_frames());
    let function = |&id: &FunctionId| {
        let subject = Subject::of_function(analysis, id);
        Function {
            place: subject
                .location
                .file
                .as_ref()
                .map(|_| subject.location.to_string()),
            name: subject.name,
            object: subject.object,
            origin: analysis.origin(id),
            own: list(&measures.costs(costs.own.row(id.index()))),
            inclusive: profile
                .has_calls()
                .then(|| list(&measures.costs(costs.inclusive.row(id.index())))),
            calls: profile.has_calls().then_some(costs.calls[id]),
            estimated: costs.estimated[id],
            sites: call_sites(
                analysis,
                &CallSites::new(analysis, &viewpoint, id),
                measures,
                included,
            ),
            listings: listings
                .remove(&Some(id))
                .into_iter()
                .flatten()
                .map(source_file)
                .collect(),
        }
    };
    included.iter().map(function).collect()
}

fn call_sites(
    analysis: &Analysis,
    sites: &CallSites,
    measures: &Measures,
    included: &IndexSet<FunctionId>,
) -> Vec<CallSite> {
    let mut shown: Vec<usize> = (0..sites.keys.len())
        .filter(|&at| included.contains(&sites.keys[at].1))
        .collect();
    shown.sort_by_key(|&at| std::cmp::Reverse(measures.ranking().of(sites.costs.row(at))));
    shown.truncate(CALL_SITES);
    let site = |&at: &usize| CallSite {
        place: Location::new(analysis, sites.keys[at].0).to_string(),
        callee: included.get_index_of(&sites.keys[at].1),
        calls: sites.calls[at],
        costs: list(&measures.costs(sites.costs.row(at))),
        recursive: sites.recursive[at],
    };
    let rest = super::shape::unshown(sites.keys.len(), &shown);
    let others = (!rest.is_empty()).then(|| CallSite {
        place: counted(rest.len(), "more", "call site"),
        callee: None,
        calls: rest.iter().map(|&at| sites.calls[at]).sum(),
        costs: list(&measures.sum(
            rest.iter().map(|&at| sites.costs.row(at)),
            analysis.profile.events.len(),
        )),
        recursive: rest.iter().any(|&at| sites.recursive[at]),
    });
    shown.iter().map(site).chain(others).collect()
}

fn source_file(listing: Listing) -> SourceFile {
    let line = |line: super::listing::ListedLine| SourceLine {
        line: line.line,
        text: line.source.map(|text| text.chars().take(400).collect()),
        own: line.own.as_ref().map(list),
        callees: line.callees.as_ref().map(list),
        estimated: line.estimated,
    };
    SourceFile {
        file: listing.file,
        lines: listing.lines.into_iter().map(line).collect(),
    }
}

fn changes(old: &Analysis, new: &Analysis, shape: &Shape) -> Result<Changes, ReportError> {
    let shape = Shape {
        sort: shape.sort.clone(),
        rows: Some(CHANGES),
        ..Shape::default()
    };
    let diff = diff::report(old, new, &shape, &[])?.body;
    let sort = diff.measures.sort;
    let of = |costs: Option<Costs>| costs.map(|costs| costs[sort]);
    Ok(Changes {
        event: diff.measures.name(sort).to_owned(),
        totals: (0..diff.measures.all.len())
            .map(|at| {
                (
                    diff.measures.name(at).to_owned(),
                    diff.old[at],
                    diff.new[at],
                )
            })
            .collect(),
        rows: diff
            .rows
            .into_iter()
            .map(|row| (row.name, of(row.old), of(row.new)))
            .collect(),
    })
}
