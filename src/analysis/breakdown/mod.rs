//! What the cost of a line or a function is made of: its own code, what was inlined, and its calls.
//!
//! The parts sum to a figure that another view shows. For a line it is the cost that `--mine`
//! charges to it, and for a function its inclusive cost.

mod facts;
mod inside;
mod part;

use std::collections::BTreeMap;
use std::ops::AddAssign;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

pub use facts::Facts;
pub use inside::Inside;
pub use part::CostPart;

use super::calls::call_sites;
use super::calls::charges;
use super::code::attribution::Attribution;
use super::heap::allocations;
use super::heap::blocks::Blocks;
use super::overlap::{self, SiteSets};
use super::{Analysis, CallCosts, Costs, Edge, FunctionId, NameId, Place, Row};
use crate::profile::{FileId, Id, NodeId, Site};

/// What is broken down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeRegion {
    /// A line of the user's.
    Line(Place),
    Function(FunctionId),
    /// A function that exists only inlined into others.
    Inlined(NameId),
    /// The inlined code that goes by this part's label: a function of std's, or several namesakes.
    Instances(CostPart),
}

pub struct Breakdown {
    pub cost: Costs,
    pub parts: Vec<Row<CostPart, PartCosts>>,
    pub facts: Facts,
}

#[derive(Clone, Debug, Default)]
pub struct PartCosts {
    /// What it adds to the subject's cost.
    pub cost: Costs,
    /// For a call: all that it cost, which includes any code of the user's that it ran.
    pub call: Option<CallCosts>,
    /// For inlined code: the indexes of its sites.
    pub sites: Vec<usize>,
    /// For a call: the nodes that it leads to.
    pub callees: Vec<NodeId>,
}

impl AddAssign<&Self> for PartCosts {
    fn add_assign(&mut self, other: &Self) {
        self.cost += &other.cost;
        self.sites.extend(&other.sites);
    }
}

/// Several subjects can be broken down at once. This says which subject and part each site is in.
struct Members {
    subject_count: usize,
    of_site: Vec<Option<Member>>,
}

#[derive(Clone, Copy)]
struct Member {
    subject: usize,
    part: CostPart,
}

type Parts = BTreeMap<CostPart, PartCosts>;

pub fn of(analysis: &Analysis, subject: CodeRegion) -> Breakdown {
    let functions = &analysis.functions;
    match subject {
        CodeRegion::Line(place) => of_lines(analysis, &[place]).swap_remove(0),
        CodeRegion::Function(function) => {
            let (name, file) = (functions.get(function).name, analysis.place(function).file);
            let members = Members::of_one(analysis, |site| {
                if analysis.function_at(site) != function {
                    return None;
                }
                Some(CostPart::of_function(analysis, site, name, file))
            });
            members.explain_function(analysis, analysis.inclusive_cost(function), Some(function))
        }
        CodeRegion::Inlined(name) => {
            let members = Members::of_one(analysis, |site| {
                let mut frames = analysis.profile.inlining.stack(site.frame);
                frames.find(|frame| functions.declared_name(frame.function) == name)?;
                Some(CostPart::of_function(analysis, site, name, FileId::UNKNOWN))
            });
            members.explain_inlined(analysis)
        }
        CodeRegion::Instances(part) => {
            let instances = part.instances(analysis);
            let members = Members::of_one(analysis, |site| {
                let around = CostPart::inlined_at(analysis, site);
                let depth = around.iter().position(|part| instances.contains(part))?;
                Some(around[..depth].last().copied().unwrap_or(CostPart::Own))
            });
            members.explain_inlined(analysis)
        }
    }
}

/// Breaks down each of the `places`, which must be distinct. They share the passes over the profile.
pub fn of_lines(analysis: &Analysis, places: &[Place]) -> Vec<Breakdown> {
    let attribution = Attribution::to_users_lines(analysis);
    let subjects: HashMap<Place, usize> = places.iter().copied().zip(0..).collect();
    let mut is_users = Vec::with_capacity(analysis.profile.sites.len());
    let mut members = Members {
        subject_count: places.len(),
        of_site: Vec::with_capacity(analysis.profile.sites.len()),
    };
    for site in &analysis.profile.sites {
        let place = attribution.code(site).map(|code| code.place);
        is_users.push(place.is_some());
        members.of_site.push(place.and_then(|place| {
            Some(Member {
                subject: *subjects.get(&place)?,
                part: CostPart::of_line(analysis, site, place),
            })
        }));
    }

    // One more bucket of each kind stands for all the user's other lines.
    let mut line_buckets = vec![None; analysis.edges().len()];
    let mut call_buckets = line_buckets.clone();
    let mut calls = IndexSet::new();
    for (index, edge) in analysis.edges().iter().enumerate() {
        if is_users[edge.site] {
            let subject = members.subject_of(edge);
            let call = subject.map(|subject| (subject, edge.callee));
            line_buckets[index] = Some(subject.unwrap_or(places.len()));
            call_buckets[index] = Some(calls.insert_full(call).0);
        }
    }
    let is_charged = |site: usize| !is_users[site];
    let by_line = charges::to_callers(analysis, &line_buckets, places.len() + 1, is_charged);

    let mut parts = members.parts(analysis);
    let by_call = charges::to_callers(analysis, &call_buckets, calls.len(), is_charged);
    for (call, charged) in calls.into_iter().zip(by_call) {
        if let Some((subject, callee)) = call {
            let part = parts[subject].entry(CostPart::Call(callee)).or_default();
            part.cost += &charged;
        }
    }

    let mut breakdowns = members.finish(analysis, parts, line_buckets);
    for (breakdown, charged) in breakdowns.iter_mut().zip(by_line) {
        // How a line's cost divides among its calls can be a guess where their sum is not.
        breakdown.cost.estimated = charged.estimated;
    }
    breakdowns
}

impl Members {
    /// For one subject. `part_of` gives the part of each site that is in it.
    fn of_one(analysis: &Analysis, part_of: impl Fn(&Site) -> Option<CostPart>) -> Self {
        let member = |site| part_of(site).map(|part| Member { subject: 0, part });
        Self {
            subject_count: 1,
            of_site: analysis.profile.sites.iter().map(member).collect(),
        }
    }

    fn sites(&self) -> impl Iterator<Item = usize> {
        (0..self.of_site.len()).filter(|&site| self.of_site[site].is_some())
    }

    fn subject_of(&self, edge: &Edge) -> Option<usize> {
        Some(self.of_site[edge.site.index()]?.subject)
    }

    /// The parts of each subject. Calls are listed, but add nothing to a part's `cost` yet.
    fn parts(&self, analysis: &Analysis) -> Vec<Parts> {
        let mut parts = vec![Parts::new(); self.subject_count];
        for (site, member) in self.of_site.iter().enumerate() {
            if let Some(Member { subject, part }) = *member {
                let sum = parts[subject].entry(part).or_default();
                sum.cost.add_row(analysis.profile.site_costs.row(site));
                if part.is_inlined() {
                    sum.sites.push(site);
                }
            }
        }
        let calls = call_sites::by_callee(analysis, analysis.edges(), |edge| self.subject_of(edge));
        for ((subject, callee), calls) in calls {
            let part = parts[subject].entry(CostPart::Call(callee)).or_default();
            part.call = Some(calls.figures);
        }
        for edge in analysis.edges() {
            if let Some(subject) = self.subject_of(edge)
                && let Some(part) = parts[subject].get_mut(&CostPart::Call(edge.callee))
            {
                part.callees.push(edge.to);
            }
        }
        parts
    }

    fn explain_inlined(&self, analysis: &Analysis) -> Breakdown {
        let sites: Vec<usize> = self.sites().collect();
        let whole = SiteSets::new(analysis, 1).inclusive_cost(&sites);
        self.explain_function(analysis, whole, None)
    }

    /// Divides `whole`, the inclusive cost of the one subject, into parts. `itself` is the subject,
    /// if that is a function which was called.
    fn explain_function(
        &self,
        analysis: &Analysis,
        whole: Costs,
        itself: Option<FunctionId>,
    ) -> Breakdown {
        let hosts = self
            .sites()
            .map(|site| analysis.function_at(&analysis.profile.sites[site]));
        let leads_back = overlap::leading_to(analysis, hosts);

        // The other parts cover every occurrence of the subject, inner ones too. So the calls that
        // can lead back to it get only what is left: the work of the functions in between.
        let mut parts = self.parts(analysis).swap_remove(0);
        let mut left = whole.clone();
        let mut overlapping = Vec::new();
        for (&part, PartCosts { cost, call, .. }) in &mut parts {
            if let (CostPart::Call(callee), Some(call)) = (part, call) {
                if Some(callee) == itself {
                    continue;
                }
                *cost += &call.inclusive;
                if leads_back[callee] {
                    overlapping.push(cost);
                    continue;
                }
            }
            left -= cost;
        }
        overlap::divide_among_calls(analysis, &left, &mut overlapping);

        let buckets = analysis.edges().iter().map(|edge| self.subject_of(edge));
        let mut breakdown = self
            .finish(analysis, vec![parts], buckets.collect())
            .swap_remove(0);
        // How the cost divides among the calls can be a guess where their sum is not.
        breakdown.cost.estimated = whole.estimated;
        breakdown
    }

    /// `buckets` says which subject causes the allocations under each edge.
    fn finish(
        &self,
        analysis: &Analysis,
        parts: Vec<Parts>,
        buckets: Vec<Option<usize>>,
    ) -> Vec<Breakdown> {
        let mut allocations = None;
        if analysis.profile.provenance.recording.has_exact_calls() {
            allocations = allocations::by_bucket(analysis, &buckets, self.subject_count + 1);
        }
        let instructions = facts::count_instructions(analysis, self);

        let mut breakdowns = Vec::with_capacity(parts.len());
        for (subject, parts) in parts.into_iter().enumerate() {
            let mut cost = Costs::default();
            for part in parts.values() {
                cost += &part.cost;
            }
            let blocks = Blocks::of(&analysis.profile, &cost);
            breakdowns.push(Breakdown {
                cost,
                parts: join_instances(analysis, parts),
                facts: Facts {
                    instructions: instructions[subject],
                    allocations: allocations.as_ref().map(|counts| counts[subject]),
                    blocks,
                },
            });
        }
        breakdowns
    }
}

/// The instances of an inlined generic are one part, as they are one call in the source.
fn join_instances(analysis: &Analysis, parts: Parts) -> Vec<Row<CostPart, PartCosts>> {
    let mut rows = Vec::new();
    let mut row_of_label = IndexMap::new();
    for (key, figures) in parts {
        let mut row = rows.len();
        if matches!(key, CostPart::Inlined(_) | CostPart::InlinedStd(_)) {
            row = *row_of_label.entry(key.label(analysis)).or_insert(row);
        }
        match rows.get_mut(row) {
            Some(Row { figures: sum, .. }) => *sum += &figures,
            None => rows.push(Row { key, figures }),
        }
    }
    rows
}
