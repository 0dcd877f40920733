//! `cycles`: recursion, as units.

use serde::Serialize;

use super::columns::{Costs, Measures, Omitted};
use super::document::{Block, Cell, Document, Reader, Role, Table, counted};
use super::shape::{Shape, unshown};
use super::totals::Totals;
use super::{Body, Report, ReportError, call_warnings, require_calls};
use crate::analysis::cycles::{self, Approaches, Cycle};
use crate::analysis::{Analysis, FunctionId};

const MEMBERS_SHOWN: usize = 8;

#[derive(Serialize)]
pub struct Cycles {
    #[serde(flatten)]
    measures: Measures,
    rows: Vec<Row>,
    omitted: Omitted,
    /// Of all cycles, shown or not. It sums self cost, because one cycle can call another.
    summary: Vec<KindTotal>,
    #[serde(skip)]
    totals: Totals,
}

#[derive(Serialize)]
struct Row {
    members: Vec<String>,
    kind: &'static str,
    /// The costliest chain of callers that leads in, outermost first.
    callers: Vec<String>,
    #[serde(rename = "self")]
    own: Costs,
    inclusive: Costs,
    entries: i64,
    recursive_calls: i64,
    estimated: bool,
}

#[derive(Serialize)]
struct KindTotal {
    kind: &'static str,
    cycles: usize,
    #[serde(rename = "self")]
    own: Costs,
}

const KINDS: [&str; 4] = [
    "direct, linear",
    "direct, branching",
    "mutual, linear",
    "mutual, branching",
];

fn kind(cycle: &Cycle) -> &'static str {
    KINDS[2 * usize::from(cycle.members.len() > 1) + usize::from(cycle.is_branching)]
}

pub fn report(analysis: &Analysis, shape: &Shape) -> Result<Report<Cycles>, ReportError> {
    let profile = analysis.profile;
    require_calls(profile, "`cycles`")?;
    let measures = Measures::new(profile, shape)?;
    let name = |&function: &FunctionId| analysis.functions.name(function);
    let is_wanted = |cycle: &Cycle| {
        let any = |pattern: &regex::Regex| {
            cycle
                .members
                .iter()
                .any(|member| pattern.is_match(name(member)))
        };
        shape.filter.as_ref().is_none_or(any)
            && !shape.hide.as_ref().is_some_and(any)
            && (!shape.mine
                || cycle
                    .members
                    .iter()
                    .any(|&member| analysis.is_users(member)))
    };
    let mut all: Vec<Cycle> = cycles::find(analysis).into_values().collect();
    all.sort_by_cached_key(|cycle| !is_wanted(cycle));
    let candidate = |cycle: &Cycle| {
        let calls = if shape.per_call {
            cycle.entries
        } else {
            cycle.entries + cycle.recursive_calls
        };
        shape.candidate(
            name(&cycle.members[0]),
            measures.ranking().of(cycle.inclusive.view()),
            calls,
        )
    };
    let candidates: Vec<_> = all
        .iter()
        .take_while(|cycle| is_wanted(cycle))
        .map(candidate)
        .collect();
    let total = if shape.sorts_by_calls() {
        analysis.costs.calls.iter().sum()
    } else {
        measures.total()
    };
    let shown = shape.unfiltered().select(&candidates, total, |at| at);
    let rest = unshown(all.len(), &shown);

    let approaches = Approaches::new(analysis, measures.ranking());
    let names = |functions: &[FunctionId]| {
        functions
            .iter()
            .map(|function| name(function).to_owned())
            .collect()
    };
    let row = |cycle: &Cycle| Row {
        members: names(&cycle.members),
        kind: kind(cycle),
        callers: names(&approaches.chain(cycle.members[0])),
        own: measures.costs(cycle.own.view()),
        inclusive: measures.costs(cycle.inclusive.view()),
        entries: cycle.entries,
        recursive_calls: cycle.recursive_calls,
        estimated: false,
    };
    let events = profile.events.len();
    let kind_total = |wanted: &'static str| {
        let of_kind = || all.iter().filter(|cycle| kind(cycle) == wanted);
        KindTotal {
            kind: wanted,
            cycles: of_kind().count(),
            own: measures.sum(of_kind().map(|cycle| cycle.own.view()), events),
        }
    };
    let cycles = Cycles {
        rows: shown.iter().map(|&at| row(&all[at])).collect(),
        omitted: Omitted {
            rows: rest.len(),
            own: measures.sum(rest.iter().map(|&at| all[at].own.view()), events),
            estimated: false,
        },
        summary: KINDS
            .into_iter()
            .map(kind_total)
            .filter(|total| total.cycles > 0)
            .collect(),
        totals: Totals::new(profile),
        measures,
    };
    Ok(Report::new(cycles, call_warnings(profile)))
}

impl Body for Cycles {
    const NAME: &'static str = "cycles";

    fn lay_out(&self, document: &mut Document) {
        self.totals.lay_out(document);
        if self.summary.is_empty() {
            return document.note("No function in this profile is recursive.");
        }
        self.rows
            .iter()
            .enumerate()
            .for_each(|(at, row)| self.lay_out_cycle(at + 1, row, document));
        if self.omitted.rows > 0 {
            document.note(format!(
                "`--threshold 0` shows {}.",
                counted(self.omitted.rows, "more", "cycle")
            ));
        }
        let mut table = Table::of(&self.summary);
        for measure in self.measures.shown() {
            table.column(self.measures.name(measure), |total| {
                Cell::count(total.own[measure], false)
            });
            table.column("Self", |total| {
                Cell::share(total.own[measure], self.measures.totals[measure], false)
            });
        }
        table.column("Cycles", |total| Cell::count(total.cycles as i64, false));
        table.column("Kind", |total| Cell::text(Some(total.kind)));
        document.table(table.finish_as(Role::Aside, "All recursion, by kind"));
    }
}

impl Cycles {
    fn lay_out_cycle(&self, number: usize, row: &Row, document: &mut Document) {
        let mut table = Table::of(std::slice::from_ref(row));
        for measure in self.measures.shown() {
            let (name, total) = (self.measures.name(measure), self.measures.totals[measure]);
            table.column(format!("Self {name}"), |row| {
                Cell::count(row.own[measure], false)
            });
            table
                .column(format!("Incl. {name}"), |row| {
                    Cell::count(row.inclusive[measure], false)
                })
                .key(format!("Inclusive {name}"));
            table
                .column("Incl.", |row| {
                    Cell::share(row.inclusive[measure], total, false)
                })
                .key(format!("Inclusive {name} %"));
            table.column(format!("{name}/entry"), |row| {
                Cell::ratio(row.inclusive[measure], row.entries, false)
            });
        }
        table.column("Entries", |row| Cell::count(row.entries, false));
        table
            .column("Recursive", |row| Cell::count(row.recursive_calls, false))
            .key("Recursive calls");
        table
            .column("Per entry", |row| {
                Cell::ratio(row.recursive_calls, row.entries, false)
            })
            .key("Recursive calls/entry");
        table
            .column("Kind", |row| Cell::text(Some(row.kind)))
            .only_for(Reader::Program);
        table
            .column("Members", |row| Cell::text(Some(row.members.join(" | "))))
            .only_for(Reader::Program);
        document.table(table.finish_as(Role::Main, format!("Cycle {number}: {}", row.kind)));

        let more = row
            .members
            .len()
            .checked_sub(MEMBERS_SHOWN)
            .filter(|&more| more > 0);
        let members = row
            .members
            .iter()
            .take(MEMBERS_SHOWN)
            .cloned()
            .chain(more.map(|more| counted(more, "more", "function")));
        document.push(Block::Names("Members", members.collect()));
        if !row.callers.is_empty() {
            document.push(Block::Names("Through", row.callers.clone()));
        }
    }
}
