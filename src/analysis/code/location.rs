//! A place in the source, as an id and as people read it.

use std::fmt;

use serde::Serialize;

use crate::analysis::Analysis;
use crate::profile::{FileId, Site, UNKNOWN};

/// A line of a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: FileId,
    /// 0 means that the line is not known.
    pub line: u32,
}

impl Place {
    pub fn new(file: FileId, line: u32) -> Self {
        Self { file, line }
    }

    pub fn of_site(site: &Site) -> Self {
        Self::new(site.file, site.line)
    }

    pub fn has_line(self) -> bool {
        self.line > 0
    }

    pub fn known_line(self) -> Option<u32> {
        self.has_line().then_some(self.line)
    }
}

/// A [`Place`] with its file's path looked up. It displays as `src/main.rs:12`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location<'a> {
    pub file: Option<&'a str>,
    pub line: Option<u32>,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.file.unwrap_or(UNKNOWN))?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        Ok(())
    }
}

impl Analysis {
    pub fn location(&self, place: Place) -> Location<'_> {
        Location {
            file: self.paths.known(place.file),
            line: place.known_line(),
        }
    }
}
