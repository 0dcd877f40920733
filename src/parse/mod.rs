//! Bytes to [`Profile`]: one grammar for callgrind, cachegrind and the other producers.
//!
//! `blocks` cuts the input at line ends. Several threads `scan` blocks into pre-summed records,
//! which one at a time (`pipeline`) then `resolve`s in file order into the `builder`'s tables.

mod blocks;
mod builder;
mod callees;
mod debug_info;
mod error;
mod header;
mod id_table;
mod layout;
pub mod limits;
pub mod notes;
mod numbers;
mod pipeline;
mod plain_lines;
mod record;
mod resolve;
mod rows;
mod scan;
#[cfg(test)]
pub mod tests;

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use crate::profile::{DebugInfo, Detail, Profile, Recording, Warning};
use builder::Builder;
use debug_info::FrameIndex;
pub use error::ParseError;
use error::Problem;
use pipeline::Tuning;
use resolve::Resolver;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Sums any number of profiles into one.
pub struct Parser {
    builder: Builder,
    tuning: Tuning,
    /// What the saved run that is being read knows about its files.
    run: Option<Recording>,
    frames: FrameIndex,
    /// What each file or saved run says about itself, under its name.
    inputs: Vec<(String, Recording)>,
}

impl Parser {
    pub fn new(detail: Detail) -> Self {
        Self {
            builder: Builder::new(detail),
            tuning: Tuning::default(),
            run: None,
            frames: FrameIndex::default(),
            inputs: Vec::new(),
        }
    }

    /// Says that the files read from now on are those of one recorded run.
    pub fn start_run(
        &mut self,
        name: &str,
        recording: Recording,
        debug: DebugInfo,
    ) -> Result<(), ParseError> {
        self.frames =
            FrameIndex::import(debug, &mut self.builder).map_err(|problem| problem.of(name))?;
        self.run = Some(recording);
        Ok(())
    }

    pub fn end_run(&mut self) {
        self.run = None;
        self.frames = FrameIndex::default();
    }

    /// Adds one file, plain or gzipped. `name` stands for it in messages.
    pub fn read(&mut self, name: &str, input: impl Read + Send) -> Result<(), ParseError> {
        let input = decompressed(input).map_err(|error| Problem::Io(error).of(name))?;
        let resolver = Resolver::new(&mut self.builder, &self.frames);
        let mut recording =
            pipeline::run(input, resolver, self.tuning).map_err(|fault| fault.of(name))?;
        if let Some(run) = self.run.clone() {
            recording = header::overlay(recording, run);
        }
        self.inputs.push((name.to_owned(), recording));
        Ok(())
    }

    /// The sum of what was read, which must be at least one file.
    pub fn finish(mut self) -> Profile {
        let several = self.inputs.len() > 1;
        let recordings = self.inputs.drain(..).map(|(name, mut recording)| {
            // Only the last component, so that a report is the same from any folder.
            let name = name.rsplit('/').next().unwrap_or_default();
            for Warning { message, .. } in recording.warnings.iter_mut().filter(|_| several) {
                if message.starts_with(header::THE_PROFILE) {
                    *message = message.replacen(header::THE_PROFILE, name, 1);
                }
            }
            recording
        });
        let merged = recordings.reduce(|mut merged, recording| {
            merged.merge(recording);
            merged
        });
        self.builder.finish(merged.unwrap_or_default())
    }
}

/// Reads one profile.
pub fn parse(name: &str, input: impl Read + Send, detail: Detail) -> Result<Profile, ParseError> {
    let mut parser = Parser::new(detail);
    parser.read(name, input)?;
    Ok(parser.finish())
}

/// File names do not tell: Xdebug gzips or not by how it was built, and a pipe has no name.
fn decompressed<'a>(mut input: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
    let mut magic = Vec::new();
    input.by_ref().take(2).read_to_end(&mut magic)?;
    let is_gzip = magic == GZIP_MAGIC;
    let input = io::Cursor::new(magic).chain(input);
    Ok(if is_gzip {
        Box::new(MultiGzDecoder::new(input))
    } else {
        Box::new(input)
    })
}
