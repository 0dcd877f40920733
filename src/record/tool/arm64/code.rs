//! Reads arm64 instructions, since only they tell a branch from true recursion.

use std::collections::HashMap;
use std::path::Path;

use bstr::ByteSlice;
use object::{Object, ObjectSection};

use crate::source::executable::Executable;

/// The top six bits of a `b`. Those of a call, `bl`, are `100101`.
const BRANCH_OPCODE: u32 = 0b000101;

/// The code of the program and its libraries, by path.
#[derive(Default)]
pub struct Code(HashMap<Vec<u8>, Option<Text>>);

impl Code {
    /// False where the instruction cannot be read.
    pub fn is_branch(&mut self, path: &[u8], address: u64) -> bool {
        let instruction = self.instruction(path, address);
        instruction.is_some_and(|bits| bits >> 26 == BRANCH_OPCODE)
    }

    fn instruction(&mut self, path: &[u8], address: u64) -> Option<u32> {
        let text = self.0.entry(path.to_vec());
        let text = text.or_insert_with(|| Text::read(path.to_path().ok()?));
        let text = text.as_ref()?;
        let offset = usize::try_from(address.checked_sub(text.address)?).ok()?;
        Some(u32::from_le_bytes(
            *text.bytes.get(offset..)?.first_chunk()?,
        ))
    }
}

/// The `.text` section, which is the only one in which callgrind knows functions.
struct Text {
    address: u64,
    bytes: Vec<u8>,
}

impl Text {
    fn read(path: &Path) -> Option<Self> {
        let file = Executable::read(path).ok()?;
        let object = file.object()?;
        let section = object.section_by_name(".text")?;
        Some(Self {
            address: section.address(),
            bytes: section.data().ok()?.to_vec(),
        })
    }
}
