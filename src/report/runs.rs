//! `runs`: the saved runs.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::document::{Cell, Document, Reader, Table, Tone};
use super::{Body, Report};
use crate::profile::{Meta, meta_key};
use crate::store::Run;

#[derive(Serialize)]
pub struct Runs {
    /// Newest first.
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    id: String,
    name: Option<String>,
    time: String,
    totals: IndexMap<String, i64>,
    meta: Meta,
    #[serde(skip)]
    has_failed: bool,
}

pub fn report(runs: &[Run], warnings: Vec<String>) -> Report<Runs> {
    let row = |run: &Run| Row {
        id: run.id.to_string(),
        name: run.record.name.clone(),
        time: run.record.time.clone(),
        totals: run.record.totals.clone(),
        meta: run.meta().clone(),
        has_failed: !run.succeeded(),
    };
    Report::new(
        Runs {
            rows: runs.iter().rev().map(row).collect(),
        },
        warnings,
    )
}

impl Body for Runs {
    const NAME: &'static str = "runs";

    fn lay_out(&self, document: &mut Document) {
        if self.rows.is_empty() {
            return document.note("No saved runs. `cargo profiler callgrind` saves one.");
        }
        let mut table = Table::of(&self.rows);
        table.column("Id", |row| Cell::text(Some(&row.id)));
        table.column("Name", |row| Cell::text(row.name.as_ref()));
        table
            .column("Time (UTC)", |row| {
                Cell::faint(row.time.get(..16).unwrap_or(&row.time).replace('T', " "))
            })
            .only_for(Reader::Person);
        table
            .column("Time", |row| Cell::text(Some(&row.time)))
            .only_for(Reader::Program);
        let events: indexmap::IndexSet<&String> =
            self.rows.iter().flat_map(|row| row.totals.keys()).collect();
        for (at, event) in events.into_iter().enumerate() {
            table
                .column(event, |row| {
                    Cell::count(row.totals.get(event).copied(), false)
                })
                .only_for((at > 0).then_some(Reader::Program));
        }
        let run = |row: &Row| {
            let parts = [
                meta_key::TOOL,
                meta_key::PROFILE,
                meta_key::TARGET,
                meta_key::ARGS,
            ]
            .map(|key| row.meta.get(key));
            let parts = parts
                .into_iter()
                .flatten()
                .filter(|part| !part.is_empty())
                .cloned();
            let declared = row
                .meta
                .iter()
                .filter(|(key, _)| !meta_key::BUILT_IN.contains(&key.as_str()));
            let status = row
                .meta
                .get(meta_key::STATUS)
                .filter(|_| row.has_failed)
                .map(|status| format!("FAILED ({status})"));
            let words: Vec<String> = status
                .into_iter()
                .chain(parts)
                .chain(declared.map(|(key, value)| format!("{key}={value}")))
                .collect();
            Cell::Code(
                words.join(" "),
                if row.has_failed {
                    Tone::Bad
                } else {
                    Tone::Plain
                },
            )
        };
        let commit = |row: &Row| {
            let mark = if row
                .meta
                .get(meta_key::DIRTY)
                .is_some_and(|dirty| dirty == "true")
            {
                "+"
            } else {
                ""
            };
            Cell::text(
                row.meta
                    .get(meta_key::COMMIT)
                    .map(|commit| format!("{commit:.7}{mark}")),
            )
        };
        table.column("Commit", commit).only_for(Reader::Person);
        table.column("Run", run).only_for(Reader::Person);
        for key in self
            .rows
            .iter()
            .flat_map(|row| row.meta.keys())
            .collect::<BTreeSet<_>>()
        {
            table
                .column(key, |row| Cell::text(row.meta.get(key)))
                .only_for(Reader::Program);
        }
        document.table(table.finish());
    }
}
