//! The totals and miss rates at the top of a report.

use super::{Block, Cell, Document, Total};
use crate::analysis::Figure;
use crate::notation::{Unit, counted, separated};
use crate::profile::{Profile, meta_key};
use crate::query::totals::{self, Remark, RunTotal};

pub fn lay_out(profile: &Profile, document: &mut Document) {
    let mut paragraphs = Vec::new();
    for section in totals::query(profile) {
        paragraphs.push(section.iter().map(line).collect());
    }
    document.push(Block::Totals(paragraphs));
    if let Some(cache) = profile.provenance.recording.meta.get(meta_key::CACHE) {
        document.note(format!("Simulated cache: {cache}"));
    }
}

pub fn line(total: &RunTotal) -> Total {
    let value = match i64::try_from(total.value) {
        Ok(value) => Cell::count(Figure::exact(value).in_unit(total.unit)),
        Err(_) => Cell::text(Some(separated(total.value))),
    };
    Total {
        label: total.label.clone(),
        value,
        remark: match total.unit {
            // Valgrind's own log has the exact number.
            Unit::Bytes if total.value >= 1024 => counted(total.value, "byte"),
            _ => remark(&total.remark),
        },
    }
}

fn remark(remark: &Remark) -> String {
    match *remark {
        Remark::None => String::new(),
        Remark::Description(text) => text.to_owned(),
        Remark::Rate { hundredths, noun } => match noun {
            Some(noun) => format!("{} of {noun}", rate(hundredths)),
            None => rate(hundredths),
        },
    }
}

fn rate(hundredths: Option<i128>) -> String {
    let Some(hundredths) = hundredths else {
        return "-".to_owned();
    };
    let sign = if hundredths < 0 { "-" } else { "" };
    let size = hundredths.abs();
    format!("{sign}{}.{:02}%", size / 100, size % 100)
}
