//! Reads x86-64 machine code: what kind of instruction something is, and how it is written.

mod bounds_checks;
mod capture;
mod text;

use iced_x86::{
    Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, MemorySizeOptions, Mnemonic,
    OpKind,
};

pub use capture::capture;

/// The instruction with which `bytes` start, given their address.
pub fn decode(bytes: &[u8], address: u64) -> Option<Instruction> {
    let instruction = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).decode();
    (!instruction.is_invalid()).then_some(instruction)
}

/// Where a jump or a call leads, if the instruction itself says.
pub fn branch_target(instruction: &Instruction) -> Option<u64> {
    (instruction.op0_kind() == OpKind::NearBranch64).then(|| instruction.near_branch_target())
}

/// The instruction in Intel's syntax. `target` replaces the operand of a jump or a call.
pub fn spell(instruction: &Instruction, target: Option<&str>) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_space_after_operand_separator(true);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_rip_relative_addresses(true);
    options.set_memory_size_options(MemorySizeOptions::Minimal);

    let mut mnemonic = String::new();
    formatter.format_mnemonic(instruction, &mut mnemonic);
    let mut operands = String::new();
    match target {
        Some(target) => operands.push_str(target),
        None => formatter.format_all_operands(instruction, &mut operands),
    }
    format!("{mnemonic:7} {operands}").trim_end().to_owned()
}

/// Whether it divides integers or floats. The remainder of integers takes the same instruction.
pub fn is_division(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let divisions = [
        Div, Idiv, Divss, Divsd, Divps, Divpd, Vdivss, Vdivsd, Vdivps, Vdivpd, Fdiv, Fdivp, Fdivr,
        Fdivrp, Fidiv, Fidivr,
    ];
    divisions.contains(&instruction.mnemonic())
}

/// Whether it locks memory or is a fence. An atomic load, or a store that is not `SeqCst`, is an
/// ordinary move.
pub fn is_atomic(instruction: &Instruction) -> bool {
    match instruction.mnemonic() {
        Mnemonic::Mfence => true,
        Mnemonic::Xchg => has_memory_operand(instruction),
        _ => instruction.has_lock_prefix(),
    }
}

/// Whether it works on several lanes of a vector register at once.
///
/// Code with single floats uses those registers too, and copies and clears them whole. So neither
/// of these counts.
pub fn is_vector(instruction: &Instruction) -> bool {
    let mut registers = (0..instruction.op_count()).map(|operand| instruction.op_register(operand));
    if !registers.any(|register| register.is_vector_register()) {
        return false;
    }
    // This is the size of what it reads, even if that is in a register.
    let operand = instruction.memory_size();
    let is_scalar = !operand.is_packed() && (1..=8).contains(&operand.size());
    !is_scalar && !is_register_copy(instruction) && !clears_register(instruction)
}

fn is_register_copy(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let moves = [
        Movaps, Movapd, Movdqa, Movd, Movq, Movss, Movsd, Vmovaps, Vmovapd, Vmovdqa, Vmovd, Vmovq,
        Vmovss, Vmovsd,
    ];
    moves.contains(&instruction.mnemonic()) && !has_memory_operand(instruction)
}

fn clears_register(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let last = instruction.op_count().saturating_sub(1);
    matches!(
        instruction.mnemonic(),
        Xorps | Xorpd | Pxor | Vxorps | Vxorpd | Vpxor
    ) && instruction.op_register(last) == instruction.op_register(last - 1)
}

fn has_memory_operand(instruction: &Instruction) -> bool {
    instruction.op_kinds().any(|kind| kind == OpKind::Memory)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_are_told_by_kind() {
        let cases: [(&[u8], &str, &str); 12] = [
            (b"\xf7\xf1", "div     ecx", "division"),
            (b"\xf2\x0f\x5e\xc1", "divsd   xmm0, xmm1", "division"),
            (b"\x66\x0f\x5e\xc1", "divpd   xmm0, xmm1", "division vector"),
            (b"\xf0\x48\xff\x07", "lock inc qword ptr [rdi]", "atomic"),
            (b"\x48\x87\x07", "xchg    [rdi], rax", "atomic"),
            (b"\x48\x87\xd9", "xchg    rcx, rbx", ""),
            (b"\x66\x0f\xfe\xc1", "paddd   xmm0, xmm1", "vector"),
            (b"\x0f\x10\x07", "movups  xmm0, [rdi]", "vector"),
            (b"\xc5\xfd\xd7\xc0", "vpmovmskb eax, ymm0", "vector"),
            (b"\xf2\x0f\x58\x07", "addsd   xmm0, [rdi]", ""),
            (b"\x0f\x28\xc1", "movaps  xmm0, xmm1", ""),
            (b"\x0f\x57\xc0", "xorps   xmm0, xmm0", ""),
        ];
        for (bytes, text, expected) in cases {
            let instruction = decode(bytes, 0).unwrap();
            let kinds = [
                ("division", is_division(&instruction)),
                ("atomic", is_atomic(&instruction)),
                ("vector", is_vector(&instruction)),
            ];
            let kinds: Vec<&str> = kinds
                .iter()
                .filter(|kind| kind.1)
                .map(|kind| kind.0)
                .collect();
            assert_eq!(
                (spell(&instruction, None), kinds.join(" ")),
                (text.into(), expected.into())
            );
        }
    }
}
