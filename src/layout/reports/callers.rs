//! `callers`: who causes the calls to a function.

use serde::Serialize;

use crate::analysis::groups::{By, Key};
use crate::analysis::{Analysis, CallCosts};
use crate::layout::json::{self, CostsJson, HeadJson};
use crate::layout::subject::{library, name_cell};
use crate::layout::table::{entries, more_rows};
use crate::layout::{Block, Cell, Document, Layout, Link, NameAndPlace, Reader, Table};
use crate::notation::counted;
use crate::query::callers::Callers;
use crate::query::measures::Measures;
use crate::query::ranked::Omitted;

/// The heading lists this many of the functions that matched.
const MOST_CALLEES: usize = 8;

#[derive(Serialize)]
struct CallersJson<'a> {
    #[serde(flatten)]
    head: HeadJson<'a>,
    /// The costliest of `functions`.
    function: NameAndPlace<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    functions: Vec<NameAndPlace<'a>>,
    rows: Vec<CallerJson<'a>>,
    omitted: OmittedCallsJson<'a>,
}

#[derive(Serialize)]
pub struct CallerJson<'a> {
    #[serde(flatten)]
    subject: NameAndPlace<'a>,
    #[serde(flatten)]
    figures: CallCostsJson<'a>,
}

#[derive(Serialize)]
pub struct OmittedCallsJson<'a> {
    rows: usize,
    #[serde(flatten)]
    figures: CallCostsJson<'a>,
}

impl<'a> OmittedCallsJson<'a> {
    pub fn new(
        analysis: &Analysis,
        measures: &'a Measures,
        omitted: &'a Omitted<CallCosts>,
    ) -> Self {
        Self {
            rows: omitted.rows,
            figures: CallCostsJson::new(analysis, measures, &omitted.sum),
        }
    }
}

#[derive(Serialize)]
pub struct CallCostsJson<'a> {
    calls: Option<i64>,
    inclusive: CostsJson<'a>,
    estimated: bool,
}

impl<'a> CallCostsJson<'a> {
    pub fn new(analysis: &Analysis, measures: &'a Measures, figures: &'a CallCosts) -> Self {
        Self {
            calls: json::calls(analysis, figures),
            inclusive: CostsJson::new(measures, &figures.inclusive),
            estimated: figures.calls.estimated || figures.inclusive.estimated,
        }
    }
}

impl Layout for Callers<'_> {
    const NAME: &'static str = "callers";

    fn json(&self) -> impl Serialize {
        let mut functions = Vec::new();
        if self.callees.len() > 1 {
            let callees = self.callees.iter();
            functions
                .extend(callees.map(|&callee| NameAndPlace::of_function(self.analysis, callee)));
        }
        CallersJson {
            functions,
            head: HeadJson::new(&self.measures),
            function: NameAndPlace::of_function(self.analysis, self.callees[0]),
            rows: rows_json(self),
            omitted: OmittedCallsJson::new(self.analysis, &self.measures, &self.callers.omitted),
        }
    }

    fn lay_out(&self, document: &mut Document) {
        let mut calls = String::new();
        if self.analysis.profile.has_call_counts() {
            calls = format!(" ({})", counted(self.total_calls, "call"));
        }
        if let [callee] = self.callees[..] {
            let name = self.analysis.label(callee);
            document.heading(format!("Callers of {name}{calls}"));
        } else {
            let functions = counted(self.callees.len(), "function");
            document.heading(format!("Callers of {functions}{calls}"));
            document.push(Block::Names("Callees", callee_names(self)));
        }
        if self.callers.is_empty() {
            document.note("Nothing calls it: it is a root.");
        } else {
            document.table(table(self));
        }
    }
}

fn callee_names(callers: &Callers) -> Vec<String> {
    let mut names = Vec::new();
    for &callee in callers.callees.iter().take(MOST_CALLEES) {
        let name = callers.analysis.label(callee);
        names.push(match library(callers.analysis, &Key::Function(callee)) {
            Some(library) => format!("{name} in {library}"),
            None => name.to_owned(),
        });
    }
    if callers.callees.len() > MOST_CALLEES {
        names.push(format!("and {} more", callers.callees.len() - MOST_CALLEES));
    }
    names
}

pub fn rows_json<'a>(callers: &'a Callers) -> Vec<CallerJson<'a>> {
    let rows = callers.callers.rows.iter().map(|row| CallerJson {
        subject: NameAndPlace::new(callers.analysis, &row.key),
        figures: CallCostsJson::new(callers.analysis, &callers.measures, &row.figures),
    });
    rows.collect()
}

pub fn table(callers: &Callers) -> Table {
    let Callers {
        analysis,
        options,
        measures,
        ..
    } = callers;
    let entries = entries(&callers.callers);
    let mut table = Table::of(&entries);
    table.link(|entry| entry.key.cloned().map(Link::Group));

    if analysis.profile.has_call_counts() {
        table.column("Calls", |entry| Cell::count(entry.figures.calls));
        table.keyed("Of calls", "Calls %", |entry| {
            Cell::share(entry.figures.calls, callers.total_calls)
        });
    }
    for measure in measures.shown() {
        table.cost_and_share(measure, measures.total(measure), "Of run", |entry| {
            entry.figures.inclusive.of(measure)
        });
        if options.order.per_call {
            table.column(format!("{}/call", measure.name), |entry| {
                let CallCosts { inclusive, calls } = entry.figures;
                Cell::ratio(inclusive.of(measure), calls.value)
            });
        }
    }

    table.column("Caller", |entry| match entry.key {
        Some(key) => name_cell(analysis, key),
        None => Cell::faint(more_rows(callers.callers.omitted.rows, "caller")),
    });
    let line = table.column("Line", |entry| match entry.key {
        Some(key) => Cell::location(analysis.location(key.place(analysis))),
        None => Cell::Empty,
    });
    if options.grouping.by != By::Line {
        line.only_for(Reader::Program);
    }
    table.finish()
}
