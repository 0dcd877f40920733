//! Every view gives the same cost for the same thing.
//!
//! The figures are taken from what users get: each report's JSON, the page's data and the exports.
//! `report` is the reference, which `truth` holds against the truth.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{EVERYTHING, annotated, explained, json, report, rows};
use crate::analysis::breakdown::CodeRegion;
use crate::analysis::groups::By;
use crate::analysis::{FunctionId, Place};
use crate::layout::page::PageData;
use crate::parse::parse;
use crate::profile::Detail;
use crate::query::callers::{self, CallersOptions};
use crate::query::function;
use crate::query::pictures::Fineness;
use crate::query::pictures::call_graph::{self, CallGraphOptions};
use crate::query::pictures::flame::{self, FlameOptions};
use crate::query::pictures::page::{self, PageOptions};
use crate::query::pictures::samples;
use crate::query::source::annotate::{self, AnnotateOptions};
use crate::query::tree::{self, TreeOptions, TreeStart};
use crate::render;
use crate::session::Session;

/// The views of one function take a pass over the profile, so only this many are checked.
const MOST_FUNCTIONS: usize = 150;

pub fn check(session: &Session) {
    let views = Views {
        session,
        event: &session.profile().events.names[0],
        report: by_function(session),
    };
    views.groups_sum_to_the_total();
    views.annotate_agrees();
    views.users_lines_agree();
    views.page_agrees();
    views.call_graph_agrees();
    views.export_agrees();

    let functions = &session.analysis().functions;
    let step = functions.len() / MOST_FUNCTIONS + 1;
    for function in functions.ids().step_by(step) {
        views.one_function_agrees(function);
        views.explanation_agrees(function);
    }
    // Stacks cannot hold negative costs.
    let has_negative_costs = session.profile().totals != session.profile().magnitudes;
    if !has_negative_costs && views.total() > 0 {
        views.stacks_agree();
    }
}

fn by_function(session: &Session) -> Value {
    // Inclusive cost keeps the functions above a measured part, which have no self cost.
    report(session, By::Function, false, true)
}

/// Sums costs by name, and leaves out the names that cost nothing.
fn sum_by_name(costs: impl IntoIterator<Item = (String, i64)>) -> BTreeMap<String, i64> {
    let mut sums = BTreeMap::new();
    for (name, cost) in costs {
        *sums.entry(name).or_default() += cost;
    }
    sums.retain(|_, sum| *sum != 0);
    sums
}

fn name(row: &Value) -> String {
    row["name"].as_str().unwrap().to_owned()
}

fn place(row: &Value) -> String {
    format!("{}:{}", row["file"].as_str().unwrap_or("???"), row["line"])
}

struct Views<'a> {
    session: &'a Session,
    /// The first event, by which every view ranks.
    event: &'a str,
    report: Value,
}

impl Views<'_> {
    fn total(&self) -> i64 {
        self.cost(&self.report, "totals")
    }

    fn cost(&self, row: &Value, kind: &str) -> i64 {
        row[kind][self.event].as_i64().unwrap_or(0)
    }

    fn self_costs(&self, report: &Value, key: fn(&Value) -> String) -> BTreeMap<String, i64> {
        let rows = rows(report).iter();
        sum_by_name(rows.map(|row| (key(row), self.cost(row, "self"))))
    }

    fn report_has(&self, test: impl Fn(&Value) -> bool) -> bool {
        rows(&self.report).iter().any(test)
    }

    fn groups_sum_to_the_total(&self) {
        for by in [By::Function, By::Line, By::File, By::Crate, By::Cycle] {
            let costs = self.self_costs(&report(self.session, by, false, by == By::Function), name);
            assert_eq!(costs.values().sum::<i64>(), self.total(), "{by:?}");
        }
    }

    fn annotate_agrees(&self) {
        let lines = self.self_costs(&annotated(self.session, false), place);
        assert_eq!(lines.values().sum::<i64>(), self.total());
        if !self.session.profile().has_frames() {
            let by_line = report(self.session, By::Line, false, false);
            assert_eq!(lines, self.self_costs(&by_line, place));
        }
    }

    /// `annotate`, the page and `explain` all move inlined code to the user's lines.
    fn users_lines_agree(&self) {
        let annotated = annotated(self.session, true);
        let options = PageOptions::default();
        let page = page::query(self.session, None, &options).unwrap().data;
        let (analysis, event) = (page.analysis, &page.measures.sort);
        let users_lines = &page.source.users_lines;
        let place_of = |at: Place| format!("{}:{}", analysis.paths.short(at.file), at.line);

        for line in users_lines.files.iter().flat_map(|file| &file.lines) {
            let Some(own) = line.own.as_ref().filter(|own| !own.is_zero()) else {
                continue;
            };
            let callees = line.callees.clone().unwrap_or_default();
            let at = place_of(line.place);
            let mut same_line = rows(&annotated).iter().filter(|row| place(row) == at);
            let is_annotated = same_line.any(|row| {
                self.cost(row, "self") == own.of(event).value
                    && self.cost(row, "callees") == callees.of(event).value
            });
            assert!(is_annotated || !line.place.has_line(), "{at}");
        }

        let charged = self.self_costs(&report(self.session, By::Line, true, false), place);
        for line in &users_lines.explained {
            let cost = line.breakdown.cost.of(event);
            if !cost.estimated {
                assert_eq!(cost.value, charged[&place_of(line.place)]);
            }
        }
    }

    fn page_agrees(&self) {
        let options = PageOptions {
            without_source: true,
            ..PageOptions::default()
        };
        let answer = page::query(self.session, None, &options).unwrap();
        let page = serde_json::to_value(PageData::new(&answer)).unwrap();
        assert_eq!(page["totals"][0], self.total());
        for function in page["functions"].as_array().unwrap() {
            let is_in_report = self.report_has(|row| {
                row["name"] == function["name"]
                    && row["self"][self.event] == function["own"][0]
                    && row["inclusive"][self.event] == function["inclusive"][0]
                    && row["calls"] == function["calls"]
                    && row["estimated"] == function["estimated"]
            });
            assert!(is_in_report, "{function}");
        }
    }

    fn call_graph_agrees(&self) {
        let options = CallGraphOptions::default();
        let graph = call_graph::query(self.session, &options).unwrap().data;
        for node in &graph.nodes {
            let name = node.key.name(graph.analysis);
            let own = node.figures.own.of(&graph.measure).value;
            assert!(self.report_has(|row| row["name"] == *name && self.cost(row, "self") == own));
        }
    }

    fn export_agrees(&self) {
        let text = render::callgrind::render(self.session.profile());
        let export = Session::new(parse("export", text.as_bytes(), Detail::Lines).unwrap());
        assert_eq!(rows(&by_function(&export)), rows(&self.report));
    }

    fn one_function_agrees(&self, id: FunctionId) {
        let options = CallersOptions {
            cut: EVERYTHING,
            ..CallersOptions::default()
        };
        let function = json(function::query(self.session, id, &options));
        let fields = ["name", "file", "line", "self", "inclusive", "calls"];
        assert!(self.report_has(|row| fields.iter().all(|&field| row[field] == function[field])));
        if !self.session.profile().has_calls() {
            return;
        }

        let callers = json(callers::query(self.session, vec![id], &options));
        assert_eq!(callers["rows"], function["callers"]);
        if self.session.profile().has_call_counts() {
            let calls = rows(&callers)
                .iter()
                .map(|row| row["calls"].as_i64().unwrap());
            assert_eq!(function["calls"], calls.sum::<i64>());
        }

        let options = TreeOptions {
            start: TreeStart::Function(id),
            depth: Some(0),
            ..TreeOptions::default()
        };
        let tree = json(tree::query(self.session, &options));
        let inclusive = self.cost(&function, "inclusive");
        if inclusive > 0 {
            let at_root = self.cost(&rows(&tree)[0], "inclusive");
            assert_eq!(at_root, inclusive, "{function}");
        }
        self.call_sites_agree(&function);
    }

    /// `annotate` lists under each line the calls that `function` lists for it.
    fn call_sites_agree(&self, function: &Value) {
        let namesakes = rows(&self.report)
            .iter()
            .filter(|row| row["name"] == function["name"]);
        // `annotate --function` also takes in the function's namesakes and its inlined copies.
        if namesakes.count() > 1 || self.has_inlined_copies(&name(function)) {
            return;
        }
        let options = AnnotateOptions {
            function: Some(name(function)),
            ..AnnotateOptions::default()
        };
        let annotated = json(annotate::query(self.session, None, &options));
        // Where the user's line is unknown, `function` shows the line of the inlined code instead.
        let has_lines = rows(&annotated).iter().all(|line| !line["line"].is_null());
        let knows_lines = has_lines || !self.session.profile().has_frames();
        let entry = |line: &Value, call: &Value| {
            let place = if knows_lines {
                place(line)
            } else {
                String::new()
            };
            (place + &name(call), self.cost(call, "inclusive"))
        };

        let mut calls = Vec::new();
        for line in rows(&annotated) {
            let of_line = line["calls"].as_array().into_iter().flatten();
            calls.extend(of_line.map(|call| entry(line, call)));
        }
        let sites = rows(function).iter().map(|site| entry(site, site));
        assert_eq!(sum_by_name(calls), sum_by_name(sites));
    }

    fn has_inlined_copies(&self, name: &str) -> bool {
        let inlining = &self.session.profile().inlining;
        let mut inlined = inlining.frames.iter().filter(|frame| frame.outer.is_some());
        inlined.any(|frame| inlining.declarations[frame.function].name == name)
    }

    fn explanation_agrees(&self, function: FunctionId) {
        let explained = explained(self.session, CodeRegion::Function(function));
        let inclusive = self.session.analysis().inclusive_cost(function);
        let expected = inclusive.of(&self.session.profile().events.column(0));
        assert_eq!(explained["estimated"], expected.estimated);
        // Valgrind's own call costs can exceed the whole run by an instruction or two.
        if !expected.estimated && expected.value != self.total() {
            assert_eq!(explained["cost"], expected.value, "{explained:#}");
        }
    }

    fn stacks_agree(&self) {
        let options = FlameOptions {
            fineness: Fineness::of_threshold(0.0),
            for_programs: true,
            ..FlameOptions::default()
        };
        let flame = flame::query(self.session, None, &options).unwrap().data;
        let folded = render::folded::render(&flame);
        let costs = folded.lines().map(|line| line.rsplit(' ').next().unwrap());
        let total: i64 = costs.map(|cost| cost.parse::<i64>().unwrap()).sum();
        assert_eq!(total, self.total());

        // Where a cost is shared out, each frame's part is rounded.
        let rounding = match flame.exact_share {
            Some(..100.0) => flame.frames.len() as u64,
            _ => 0,
        };
        let frames = flame.frames.iter();
        let in_stacks =
            sum_by_name(frames.map(|frame| (flame.names[frame.name].clone(), frame.rest)));
        for (name, cost) in self.self_costs(&self.report, name) {
            let found = in_stacks.get(&name).copied().unwrap_or(0);
            assert!(found.abs_diff(cost) <= rounding, "{name}: {found}, {cost}");
        }

        let samples = samples::query(self.session, Fineness::SAMPLES).data;
        let total: i64 = (0..samples.len()).map(|row| samples.costs(row)[0]).sum();
        assert_eq!(total, self.total());
    }
}
