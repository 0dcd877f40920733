//! Brings a run's stored debug info into the profile, and finds the frame of an address.

use super::builder::Builder;
use super::error::Problem;
use super::limits;
use super::resolve::intern;
use crate::profile::{DebugInfo, Declaration, DeclarationId, FileId, Frame, FrameId, Id, ObjectId};

#[derive(Clone, Debug, Default)]
pub struct FrameIndex {
    object: ObjectId,
    addresses: Vec<(u64, Option<FrameId>)>,
    /// The profile's id for each stored frame.
    frames: Vec<FrameId>,
}

impl FrameIndex {
    /// Checks every index on the way, since the stored file may be damaged.
    pub fn import(debug: DebugInfo, builder: &mut Builder) -> Result<Self, Problem> {
        let files: Vec<FileId> = debug
            .files
            .iter()
            .map(|path| intern(&mut builder.files, path))
            .collect::<Result<_, _>>()?;
        let stored = debug.inlining;

        let mut declarations: Vec<DeclarationId> = Vec::new();
        for declaration in stored.declarations {
            let declaration = Declaration {
                file: translate(&files, declaration.file)?,
                ..declaration
            };
            declarations.push(DeclarationId::new(
                builder.declarations.insert_full(declaration).0,
            ));
        }
        let (mut frames, mut depths): (Vec<FrameId>, Vec<usize>) = Default::default();
        for frame in stored.frames {
            depths.push(
                frame
                    .outer
                    .map_or(Ok(0), |outer| translate(&depths, outer))?
                    + 1,
            );
            if depths.last() > Some(&limits::INLINE_DEPTH) {
                return Err(Problem::Limit(limits::INLINE_DEPTH, "nested inline frames"));
            }
            let frame = Frame {
                function: translate(&declarations, frame.function)?,
                file: translate(&files, frame.file)?,
                line: frame.line,
                outer: frame
                    .outer
                    .map(|outer| translate(&frames, outer))
                    .transpose()?,
            };
            frames.push(FrameId::new(builder.frames.insert_full(frame).0));
        }
        for (name, declaration) in stored.declared {
            builder
                .inlining
                .declared
                .insert(name, translate(&declarations, declaration)?);
        }
        for (file, line) in stored.code_lines {
            builder
                .inlining
                .code_lines
                .insert((translate(&files, file)?, line));
        }
        for (file, source) in stored.sources {
            let known = builder
                .inlining
                .sources
                .entry(translate(&files, file)?)
                .or_insert_with(|| source.clone());
            // Runs of different versions are being summed: no text fits all of their lines.
            known.stale |= *known != source;
        }
        let mut addresses = debug.addresses;
        for frame in addresses.iter_mut().filter_map(|(_, frame)| frame.as_mut()) {
            *frame = translate(&frames, *frame)?;
        }
        Ok(Self {
            object: intern(&mut builder.objects, &debug.object)?,
            addresses,
            frames,
        })
    }

    pub fn has_addresses(&self) -> bool {
        !self.addresses.is_empty()
    }

    pub fn at(&self, object: ObjectId, address: u64) -> Option<FrameId> {
        if object != self.object {
            return None;
        }
        let after = self
            .addresses
            .partition_point(|&(start, _)| start <= address);
        self.addresses[..after].last()?.1
    }

    pub fn imported(&self, stored: FrameId) -> Result<FrameId, Problem> {
        translate(&self.frames, stored)
    }
}

fn translate<T: Copy>(table: &[T], stored: impl Id) -> Result<T, Problem> {
    table
        .get(stored.index())
        .copied()
        .ok_or_else(|| Problem::BadDetails("an index is out of range".to_owned()))
}
