//! `function`: one function's cost, callers and call sites.

use std::collections::BTreeMap;

use ndarray::Array2;
use serde::Serialize;

use super::callers::{CallerList, OmittedCalls};
use super::columns::{Costs, Measures};
use super::document::{Block, Cell, Document, Reader, Role, Table, Total, counted, percent};
use super::location::{Location, Subject};
use super::shape::{Shape, unshown};
use super::{Body, Report, ReportError, call_warnings};
use crate::analysis::attribution::Viewpoint;
use crate::analysis::pattern::Selector;
use crate::analysis::{Analysis, FunctionId, Place};
use crate::profile::{Id, add_row};

#[derive(Serialize)]
pub struct FunctionView {
    #[serde(flatten)]
    measures: Measures,
    #[serde(flatten)]
    subject: Subject,
    #[serde(rename = "self")]
    own: Costs,
    inclusive: Option<Costs>,
    calls: Option<i64>,
    estimated: bool,
    #[serde(serialize_with = "as_rows")]
    callers: CallerList,
    /// One for each call site and target. The targets of one site are adjacent.
    rows: Vec<CallSite>,
    omitted: OmittedCalls,
}

fn as_rows<S: serde::Serializer>(callers: &CallerList, serializer: S) -> Result<S::Ok, S::Error> {
    callers.rows.serialize(serializer)
}

#[derive(Serialize)]
pub struct CallSite {
    /// The callee.
    name: String,
    /// Of the call.
    #[serde(flatten)]
    location: Location,
    object: Option<String>,
    calls: i64,
    inclusive: Costs,
    estimated: bool,
    /// It leads back into the function, so its cost overlaps that of the other rows.
    recursive: bool,
    #[serde(skip)]
    library: Option<String>,
}

/// The calls that a function makes: one row for each place and target.
pub(super) struct CallSites {
    pub keys: Vec<(Place, FunctionId)>,
    pub calls: Vec<i64>,
    pub costs: Array2<i64>,
    pub recursive: Vec<bool>,
}

impl CallSites {
    pub fn new(analysis: &Analysis, viewpoint: &Viewpoint, function: FunctionId) -> Self {
        let Analysis {
            profile,
            functions,
            costs,
            ..
        } = analysis;
        let mut by_key: BTreeMap<(Place, FunctionId), Vec<_>> = BTreeMap::new();
        for edge in analysis.calls_from(function) {
            let site = &profile.sites[edge.site];
            let users = viewpoint
                .code(site)
                .map(|code| code.place)
                .filter(|place| place.line > 0);
            by_key
                .entry((
                    users.unwrap_or(Place {
                        file: site.file,
                        line: site.line,
                    }),
                    edge.callee,
                ))
                .or_default()
                .push(edge);
        }
        let is_recursive =
            |callee: FunctionId| costs.cycles.of[callee] == costs.cycles.of[function];
        let mut sums = Array2::zeros((by_key.len(), profile.events.len()));
        for (row, edges) in by_key.values().enumerate() {
            // Nested activations repeat the cost of a recursive call that encloses them.
            let is_outermost = |edge: &crate::analysis::Edge| {
                !functions.is_nested[edge.from] && edge.from != edge.to
            };
            for edge in edges
                .iter()
                .filter(|edge| !is_recursive(edge.callee) || is_outermost(edge))
            {
                add_row(&mut sums, row, profile.call_costs.row(edge.row));
            }
            let whole = costs.inclusive.row(function.index());
            sums.row_mut(row).zip_mut_with(&whole, |cost, &whole| {
                *cost = if whole >= 0 { whole.min(*cost) } else { *cost }
            });
        }
        Self {
            calls: by_key
                .values()
                .map(|edges| edges.iter().map(|edge| edge.count).sum())
                .collect(),
            recursive: by_key
                .keys()
                .map(|&(_, callee)| is_recursive(callee))
                .collect(),
            keys: by_key.into_keys().collect(),
            costs: sums,
        }
    }
}

pub fn report(
    analysis: &Analysis,
    shape: &Shape,
    selector: &Selector,
) -> Result<Report<FunctionView>, ReportError> {
    let Analysis {
        profile,
        functions,
        costs,
        ..
    } = analysis;
    let function = selector.one(analysis)?;
    let measures = Measures::new(profile, shape)?;
    let inclusive = measures.costs(costs.inclusive.row(function.index()));

    let sites = CallSites::new(
        analysis,
        &Viewpoint::new(analysis, profile.has_frames()),
        function,
    );
    let cost = |at: usize| measures.ranking().of(sites.costs.row(at));
    let candidate =
        |(at, &(_, callee))| shape.candidate(functions.name(callee), cost(at), sites.calls[at]);
    let candidates: Vec<_> = sites.keys.iter().enumerate().map(candidate).collect();
    let total = if shape.sorts_by_calls() {
        sites.calls.iter().sum()
    } else {
        inclusive[measures.sort]
    };
    let mut shown = shape.select(&candidates, total, |at| {
        Location::new(analysis, sites.keys[at].0)
    });
    let rest = unshown(candidates.len(), &shown);
    let mut rank_of_place: BTreeMap<Place, usize> = BTreeMap::new();
    shown
        .iter()
        .enumerate()
        .for_each(|(rank, &at)| _ = rank_of_place.entry(sites.keys[at].0).or_insert(rank));
    shown.sort_by_key(|&at| rank_of_place[&sites.keys[at].0]);
    let row = |&at: &usize| {
        let callee = Subject::of_function(analysis, sites.keys[at].1);
        CallSite {
            library: callee.library().map(str::to_owned),
            name: callee.name,
            location: Location::new(analysis, sites.keys[at].0),
            object: callee.object,
            calls: sites.calls[at],
            inclusive: measures.costs(sites.costs.row(at)),
            estimated: sites.recursive[at],
            recursive: sites.recursive[at],
        }
    };
    let view = FunctionView {
        subject: Subject::of_function(analysis, function),
        own: measures.costs(costs.own.row(function.index())),
        inclusive: profile.has_calls().then_some(inclusive),
        calls: profile.has_calls().then_some(costs.calls[function]),
        estimated: costs.estimated[function],
        callers: CallerList::new(analysis, function, shape, &measures, None),
        rows: shown.iter().map(row).collect(),
        omitted: OmittedCalls {
            rows: rest.len(),
            calls: rest.iter().map(|&at| sites.calls[at]).sum(),
            inclusive: measures.sum(
                rest.iter().map(|&at| sites.costs.row(at)),
                profile.events.len(),
            ),
            estimated: rest.iter().any(|&at| sites.recursive[at]),
        },
        measures,
    };
    Ok(Report::new(view, call_warnings(profile)))
}

impl Body for FunctionView {
    const NAME: &'static str = "function";

    fn lay_out(&self, document: &mut Document) {
        document.push(Block::Heading(self.subject.name.clone()));
        let place = self
            .subject
            .location
            .file
            .as_ref()
            .map(|_| self.subject.location.to_string());
        document.note(
            place
                .into_iter()
                .chain(self.subject.object.clone())
                .collect::<Vec<_>>()
                .join(" in "),
        );
        document.push(Block::Totals(vec![self.figures()]));
        if self.calls.is_none() {
            return document
                .note("This profile has no calls; `cargo profiler callgrind` records them.");
        }
        if !self.callers.rows.is_empty() {
            document.push(Block::Table(Table {
                caption: Some("Callers".to_owned()),
                ..self.callers.table(&self.measures)
            }));
        }
        if self.rows.is_empty() && self.omitted.rows == 0 {
            document.note("It calls nothing.");
        } else {
            document.table(self.call_sites());
        }
    }
}

impl FunctionView {
    fn figures(&self) -> Vec<Total> {
        let measures = &self.measures;
        let events = if self.calls.is_none() && measures.chosen.is_empty() {
            measures.recorded().collect()
        } else {
            measures.shown()
        };
        let mut figures = Vec::new();
        for measure in events {
            let kinds = [
                ("Self", Some(&self.own), false),
                ("Inclusive", self.inclusive.as_ref(), self.estimated),
            ];
            for (kind, cost, estimated) in kinds
                .into_iter()
                .filter_map(|(kind, costs, estimated)| Some((kind, costs?[measure], estimated)))
            {
                let share =
                    percent(cost, measures.totals[measure]).map(|share| format!("{share:5.1}%"));
                let calls = self.calls.filter(|&calls| calls > 0);
                let each = calls.map(|calls| {
                    format!(
                        "{} a call",
                        super::document::decimal(cost as f64 / calls as f64)
                    )
                });
                let remark = share.into_iter().chain(each).collect::<Vec<_>>().join("  ");
                figures.push(Total {
                    label: format!("{kind} {}", measures.name(measure)),
                    value: Cell::count(cost, estimated),
                    remark,
                });
            }
        }
        figures.extend(self.calls.map(|calls| Total {
            label: "Calls".to_owned(),
            value: Cell::count(calls, false),
            remark: String::new(),
        }));
        figures
    }

    fn call_sites(&self) -> Table {
        let OmittedCalls {
            rows,
            calls,
            inclusive,
            estimated,
        } = &self.omitted;
        let lines = self
            .rows
            .iter()
            .enumerate()
            .map(|(at, row)| (Some(at), row.calls, &row.inclusive, row.estimated));
        let lines: Vec<_> = lines
            .chain((*rows > 0).then_some((None, *calls, inclusive, *estimated)))
            .collect();
        let mut table = Table::of(&lines);
        table.column("Calls", |line| Cell::count(line.1, false));
        for measure in self.measures.shown() {
            let (name, total) = (self.measures.name(measure), self.measures.totals[measure]);
            table.column(name, |&(.., costs, estimated)| {
                Cell::count(costs[measure], estimated)
            });
            table
                .column("Of run", |&(.., costs, estimated)| {
                    Cell::share(costs[measure], total, estimated)
                })
                .key(format!("{name} %"));
        }
        let location = |at: usize| self.rows[at].location.cell();
        let repeats = |at: usize| at > 0 && self.rows[at - 1].location == self.rows[at].location;
        let once = |at: usize| {
            if repeats(at) {
                Cell::faint("  and")
            } else {
                location(at)
            }
        };
        table
            .column("Line", |line| line.0.map_or(Cell::Empty, once))
            .only_for(Reader::Person);
        table
            .column("Line", |line| line.0.map_or(Cell::Empty, location))
            .only_for(Reader::Program);
        let callee = |row: &CallSite| {
            Cell::name(
                &row.name,
                if row.recursive {
                    Some("(recursive)")
                } else {
                    row.library.as_deref()
                },
            )
        };
        table.column("Callee", |line| {
            line.0.map_or_else(
                || Cell::faint(counted(*rows, "more", "call site")),
                |at| callee(&self.rows[at]),
            )
        });
        table.finish_as(Role::Main, "Call sites")
    }
}
