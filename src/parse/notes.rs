//! The comments in which an export keeps what the callgrind format has no place for.
//!
//! `#: ` lines hold pieces of one JSON [`Details`], and a bare `#:` ends it. `#@N` says that the
//! costs after it are in inline frame N, and a bare `#@` that they are in none.

use serde::{Deserialize, Serialize};

use super::error::Problem;
use super::{header, limits, numbers};
use crate::profile::{DebugInfo, FrameId, Id, Recording};

pub const FORMAT: u32 = 1;
pub const DETAILS: &str = "#:";
pub const FRAME: &str = "#@";
/// Opens the notes, so that another producer's comments are never taken for them.
pub const OPENING: &str = "# cargo-profiler export ";

#[derive(Serialize, Deserialize)]
pub struct Details {
    pub recording: Recording,
    pub debug: DebugInfo,
}

pub enum Note {
    DebugInfo(Box<DebugInfo>),
    Frame(Option<FrameId>),
}

#[derive(Default)]
pub struct Notes {
    is_export: bool,
    json: Vec<u8>,
    recording: Option<Recording>,
}

impl Notes {
    pub fn read(&mut self, comment: &[u8]) -> Result<Option<Note>, Problem> {
        let number = |digits: &[u8]| {
            numbers::unsigned(digits, comment).map(|n| u32::try_from(n).unwrap_or(u32::MAX))
        };
        if let Some(format) = comment.strip_prefix(OPENING.as_bytes()) {
            self.is_export = true;
            return match number(format)? {
                ..=FORMAT => Ok(None),
                newer => Err(Problem::NewerExport(newer)),
            };
        }
        if !self.is_export {
            return Ok(None);
        }
        if let Some(digits) = comment.strip_prefix(FRAME.as_bytes()) {
            let frame = (!digits.is_empty()).then(|| number(digits)).transpose()?;
            return Ok(Some(Note::Frame(
                frame.map(|frame| FrameId::new(frame as usize)),
            )));
        }
        match comment.strip_prefix(DETAILS.as_bytes()) {
            None => Ok(None),
            Some([]) => self.end_details().map(Some),
            Some([_space, piece @ ..]) if self.json.len() + piece.len() <= limits::NOTE_BYTES => {
                self.json.try_reserve(piece.len())?;
                self.json.extend_from_slice(piece);
                Ok(None)
            }
            Some(_) => Err(Problem::Limit(limits::NOTE_BYTES, "bytes of notes")),
        }
    }

    fn end_details(&mut self) -> Result<Note, Problem> {
        let json = std::mem::take(&mut self.json);
        let details: Details = serde_json::from_slice(&json)
            .map_err(|error| Problem::BadDetails(error.to_string()))?;
        match &mut self.recording {
            Some(earlier) => earlier.merge(details.recording),
            None => self.recording = Some(details.recording),
        }
        Ok(Note::DebugInfo(Box::new(details.debug)))
    }

    pub fn complete(self, file: Recording) -> Recording {
        match self.recording {
            Some(exported) => header::overlay(file, exported),
            None => file,
        }
    }
}
