//! Opens up a part that holds nearly all of a subject's cost.
//!
//! "100% `HashMap::insert`" explains nothing. What that function inlines and calls does.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::{Breakdown, CodeRegion, CostPart};
use crate::analysis::calls::apportion::{apportion, wide_sum};
use crate::analysis::code::attribution::Attribution;
use crate::analysis::{Analysis, Figure, FunctionId};
use crate::profile::{Id, Measure, NodeId};
use crate::source::paths::Origin;

const NEARLY_ALL_PERCENT: i128 = 80;

/// What a part is made of.
pub struct Inside {
    /// The part, and then each function inside the one before that holds nearly all of it.
    pub opened: Vec<CostPart>,
    /// Costliest first. They sum to the part's cost.
    pub pieces: Vec<Piece>,
}

pub struct Piece {
    pub part: CostPart,
    /// What inlined or called it. `None` for the own code of a function that was opened up.
    pub within: Option<CostPart>,
    pub cost: Figure,
}

/// The cost at one site or of one call.
struct Atom {
    cost: Figure,
    /// The functions around it that have not been opened yet, innermost first.
    around: Vec<CostPart>,
    callee: Option<NodeId>,
}

struct Opener<'a> {
    analysis: &'a Analysis,
    event: &'a Measure,
    /// For a line, whose cost leaves out the user's other code.
    users: Option<Attribution<'a>>,
}

impl Inside {
    /// `None` if no part holds nearly all of the `event`, or there is nothing inside it.
    pub fn of(
        analysis: &Analysis,
        subject: CodeRegion,
        breakdown: &Breakdown,
        event: &Measure,
    ) -> Option<Self> {
        let row = breakdown
            .parts
            .iter()
            .find(|row| holds_nearly_all(row.figures.cost.of(event), breakdown.cost.of(event)))?;
        let opener = Opener {
            analysis,
            event,
            users: matches!(subject, CodeRegion::Line(_))
                .then(|| Attribution::to_users_lines(analysis)),
        };
        let cost = row.figures.cost.of(event);
        let atoms = match row.key {
            CostPart::Own => return None,
            CostPart::Call(callee) => opener.open_call(callee, &row.figures.callees, cost)?,
            part => opener.open_inlined(part, &row.figures.sites)?,
        };

        let (mut opened, mut pieces) = (Vec::new(), Vec::new());
        let mut next = Some((row.key, cost, atoms));
        while let Some((part, whole, atoms)) = next.take() {
            opened.push(part);
            for (piece, atoms) in divide(analysis, part, atoms) {
                let is_new_call =
                    matches!(piece.part, CostPart::Call(_)) && !opened.contains(&piece.part);
                let may_open = piece.within.is_some() && holds_nearly_all(piece.cost, whole);
                if may_open
                    && is_new_call
                    && let CostPart::Call(callee) = piece.part
                {
                    let nodes = Vec::from_iter(atoms.iter().filter_map(|atom| atom.callee));
                    if let Some(atoms) = opener.open_call(callee, &nodes, piece.cost) {
                        next = Some((piece.part, piece.cost, atoms));
                        continue;
                    }
                } else if may_open && atoms.iter().any(|atom| !atom.around.is_empty()) {
                    next = Some((piece.part, piece.cost, atoms));
                    continue;
                }
                if piece.cost.value != 0 {
                    pieces.push(piece);
                }
            }
        }
        pieces.sort_by_key(|piece| Reverse(piece.cost.value));
        if pieces.iter().all(|piece| piece.part == row.key) {
            return None;
        }
        Some(Self { opened, pieces })
    }
}

fn holds_nearly_all(part: Figure, whole: Figure) -> bool {
    part.value > 0 && 100 * i128::from(part.value) >= NEARLY_ALL_PERCENT * i128::from(whole.value)
}

impl Opener<'_> {
    fn open_inlined(&self, part: CostPart, sites: &[usize]) -> Option<Vec<Atom>> {
        let instances = part.instances(self.analysis);
        let mut atoms = Vec::new();
        for &site in sites {
            let mut atom = self.at_site(site);
            let depth = atom
                .around
                .iter()
                .position(|part| instances.contains(part))?;
            atom.around.truncate(depth);
            atoms.push(atom);
        }
        Some(atoms)
    }

    /// Divides the `cost` of some calls of `nodes`. Where others call them too, it is an estimate.
    fn open_call(&self, callee: FunctionId, nodes: &[NodeId], cost: Figure) -> Option<Vec<Atom>> {
        let (analysis, profile) = (self.analysis, &self.analysis.profile);
        // Nobody can act on the insides of `malloc`.
        if analysis.origin(callee) == Origin::System {
            return None;
        }
        let nodes: HashSet<NodeId> = nodes.iter().copied().collect();
        let is_counted = |site: usize| {
            let site = &profile.sites[site];
            nodes.contains(&site.node)
                && self.users.as_ref().is_none_or(|it| it.code(site).is_none())
        };
        let sites = (0..profile.sites.len()).filter(|&site| is_counted(site));
        let mut atoms: Vec<Atom> = sites.map(|site| self.at_site(site)).collect();
        for edge in analysis
            .edges_from(callee)
            .filter(|edge| is_counted(edge.site.index()))
        {
            if edge.is_reentrant {
                return None;
            }
            if self.users.is_none() || !analysis.is_users(edge.callee) {
                atoms.push(Atom {
                    cost: Figure::exact(self.event.of(analysis.call_cost(edge))),
                    around: vec![CostPart::Call(edge.callee)],
                    callee: Some(edge.to),
                });
            }
        }

        let weights = Vec::from_iter(atoms.iter().map(|atom| atom.cost.value.max(0)));
        if wide_sum(&weights) == 0 {
            return None;
        }
        let is_guess = cost.estimated || wide_sum(&weights) != i128::from(cost.value);
        for (atom, share) in atoms.iter_mut().zip(apportion(cost.value, &weights)) {
            atom.cost = Figure::new(share, is_guess).in_unit(cost.unit);
        }
        Some(atoms)
    }

    fn at_site(&self, site: usize) -> Atom {
        let profile = &self.analysis.profile;
        Atom {
            cost: Figure::exact(self.event.of(profile.site_costs.row(site)))
                .in_unit(self.event.unit),
            around: CostPart::inlined_at(self.analysis, &profile.sites[site]),
            callee: None,
        }
    }
}

/// Divides the atoms of `opened` by the function that it inlined or called directly.
fn divide(analysis: &Analysis, opened: CostPart, atoms: Vec<Atom>) -> Vec<(Piece, Vec<Atom>)> {
    let mut labels = HashMap::default();
    let mut by_label = IndexMap::new();
    for mut atom in atoms {
        let inner = atom.around.pop();
        let label = labels
            .entry(inner)
            .or_insert_with(|| inner.and_then(|part| part.label(analysis)));
        let key = (label.clone(), atom.callee.is_some());
        let (piece, atoms) = by_label.entry(key).or_insert_with(|| {
            let piece = Piece {
                part: inner.unwrap_or(opened),
                within: inner.map(|_| opened),
                cost: Figure::default(),
            };
            (piece, Vec::new())
        });
        piece.cost += atom.cost;
        atoms.push(atom);
    }
    by_label.into_values().collect()
}
