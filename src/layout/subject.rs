//! What a row is about, with its names looked up.

use std::borrow::Cow;

use serde::Serialize;

use super::Cell;
use crate::analysis::groups::{By, Key};
use crate::analysis::{Analysis, FunctionId, Location};

/// Beside a call that was made before counting began.
pub const UNDER_WAY: &str = "(already under way)";

/// As JSON, the fields `name`, `label`, `file`, `line` and `object`.
#[derive(Clone, Debug, Serialize)]
pub struct NameAndPlace<'a> {
    pub name: Cow<'a, str>,
    pub label: Cow<'a, str>,
    #[serde(flatten)]
    pub location: Location<'a>,
    pub object: Option<&'a str>,
}

impl<'a> NameAndPlace<'a> {
    pub fn new(analysis: &'a Analysis, key: &'a Key) -> Self {
        Self {
            name: key.name(analysis),
            label: key.label(analysis),
            location: analysis.location(key.place(analysis)),
            object: analysis.object_name(key.object(analysis)),
        }
    }

    pub fn of_function(analysis: &'a Analysis, function: FunctionId) -> Self {
        Self {
            name: analysis.functions.name(function).into(),
            label: analysis.label(function).into(),
            location: analysis.location(analysis.place(function)),
            object: analysis.object_name(analysis.functions.get(function).object),
        }
    }

    /// Its file and line as one text, unless not even the file is known.
    pub fn place_text(&self) -> Option<String> {
        self.location.file?;
        Some(self.location.to_string())
    }
}

/// A row's name, with its shared library beside it.
pub fn name_cell(analysis: &Analysis, key: &Key) -> Cell {
    Cell::labelled(
        &key.name(analysis),
        &key.label(analysis),
        library(analysis, key),
    )
}

/// The shared library that a row's code is in. The program itself goes without saying.
pub fn library<'a>(analysis: &'a Analysis, key: &Key) -> Option<&'a str> {
    let object = key.object(analysis);
    if matches!(key, Key::Object(_)) || !analysis.is_library(object) {
        return None;
    }
    analysis.object_name(object)
}

/// The title of the column that names the rows.
pub fn column_title(by: By) -> String {
    let (initial, rest) = by.noun().split_at(1);
    initial.to_uppercase() + rest
}
