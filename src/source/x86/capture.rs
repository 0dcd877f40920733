//! Takes the instructions that ran out of an executable, so that a saved run does not need it.

use std::collections::BTreeSet;

use object::{Architecture, Object};

use super::bounds_checks::Panics;
use super::text::Text;
use crate::profile::MachineCode;
use crate::source::executable::Executable;

/// The code at `addresses`. `symbols` is the executable itself, or its separate debug file.
pub fn capture(
    executable: &Executable,
    symbols: &Executable,
    addresses: &BTreeSet<u64>,
) -> Option<MachineCode> {
    let file = executable.object()?;
    if file.architecture() != Architecture::X86_64 {
        return Some(MachineCode {
            architecture: format!("{:?}", file.architecture()).to_lowercase(),
            ..MachineCode::default()
        });
    }

    let text = Text::new(&file);
    let mut code = MachineCode {
        architecture: MachineCode::X86_64.to_owned(),
        checksum: text.checksum(),
        functions: symbols.function_ranges(),
        ..MachineCode::default()
    };
    code.functions
        .retain(|function| addresses.range(function.clone()).next().is_some());

    let panics = Panics::find(&file, &symbols.object()?);
    let mut stretch = 0..0;
    for &address in addresses {
        let Some(instruction) = text.instruction_at(address) else {
            continue;
        };
        if panics.are_guarded_by(&instruction, &text) {
            code.bounds_checks.insert(address);
        }
        if address != stretch.end {
            stretch.start = address;
        }
        stretch.end = instruction.next_ip();
        let bytes = &text.bytes_at(address)?[..instruction.len()];
        code.stretches
            .entry(stretch.start)
            .or_default()
            .extend(bytes);
    }
    Some(code)
}
