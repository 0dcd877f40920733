//! What a PATTERN matches, and what to suggest when it matches nothing.
//!
//! A pattern is read in four ways, and the first reading that matches any name holds: as a full
//! name, as a `::`-suffix of one, as either of those without generics, and as a regular expression.
//! Each reading takes labels as it takes names. The name of a libc routine also means its variants.

use std::cmp::Reverse;
use std::fmt;

use regex::{Regex, RegexBuilder};

use crate::source::libc;
use crate::source::symbol::{elide_generics, without_generics};

const MOST_SUGGESTIONS: usize = 3;
/// A name is suggested from this likeness on, in thousandths.
const LEAST_LIKENESS: u32 = 400;
/// Comparing names takes quadratic time, so longer patterns get no suggestions.
const LONGEST_COMPARED: usize = 255;
/// The most that a regular expression may take once it is compiled.
const REGEX_MIB: usize = 4;

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("`{0}` is not a valid regular expression ({1}); escape special characters with `\\`")]
    Invalid(String, String),
    #[error(
        "the regular expression is larger than the limit of {REGEX_MIB} MiB when compiled; \
         simplify it"
    )]
    TooLarge,
    #[error(
        "`{name}` was inlined, so it has no calls of its own; \
         see its cost with `cargo profiler annotate --function {}`",
        shlex::try_quote(name).unwrap_or_default()
    )]
    Inlined { name: String },
    #[error("no {noun} matches `{pattern}`; {}", advice(nearest))]
    NoMatch {
        noun: &'static str,
        pattern: String,
        nearest: IndentedList,
    },
    #[error(
        "{count} functions match `{pattern}`; \
         give a full name, or choose with `--object` or `--file`:{list}"
    )]
    Several {
        pattern: String,
        count: usize,
        list: IndentedList,
    },
}

/// Names in a message, each on a line of its own.
#[derive(Debug)]
pub struct IndentedList(pub Vec<String>);

impl fmt::Display for IndentedList {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for line in &self.0 {
            // A line break inside a name must not pass for one of the message's.
            write!(f, "\n  {}", line.replace('\n', " "))?;
        }
        Ok(())
    }
}

/// What to try after a pattern has matched nothing.
fn advice(nearest: &IndentedList) -> String {
    if nearest.0.is_empty() {
        return "`cargo profiler report --threshold 0` lists what there is".to_owned();
    }
    format!("the nearest names are:{nearest}")
}

pub fn regex(pattern: &str) -> Result<Regex, PatternError> {
    let mut builder = RegexBuilder::new(pattern);
    match builder.size_limit(REGEX_MIB << 20).build() {
        Ok(regex) => Ok(regex),
        Err(regex::Error::CompiledTooBig(_)) => Err(PatternError::TooLarge),
        Err(error) => {
            // The lines before the last only draw an arrow under the pattern.
            let message = error.to_string();
            let last_line = message.lines().last().unwrap_or_default();
            let reason = last_line.replace("error: ", "");
            Err(PatternError::Invalid(pattern.to_owned(), reason))
        }
    }
}

/// Whether `pattern` is the whole of `name`, or a `::`-suffix of it.
pub fn is_named(name: &str, pattern: &str) -> bool {
    match name.strip_suffix(pattern) {
        Some(prefix) => prefix.is_empty() || prefix.ends_with("::"),
        None => false,
    }
}

/// The same, where one of the two may have generics that the other lacks, or has as placeholders.
/// So `Vec::push`, `Vec<T>::push` and `Vec<u8>::push` name one another, but `Vec<i8>::push` is not
/// the last of them.
pub fn is_named_loosely(name: &str, pattern: &str) -> bool {
    const OF_REGEXES: [char; 7] = ['.', '|', '+', '?', '^', '$', '\\'];
    if !name.contains('<') && !pattern.contains('<') {
        return is_named(name, pattern);
    }
    let lower_case = |text: &str| text.bytes().filter(u8::is_ascii_lowercase).count();
    let (bare_name, bare_pattern) = (without_generics(name), without_generics(pattern));
    let both_name_types = lower_case(name) > lower_case(&bare_name)
        && lower_case(pattern) > lower_case(&bare_pattern);
    is_named(name, pattern)
        || (is_named(&bare_name, &bare_pattern)
            && !both_name_types
            && !pattern.contains(OF_REGEXES))
}

/// The indexes of the names that match. `noun` says what they are, for the error if none does.
pub fn matching(
    pattern: &str,
    names: &[&str],
    noun: &'static str,
) -> Result<Vec<usize>, PatternError> {
    matching_either(pattern, names, names, noun)
}

/// Like [`matching`], where each name also has a label.
pub fn matching_either(
    pattern: &str,
    names: &[&str],
    labels: &[&str],
    noun: &'static str,
) -> Result<Vec<usize>, PatternError> {
    let found = named_either(pattern, names, labels);
    if !found.is_empty() {
        return Ok(found);
    }

    let regex = match regex(pattern) {
        Ok(regex) => regex,
        // A mistyped name with `{{closure}}` in it was hardly meant as a regular expression.
        Err(_) if pattern.contains("::") && !nearest(pattern, labels).0.is_empty() => {
            return Err(no_match(pattern, labels, noun));
        }
        Err(error) => return Err(error),
    };
    let is_match = |&index: &usize| regex.is_match(names[index]) || regex.is_match(labels[index]);
    let found: Vec<usize> = (0..names.len()).filter(is_match).collect();
    if found.is_empty() {
        return Err(no_match(pattern, labels, noun));
    }
    Ok(found)
}

/// Like [`named`], but where no name is spelled out, a label may be, and then either loosely.
pub fn named_either(pattern: &str, names: &[&str], labels: &[&str]) -> Vec<usize> {
    let mut found = named(pattern, names);
    if found.is_empty() {
        found = named(pattern, labels);
    }
    for texts in [names, labels] {
        if found.is_empty() {
            found = indexes_where(texts, |text| is_named_loosely(text, pattern));
        }
    }
    found
}

/// The indexes of the names that `pattern` spells out, without reading it as a regular expression.
pub fn named(pattern: &str, names: &[&str]) -> Vec<usize> {
    if !names.contains(&pattern) {
        let by_suffix = indexes_where(names, |name| is_named(name, pattern));
        if !by_suffix.is_empty() {
            return by_suffix;
        }
    }
    indexes_where(names, |name| {
        name == pattern || libc::is_variant(name, pattern)
    })
}

fn indexes_where(names: &[&str], test: impl Fn(&str) -> bool) -> Vec<usize> {
    (0..names.len())
        .filter(|&index| test(names[index]))
        .collect()
}

pub fn no_match(pattern: &str, names: &[&str], noun: &'static str) -> PatternError {
    PatternError::NoMatch {
        noun,
        pattern: pattern.to_owned(),
        nearest: nearest(pattern, names),
    }
}

/// The few names that are most like `wanted`, the likest first.
pub fn nearest(wanted: &str, names: &[&str]) -> IndentedList {
    let wanted = wanted.to_lowercase();
    let mut candidates = Vec::new();
    for &name in names {
        let likeness = likeness(&wanted, name);
        if likeness >= LEAST_LIKENESS {
            candidates.push((Reverse(likeness), name.len(), name));
        }
    }
    candidates.sort_unstable();
    candidates.dedup();
    let likest = candidates.into_iter().take(MOST_SUGGESTIONS);
    IndentedList(likest.map(|(.., name)| name.to_owned()).collect())
}

/// Compares `wanted` with as many trailing segments of `name` as it has itself, in thousandths.
fn likeness(wanted: &str, name: &str) -> u32 {
    let name = elide_generics(name)
        .replace("::<…>", "")
        .replace("<…>", "")
        .to_lowercase();
    let separators = wanted.matches("::").count();
    let tail = match name.rmatch_indices("::").nth(separators) {
        Some((at, separator)) => &name[at + separator.len()..],
        None => &name,
    };
    if wanted.len() > LONGEST_COMPARED || tail.len() > 2 * wanted.len() {
        return 0;
    }
    (1000.0 * strsim::normalized_damerau_levenshtein(tail, wanted)) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_matches_with_or_without_its_generics() {
        let names = [
            "hashbrown::map::HashMap<K,V,S,A>::insert",
            "hashbrown::map::HashMap<K,V,S,A>::insert_unique",
            "<alloc::vec::Vec<u8>>::push",
            "app::sum",
            "app::sum::<u8>",
        ];
        for (pattern, found) in [
            ("HashMap::insert", Some(0)),
            ("HashMap<T>::insert", Some(0)),
            ("Vec::push", Some(2)),
            ("Vec<T>::push", Some(2)),
            ("Vec<i8>::push", None),
            ("sum", Some(3)),
            ("sum::<u8>", Some(4)),
        ] {
            assert_eq!(
                matching(pattern, &names, "function").ok(),
                found.map(|it| vec![it]),
                "{pattern}"
            );
        }
    }
}
