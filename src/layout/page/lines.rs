//! The page's data about lines: listings, and the explanations that open under a line.

use std::borrow::Cow;

use serde::Serialize;

use super::changes::{self, Sides};
use super::{list, shorten};
use crate::analysis::breakdown::CodeRegion;
use crate::layout::Tone;
use crate::layout::reports::{assembly, explain};
use crate::query::pictures::page::Page;
use crate::query::pictures::page::lines::ExplainedLine;
use crate::query::source::assembly::BodyListing;
use crate::query::source::listing::{ListedLine, Listing};
use crate::query::warnings;

/// A line that was unrolled or expanded from a macro can have thousands of instructions.
const MOST_ASSEMBLY_ROWS: usize = 300;

#[derive(Serialize)]
pub struct SourceFile<'a> {
    file: &'a str,
    found: bool,
    lines: Vec<SourceLine>,
    /// The self cost of the lines that are not listed.
    rest: Vec<i64>,
}

#[derive(Serialize)]
struct SourceLine {
    line: Option<u32>,
    text: Option<String>,
    own: Option<Vec<i64>>,
    callees: Option<Vec<i64>>,
    estimated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Sides>,
}

#[derive(Serialize)]
pub struct Explained<'a> {
    file: &'a str,
    line: u32,
    costs: Vec<i64>,
    estimated: bool,
    parts: Vec<PartData<'a>>,
    /// Sentences: the facts, and what cannot be shown.
    facts: Vec<String>,
    assembly: Vec<Body<'a>>,
}

#[derive(Serialize)]
struct PartData<'a> {
    label: Cow<'a, str>,
    /// One for each event.
    how: Vec<String>,
    costs: Vec<i64>,
    estimated: bool,
}

#[derive(Serialize)]
struct Body<'a> {
    label: &'a str,
    rows: Vec<AssemblyRow>,
    /// How many rows there was no room for.
    more: usize,
}

#[derive(Serialize)]
struct AssemblyRow {
    code: String,
    remark: String,
    instruction: bool,
    own: Option<Vec<i64>>,
    callees: Option<Vec<i64>>,
    estimated: bool,
}

pub fn source_files<'a>(page: &'a Page, listings: &[Listing]) -> Vec<SourceFile<'a>> {
    let files = listings.iter().map(|listing| {
        let lines = listing.lines.iter().map(|line| source_line(page, line));
        SourceFile {
            file: page.analysis.paths.short(listing.file),
            found: listing.is_found,
            lines: lines.collect(),
            rest: list(page, &listing.omitted.sum),
        }
    });
    files.collect()
}

fn source_line(page: &Page, line: &ListedLine) -> SourceLine {
    SourceLine {
        line: line.place.known_line(),
        text: line.text.as_deref().map(shorten),
        own: line.own.as_ref().map(|costs| list(page, costs)),
        callees: line.callees.as_ref().map(|costs| list(page, costs)),
        estimated: line.has_estimate(),
        change: changes::of_line(page, line.place),
    }
}

pub fn explained<'a>(page: &'a Page, line: &ExplainedLine) -> Explained<'a> {
    let analysis = page.analysis;
    let subject = CodeRegion::Line(line.place);
    let parts = line.breakdown.parts.iter().map(|row| PartData {
        label: explain::part_label(analysis, subject, row.key),
        how: page
            .measures
            .all
            .iter()
            .map(|event| explain::how_it_runs(analysis, subject, row, event))
            .collect(),
        costs: list(page, &row.figures.cost),
        estimated: row.figures.cost.estimated,
    });

    let mut facts = Vec::from_iter(explain::facts_in_words(line.breakdown.facts));
    facts.extend(
        explain::limit_of_facts(line.breakdown.facts, &line.breakdown.parts).map(str::to_owned),
    );
    if line.assembly.is_empty() && analysis.profile.capabilities().counts_instructions {
        let reason = warnings::why_no_machine_code(&analysis.profile);
        facts.push(format!("Assembly is not available, since {reason}."));
    }
    let assembly = line.assembly.iter().map(|listing| body(page, listing));
    Explained {
        file: analysis.paths.short(line.place.file),
        line: line.place.line,
        costs: list(page, &line.breakdown.cost),
        estimated: line.breakdown.cost.estimated,
        parts: parts.collect(),
        facts,
        assembly: assembly.collect(),
    }
}

fn body<'a>(page: &'a Page, listing: &BodyListing) -> Body<'a> {
    let entries = listing.entries.iter().take(MOST_ASSEMBLY_ROWS);
    let rows = entries.map(|entry| {
        let spelled = assembly::spell(page.analysis, entry);
        AssemblyRow {
            code: shorten(&spelled.code),
            remark: spelled.remark,
            instruction: spelled.tone == Tone::Plain,
            own: spelled.own.map(|costs| list(page, costs)),
            callees: spelled.callees.map(|costs| list(page, costs)),
            estimated: spelled.callees.is_some_and(|costs| costs.estimated),
        }
    });
    Body {
        label: page.analysis.label(listing.function),
        rows: rows.collect(),
        more: listing.entries.len().saturating_sub(MOST_ASSEMBLY_ROWS),
    }
}
