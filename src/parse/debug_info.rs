//! Brings a run's stored debug info into the profile, and finds the inline frame of an address.
//!
//! Stored debug info numbers its files, declarations and frames from zero. A profile may be the
//! sum of several runs, so each of those numbers is translated to the profile's own id. Every
//! number is checked on the way, since the stored file may be damaged.

use std::collections::btree_map::Entry;
use std::ops::Range;

use super::builder::Builder;
use super::error::Problem;
use super::limits;
use crate::profile::{
    DebugInfo, DeclarationId, FileId, Frame, FrameId, Id, ObjectId, StdChainId, StdFunctionId,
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
        let mut declarations = Vec::new();
        for mut declaration in stored.declarations {
            declaration.file = translate(&files, declaration.file)?;
            let (index, _) = builder.declarations.insert_full(declaration);
            declarations.push(DeclarationId::new(index));
        }
        let mut std_functions = Vec::new();
        for name in stored.std_functions {
            let (index, _) = builder.std_functions.insert_full(name);
            std_functions.push(StdFunctionId::new(index));
        }
        let mut std_chains = Vec::new();
        for chain in stored.std_chains {
            limits::NESTED_FRAMES.check(chain.len())?;
            let chain = chain.into_iter().map(|id| translate(&std_functions, id));
            let (index, _) = builder
                .std_chains
                .insert_full(chain.collect::<Result<_, _>>()?);
            std_chains.push(StdChainId::new(index));
        }
        let frames = import_frames(
            &stored.frames,
            &declarations,
            &std_functions,
            &std_chains,
            &files,
            builder,
        )?;
        for (name, declaration) in stored.declared {
            let declaration = translate(&declarations, declaration)?;
            builder.inlining.declared.insert(name, declaration);
        }
        for (file, line) in stored.code_lines {
            let file = translate(&files, file)?;
            builder.inlining.code_lines.insert((file, line));
        }
        for (file, source) in stored.sources {
            match builder.inlining.sources.entry(translate(&files, file)?) {
                // If runs of different versions are being summed, no one text fits all their lines.
                Entry::Occupied(mut known) => known.get_mut().stale |= *known.get() != source,
                Entry::Vacant(entry) => {
                    entry.insert(source);
                }
            }
        }

        let mut addresses = debug.addresses;
        for (_, frame) in &mut addresses {
            if let Some(frame) = frame {
                *frame = translate(&frames, *frame)?;
            }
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
        self.code.filter(|_| object == self.object)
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

/// An outer frame must come before the frames inside it, which also rules out cycles.
fn import_frames(
    stored: &[Frame],
    declarations: &[DeclarationId],
    std_functions: &[StdFunctionId],
    std_chains: &[StdChainId],
    files: &[FileId],
    builder: &mut Builder,
) -> Result<Vec<FrameId>, Problem> {
    let mut ids = Vec::new();
    let mut depths = Vec::new();
    for frame in stored {
        let mut depth = 1;
        let mut outer = None;
        if let Some(stored_outer) = frame.outer {
            depth += translate(&depths, stored_outer)?;
            outer = Some(translate(&ids, stored_outer)?);
        }
        limits::NESTED_FRAMES.check(depth)?;
        let id = builder.frame(Frame {
            function: translate(declarations, frame.function)?,
            file: translate(files, frame.file)?,
            line: frame.line,
            outer,
            std_function: frame
                .std_function
                .map(|id| translate(std_functions, id))
                .transpose()?,
            std_chain: frame
                .std_chain
                .map(|id| translate(std_chains, id))
                .transpose()?,
        });
        ids.push(id);
        depths.push(depth);
    }
    Ok(ids)
}

fn translate<T: Copy>(table: &[T], stored: impl Id) -> Result<T, Problem> {
    match table.get(stored.index()) {
        Some(&value) => Ok(value),
        None => Err(Problem::BadDetails("an index is out of range".to_owned())),
    }
}
