//! Turns bytes into a [`Profile`], with one grammar for callgrind, cachegrind and other producers.
//!
//! A file passes through four steps:
//!
//! 1. `blocks` cuts it into blocks of whole lines.
//! 2. `scan` turns a block into records. It does not look names up, so several threads can scan
//!    different blocks at once.
//! 3. `resolve` takes the records in file order and works out which function each belongs to.
//! 4. `builder` adds their costs to the tables that become the profile.
//!
//! `pipeline` runs these steps on several threads. DHAT writes JSON, which `dhat` hands straight to
//! the builder.

pub mod arm64;
mod blocks;
mod builder;
mod debug_info;
mod dhat;
mod dumps;
mod error;
mod header;
mod id_table;
pub mod limits;
mod names;
pub mod notes;
mod numbers;
mod pipeline;
mod record;
mod resolve;
mod scan;
#[cfg(test)]
pub mod tests;

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};

use flate2::read::MultiGzDecoder;

use crate::profile::{DebugInfo, Detail, Profile, Reading, Recording};
use builder::Builder;
use debug_info::FrameIndex;
pub use dhat::REPLACED_ALLOCATORS;
pub use error::ParseError;
use error::{Fault, Problem};
use header::FileInfo;
pub use pipeline::Tuning;
use resolve::Resolver;

pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Sums any number of profiles into one.
pub struct Parser {
    builder: Builder,
    pub tuning: Tuning,
    is_overview: bool,
    /// What was recorded about the saved run whose files are being read, if any.
    run: Option<Recording>,
    /// The inline frames of that run.
    frames: FrameIndex,
    files: Vec<FileInfo>,
}

#[derive(Clone, Debug, Default)]
pub struct FileFacts {
    pub recording: Recording,
    pub command: Option<String>,
    pub process_id: Option<u32>,
}

impl Parser {
    pub fn new(reading: impl Into<Reading>) -> Self {
        let reading = reading.into();
        Self {
            builder: Builder::new(reading),
            is_overview: reading.detail == Detail::Overview,
            tuning: Tuning::default(),
            run: None,
            frames: FrameIndex::default(),
            files: Vec::new(),
        }
    }

    /// Prepares for inputs with a saved run among them. Nothing may have been read yet.
    pub fn expect_run(&mut self) {
        // A call can reach a closure that only its chain tells from the closure's siblings.
        self.builder.keeps_chains = true;
        if self.is_overview {
            self.builder.detail = Detail::Lines;
        }
    }

    /// Has the files from now on count this many times.
    pub fn set_weight(&mut self, weight: u32) {
        self.builder.weight = (weight > 1).then_some(weight.into());
    }

    pub fn detail(&self) -> Detail {
        self.builder.detail
    }

    /// Says that the files read until [`Self::end_run`] belong to one saved run.
    pub fn start_run(
        &mut self,
        name: &str,
        recording: Recording,
        debug: DebugInfo,
    ) -> Result<(), ParseError> {
        self.frames = FrameIndex::import(debug, &mut self.builder)
            .map_err(|problem| Fault::from(problem).in_file(name))?;
        self.run = Some(recording);
        Ok(())
    }

    pub fn end_run(&mut self) {
        self.run = None;
        self.frames = FrameIndex::default();
    }

    /// Adds one file, plain or gzipped. Messages call it `name`.
    pub fn read(&mut self, name: &str, input: impl Read + Send) -> Result<(), ParseError> {
        let mut info = self.read_file(input).map_err(|fault| fault.in_file(name))?;
        info.name = name.to_owned();
        self.files.push(info);
        Ok(())
    }

    fn read_file(&mut self, input: impl Read + Send) -> Result<FileInfo, Fault> {
        let mut input = BufReader::new(decompressed(input).map_err(Problem::Io)?);
        let mut info = if dhat::is_start_of_json(input.fill_buf().map_err(Problem::Io)?) {
            self.read_dhat(input)?
        } else {
            let resolver = Resolver::new(&mut self.builder, &self.frames);
            pipeline::run(input, resolver, self.tuning)?
        };

        if let Some(run) = &self.run {
            info.recording = header::overlay(info.recording, run.clone());
        }
        if info.recording.literal_names {
            self.builder.budget.set_literal_names()?;
        }
        if let Some(first) = self.files.first()
            && first.recording.kind != info.recording.kind
        {
            let problem = Problem::Unlike {
                kind: info.recording.kind,
                other: first.name.clone(),
                other_kind: first.recording.kind,
            };
            return Err(problem.into());
        }
        Ok(info)
    }

    fn read_dhat(&mut self, input: impl Read) -> Result<FileInfo, Problem> {
        // The default report of a DHAT file is by line, so lines are always kept. The detail can be
        // changed only before the first file, and DHAT's files are never summed with others.
        if self.files.is_empty() {
            self.builder.detail = self.builder.detail.max(Detail::Lines);
        }
        let roots = self.run.as_ref().map_or(&[][..], |run| &run.roots);
        let overview_of = self.is_overview.then_some(roots);
        dhat::read(input, &mut self.builder, &self.frames, overview_of)
    }

    /// The total of each event so far. Later files add their new events at the end.
    pub fn totals(&self) -> &[i64] {
        &self.builder.totals
    }

    /// What the file that was read last says about its run.
    pub fn last_file(&self) -> Option<FileFacts> {
        let info = self.files.last()?;
        Some(FileFacts {
            recording: info.recording.clone(),
            command: info.command.clone(),
            process_id: info.dumps.process_id(),
        })
    }

    /// The sum of what was read, which must be at least one file.
    pub fn finish(mut self) -> Profile {
        self.warn_of_missing_dumps();
        if self.files.len() > 1 {
            self.files.iter_mut().for_each(put_name_in_warnings);
        }
        let mut recordings = self.files.into_iter().map(|file| file.recording);
        let mut merged = recordings.next().unwrap_or_default();
        for recording in recordings {
            merged.merge(recording);
        }
        let mut profile = self.builder.finish(merged);
        if profile.provenance.recording.has_false_calls {
            profile.remove_calls();
        }
        profile
    }

    fn warn_of_missing_dumps(&mut self) {
        let mut finished = BTreeSet::new();
        for file in &self.files {
            finished.extend(&file.dumps.finished);
        }
        for info in &mut self.files {
            if let Some(warning) = info.dumps.warning(&finished) {
                info.recording.warn(warning);
            }
        }
    }
}

/// In a sum of files, "the profile is cut short" would not say which one.
fn put_name_in_warnings(file: &mut FileInfo) {
    // The folders are left out, so that a report reads the same wherever it is made.
    let name = file.name.rsplit('/').next().unwrap_or_default();
    for warning in &mut file.recording.warnings {
        if let Some(rest) = warning.message.strip_prefix(error::THE_PROFILE) {
            warning.message = format!("{name}{rest}");
        }
    }
}

/// Reads one profile.
pub fn parse(
    name: &str,
    input: impl Read + Send,
    reading: impl Into<Reading>,
) -> Result<Profile, ParseError> {
    let mut parser = Parser::new(reading);
    parser.read(name, input)?;
    Ok(parser.finish())
}

/// Unpacks `input` if its first bytes say that it is gzipped. Its name cannot tell us: a pipe has
/// none, and whether Xdebug compresses its files depends on how it was built.
pub fn decompressed<'a>(mut input: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
    // This is also enough to see the start of JSON behind a byte order mark and a blank line.
    let mut start = Vec::new();
    input.by_ref().take(16).read_to_end(&mut start)?;
    let is_gzip = start.starts_with(&GZIP_MAGIC);
    let input = io::Cursor::new(start).chain(input);
    if is_gzip {
        Ok(Box::new(MultiGzDecoder::new(input)))
    } else {
        Ok(Box::new(input))
    }
}
