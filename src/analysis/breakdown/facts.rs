//! Counts how often some kinds of instruction ran. `source/x86` says what each kind is.

use std::iter::zip;

use foldhash::HashMap;

use super::Members;
use crate::analysis::heap::blocks::Blocks;
use crate::analysis::{Analysis, Figure};
use crate::profile::Id;
use crate::source::x86;

/// No instruction divides 128-bit integers or takes the remainder of floats. The compiler calls
/// these instead.
const DIVISION_ROUTINES: [&str; 6] = [
    "__udivti3",
    "__divti3",
    "__umodti3",
    "__modti3",
    "fmod",
    "fmodf",
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// `None` unless the profile has the machine code of all of the subject.
    pub instructions: Option<InstructionCounts>,
    /// Includes those inside the subject's calls. `None` unless the profile's call counts are exact.
    pub allocations: Option<Figure>,
    /// `None` unless the profile is of the heap.
    pub blocks: Option<Blocks>,
}

/// Executions in a subject's own and inlined code.
#[derive(Clone, Copy, Debug, Default)]
pub struct InstructionCounts {
    pub bounds_checks: i64,
    pub divisions: i64,
    pub vector_instructions: i64,
    pub atomics: i64,
}

/// The counts for each subject, or `None` for one with instructions that could not be decoded.
pub fn count_instructions(
    analysis: &Analysis,
    members: &Members,
) -> Vec<Option<InstructionCounts>> {
    let profile = &analysis.profile;
    let instructions = &profile.instructions;
    let executions = match profile.events.position("Ir") {
        Some(column) if !instructions.list.is_empty() => column,
        _ => return vec![None; members.subject_count],
    };

    let mut unaccounted = vec![0; members.subject_count];
    for (member, &count) in zip(&members.of_site, profile.site_costs.column(executions)) {
        if let Some(member) = member {
            unaccounted[member.subject] += count;
        }
    }
    let mut counts = vec![InstructionCounts::default(); members.subject_count];
    for (listed, &count) in zip(&instructions.list, instructions.costs.column(executions)) {
        let code = &instructions.codes[listed.code];
        if let Some(member) = members.of_site[listed.site.index()]
            && let Some(bytes) = code.bytes_at(listed.address)
            && let Some(instruction) = x86::decode(bytes, listed.address)
        {
            unaccounted[member.subject] -= count;
            let counts = &mut counts[member.subject];
            counts.bounds_checks += count * i64::from(code.bounds_checks.contains(&listed.address));
            counts.divisions += count * i64::from(x86::is_division(&instruction));
            counts.vector_instructions += count * i64::from(x86::is_vector(&instruction));
            counts.atomics += count * i64::from(x86::is_atomic(&instruction));
        }
    }
    for (index, calls) in calls_that_divide(analysis) {
        if let Some(member) = members.of_site[instructions.list[index].site.index()] {
            // After a toggle, the calls can include some from outside the measured part.
            counts[member.subject].divisions += calls.min(instructions.costs[[index, executions]]);
        }
    }
    zip(counts, unaccounted)
        .map(|(counts, unaccounted)| (unaccounted == 0).then_some(counts))
        .collect()
}

/// By instruction, how often it called one of the [`DIVISION_ROUTINES`].
fn calls_that_divide(analysis: &Analysis) -> HashMap<usize, i64> {
    let (profile, functions) = (&analysis.profile, &analysis.functions);
    let is_routine = |function| {
        let name = functions.name(function);
        let name = name
            .strip_prefix("compiler_builtins::")
            .map_or(name, |path| path.rsplit("::").next().unwrap_or(path));
        DIVISION_ROUTINES.contains(&name.split('@').next().unwrap_or(name))
    };
    let divides: Vec<bool> = functions.ids().map(is_routine).collect();

    let mut counts = HashMap::default();
    for call in &profile.instructions.calls {
        if divides[functions.of_node[profile.calls[call.call].callee]] {
            *counts.entry(call.instruction).or_default() += call.count;
        }
    }
    counts
}
