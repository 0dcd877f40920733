//! Brings a run's stored debug info into the profile, and finds the inline frame of an address.
//!
//! Stored debug info numbers its files, declarations and frames from zero. A profile may be the
//! sum of several runs, so each of those numbers is translated to the profile's own id. Every
//! number is checked on the way, since the stored file may be damaged.

use std::ops::Range;

use super::builder::Builder;
use super::error::Problem;
use super::limits;
use crate::profile::{
    DebugInfo, DeclarationId, Frame, FrameId, Id, ObjectId, StdChainId, StdFunctionId,
};

#[derive(Clone, Debug, Default)]
pub struct FrameIndex {
    /// The executable that the addresses are in.
    object: ObjectId,
    /// Sorted by address. Each entry holds up to the address of the next.
    addresses: Vec<(u64, Option<FrameId>)>,
    /// The profile's id for each stored frame.
    frames: Vec<FrameId>,
    /// The profile's id for each stored declaration.
    declarations: Vec<DeclarationId>,
    /// Sorted by address.
    closures: Vec<(Range<u64>, DeclarationId)>,
    /// The index of the run's machine code among the profile's.
    code: Option<usize>,
}

impl FrameIndex {
    pub fn import(debug: DebugInfo, builder: &mut Builder) -> Result<Self, Problem> {
        let mut files = Vec::new();
        for path in &debug.files {
            files.push(builder.budget.intern(&mut builder.files, path)?);
        }
        let stored = debug.inlining;
        let tables = &mut builder.tables;
        let mut declarations = Vec::new();
        for mut declaration in stored.declarations {
            declaration.file = translate(&files, declaration.file)?;
            declarations.push(DeclarationId::intern(&mut tables.declarations, declaration));
        }
        let mut std_functions = Vec::new();
        for name in stored.std_functions {
            std_functions.push(StdFunctionId::intern(&mut tables.std_functions, name));
        }
        let mut std_chains = Vec::new();
        for chain in stored.std_chains {
            limits::NESTED_FRAMES.check(chain.len())?;
            let chain = chain.into_iter().map(|id| translate(&std_functions, id));
            let chain = chain.collect::<Result<_, _>>()?;
            std_chains.push(StdChainId::intern(&mut tables.std_chains, chain));
        }
        // An outer frame must come before the frames inside it, which also rules out cycles.
        let mut frames = Vec::new();
        let mut depths = Vec::new();
        for frame in stored.frames {
            let depth = 1 + translate_optional(&depths, frame.outer)?.unwrap_or(0);
            limits::NESTED_FRAMES.check(depth)?;
            depths.push(depth);
            frames.push(builder.frame(Frame {
                function: translate(&declarations, frame.function)?,
                file: translate(&files, frame.file)?,
                line: frame.line,
                outer: translate_optional(&frames, frame.outer)?,
                std_function: translate_optional(&std_functions, frame.std_function)?,
                std_chain: translate_optional(&std_chains, frame.std_chain)?,
            }));
        }
        for (name, declaration) in stored.declared {
            let declaration = translate(&declarations, declaration)?;
            builder.inlining.declared.insert(name, declaration);
        }
        for (file, line) in stored.code_lines {
            let file = translate(&files, file)?;
            builder.inlining.code_lines.insert((file, line));
        }
        for (file, source) in stored.sources {
            let file = translate(&files, file)?;
            if let Some(known) = builder.inlining.sources.get_mut(&file) {
                // If runs of different versions are being summed, no one text fits all their lines.
                known.stale |= *known != source;
            } else {
                builder.inlining.sources.insert(file, source);
            }
        }

        let mut addresses = debug.addresses;
        for (_, frame) in &mut addresses {
            *frame = translate_optional(&frames, *frame)?;
        }
        let mut closures = debug.closures;
        for (_, closure) in &mut closures {
            *closure = translate(&declarations, *closure)?;
        }
        Ok(Self {
            declarations,
            closures,
            code: debug.code.map(|code| builder.instructions.add_code(code)),
            object: builder.budget.intern(&mut builder.objects, &debug.object)?,
            addresses,
            frames,
        })
    }

    pub fn has_addresses(&self) -> bool {
        !self.addresses.is_empty()
    }

    /// The innermost inline frame of the instruction at `address` in `object`.
    pub fn at(&self, object: ObjectId, address: u64) -> Option<FrameId> {
        if object != self.object {
            return None;
        }
        self.at_address(address)
    }

    /// Like [`Self::at`], for DHAT's addresses. Those count from the start of the process's memory,
    /// and so need no object.
    pub fn at_address(&self, address: u64) -> Option<FrameId> {
        let after = self
            .addresses
            .partition_point(|&(start, _)| start <= address);
        let &(_, frame) = self.addresses[..after].last()?;
        frame
    }

    /// The machine code that holds the instructions of `object`.
    #[inline]
    pub fn code_of(&self, object: ObjectId) -> Option<usize> {
        if object != self.object {
            return None;
        }
        self.code
    }

    pub fn has_closures(&self) -> bool {
        !self.closures.is_empty()
    }

    /// The closure whose code is at `address` in `object`.
    #[inline]
    pub fn closure_at(&self, object: ObjectId, address: u64) -> Option<DeclarationId> {
        if !self.has_closures() || object != self.object {
            return None;
        }
        let after = self
            .closures
            .partition_point(|(code, _)| code.start <= address);
        let (code, closure) = self.closures[..after].last()?;
        code.contains(&address).then_some(*closure)
    }

    pub fn imported_declaration(&self, stored: DeclarationId) -> Result<DeclarationId, Problem> {
        translate(&self.declarations, stored)
    }

    /// The profile's id for a stored frame.
    pub fn imported(&self, stored: FrameId) -> Result<FrameId, Problem> {
        translate(&self.frames, stored)
    }
}

fn translate_optional<T: Copy>(table: &[T], stored: Option<impl Id>) -> Result<Option<T>, Problem> {
    stored.map(|id| translate(table, id)).transpose()
}

fn translate<T: Copy>(table: &[T], stored: impl Id) -> Result<T, Problem> {
    match table.get(stored.index()) {
        Some(&value) => Ok(value),
        None => Err(Problem::BadDetails("an index is out of range".to_owned())),
    }
}
