//! How the answer to each query looks: as a [`Document`] for people, and as JSON for programs.
//!
//! A layout looks names up and arranges figures. It does no arithmetic on costs.

mod cell;
mod culprits;
mod document;
mod excerpt;
mod json;
mod link;
pub mod page;
mod reports;
mod subject;
mod table;
mod totals;

use serde::Serialize;

pub use cell::{Cell, Tone};
pub use document::{Block, Document, Total};
pub use excerpt::excerpt;
pub use link::Link;
pub use reports::assembly::table as assembly_table;
pub use reports::sweep::named_curves;
pub use subject::NameAndPlace;
pub use table::{Reader, Role, Table};

use crate::query::Answer;
use crate::query::gate::Violation;

/// The version of every report's JSON. Adding a field does not change it.
const SCHEMA: u32 = 1;

/// Implementing this gives a query's answer all four formats.
pub trait Layout {
    /// The `report` field of the JSON.
    const NAME: &'static str;

    /// The fields that are particular to this report. `docs/formats.md` promises them.
    fn json(&self) -> impl Serialize;

    fn lay_out(&self, document: &mut Document);
}

/// The warnings come first, so that nobody reads the figures without them.
pub fn document(answer: &Answer<impl Layout>) -> Document {
    let mut document = Document::default();
    for warning in &answer.warnings {
        document.push(Block::Warning(warning.clone()));
    }
    answer.data.lay_out(&mut document);
    document.blocks.splice(..0, document.opening.drain(..));
    document.add_legend();
    // A layout may have given the breaches a better place.
    let is_breach = |block: &Block| matches!(block, Block::Breach(_));
    if !document.blocks.iter().any(is_breach) {
        for violation in answer.violations.iter().flatten() {
            document.push(Block::Breach(violation.message.clone()));
            document
                .blocks
                .extend(violation.advice.iter().map(reports::advice::block));
        }
    }
    document
}

pub fn json<L: Layout>(answer: &Answer<L>) -> impl Serialize {
    ReportJson {
        schema: SCHEMA,
        report: L::NAME,
        body: answer.data.json(),
        violations: answer.violations.as_deref(),
        warnings: &answer.warnings,
    }
}

#[derive(Serialize)]
struct ReportJson<'a, B> {
    schema: u32,
    report: &'static str,
    #[serde(flatten)]
    body: B,
    #[serde(skip_serializing_if = "Option::is_none")]
    violations: Option<&'a [Violation]>,
    warnings: &'a [String],
}
