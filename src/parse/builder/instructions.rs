//! Sums the cost of each instruction whose machine code is known, over all its callers and threads.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ndarray::Array2;
use smallvec::SmallVec;

use crate::parse::error::Problem;
use crate::parse::limits;
use crate::profile::{Instruction, InstructionCall, Instructions, MachineCode};

/// A cost for each event. A later file may bring more events, so missing ones at the end are zero.
type Sums = SmallVec<[i64; 1]>;

#[derive(Default)]
pub struct InstructionTable {
    codes: Vec<MachineCode>,
    /// By the checksum of the code, and the address.
    instructions: IndexMap<(u32, u64), (Instruction, Sums), RandomState>,
    /// By the instruction and the row of the call: how many calls, and their cost.
    calls: IndexMap<(usize, usize), (i64, Sums), RandomState>,
}

impl InstructionTable {
    /// Returns its index.
    pub fn add_code(&mut self, code: MachineCode) -> usize {
        self.codes.push(code);
        self.codes.len() - 1
    }

    pub fn add_cost(
        &mut self,
        instruction: Instruction,
        columns: &[usize],
        counters: &[i64],
    ) -> Result<(), Problem> {
        if let Some(row) = self.row(instruction)? {
            let (_, sums) = &mut self.instructions[row];
            add(sums, columns, counters);
        }
        Ok(())
    }

    pub fn add_call(
        &mut self,
        instruction: Instruction,
        call: usize,
        count: i64,
        columns: &[usize],
        counters: &[i64],
    ) -> Result<(), Problem> {
        if let Some(row) = self.row(instruction)? {
            let (calls, sums) = self.calls.entry((row, call)).or_default();
            *calls += count;
            add(sums, columns, counters);
        }
        limits::INSTRUCTIONS.check(self.calls.len())
    }

    /// `None` if the code does not have the instruction.
    fn row(&mut self, instruction: Instruction) -> Result<Option<usize>, Problem> {
        let code = &self.codes[instruction.code];
        let key = (code.checksum, instruction.address);
        if let Some(row) = self.instructions.get_index_of(&key) {
            return Ok(Some(row));
        }
        if code.bytes_at(instruction.address).is_none() {
            return Ok(None);
        }
        let (row, _) = self
            .instructions
            .insert_full(key, (instruction, Sums::new()));
        limits::INSTRUCTIONS.check(self.instructions.len())?;
        Ok(Some(row))
    }

    pub fn finish(self, events: usize) -> Instructions {
        let listed = self.instructions.values();
        let calls = self.calls.iter();
        Instructions {
            codes: self.codes,
            list: listed.map(|&(instruction, _)| instruction).collect(),
            costs: matrix(self.instructions.values().map(|(_, sums)| sums), events),
            calls: calls
                .map(|(&(instruction, call), &(count, _))| InstructionCall {
                    instruction,
                    call,
                    count,
                })
                .collect(),
            call_costs: matrix(self.calls.values().map(|(_, sums)| sums), events),
        }
    }
}

fn add(sums: &mut Sums, columns: &[usize], counters: &[i64]) {
    for (&column, &counter) in columns.iter().zip(counters) {
        if sums.len() <= column {
            sums.resize(column + 1, 0);
        }
        sums[column] = sums[column].saturating_add(counter);
    }
}

fn matrix<'a>(rows: impl ExactSizeIterator<Item = &'a Sums>, events: usize) -> Array2<i64> {
    let mut matrix = Array2::zeros((rows.len(), events));
    for (row, sums) in rows.enumerate() {
        for (column, &sum) in sums.iter().enumerate() {
            matrix[[row, column]] = sum;
        }
    }
    matrix
}
