//! Reads the *notes* of an export: comments that hold what the callgrind format has no place for.
//!
//! ```text
//! # cargo-profiler export 1     The comments after this line are notes, in format 1.
//! #: {"recording":{"meta":      A piece of the JSON of `Details`.
//! #:                            The end of that JSON.
//! #@12                          The costs after this line are in inline frame 12.
//! #@                            The costs after this line are in no inline frame.
//! #<7                           The function that was just named is the closure declared as 7.
//! #>7                           The next call leads to that closure.
//! ```

use serde::{Deserialize, Serialize};

use super::error::Problem;
use super::{header, limits, numbers};
use crate::profile::{DebugInfo, DeclarationId, FrameId, Id, Recording};

/// The newest format that this version reads, and the one that it writes.
pub const FORMAT: u32 = 1;
/// Notes count only after this, so that another producer's comments are never taken for them.
pub const OPENING: &str = "# cargo-profiler export ";
pub const DETAILS: &str = "#:";
pub const FRAME: &str = "#@";
pub const CLOSURE: &str = "#<";
pub const CALLED_CLOSURE: &str = "#>";

#[derive(Serialize, Deserialize)]
pub struct Details {
    pub recording: Recording,
    pub debug: DebugInfo,
    /// How many parts follow, if more than one. Without it, a file that was cut between two parts
    /// would look whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parts: Option<usize>,
}

/// A note that bears on the costs after it.
pub enum Note {
    DebugInfo(Box<DebugInfo>),
    /// The id is an index into the frames of the last [`Note::DebugInfo`].
    Frame(Option<FrameId>),
    /// These ids are indexes into its declarations.
    Closure(DeclarationId),
    CalledClosure(DeclarationId),
}

#[derive(Default)]
pub struct Notes {
    is_export: bool,
    /// The pieces of the details so far.
    json: Vec<u8>,
    /// The length of all pieces, including those of earlier exports in the same file.
    total_bytes: usize,
    recording: Option<Recording>,
    /// How many parts the file has at least, if it is whole.
    pub promised_parts: usize,
}

impl Notes {
    pub fn read(&mut self, comment: &[u8]) -> Result<Option<Note>, Problem> {
        if let Some(digits) = comment.strip_prefix(OPENING.as_bytes()) {
            let format = number(digits, comment)?;
            if format > FORMAT {
                return Err(Problem::NewerExport(format));
            }
            self.is_export = true;
            return Ok(None);
        }
        if !self.is_export {
            return Ok(None);
        }
        if comment == FRAME.as_bytes() {
            return Ok(Some(Note::Frame(None)));
        }
        if let Some(digits) = comment.strip_prefix(FRAME.as_bytes()) {
            return Ok(Some(Note::Frame(Some(id(digits, comment)?))));
        }
        if let Some(digits) = comment.strip_prefix(CLOSURE.as_bytes()) {
            return Ok(Some(Note::Closure(id(digits, comment)?)));
        }
        if let Some(digits) = comment.strip_prefix(CALLED_CLOSURE.as_bytes()) {
            return Ok(Some(Note::CalledClosure(id(digits, comment)?)));
        }
        match comment.strip_prefix(DETAILS.as_bytes()) {
            Some([]) => return self.end_details().map(Some),
            Some([_space, piece @ ..]) => self.add_piece(piece)?,
            None => {}
        }
        Ok(None)
    }

    fn add_piece(&mut self, piece: &[u8]) -> Result<(), Problem> {
        self.total_bytes += piece.len();
        limits::NOTE_BYTES.check(self.total_bytes)?;
        self.json.try_reserve(piece.len())?;
        self.json.extend_from_slice(piece);
        Ok(())
    }

    fn end_details(&mut self) -> Result<Note, Problem> {
        let details: Details = serde_json::from_slice(&self.json)
            .map_err(|error| Problem::BadDetails(error.to_string()))?;
        self.json = Vec::new();
        let parts = details.parts.unwrap_or(0);
        self.promised_parts = self.promised_parts.saturating_add(parts);
        // Where exports were concatenated, each has details of its own.
        match &mut self.recording {
            Some(earlier) => earlier.merge(details.recording),
            None => self.recording = Some(details.recording),
        }
        Ok(Note::DebugInfo(Box::new(details.debug)))
    }

    /// Adds what the notes say about the run to what the file's headers say.
    pub fn complete(self, file: Recording) -> Recording {
        match self.recording {
            Some(exported) => header::overlay(file, exported),
            None => file,
        }
    }
}

fn id<I: Id>(digits: &[u8], comment: &[u8]) -> Result<I, Problem> {
    Ok(I::new(number(digits, comment)? as usize))
}

/// A number that is too large becomes `u32::MAX`, which is neither a known format nor a frame.
fn number(digits: &[u8], comment: &[u8]) -> Result<u32, Problem> {
    let value = numbers::unsigned(digits, comment)?;
    Ok(u32::try_from(value).unwrap_or(u32::MAX))
}
