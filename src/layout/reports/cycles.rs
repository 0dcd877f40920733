//! `cycles`: a small table for each cycle, and one of all recursion by kind.

use serde::Serialize;

use crate::analysis::calls::cycles::{Cycle, CycleKind};
use crate::analysis::{Figure, FunctionId};
use crate::layout::json::{CostsJson, HeadJson, OmittedJson};
use crate::layout::table::more_rows;
use crate::layout::{Block, Cell, Document, Layout, Role, Table, totals};
use crate::query::cycles::Cycles;

const MOST_MEMBERS: usize = 8;

#[derive(Serialize)]
struct CyclesJson<'a> {
    #[serde(flatten)]
    head: HeadJson<'a>,
    rows: Vec<CycleJson<'a>>,
    omitted: OmittedJson<'a>,
    summary: Vec<KindJson<'a>>,
}

#[derive(Serialize)]
struct CycleJson<'a> {
    members: Vec<&'a str>,
    labels: Vec<String>,
    kind: &'static str,
    callers: Vec<&'a str>,
    #[serde(rename = "self")]
    own: CostsJson<'a>,
    inclusive: CostsJson<'a>,
    entries: i64,
    recursive_calls: i64,
    estimated: bool,
}

#[derive(Serialize)]
struct KindJson<'a> {
    kind: &'static str,
    cycles: usize,
    #[serde(rename = "self")]
    own: CostsJson<'a>,
}

impl Layout for Cycles<'_> {
    const NAME: &'static str = "cycles";

    fn json(&self) -> impl Serialize {
        let summary = self.by_kind.iter().map(|total| KindJson {
            kind: kind_name(total.kind),
            cycles: total.cycles,
            own: CostsJson::new(&self.measures, &total.own),
        });
        let rows = self.cycles.rows.iter().map(|cycle| cycle_json(self, cycle));
        let omitted = &self.cycles.omitted;
        CyclesJson {
            head: HeadJson::new(&self.measures),
            rows: rows.collect(),
            omitted: OmittedJson::new(&self.measures, omitted.rows, &omitted.sum.own),
            summary: summary.collect(),
        }
    }

    fn lay_out(&self, document: &mut Document) {
        totals::lay_out(&self.analysis.profile, document);
        if self.cycles.is_empty() {
            document.note("No function in this profile is recursive.");
            return;
        }
        for (number, cycle) in (1..).zip(&self.cycles.rows) {
            document.table(cycle_table(self, number, cycle));
            document.push(Block::Names("Members", first_members(self, cycle)));
            let callers = labels(self, &callers(self, cycle));
            if !callers.is_empty() {
                document.push(Block::Names("Through", callers));
            }
        }
        if self.cycles.omitted.rows > 0 {
            let rest = more_rows(self.cycles.omitted.rows, "cycle");
            document.note(format!("`--threshold 0` shows {rest}."));
        }
        document.table(summary_table(self));
    }
}

fn kind_name(kind: CycleKind) -> &'static str {
    match (kind.is_mutual, kind.is_branching) {
        (false, false) => "direct, linear",
        (false, true) => "direct, branching",
        (true, false) => "mutual, linear",
        (true, true) => "mutual, branching",
    }
}

fn names<'a>(cycles: &'a Cycles, functions: &[FunctionId]) -> Vec<&'a str> {
    let name = |&function| cycles.analysis.functions.name(function);
    functions.iter().map(name).collect()
}

fn labels(cycles: &Cycles, functions: &[FunctionId]) -> Vec<String> {
    let label = |&function| cycles.analysis.label(function).to_owned();
    functions.iter().map(label).collect()
}

fn callers(cycles: &Cycles, cycle: &Cycle) -> Vec<FunctionId> {
    cycles.caller_chains.leading_to(cycle.key.members[0])
}

fn first_members(cycles: &Cycles, cycle: &Cycle) -> Vec<String> {
    let members = &cycle.key.members;
    if members.len() <= MOST_MEMBERS {
        return labels(cycles, members);
    }
    let mut first = labels(cycles, &members[..MOST_MEMBERS]);
    first.push(more_rows(members.len() - MOST_MEMBERS, "function"));
    first
}

fn cycle_json<'a>(cycles: &'a Cycles, cycle: &'a Cycle) -> CycleJson<'a> {
    let figures = &cycle.figures;
    CycleJson {
        members: names(cycles, &cycle.key.members),
        kind: kind_name(cycle.key.kind()),
        labels: labels(cycles, &cycle.key.members),
        callers: names(cycles, &callers(cycles, cycle)),
        own: CostsJson::new(&cycles.measures, &figures.own),
        inclusive: CostsJson::new(&cycles.measures, &figures.inclusive),
        entries: figures.entries,
        recursive_calls: figures.recursive_calls,
        estimated: figures.inclusive.estimated,
    }
}

fn cycle_table(cycles: &Cycles, number: usize, cycle: &Cycle) -> Table {
    let kind = kind_name(cycle.key.kind());
    let mut table = Table::of(std::slice::from_ref(&cycle.figures));
    for measure in cycles.measures.shown() {
        let name = &measure.name;
        let total = cycles.measures.total(measure);
        table.column(format!("Self {name}"), |costs| {
            Cell::count(costs.own.of(measure))
        });
        table.keyed(
            &format!("Incl. {name}"),
            &format!("Inclusive {name}"),
            |costs| Cell::count(costs.inclusive.of(measure)),
        );
        table.keyed("Incl.", &format!("Inclusive {name} %"), |costs| {
            Cell::share(costs.inclusive.of(measure), total)
        });
        table.column(format!("{name}/entry"), |costs| {
            Cell::ratio(costs.inclusive.of(measure), costs.entries)
        });
    }
    table.column("Entries", |costs| Cell::exact(costs.entries));
    table.keyed("Recursive", "Recursive calls", |costs| {
        Cell::exact(costs.recursive_calls)
    });
    table.keyed("Per entry", "Recursive calls/entry", |costs| {
        Cell::ratio(Figure::exact(costs.recursive_calls), costs.entries)
    });

    // These columns are for programs. Text reports have them above and below the table.
    let members = names(cycles, &cycle.key.members).join(" | ");
    table.for_programs("Kind", |_| Cell::text(Some(kind)));
    table.for_programs("Members", |_| Cell::text(Some(&members)));
    table.finish_as(Role::Main, format!("Cycle {number}: {kind}"))
}

fn summary_table(cycles: &Cycles) -> Table {
    let mut table = Table::of(&cycles.by_kind);
    for measure in cycles.measures.shown() {
        let total = cycles.measures.total(measure);
        table.cost_and_share(measure, total, "Self", |kind| kind.own.of(measure));
    }
    table.column("Cycles", |kind| Cell::exact(kind.cycles as i64));
    table.column("Kind", |kind| Cell::text(Some(kind_name(kind.kind))));
    table.finish_as(Role::Aside, "All recursion, by kind")
}
