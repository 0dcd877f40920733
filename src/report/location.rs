//! Where a row's code is.

use serde::Serialize;

use super::document::Cell;
use crate::analysis::groups::Label;
use crate::analysis::{Analysis, Place};
use crate::profile::UNKNOWN;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl Location {
    pub fn new(analysis: &Analysis, place: impl Into<Option<Place>>) -> Self {
        let place = place.into().unwrap_or_default();
        Self {
            file: analysis.paths.known(place.file).map(str::to_owned),
            line: (place.line > 0).then_some(place.line),
        }
    }

    pub fn cell(&self) -> Cell {
        if *self == Self::default() {
            Cell::Empty
        } else {
            Cell::Location(self.to_string())
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.file.as_deref().unwrap_or(UNKNOWN))?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// The fields that say what a row is about.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Subject {
    pub name: String,
    #[serde(flatten)]
    pub location: Location,
    pub object: Option<String>,
    #[serde(skip)]
    is_in_library: bool,
}

impl Subject {
    pub fn new(analysis: &Analysis, label: &Label) -> Self {
        let object = analysis.object_name(label.object);
        Self {
            name: label.name.clone().into_owned(),
            location: Location::new(analysis, label.place(analysis)),
            object: object.map(str::to_owned),
            is_in_library: analysis.is_library(label.object) && object != Some(&label.name),
        }
    }

    pub fn of_function(analysis: &Analysis, function: crate::analysis::FunctionId) -> Self {
        Self::new(analysis, &Label::of_function(analysis, function))
    }

    /// The shared library that it is in. The program itself goes without saying.
    pub fn library(&self) -> Option<&str> {
        self.object.as_deref().filter(|_| self.is_in_library)
    }

    pub fn cell(&self) -> Cell {
        Cell::name(&self.name, self.library())
    }
}
