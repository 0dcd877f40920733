//! The machine code that ran, and what each of its instructions cost.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::SiteId;

/// The part of an executable that ran. It is stored: see `docs/store.md` before changing it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MachineCode {
    /// Unless this is [`Self::X86_64`], the other fields are empty.
    pub architecture: String,
    /// A checksum of all the executable's code. If two runs have the same one, an address means the
    /// same instruction in both.
    pub checksum: u32,
    /// The functions that ran, sorted by address.
    pub functions: Vec<Range<u64>>,
    /// By address, each unbroken series of instructions that ran.
    pub stretches: BTreeMap<u64, Vec<u8>>,
    /// The conditional jumps that guard a panic for an index out of bounds.
    pub bounds_checks: BTreeSet<u64>,
}

impl MachineCode {
    pub const X86_64: &str = "x86_64";

    /// The bytes from `address` to the end of its stretch.
    pub fn bytes_at(&self, address: u64) -> Option<&[u8]> {
        let (&start, bytes) = self.stretches.range(..=address).next_back()?;
        let rest = bytes.get(usize::try_from(address - start).ok()?..)?;
        (!rest.is_empty()).then_some(rest)
    }

    pub fn function_at(&self, address: u64) -> Option<&Range<u64>> {
        let after = self.functions.partition_point(|code| code.start <= address);
        self.functions[..after]
            .last()
            .filter(|code| code.contains(&address))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// The index of the code that holds its bytes.
    pub code: usize,
    pub address: u64,
    /// One of the sites at which it ran. They differ only in their thread and their callers.
    pub site: SiteId,
}

/// The part of one of the profile's calls that one instruction made.
#[derive(Clone, Copy, Debug)]
pub struct InstructionCall {
    pub instruction: usize,
    /// The row of the whole call in the profile's `calls`.
    pub call: usize,
    pub count: i64,
}

#[derive(Debug, Default)]
pub struct Instructions {
    /// One for each saved run that holds any.
    pub codes: Vec<MachineCode>,
    pub list: Vec<Instruction>,
    /// The self cost of each instruction.
    pub costs: Array2<i64>,
    pub calls: Vec<InstructionCall>,
    pub call_costs: Array2<i64>,
}
