//! What the cost of a line or a function is made of: its own code, what was inlined, and its calls.
//!
//! The parts sum to a figure that another view shows. For a line it is the cost that `--mine`
//! charges to it, and for a function its inclusive cost.

mod facts;
mod part;

use std::collections::BTreeMap;
use std::ops::AddAssign;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

pub use facts::{Facts, InstructionCounts};
pub use part::Part;

use super::apportion::apportion;
use super::attribution::Attribution;
use super::call_sites;
use super::{
    Analysis, CallCosts, Costs, Edge, Figure, FunctionId, NameId, Place, Row, allocations, charges,
};
use crate::profile::{Id, Site};

/// What is broken down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A line of the user's.
    Line(Place),
    Function(FunctionId),
    /// A function that exists only inlined into others.
    Inlined(NameId),
}

pub struct Breakdown {
    pub cost: Costs,
    pub parts: Vec<Row<Part, PartCosts>>,
    pub facts: Facts,
}

#[derive(Clone, Debug, Default)]
pub struct PartCosts {
    /// What it adds to the subject's cost.
    pub cost: Costs,
    /// For a call: all that it cost, which includes any code of the user's that it ran.
    pub call: Option<CallCosts>,
}

impl AddAssign<&Self> for PartCosts {
    fn add_assign(&mut self, other: &Self) {
        self.cost += &other.cost;
    }
}

/// Which of some subjects each site is in.
struct Members {
    subject_count: usize,
    of_site: Vec<Option<Member>>,
}

#[derive(Clone, Copy)]
struct Member {
    subject: usize,
    part: Part,
}

type Parts = BTreeMap<Part, PartCosts>;

pub fn of(analysis: &Analysis, subject: Subject) -> Breakdown {
    let functions = &analysis.functions;
    match subject {
        Subject::Line(place) => of_lines(analysis, &[place]).swap_remove(0),
        Subject::Function(function) => {
            let name = functions.get(function).name;
            let members = Members::of_function(analysis, name, analysis.place(function), |site| {
                analysis.function_at(site) == function
            });
            let mut parts = members.inclusive_parts(analysis);
            count_recursion_once(analysis, function, &mut parts);
            members.finish_function(analysis, parts)
        }
        Subject::Inlined(name) => {
            let members = Members::of_function(analysis, name, Place::default(), |site| {
                let mut frames = analysis.profile.inlining.stack(site.frame);
                frames.any(|frame| functions.declared_name(frame.function) == name)
            });
            let parts = members.inclusive_parts(analysis);
            members.finish_function(analysis, parts)
        }
    }
}

/// One for each of `places`, which must be distinct. Many take little longer than one.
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
                part: Part::of_line(analysis, site, place),
            })
        }));
    }

    // The last bucket stands for all the user's other lines.
    let line_buckets: Vec<Option<usize>> = analysis
        .edges()
        .iter()
        .map(|edge| is_users[edge.site].then(|| members.subject_of(edge).unwrap_or(places.len())))
        .collect();
    let is_charged = |site: usize| !is_users[site];
    let by_line = charges::to_callers(analysis, &line_buckets, places.len() + 1, is_charged);

    let mut parts = members.parts(analysis);
    let mut calls = IndexSet::new();
    let mut call_buckets = Vec::with_capacity(line_buckets.len());
    for (edge, line) in analysis.edges().iter().zip(&line_buckets) {
        let call = members
            .subject_of(edge)
            .map(|subject| (subject, edge.callee));
        call_buckets.push(line.map(|_| calls.insert_full(call).0));
    }
    let by_call = charges::to_callers(analysis, &call_buckets, calls.len(), is_charged);
    for (call, charged) in calls.into_iter().zip(by_call) {
        if let Some((subject, callee)) = call {
            parts[subject].entry(Part::Call(callee)).or_default().cost += &charged;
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
    fn of_function(
        analysis: &Analysis,
        name: NameId,
        declared: Place,
        contains: impl Fn(&Site) -> bool,
    ) -> Self {
        let of_site = analysis.profile.sites.iter().map(|site| {
            contains(site).then(|| Member {
                subject: 0,
                part: Part::of_function(analysis, site, name, declared.file),
            })
        });
        Self {
            subject_count: 1,
            of_site: of_site.collect(),
        }
    }

    fn subject_of(&self, edge: &Edge) -> Option<usize> {
        Some(self.of_site[edge.site.index()]?.subject)
    }

    /// The parts of each subject. What a call led to is not yet in its cost.
    fn parts(&self, analysis: &Analysis) -> Vec<Parts> {
        let mut parts = vec![Parts::new(); self.subject_count];
        for (member, costs) in self.of_site.iter().zip(analysis.profile.site_costs.rows()) {
            if let Some(Member { subject, part }) = *member {
                parts[subject].entry(part).or_default().cost.add_row(costs);
            }
        }
        for (subject, calls) in call_sites::by_caller(analysis, |edge| self.subject_of(edge)) {
            let part = Part::Call(calls.edge.callee);
            let part = parts[subject].entry(part).or_default();
            calls.add_to(analysis, part.call.get_or_insert_default());
        }
        parts
    }

    /// The parts of the one subject, where a call costs all that it led to.
    fn inclusive_parts(&self, analysis: &Analysis) -> Parts {
        let mut parts = self.parts(analysis).swap_remove(0);
        for PartCosts { cost, call } in parts.values_mut() {
            if let Some(call) = call {
                *cost += &call.inclusive;
            }
        }
        parts
    }

    fn finish_function(&self, analysis: &Analysis, parts: Parts) -> Breakdown {
        let buckets = analysis.edges().iter().map(|edge| self.subject_of(edge));
        self.finish(analysis, vec![parts], buckets.collect())
            .swap_remove(0)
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
            breakdowns.push(Breakdown {
                cost,
                parts: join_instances(analysis, parts),
                facts: Facts {
                    instructions: instructions[subject],
                    allocations: allocations.as_ref().map(|counts| counts[subject]),
                },
            });
        }
        breakdowns
    }
}

/// The instances of an inlined generic are one part, as they are one call in the source.
fn join_instances(analysis: &Analysis, parts: Parts) -> Vec<Row<Part, PartCosts>> {
    let mut rows = Vec::new();
    let mut row_of_label = IndexMap::new();
    for (key, figures) in parts {
        let mut row = rows.len();
        if matches!(key, Part::Inlined(_) | Part::InlinedStd(_)) {
            row = *row_of_label.entry(key.label(analysis)).or_insert(row);
        }
        match rows.get_mut(row) {
            Some(Row { figures: sum, .. }) => *sum += &figures,
            None => rows.push(Row { key, figures }),
        }
    }
    rows
}

/// The other parts hold every level of a recursion. So the calls that lead back to the function
/// share only what is left of its inclusive cost: the work of the cycle's other members.
fn count_recursion_once(analysis: &Analysis, function: FunctionId, parts: &mut Parts) {
    let cycle = &analysis.graph.cycles.of;
    let mut others = Costs::default();
    let mut recursive = Vec::new();
    for (&part, figures) in parts {
        match part {
            Part::Call(callee) if callee == function => figures.cost = Costs::default(),
            Part::Call(callee) if cycle[callee] == cycle[function] => recursive.push(figures),
            _ => others += &figures.cost,
        }
    }

    let inclusive = analysis.inclusive_cost(function);
    let is_guess = inclusive.estimated || recursive.len() > 1;
    let mut shares = vec![Costs::default(); recursive.len()];
    for (column, event) in analysis.profile.events.recorded().iter().enumerate() {
        let left = inclusive
            .of(event)
            .value
            .saturating_sub(others.of(event).value)
            .max(0);
        let weights: Vec<i64> = recursive
            .iter()
            .map(|call| call.cost.of(event).value.max(1))
            .collect();
        for (costs, share) in shares.iter_mut().zip(apportion(left, &weights)) {
            costs.add_to_event(column, Figure::new(share, is_guess));
        }
    }
    for (call, share) in recursive.into_iter().zip(shares) {
        call.cost = share;
    }
}
