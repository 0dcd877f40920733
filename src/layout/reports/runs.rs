//! `runs`: one row for each saved run.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::analysis::Figure;
use crate::layout::{Cell, Document, Layout, Reader, Table, Tone};
use crate::profile::{Meta, meta_key};
use crate::query::runs::RunList;
use crate::store::Run;

#[derive(Serialize)]
struct RunListJson<'a> {
    rows: Vec<RunJson<'a>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    id: String,
    name: Option<&'a str>,
    time: &'a str,
    totals: &'a IndexMap<String, i64>,
    meta: &'a Meta,
}

impl Layout for RunList {
    const NAME: &'static str = "runs";

    fn json(&self) -> impl Serialize {
        let rows = self.runs.iter().map(|run| RunJson {
            id: run.id.to_string(),
            name: run.record.name.as_deref(),
            time: &run.record.time,
            totals: &run.record.totals,
            meta: run.meta(),
        });
        RunListJson {
            rows: rows.collect(),
        }
    }

    fn lay_out(&self, document: &mut Document) {
        if self.runs.is_empty() {
            document.note("No saved runs. `cargo profiler callgrind` saves one.");
        } else {
            document.table(table(&self.runs));
        }
    }
}

fn table(runs: &[Run]) -> Table {
    let mut table = Table::of(runs);
    table.column("Id", |run| Cell::text(Some(run.id)));
    table.column("Name", |run| Cell::text(run.record.name.as_ref()));
    table.for_people("Time (UTC)", short_time);
    table.for_programs("Time", |run| Cell::text(Some(&run.record.time)));

    let totals = runs.iter().map(|run| &run.record.totals);
    let events: IndexSet<&String> = totals.clone().flat_map(IndexMap::keys).collect();
    let first_events: BTreeSet<&String> = totals.filter_map(|each| each.keys().next()).collect();
    for event in events {
        let column = table.column(event, |run| total(run, event));
        if !first_events.contains(event) {
            column.only_for(Reader::Program);
        }
    }

    table.for_people("Commit", short_commit);
    table.for_people("Run", summary);
    let keys: BTreeSet<&String> = runs.iter().flat_map(|run| run.meta().keys()).collect();
    for key in keys {
        table.for_programs(key, |run| Cell::text(run.meta().get(key)));
    }
    table.finish()
}

fn total(run: &Run, event: &str) -> Cell {
    let unit = run.record.recording.kind.unit_of(event);
    let total = run.record.totals.get(event);
    Cell::count(total.map(|&total| Figure::exact(total).in_unit(unit)))
}

/// The date, hour and minute.
fn short_time(run: &Run) -> Cell {
    Cell::faint(format!("{:.16}", run.record.time).replace('T', " "))
}

/// A `+` says that the run had uncommitted changes.
fn short_commit(run: &Run) -> Cell {
    let meta = run.meta();
    let is_dirty = meta.get(meta_key::DIRTY).is_some_and(|text| text == "true");
    let mark = if is_dirty { "+" } else { "" };
    let commit = meta.get(meta_key::COMMIT);
    Cell::text(commit.map(|commit| format!("{commit:.7}{mark}")))
}

/// What ran, and what the user noted with it.
fn summary(run: &Run) -> Cell {
    let meta = run.meta();
    let mut words = Vec::new();
    if !run.succeeded()
        && let Some(status) = meta.get(meta_key::STATUS)
    {
        words.push(format!("FAILED ({status})"));
    }
    for key in [
        meta_key::TOOL,
        meta_key::PROFILE,
        meta_key::TARGET,
        meta_key::ARGS,
    ] {
        words.extend(meta.get(key).filter(|value| !value.is_empty()).cloned());
    }
    for (key, value) in meta {
        if !meta_key::BUILT_IN.contains(&key.as_str()) {
            words.push(format!("{key}={value}"));
        }
    }
    let tone = if run.succeeded() {
        Tone::Plain
    } else {
        Tone::Bad
    };
    Cell::Code(words.join(" "), tone)
}
