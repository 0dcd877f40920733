//! Finds functions by full name, by `::`-suffix, or else by regular expression.

use std::cmp::Reverse;

use regex::{Regex, RegexBuilder};

use super::{Analysis, FunctionId};
use crate::profile::Id;
use crate::source::symbol::elide_generics;

const LISTED: usize = 10;
const SUGGESTED: usize = 3;
/// The compiled size of a regular expression.
const REGEX_BYTES: usize = 4 << 20;

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("`{0}` is not a valid regular expression ({1}); escape special characters with `\\`")]
    Invalid(String, String),
    #[error("the regular expression is larger than the limit of {} MiB when compiled; simplify it", REGEX_BYTES >> 20)]
    TooLarge,
    #[error(
        "`{0}` was inlined, so it has no calls of its own; see its cost with `cargo profiler annotate --function`"
    )]
    Inlined(String),
    #[error("no {noun} matches `{pattern}`; {advice}")]
    NoMatch {
        noun: &'static str,
        pattern: String,
        advice: Advice,
    },
    #[error(
        "{count} functions match `{pattern}`; give a full name, or choose with `--object` or `--file`:{list}"
    )]
    Several {
        pattern: String,
        count: usize,
        list: Lines,
    },
}

/// Names for a message, one a line. Their own line ends are not the message's.
#[derive(Debug)]
pub struct Lines(pub Vec<String>);

impl std::fmt::Display for Lines {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0
            .iter()
            .try_for_each(|line| write!(f, "\n  {}", line.replace('\n', " ")))
    }
}

#[derive(Debug)]
pub struct Advice(Lines);

impl std::fmt::Display for Advice {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.0.0.len() {
            0 => write!(
                f,
                "`cargo profiler report --threshold 0` lists what there is"
            ),
            _ => write!(f, "the nearest names are:{}", self.0),
        }
    }
}

pub fn regex(pattern: &str) -> Result<Regex, PatternError> {
    RegexBuilder::new(pattern)
        .size_limit(REGEX_BYTES)
        .build()
        .map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => PatternError::TooLarge,
            error => {
                let reason = error
                    .to_string()
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .replace("error: ", "");
                PatternError::Invalid(pattern.to_owned(), reason)
            }
        })
}

/// Whether `pattern` is the whole of `name`, or a `::`-suffix of it.
pub fn is_named(name: &str, pattern: &str) -> bool {
    name.strip_suffix(pattern)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
}

/// The indexes of the `names` that match, by the first of the three readings that finds any.
pub fn matching(
    pattern: &str,
    names: &[&str],
    noun: &'static str,
) -> Result<Vec<usize>, PatternError> {
    let select = |test: &dyn Fn(&str) -> bool| -> Option<Vec<usize>> {
        Some(
            (0..names.len())
                .filter(|&index| test(names[index]))
                .collect(),
        )
        .filter(|found: &Vec<_>| !found.is_empty())
    };
    if let Some(found) =
        select(&|name| name == pattern).or_else(|| select(&|name| is_named(name, pattern)))
    {
        return Ok(found);
    }
    let regex = regex(pattern).map_err(|error| match nearest(pattern, names) {
        // A name with `{{closure}}` or `<T>` in it was hardly meant as a regular expression.
        nearest if !nearest.0.is_empty() && pattern.contains("::") => {
            no_match(pattern, names, noun)
        }
        _ => error,
    })?;
    select(&|name| regex.is_match(name)).ok_or_else(|| no_match(pattern, names, noun))
}

pub fn no_match(pattern: &str, names: &[&str], noun: &'static str) -> PatternError {
    PatternError::NoMatch {
        noun,
        pattern: pattern.to_owned(),
        advice: Advice(nearest(pattern, names)),
    }
}

/// The names that are most like `wanted`, compared by as many trailing segments as it has.
pub fn nearest(wanted: &str, names: &[&str]) -> Lines {
    let (wanted, segments) = (wanted.to_lowercase(), wanted.matches("::").count());
    let likeness = |name: &str| {
        let name = elide_generics(name)
            .replace("::<…>", "")
            .replace("<…>", "")
            .to_lowercase();
        let tail = name
            .rmatch_indices("::")
            .nth(segments)
            .map_or(name.as_str(), |(at, _)| &name[at + 2..]);
        let is_comparable = tail.len().abs_diff(wanted.len()) <= wanted.len() && wanted.len() < 256;
        if is_comparable {
            (1000.0 * strsim::normalized_damerau_levenshtein(tail, &wanted)) as u32
        } else {
            0
        }
    };
    let mut scored: Vec<_> = names
        .iter()
        .map(|&name| (Reverse(likeness(name)), name.len(), name))
        .collect();
    scored.retain(|(Reverse(likeness), ..)| *likeness >= 400);
    scored.sort_unstable();
    scored.dedup();
    Lines(
        scored
            .into_iter()
            .take(SUGGESTED)
            .map(|(.., name)| name.to_owned())
            .collect(),
    )
}

/// A pattern, and what chooses among equal names.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    pub pattern: String,
    pub object: Option<String>,
    pub file: Option<String>,
}

impl Selector {
    pub fn all(&self, analysis: &Analysis) -> Result<Vec<FunctionId>, PatternError> {
        let profile = analysis.profile;
        let is_in_scope = |&id: &FunctionId| {
            let object = profile.objects.get(analysis.functions.get(id).object);
            let file = || analysis.place(id).file;
            self.object
                .as_ref()
                .is_none_or(|wanted| object.contains(wanted))
                && self
                    .file
                    .as_ref()
                    .is_none_or(|wanted| analysis.is_file(file(), wanted))
        };
        let scope: Vec<FunctionId> = analysis.functions.ids().filter(is_in_scope).collect();
        let names: Vec<&str> = scope
            .iter()
            .map(|&id| analysis.functions.name(id))
            .collect();
        let found = matching(&self.pattern, &names, "function").map_err(|error| {
            let mut declared = profile
                .inlining
                .declarations
                .iter()
                .map(|declaration| &declaration.name);
            let is_unscoped = self.object.is_none() && self.file.is_none();
            declared
                .find(|name| is_unscoped && is_named(name, &self.pattern))
                .map_or(error, |name| PatternError::Inlined(name.clone()))
        })?;
        Ok(found.into_iter().map(|index| scope[index]).collect())
    }

    pub fn one(&self, analysis: &Analysis) -> Result<FunctionId, PatternError> {
        let mut found = self.all(analysis)?;
        if let [only] = found[..] {
            return Ok(only);
        }
        found.sort_by_key(|&id| {
            (
                Reverse(analysis.costs.inclusive[[id.index(), 0]]),
                analysis.functions.name(id),
            )
        });
        let describe = |&id: &FunctionId| {
            let whereabouts = [
                analysis.paths.known(analysis.place(id).file),
                analysis.object_name(analysis.functions.get(id).object),
            ];
            [analysis.functions.name(id)]
                .into_iter()
                .chain(whereabouts.into_iter().flatten())
                .collect::<Vec<_>>()
                .join("  ")
        };
        let mut list: Vec<String> = found.iter().take(LISTED).map(describe).collect();
        list.extend((found.len() > LISTED).then(|| format!("and {} more", found.len() - LISTED)));
        Err(PatternError::Several {
            pattern: self.pattern.clone(),
            count: found.len(),
            list: Lines(list),
        })
    }
}

impl Analysis<'_> {
    /// Whether `wanted` is the end of a file's long or short path.
    pub fn is_file(&self, file: crate::profile::FileId, wanted: &str) -> bool {
        let wanted = wanted.trim_start_matches("./");
        let ends = |path: &str| {
            path.strip_suffix(wanted)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        ends(self.profile.files.get(file)) || ends(self.paths.short(file))
    }
}
