//! `function`: one function's cost, callers and call sites.

use serde::Serialize;

use super::callers::{self, CallCostsJson, CallerJson, OmittedCallsJson};
use crate::analysis::calls::call_sites::{CallSite, CallSiteRow};
use crate::analysis::calls::under_way::means_under_way;
use crate::analysis::groups::Key;
use crate::analysis::{Analysis, CallCosts, Costs};
use crate::layout::json::{CostsJson, HeadJson};
use crate::layout::subject::{UNDER_WAY, name_cell};
use crate::layout::table::{entries, more_rows};
use crate::layout::{Block, Cell, Document, Layout, Link, NameAndPlace, Role, Table, Total};
use crate::notation::{decimal, percent};
use crate::profile::Measure;
use crate::query::function::FunctionReport;

#[derive(Serialize)]
struct FunctionJson<'a> {
    #[serde(flatten)]
    head: HeadJson<'a>,
    #[serde(flatten)]
    subject: NameAndPlace<'a>,
    #[serde(rename = "self")]
    own: CostsJson<'a>,
    inclusive: Option<CostsJson<'a>>,
    calls: Option<i64>,
    estimated: bool,
    callers: Vec<CallerJson<'a>>,
    rows: Vec<CallSiteJson<'a>>,
    omitted: OmittedCallsJson<'a>,
}

#[derive(Serialize)]
struct CallSiteJson<'a> {
    /// The callee, but with the file and line of the call.
    #[serde(flatten)]
    subject: NameAndPlace<'a>,
    #[serde(flatten)]
    figures: CallCostsJson<'a>,
    recursive: bool,
}

impl Layout for FunctionReport<'_> {
    const NAME: &'static str = "function";

    fn json(&self) -> impl Serialize {
        let measures = &self.measures;
        let sites = self.call_sites.rows.iter();
        FunctionJson {
            head: HeadJson::new(measures),
            subject: NameAndPlace::of_function(self.analysis, self.function),
            own: CostsJson::new(measures, &self.costs.own),
            inclusive: CostsJson::optional(measures, &self.costs.inclusive),
            calls: self.costs.calls,
            estimated: self.costs.has_estimate(),
            callers: callers::rows_json(&self.callers),
            rows: sites.map(|row| call_site_json(self, row)).collect(),
            omitted: OmittedCallsJson::new(self.analysis, measures, &self.call_sites.omitted),
        }
    }

    fn lay_out(&self, document: &mut Document) {
        let subject = NameAndPlace::of_function(self.analysis, self.function);
        document.heading(subject.label.clone());
        if subject.name != subject.label {
            document.note(subject.name.clone());
        }
        document.note(whereabouts(&subject));
        document.push(Block::Totals(vec![figures(self)]));
        if self.costs.inclusive.is_none() {
            document.note("This profile has no calls; `cargo profiler callgrind` records them.");
            return;
        }

        if !self.callers.callers.rows.is_empty() {
            let caption = Some("Callers".to_owned());
            document.table(Table {
                caption,
                ..callers::table(&self.callers)
            });
        }
        if self.call_sites.is_empty() {
            document.note("It calls nothing.");
        } else {
            document.table(call_sites_table(self));
        }
    }
}

fn call_site_json<'a>(function: &'a FunctionReport, row: &'a CallSiteRow) -> CallSiteJson<'a> {
    let mut subject = NameAndPlace::of_function(function.analysis, row.key.callee);
    subject.location = function.analysis.location(row.key.place);
    CallSiteJson {
        subject,
        figures: CallCostsJson::new(function.analysis, &function.measures, &row.figures),
        recursive: row.key.is_recursive,
    }
}

fn whereabouts(subject: &NameAndPlace) -> String {
    match (subject.place_text(), subject.object) {
        (Some(place), Some(object)) => format!("{place} in {object}"),
        (Some(place), None) => place,
        (None, object) => object.unwrap_or_default().to_owned(),
    }
}

fn figures(function: &FunctionReport) -> Vec<Total> {
    let FunctionReport {
        measures, costs, ..
    } = function;
    // Without calls there is little else to show, so every event gets a line.
    let shows_all = costs.calls.is_none() && measures.chosen.is_empty();
    let events = if shows_all {
        measures.recorded()
    } else {
        measures.shown()
    };

    let mut lines = Vec::new();
    for measure in events {
        lines.push(cost_line(function, "Self", &costs.own, measure));
        if let Some(inclusive) = &costs.inclusive {
            lines.push(cost_line(function, "Inclusive", inclusive, measure));
        }
    }
    if let Some(calls) = costs.calls {
        lines.push(Total {
            label: "Calls".to_owned(),
            value: Cell::exact(calls),
            remark: String::new(),
        });
    }
    lines
}

fn cost_line(function: &FunctionReport, kind: &str, costs: &Costs, measure: &Measure) -> Total {
    let cost = costs.of(measure);
    let mut remarks = Vec::new();
    if let Some(share) = percent(cost.value, function.measures.total(measure)) {
        remarks.push(format!("{share:5.1}%"));
    }
    if let Some(calls @ 1..) = function.costs.calls {
        let per_call = decimal(cost.value as f64 / calls as f64);
        remarks.push(format!("{per_call} a call"));
    }
    Total {
        label: format!("{kind} {}", measure.name),
        value: Cell::count(cost),
        remark: remarks.join("  "),
    }
}

fn call_sites_table(function: &FunctionReport) -> Table {
    let FunctionReport {
        analysis,
        measures,
        call_sites,
        ..
    } = function;
    let entries = entries(call_sites);
    let numbered: Vec<_> = entries.iter().enumerate().collect();
    let mut table = Table::of(&numbered);
    table.link(|(_, entry)| {
        let &CallSite { callee, place, .. } = entry.key?;
        Some(Link::Call { callee, place })
    });

    if analysis.profile.has_call_counts() {
        table.column("Calls", |(_, entry)| Cell::count(entry.figures.calls));
    }
    for measure in measures.shown() {
        table.cost_and_share(measure, measures.total(measure), "Of run", |(_, entry)| {
            entry.figures.inclusive.of(measure)
        });
    }
    let line_cell = |site: &CallSite| Cell::location(analysis.location(site.place));
    table.for_people("Line", |&(index, entry)| {
        if repeats_line(analysis, &call_sites.rows, index) {
            return Cell::faint("  and");
        }
        entry.key.map_or(Cell::Empty, line_cell)
    });
    table.for_programs("Line", |(_, entry)| {
        entry.key.map_or(Cell::Empty, line_cell)
    });
    table.column("Callee", |(_, entry)| match entry.key {
        Some(site) => callee_cell(analysis, site, entry.figures),
        None => Cell::faint(more_rows(call_sites.omitted.rows, "call site")),
    });
    table.finish_as(Role::Main, "Call sites")
}

/// Whether a row is on the same line as the one above it.
fn repeats_line(analysis: &Analysis, rows: &[CallSiteRow], index: usize) -> bool {
    if index == 0 || index >= rows.len() {
        return false;
    }
    analysis.location(rows[index - 1].key.place) == analysis.location(rows[index].key.place)
}

fn callee_cell(analysis: &Analysis, site: &CallSite, figures: &CallCosts) -> Cell {
    let remark = if site.is_recursive {
        "(recursive)"
    } else if means_under_way(analysis, figures.calls.value) {
        UNDER_WAY
    } else {
        return name_cell(analysis, &Key::Function(site.callee));
    };
    let name = analysis.functions.name(site.callee);
    Cell::labelled(name, analysis.label(site.callee), Some(remark))
}
