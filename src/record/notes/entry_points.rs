//! Finds the functions of jemalloc and mimalloc that a program's Rust code refers to.
//!
//! The symbol table cannot tell, because it also has the functions that the allocator calls itself.
//! So this looks for their addresses: in the table through which Rust calls foreign functions, and
//! in the instructions that the linker has made direct.

use std::collections::{BTreeMap, BTreeSet};

use object::{Architecture, Object, ObjectSection};

use crate::source::executable::Executable;

const PREFIXES: [&str; 2] = ["mi_", "_rjem_"];
/// Jemalloc gives this prefix to its internal functions.
const INTERNAL: &str = "_rjem_je_";

/// The names of each such function. One has several where identical functions were merged.
pub fn in_use(executable: &Executable) -> Option<Vec<Vec<String>>> {
    let object = executable.object()?;
    let text = object.section_by_name(".text")?;
    let mut candidates = BTreeMap::new();
    let mut rust_code = Vec::new();
    for (code, names) in executable.functions() {
        if names.iter().any(|name| is_of_an_allocator(name)) {
            candidates.insert(code.start, names);
        } else if names.iter().any(|name| is_rust(name))
            && let Ok(Some(bytes)) = text.data_range(code.start, code.end - code.start)
        {
            rust_code.push((code.start, bytes));
        }
    }

    let mut targets = addresses_in_table(&object);
    for (start, bytes) in rust_code {
        let found = match object.architecture() {
            Architecture::X86_64 => x86_targets(start, bytes),
            Architecture::Aarch64 => arm_targets(start, bytes),
            _ => Vec::new(),
        };
        targets.extend(found.iter().filter(|to| candidates.contains_key(to)));
    }
    candidates.retain(|address, _| targets.contains(address));
    Some(candidates.into_values().collect())
}

fn is_of_an_allocator(name: &str) -> bool {
    let has_prefix = PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    has_prefix && !name.starts_with(INTERNAL) && !is_rust(name)
}

fn is_rust(name: &str) -> bool {
    name.contains("::") || name.starts_with("__rust_") || name.starts_with("__rg_")
}

/// A slot of the global offset table holds its address, or else a relocation gives it one.
fn addresses_in_table(object: &object::File) -> BTreeSet<u64> {
    let mut addresses = BTreeSet::new();
    let Some(table) = object.section_by_name(".got") else {
        return addresses;
    };
    let (slots, _) = table.data().unwrap_or_default().as_chunks();
    addresses.extend(slots.iter().map(|&slot| u64::from_le_bytes(slot)));
    for (place, relocation) in object.dynamic_relocations().into_iter().flatten() {
        if place.wrapping_sub(table.address()) < table.size() {
            addresses.insert(relocation.addend() as u64);
        }
    }
    addresses
}

/// Where each `call`, `jmp` and `lea` leads. Other bytes may look like one of these, but they
/// hardly ever lead to the very start of a function.
fn x86_targets(start: u64, code: &[u8]) -> Vec<u64> {
    let mut targets = Vec::new();
    for offset in 0..code.len() {
        let (length, distance) = match code[offset..] {
            [0xe8 | 0xe9, a, b, c, d, ..] => (5, [a, b, c, d]),
            [0x8d, operands, a, b, c, d, ..] if operands & 0xc7 == 5 => (6, [a, b, c, d]),
            _ => continue,
        };
        let next = start.wrapping_add(offset as u64 + length);
        targets.push(next.wrapping_add_signed(i32::from_le_bytes(distance).into()));
    }
    targets
}

/// Where each `bl` and `b` leads. Their low 26 bits are a signed count of instructions.
fn arm_targets(start: u64, code: &[u8]) -> Vec<u64> {
    let mut targets = Vec::new();
    for (index, &bytes) in code.as_chunks().0.iter().enumerate() {
        let instruction = i32::from_le_bytes(bytes);
        if (instruction >> 26) & 0x1f == 5 {
            let distance = i64::from(instruction << 6 >> 6);
            targets.push(start.wrapping_add_signed(4 * (index as i64 + distance)));
        }
    }
    targets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn direct_calls_are_followed_in_both_directions() {
        let x86 = [0x90, 0xe8, 0x10, 0, 0, 0, 0xe9, 0xf0, 0xff, 0xff, 0xff];
        assert_eq!(x86_targets(0x100, &x86), [0x116, 0xfb]);
        let arm = [0xd503_201f_u32, 0x9400_0004, 0x17ff_fffc].map(u32::to_le_bytes);
        assert_eq!(arm_targets(0x100, arm.as_flattened()), [0x114, 0xf8]);
    }
}
