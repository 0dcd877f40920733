//! Finds the functions and files that the user names.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::pattern::{
    IndentedList, PatternError, is_named, is_named_loosely, matching_either, named_either,
};
use crate::analysis::{Analysis, FunctionId, NameId};
use crate::profile::{DeclarationId, FileId, Id};
use crate::source::libc;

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

/// The one function that a pattern was taken to mean.
pub struct Choice {
    pub function: FunctionId,
    /// Says so if sibling closures, or other variants of a libc routine, were passed over.
    pub warning: Option<String>,
}

impl Selector {
    /// Every function that matches, the costliest first. There is at least one.
    ///
    /// In a list of names such as `malloc|calloc`, each is read as a pattern of its own. As one
    /// regular expression, the list would also match the helpers inside them, like `_int_malloc`.
    pub fn all(&self, analysis: &Analysis) -> Result<Vec<FunctionId>, PatternError> {
        let functions = &analysis.functions;
        let scope: Vec<FunctionId> = functions
            .ids()
            .filter(|&function| self.is_in_scope(analysis, function))
            .collect();
        let texts = |&function: &FunctionId| (functions.name(function), analysis.label(function));
        let (names, labels): (Vec<&str>, Vec<&str>) = scope.iter().map(texts).unzip();

        let mut indexes = BTreeSet::new();
        if is_list_of_names(&self.pattern) {
            for name in self.pattern.split('|') {
                indexes.extend(named_either(name, &names, &labels));
            }
        }
        if indexes.is_empty() {
            // As a regular expression, the name of an inlined `parse` would match `parse_args`.
            if named_either(&self.pattern, &names, &labels).is_empty()
                && self.object.is_none()
                && self.file.is_none()
                && let Some(inlined) = self.inlined(analysis)
            {
                let name = analysis.label_of(inlined).to_owned();
                return Err(PatternError::Inlined { name });
            }
            indexes.extend(matching_either(&self.pattern, &names, &labels, "function")?);
        }

        let mut found: Vec<FunctionId> = indexes.into_iter().map(|index| scope[index]).collect();
        let first_event = analysis.profile.events.column(0);
        found.sort_by_cached_key(|&function| {
            let cost = analysis.inclusive_cost(function).of(&first_event);
            (Reverse(cost.value), functions.name(function))
        });
        Ok(found)
    }

    /// The one function that matches, or the costliest of those that go by one name.
    pub fn one(&self, analysis: &Analysis) -> Result<Choice, PatternError> {
        let found = self.all(analysis)?;
        let names = found.iter().map(|&each| analysis.functions.name(each));
        let no_variants = names.filter(|name| !libc::is_variant(name, &self.pattern));
        let (pattern, count) = (&self.pattern, found.len());
        let warning = if count == 1 {
            None
        } else if are_siblings(analysis, &found) {
            Some(format!(
                "`{pattern}` stands for {count} functions, and this is the costliest; name another \
                 by its label, such as `{}`",
                analysis.label(found[1])
            ))
        } else if no_variants.count() <= 1 {
            Some(format!(
                "`{pattern}` has {count} variants, and this is the costliest; `callers` takes \
                 them all"
            ))
        } else {
            return Err(self.several_error(analysis, &found));
        };
        Ok(Choice {
            function: found[0],
            warning,
        })
    }

    fn is_in_scope(&self, analysis: &Analysis, function: FunctionId) -> bool {
        let object = analysis.functions.get(function).object;
        let has_object = |wanted: &String| analysis.profile.objects.get(object).contains(wanted);
        let has_file = |wanted: &String| analysis.is_file(analysis.place(function).file, wanted);
        self.object.as_ref().is_none_or(has_object) && self.file.as_ref().is_none_or(has_file)
    }

    /// The first function in the debug info that the pattern spells out.
    pub fn inlined(&self, analysis: &Analysis) -> Option<NameId> {
        let declarations = 0..analysis.profile.inlining.declarations.len();
        let functions = &analysis.functions;
        let names = declarations.map(|index| functions.declared_name(DeclarationId::new(index)));
        [is_named, is_named_loosely]
            .into_iter()
            .find_map(|is_match| {
                let mut names = names.clone();
                names.find(|&name| {
                    analysis
                        .name_and_label(name)
                        .iter()
                        .any(|text| is_match(text, &self.pattern))
                })
            })
    }

    fn several_error(&self, analysis: &Analysis, found: &[FunctionId]) -> PatternError {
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
            list: IndentedList(list),
        }
    }
}

/// Whether only their closures tell some functions apart.
fn are_siblings(analysis: &Analysis, found: &[FunctionId]) -> bool {
    let functions = &analysis.functions;
    let first = functions.get(found[0]);
    found[1..].iter().all(|&other| {
        let other = functions.get(other);
        other.name != first.name
            && other.object == first.object
            && functions.text(other.name) == functions.text(first.name)
    })
}

fn is_list_of_names(pattern: &str) -> bool {
    let is_plain = |character: char| character.is_alphanumeric() || "_:|".contains(character);
    pattern.contains('|') && pattern.chars().all(is_plain)
}

/// A function's label with its file and object, which tell it from its namesakes.
fn describe(analysis: &Analysis, function: FunctionId) -> String {
    let parts = [
        Some(analysis.label(function)),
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
