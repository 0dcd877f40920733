//! Opens up an inlined part that holds nearly all of a subject's cost.
//!
//! "100% `Enumerate::next`" explains nothing. What was inlined into that function does.

use std::cmp::Reverse;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Breakdown, CostPart};
use crate::analysis::{Analysis, Costs};
use crate::profile::Measure;

const NEARLY_ALL_PERCENT: i128 = 90;

/// What an inlined part is made of.
pub struct Inside {
    /// The part, and then each function inside the one before that holds nearly all of it.
    pub opened: Vec<CostPart>,
    /// Costliest first. They sum to the part's cost.
    pub pieces: Vec<Piece>,
}

pub struct Piece {
    pub part: CostPart,
    /// What it was inlined into. `None` for the own code of a function that was opened up.
    pub within: Option<CostPart>,
    pub cost: Costs,
}

/// A site, and the functions around it that have not been opened yet, innermost first.
type Nested = (usize, Vec<CostPart>);

impl Inside {
    /// `None` if no inlined part holds nearly all of the `event`, or nothing was inlined into it.
    pub fn of(analysis: &Analysis, breakdown: &Breakdown, event: &Measure) -> Option<Self> {
        let holds_nearly_all = |part: &Costs, whole: &Costs| {
            let part = i128::from(part.of(event).value);
            let whole = i128::from(whole.of(event).value);
            part > 0 && 100 * part >= NEARLY_ALL_PERCENT * whole
        };
        let row = breakdown.parts.iter().find(|row| {
            row.key.is_inlined() && holds_nearly_all(&row.figures.cost, &breakdown.cost)
        })?;

        let instances = row.key.instances(analysis);
        let mut sites = Vec::new();
        for &site in &row.figures.sites {
            let mut around = CostPart::inlined_at(analysis, &analysis.profile.sites[site]);
            around.truncate(around.iter().position(|part| instances.contains(part))?);
            sites.push((site, around));
        }

        let (mut opened, mut pieces) = (Vec::new(), Vec::new());
        let mut next = Some((row.key, row.figures.cost.clone(), sites));
        while let Some((part, whole, sites)) = next.take() {
            opened.push(part);
            for (piece, sites) in divide(analysis, part, sites) {
                let goes_deeper = sites.iter().any(|(_, around)| !around.is_empty());
                if goes_deeper && next.is_none() && holds_nearly_all(&piece.cost, &whole) {
                    next = Some((piece.part, piece.cost, sites));
                } else if piece.cost.of(event).value != 0 {
                    pieces.push(piece);
                }
            }
        }
        pieces.sort_by_key(|piece| Reverse(piece.cost.of(event).value));
        if pieces.iter().all(|piece| piece.part == row.key) {
            return None;
        }
        Some(Self { opened, pieces })
    }
}

/// Divides the sites of `opened` by the function that was inlined directly into it.
fn divide(analysis: &Analysis, opened: CostPart, sites: Vec<Nested>) -> Vec<(Piece, Vec<Nested>)> {
    let mut labels = HashMap::default();
    let mut by_label = IndexMap::new();
    for (site, mut around) in sites {
        let inner = around.pop();
        let label = labels
            .entry(inner)
            .or_insert_with(|| inner.and_then(|part| part.label(analysis)));
        let (piece, sites) = by_label.entry(label.clone()).or_insert_with(|| {
            let piece = Piece {
                part: inner.unwrap_or(opened),
                within: inner.map(|_| opened),
                cost: Costs::default(),
            };
            (piece, Vec::new())
        });
        piece.cost.add_row(analysis.profile.site_costs.row(site));
        sites.push((site, around));
    }
    by_label.into_values().collect()
}
