//! `advise`: each finding with its line, its evidence and its remedy.

use serde::{Serialize, Serializer};

use crate::analysis::syscalls;
use crate::layout::{Block, Cell, Document, Layout, Table, Tone};
use crate::notation::{counted, separated};
use crate::query::advice::{AdviceReport, AdviceRow};

#[derive(Serialize)]
struct AdviceJson<'a> {
    event: Option<&'a str>,
    total: i64,
    remediable: f64,
    rows: &'a [AdviceRow],
}

#[derive(Serialize)]
struct RowJson<'a> {
    kind: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    source: Option<&'a str>,
    cost: i64,
    share: f64,
    estimated: bool,
    dependency: Option<&'a str>,
    evidence: &'a str,
    remedy: &'a str,
}

impl Serialize for AdviceRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let finding = &self.finding;
        let json = RowJson {
            kind: finding.kind,
            file: self.file.as_deref(),
            line: finding.place.known_line(),
            source: self.source.as_deref(),
            cost: finding.cost.value,
            share: self.share,
            estimated: finding.cost.estimated,
            dependency: finding.dependency.as_deref(),
            evidence: &finding.evidence,
            remedy: &finding.remedy,
        };
        json.serialize(serializer)
    }
}

impl Layout for AdviceReport {
    const NAME: &'static str = "advise";

    fn json(&self) -> impl Serialize {
        AdviceJson {
            event: self.event.as_deref(),
            total: self.whole,
            remediable: self.remediable,
            rows: &self.rows,
        }
    }

    fn lay_out(&self, document: &mut Document) {
        document.push(Block::Verdict(self.headline(), Tone::Plain));
        document.blocks.extend(self.rows.iter().map(block));
        document.table(table(self));
        if self.omitted > 0 {
            document.note(format!(
                "{} left out.",
                counted(self.omitted, "more finding")
            ));
        }
        if self.rows.iter().any(|row| row.finding.in_kernel > 0) {
            document.note(format!(
                "These system calls count as {} instructions each, in the whole run too.",
                separated(syscalls::WEIGHT)
            ));
        }
    }
}

impl AdviceReport {
    fn headline(&self) -> String {
        if self.remediable > 0.0 {
            format!(
                "About {:.0}% of this run has a known remedy.",
                self.remediable
            )
        } else if self.rows.is_empty() {
            "Nothing found: no cost in this run has a known remedy.".to_owned()
        } else {
            "These costs arise inside dependencies, and none in your own code.".to_owned()
        }
    }
}

pub fn block(row: &AdviceRow) -> Block {
    let mark = if row.finding.cost.estimated { "~" } else { "" };
    Block::Finding {
        share: format!("{mark}{:.0}%", row.share),
        kind: row.finding.kind,
        location: row.location(),
        source: row.source.clone().unwrap_or_default(),
        sentences: row.finding.sentences(),
    }
}

fn table(report: &AdviceReport) -> Table {
    let mut table = Table::of(&report.rows);
    table.for_programs("Kind", |row| Cell::text(Some(row.finding.kind)));
    table.for_programs("File", |row| Cell::text(row.file.as_ref()));
    table.for_programs("Line", |row| {
        Cell::exact(row.finding.place.known_line().map(i64::from))
    });
    table.for_programs("Cost", |row| Cell::count(row.finding.cost));
    table.for_programs("Share", |row| Cell::share(row.finding.cost, report.whole));
    table.for_programs("Dependency", |row| {
        Cell::text(row.finding.dependency.as_ref())
    });
    table.for_programs("Evidence", |row| Cell::text(Some(&row.finding.evidence)));
    table.for_programs("Remedy", |row| Cell::text(Some(&row.finding.remedy)));
    table.finish()
}
