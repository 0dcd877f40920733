//! Resolves the addresses that ran to inline frames, through the executable's DWARF.
//!
//! Valgrind gives an instruction only the line that it came from. After inlining, that is often a
//! line of std's. DWARF also knows the chain of inlined calls that led there, and so the user's
//! line that caused it.

mod closures;
mod declarations;
mod frames;
mod process;
mod sections;
mod symbolizer;

use std::ops::Range;

use super::executable::Executable;
use super::symbol::{Symbol, normalise};
use super::x86;
use crate::profile::{DebugInfo, DeclarationId, Inlining, NodeId, Profile};
use frames::Resolver;
pub use frames::SourceFunction;
pub use symbolizer::Symbolizer;

pub struct Resolved {
    pub debug: DebugInfo,
    /// Some split debug info was missing, and with it the inline frames that it holds.
    pub is_incomplete: bool,
}

/// `symbols` is the executable itself, or its separate debug file.
fn resolve(
    executable: &Executable,
    symbols: &Executable,
    mut resolver: Resolver,
    profile: &Profile,
    code_lines: bool,
) -> Option<Resolved> {
    let mut debug = DebugInfo {
        object: executable.path.to_string_lossy().into_owned(),
        ..DebugInfo::default()
    };
    if profile.capabilities().whole_stacks {
        process::add_frames(&mut debug, &mut resolver, symbols, profile);
    } else {
        let instructions = instructions_in(&debug.object, profile);
        add_frames(&mut debug, &mut resolver, &instructions, profile);
        for code in symbols.function_ranges() {
            let ran = instructions_within(&code, &instructions);
            if ran.is_empty() {
                continue;
            }
            let addresses = ran.iter().map(|instruction| instruction.address);
            if let Some(closure) = closures::find(&mut resolver, addresses) {
                debug.closures.push((code.clone(), closure));
            }
            if code_lines {
                debug.inlining.code_lines.extend(resolver.lines_in(code));
            }
        }
        let addresses = instructions.iter().map(|instruction| instruction.address);
        debug.code = x86::capture(executable, symbols, &addresses.collect());
    }

    let is_incomplete = resolver.is_incomplete();
    resolver.move_tables_into(&mut debug);
    if debug.inlining.frames.is_empty() {
        return None;
    }
    Some(Resolved {
        debug,
        is_incomplete,
    })
}

/// An instruction that ran, and the function that the profile has it in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Instruction {
    address: u64,
    node: NodeId,
}

/// The instructions of one object that ran, sorted by address and each only once.
fn instructions_in(object: &str, profile: &Profile) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    for &(node, address) in &profile.addresses {
        if profile.objects.get(profile.nodes[node].object) == object {
            instructions.push(Instruction { address, node });
        }
    }
    instructions.sort_unstable();
    instructions.dedup_by_key(|instruction| instruction.address);
    instructions
}

fn instructions_within<'a>(code: &Range<u64>, all: &'a [Instruction]) -> &'a [Instruction] {
    let start = all.partition_point(|instruction| instruction.address < code.start);
    let end = all.partition_point(|instruction| instruction.address < code.end);
    &all[start..end]
}

/// Notes the frame of each instruction, and the declaration of each function that ran.
fn add_frames(
    debug: &mut DebugInfo,
    resolver: &mut Resolver,
    instructions: &[Instruction],
    profile: &Profile,
) {
    let mut is_declared = vec![false; profile.nodes.len()];
    for &Instruction { address, node } in instructions {
        let frame = resolver.frame(address);
        debug.addresses.push((address, frame));
        if !is_declared[node]
            && let Some(outermost) = resolver.stack(frame).last()
        {
            is_declared[node] = true;
            let symbol = profile.symbols.get(profile.nodes[node].symbol);
            declare(&mut debug.inlining, resolver, symbol, outermost.function);
        }
    }
    // An entry holds until the next one, so only a change of frame needs one.
    debug.addresses.dedup_by_key(|&mut (_, frame)| frame);
}

fn declare(inlining: &mut Inlining, resolver: &Resolver, symbol: &str, function: DeclarationId) {
    let name = normalise(Symbol::split(symbol).name).into_owned();
    let known = inlining.declared.entry(name).or_insert(function);
    // Where namesakes are not told apart, the first in the source stands for them all.
    if resolver.declaration(function).line < resolver.declaration(*known).line {
        *known = function;
    }
}
