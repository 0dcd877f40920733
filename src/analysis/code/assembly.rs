//! The instructions that ran, by function, each with its line, its cost and what it called.

use std::collections::BTreeMap;
use std::ops::Range;

use super::attribution::Attribution;
use crate::analysis::breakdown::CostPart;
use crate::analysis::calls::graph::Lists;
use crate::analysis::calls::under_way::{charged_calls, is_under_way};
use crate::analysis::overlap::add_calls;
use crate::analysis::{Analysis, CallCosts, Costs, Edge, FunctionId, Place};
use crate::profile::{Id, Site};
use crate::source::x86;

/// The code of one symbol. A generic function has one for each of its instances.
pub struct Body {
    pub function: FunctionId,
    addresses: Range<u64>,
    /// Indexes into the profile's instructions, in the order of their addresses.
    instructions: Vec<usize>,
}

pub struct Disassembled {
    pub address: u64,
    /// The number of its label, if a jump leads here.
    pub label: Option<usize>,
    pub text: String,
    pub place: Place,
    /// What the line inlined to get this instruction.
    pub inlined: Option<CostPart>,
    pub own: Costs,
    /// `None` unless it called something.
    pub callees: Option<Costs>,
    pub is_bounds_check: bool,
    /// It is a jump to code that never ran.
    pub is_never_taken: bool,
    /// The code right before it never ran.
    pub follows_gap: bool,
}

pub struct Assembly<'a> {
    analysis: &'a Analysis,
    pub bodies: Vec<Body>,
    calls_by_instruction: Lists,
    /// The edge of each of the profile's calls.
    edges: Vec<Option<&'a Edge>>,
    /// What stands for the cost of a call that was under way, by its row.
    charges: BTreeMap<usize, Costs>,
}

impl<'a> Assembly<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        let instructions = &analysis.profile.instructions;
        let mut bodies: BTreeMap<(u32, u64), Body> = BTreeMap::new();
        for (index, instruction) in instructions.list.iter().enumerate() {
            let code = &instructions.codes[instruction.code];
            let Some(addresses) = code.function_at(instruction.address) else {
                continue;
            };
            let body = bodies
                .entry((code.checksum, addresses.start))
                .or_insert_with(|| Body {
                    function: analysis.function_at(&analysis.profile.sites[instruction.site]),
                    addresses: addresses.clone(),
                    instructions: Vec::new(),
                });
            body.instructions.push(index);
        }
        for body in bodies.values_mut() {
            body.instructions
                .sort_by_key(|&index| instructions.list[index].address);
        }

        let mut edges = vec![None; analysis.profile.calls.len()];
        for edge in analysis.edges() {
            edges[edge.row] = Some(edge);
        }
        let callers = instructions.calls.iter().map(|call| Some(call.instruction));
        Self {
            analysis,
            bodies: bodies.into_values().collect(),
            calls_by_instruction: Lists::new(instructions.list.len(), callers),
            edges,
            charges: charged_calls(analysis)
                .into_iter()
                .map(|(edge, charge)| (edge.row, charge))
                .collect(),
        }
    }

    /// The site and the self cost of each of a body's instructions.
    pub fn costs(&self, body: &Body) -> impl Iterator<Item = (&'a Site, Costs)> {
        let profile = &self.analysis.profile;
        body.instructions.iter().map(|&index| {
            let site = &profile.sites[profile.instructions.list[index].site.index()];
            (site, Costs::exact(profile.instructions.costs.row(index)))
        })
    }

    /// One for each of a body's instructions.
    pub fn disassemble(&self, body: &Body, attribution: &Attribution) -> Vec<Disassembled> {
        let instructions = &self.analysis.profile.instructions;
        let mut decoded = Vec::with_capacity(body.instructions.len());
        for &index in &body.instructions {
            let listed = instructions.list[index];
            let bytes = instructions.codes[listed.code].bytes_at(listed.address);
            decoded.push(bytes.and_then(|bytes| x86::decode(bytes, listed.address)));
        }
        let known = decoded.iter().flatten();
        let mut targets: Vec<u64> = known.filter_map(x86::branch_target).collect();
        targets.retain(|target| body.addresses.contains(target));
        targets.sort_unstable();
        targets.dedup();

        let mut lines = Vec::with_capacity(decoded.len());
        let mut next_address = body.addresses.start;
        for ((&index, instruction), (site, own)) in
            body.instructions.iter().zip(decoded).zip(self.costs(body))
        {
            let listed = instructions.list[index];
            let calls = self.calls(index);
            let target = instruction.as_ref().and_then(x86::branch_target);
            let target_label = target.and_then(|target| label_at(&targets, target));
            let operand = self.callee_names(&calls).or(target_label.map(label_name));
            let place = attribution.anyones_code(site).place;
            let part = CostPart::of_line(self.analysis, site, place);
            let code = &instructions.codes[listed.code];
            lines.push(Disassembled {
                address: listed.address,
                label: label_at(&targets, listed.address),
                text: match &instruction {
                    Some(instruction) => x86::spell(instruction, operand.as_deref()),
                    None => "(not an instruction)".to_owned(),
                },
                place,
                inlined: part.is_inlined().then_some(part),
                own,
                callees: sum_of_calls(&calls),
                is_bounds_check: code.bounds_checks.contains(&listed.address),
                is_never_taken: target.is_some_and(|target| self.never_ran(body, target)),
                follows_gap: listed.address != next_address,
            });
            next_address = instruction.map_or(listed.address, |instruction| instruction.next_ip());
        }
        lines
    }

    fn never_ran(&self, body: &Body, address: u64) -> bool {
        let list = &self.analysis.profile.instructions.list;
        let found = body
            .instructions
            .binary_search_by_key(&address, |&index| list[index].address);
        body.addresses.contains(&address) && found.is_err()
    }

    /// An instruction's calls by callee. Only one through a pointer has several.
    fn calls(&self, instruction: usize) -> BTreeMap<FunctionId, CallCosts> {
        let instructions = &self.analysis.profile.instructions;
        let mut calls: BTreeMap<FunctionId, CallCosts> = BTreeMap::new();
        for &index in self.calls_by_instruction.of(instruction) {
            let call = instructions.calls[index];
            let Some(edge) = self.edges[call.call] else {
                continue;
            };
            let sum = calls.entry(edge.callee).or_default();
            let costs = instructions.call_costs.row(index);
            if !is_under_way(self.analysis, edge) {
                add_calls(self.analysis, sum, edge, call.count, costs);
            } else if let Some(charge) = self.charges.get(&edge.row) {
                sum.inclusive += charge;
            }
        }
        calls
    }

    /// The function that was called most often, and how many others there were.
    fn callee_names(&self, calls: &BTreeMap<FunctionId, CallCosts>) -> Option<String> {
        let (&callee, _) = calls
            .iter()
            .max_by_key(|(_, figures)| figures.calls.value)?;
        let label = self.analysis.label(callee);
        Some(match calls.len() {
            1 => label.to_owned(),
            count => format!("{label}, or {} more", count - 1),
        })
    }
}

fn sum_of_calls(calls: &BTreeMap<FunctionId, CallCosts>) -> Option<Costs> {
    let mut sum: Option<Costs> = None;
    for call in calls.values() {
        *sum.get_or_insert_default() += &call.inclusive;
    }
    sum
}

/// Labels are numbered from 1, in the order of their addresses.
fn label_at(targets: &[u64], address: u64) -> Option<usize> {
    Some(targets.binary_search(&address).ok()? + 1)
}

pub fn label_name(number: usize) -> String {
    format!(".L{number}")
}
