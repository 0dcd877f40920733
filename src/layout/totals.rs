//! The totals and miss rates at the top of a report.

use super::{Block, Cell, Document, Total};
use crate::analysis::Figure;
use crate::notation::separated;
use crate::profile::{Profile, meta_key};
use crate::query::totals::{self, RunTotal};

pub fn lay_out(profile: &Profile, document: &mut Document) {
    let mut paragraphs = Vec::new();
    for section in totals::query(profile) {
        paragraphs.push(section.into_iter().map(line).collect());
    }
    document.push(Block::Totals(paragraphs));
    if let Some(cache) = profile.provenance.recording.meta.get(meta_key::CACHE) {
        document.note(format!("Simulated cache: {cache}"));
    }
}

fn line(total: RunTotal) -> Total {
    let value = match i64::try_from(total.value) {
        Ok(value) => Cell::count(Figure::exact(value).in_unit(total.unit)),
        Err(_) => Cell::text(Some(separated(total.value))),
    };
    Total {
        label: total.label,
        value,
        remark: total.remark,
    }
}
