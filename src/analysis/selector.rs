//! Finds the functions and files that the user names.

use std::cmp::Reverse;

use super::pattern::{Lines, PatternError, is_named, matching};
use super::{Analysis, FunctionId};
use crate::profile::FileId;

/// How many functions to list when a pattern that should match one matches several.
const MOST_LISTED: usize = 10;

/// A pattern, and what chooses among functions of one name.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    pub pattern: String,
    /// A part of the path of the function's executable or library.
    pub object: Option<String>,
    /// The end of the path of its source file.
    pub file: Option<String>,
}

impl Selector {
    /// Every function that matches. There is at least one.
    pub fn all(&self, analysis: &Analysis) -> Result<Vec<FunctionId>, PatternError> {
        let functions = &analysis.functions;
        let scope: Vec<FunctionId> = functions
            .ids()
            .filter(|&function| self.is_in_scope(analysis, function))
            .collect();
        let names: Vec<&str> = scope
            .iter()
            .map(|&function| functions.name(function))
            .collect();
        match matching(&self.pattern, &names, "function") {
            Ok(found) => Ok(found.into_iter().map(|index| scope[index]).collect()),
            Err(error) => Err(self.inlined_error(analysis).unwrap_or(error)),
        }
    }

    /// The one function that matches.
    pub fn one(&self, analysis: &Analysis) -> Result<FunctionId, PatternError> {
        let found = self.all(analysis)?;
        match found[..] {
            [only] => Ok(only),
            _ => Err(self.several_error(analysis, found)),
        }
    }

    fn is_in_scope(&self, analysis: &Analysis, function: FunctionId) -> bool {
        let object = analysis
            .profile
            .objects
            .get(analysis.functions.get(function).object);
        if self
            .object
            .as_ref()
            .is_some_and(|wanted| !object.contains(wanted))
        {
            return false;
        }
        match &self.file {
            Some(wanted) => analysis.is_file(analysis.place(function).file, wanted),
            None => true,
        }
    }

    /// Explains a failure to match, if the function exists but only inlined.
    fn inlined_error(&self, analysis: &Analysis) -> Option<PatternError> {
        if self.object.is_some() || self.file.is_some() {
            return None;
        }
        let mut declarations = analysis.profile.inlining.declarations.iter();
        let inlined =
            declarations.find(|declaration| is_named(&declaration.name, &self.pattern))?;
        Some(PatternError::Inlined(inlined.name.clone()))
    }

    fn several_error(&self, analysis: &Analysis, mut found: Vec<FunctionId>) -> PatternError {
        let first_event = analysis.profile.events.column(0);
        found.sort_by_cached_key(|&function| {
            let cost = analysis.inclusive_cost(function).of(&first_event);
            (Reverse(cost.value), analysis.functions.name(function))
        });

        let listed = found.iter().take(MOST_LISTED);
        let mut list: Vec<String> = listed
            .map(|&function| describe(analysis, function))
            .collect();
        if found.len() > MOST_LISTED {
            list.push(format!("and {} more", found.len() - MOST_LISTED));
        }
        PatternError::Several {
            pattern: self.pattern.clone(),
            count: found.len(),
            list: Lines(list),
        }
    }
}

/// A function's name with its file and object, which tell it from its namesakes.
fn describe(analysis: &Analysis, function: FunctionId) -> String {
    let parts = [
        Some(analysis.functions.name(function)),
        analysis.paths.known(analysis.place(function).file),
        analysis.object_name(analysis.functions.get(function).object),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

impl Analysis {
    /// Whether `wanted` is the end of a file's path, as recorded or as reports shorten it.
    pub fn is_file(&self, file: FileId, wanted: &str) -> bool {
        let wanted = wanted.trim_start_matches("./");
        ends_with_path(self.profile.files.get(file), wanted)
            || ends_with_path(self.paths.short(file), wanted)
    }
}

fn ends_with_path(path: &str, end: &str) -> bool {
    match path.strip_suffix(end) {
        Some(folder) => folder.is_empty() || folder.ends_with('/'),
        None => false,
    }
}
