//! The code of an executable, by address.

use iced_x86::Instruction;
use object::{Object, ObjectSection, SectionKind};

use super::decode;

/// The sections of an executable that hold code, each with its address.
pub struct Text<'a>(Vec<(u64, &'a [u8])>);

impl<'a> Text<'a> {
    pub fn new(file: &object::File<'a>) -> Self {
        let mut text = Vec::new();
        for section in file.sections() {
            if section.kind() == SectionKind::Text
                && let Ok(bytes) = section.data()
            {
                text.push((section.address(), bytes));
            }
        }
        Self(text)
    }

    pub fn bytes_at(&self, address: u64) -> Option<&'a [u8]> {
        self.0.iter().find_map(|&(start, bytes)| {
            let offset = usize::try_from(address.checked_sub(start)?).ok()?;
            bytes.get(offset..).filter(|rest| !rest.is_empty())
        })
    }

    pub fn instruction_at(&self, address: u64) -> Option<Instruction> {
        decode(self.bytes_at(address)?, address)
    }

    pub fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        for (_, bytes) in &self.0 {
            hasher.update(bytes);
        }
        hasher.finalize()
    }
}
