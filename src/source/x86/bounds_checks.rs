//! Finds bounds checks: the conditional jumps with one way that leads straight to an index's panic.

use foldhash::HashSet;
use iced_x86::{FlowControl, Instruction};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use super::branch_target;
use super::text::Text;

/// What std calls for an index, or a range of indexes, that is out of bounds.
const PANICS: [&str; 12] = [
    "panic_bounds_check",
    "slice_index_fail",
    "slice_start_index_len_fail",
    "slice_end_index_len_fail",
    "slice_index_order_fail",
    "slice_start_index_overflow_fail",
    "slice_end_index_overflow_fail",
    "slice_error_fail",
    "str_index_overflow_fail",
    // These are nested in methods of `Vec`.
    "insert13assert_failed",
    "remove13assert_failed",
    "split_off13assert_failed",
];
/// `VecDeque` and `split_at` panic in a general way, so only their messages give them away.
const MESSAGES: [&str; 5] = [
    "Out of bounds access",
    "index out of bounds",
    "assertion failed: i < self.len()",
    "assertion failed: j < self.len()",
    "mid > len",
];
/// The code between a failed check and its panic only loads the arguments, so it is at most this
/// long.
const MOST_INSTRUCTIONS: usize = 24;

pub struct Panics<'a> {
    /// The addresses of the [`PANICS`], and of the slots in the GOT that point to them.
    addresses: HashSet<u64>,
    /// The section that holds the [`MESSAGES`].
    constants: Option<object::Section<'a, 'a>>,
}

impl<'a> Panics<'a> {
    pub fn find(file: &'a object::File<'a>, symbols: &object::File) -> Self {
        let mut functions = HashSet::default();
        for symbol in symbols.symbols() {
            if symbol.is_definition() && symbol.name().is_ok_and(is_panic) {
                functions.insert(symbol.address());
            }
        }

        let mut addresses = functions.clone();
        for (slot, relocation) in file.dynamic_relocations().into_iter().flatten() {
            let is_relative = relocation.target() == RelocationTarget::Absolute;
            if is_relative && functions.contains(&relocation.addend().cast_unsigned()) {
                addresses.insert(slot);
            }
        }
        // In an executable with a fixed address, the linker has filled the slots in.
        if let Some(got) = file.section_by_name(".got") {
            let (slots, _) = got.data().unwrap_or_default().as_chunks();
            for (slot, &bytes) in (got.address()..).step_by(8).zip(slots) {
                if functions.contains(&u64::from_le_bytes(bytes)) {
                    addresses.insert(slot);
                }
            }
        }
        Self {
            addresses,
            constants: file.section_by_name(".rodata"),
        }
    }

    pub fn are_guarded_by(&self, jump: &Instruction, text: &Text) -> bool {
        jump.flow_control() == FlowControl::ConditionalBranch
            && [jump.near_branch_target(), jump.next_ip()]
                .into_iter()
                .any(|way| self.are_reached_from(way, text))
    }

    /// Whether the first call from `address` on is a panic, with no decision before it.
    fn are_reached_from(&self, mut address: u64, text: &Text) -> bool {
        // An unoptimised build loads the function's address first, and calls the register.
        let mut has_loaded_panic = false;
        let mut has_loaded_message = false;
        for _ in 0..MOST_INSTRUCTIONS {
            let Some(instruction) = text.instruction_at(address) else {
                return false;
            };
            let mentioned = mentioned_address(&instruction);
            let is_panic = mentioned.is_some_and(|at| self.addresses.contains(&at));
            has_loaded_message |= mentioned.is_some_and(|at| self.is_message(at));
            has_loaded_panic |= is_panic;
            address = match instruction.flow_control() {
                FlowControl::Next => instruction.next_ip(),
                FlowControl::UnconditionalBranch if !is_panic => instruction.near_branch_target(),
                FlowControl::Call | FlowControl::IndirectCall if has_loaded_message => return true,
                FlowControl::IndirectCall => return has_loaded_panic,
                _ => return is_panic,
            };
        }
        false
    }

    fn is_message(&self, address: u64) -> bool {
        let Some(constants) = &self.constants else {
            return false;
        };
        MESSAGES.iter().any(|message| {
            let found = constants.data_range(address, message.len() as u64);
            found == Ok(Some(message.as_bytes()))
        })
    }
}

/// Both manglings have a name's segments as plain text, each after its length.
fn is_panic(mangled: &str) -> bool {
    let is_std = mangled.contains("4core") || mangled.contains("5alloc");
    is_std && PANICS.iter().any(|panic| mangled.contains(panic))
}

fn mentioned_address(instruction: &Instruction) -> Option<u64> {
    if instruction.is_ip_rel_memory_operand() {
        return Some(instruction.ip_rel_memory_address());
    }
    branch_target(instruction)
}
