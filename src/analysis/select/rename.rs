//! What `--rename` says.

use std::str::FromStr;

use regex::Regex;

use super::pattern::{PatternError, regex};

pub fn renamed(name: &str, renames: &[Rename]) -> String {
    let mut name = name.to_owned();
    for rename in renames {
        let replaced = rename
            .pattern
            .replacen(&name, rename.most, &rename.replacement);
        name = replaced.into_owned();
    }
    name
}

/// A substitution in sed's syntax, `s/RE/TEXT/`, which is applied to the names on both sides.
#[derive(Clone, Debug)]
pub struct Rename {
    pattern: Regex,
    replacement: String,
    /// How many matches to replace, where 0 means all.
    most: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum RenameError {
    #[error("write it as 's/RE/TEXT/', with `g` at the end to replace every match")]
    Syntax,
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

impl FromStr for Rename {
    type Err = RenameError;

    fn from_str(text: &str) -> Result<Self, RenameError> {
        let delimiter = match text.as_bytes() {
            [b's', delimiter, ..] if delimiter.is_ascii_punctuation() => &text[1..2],
            _ => return Err(RenameError::Syntax),
        };
        // An argument cannot hold a NUL, so one can stand in for each escaped delimiter.
        let body = text[2..].replace(&format!("\\{delimiter}"), "\0");
        let parts: Vec<&str> = body.split(delimiter).collect();
        let [pattern, replacement, flags @ ("" | "g")] = parts[..] else {
            return Err(RenameError::Syntax);
        };

        // Both sed's `\1` and the regex crate's `$1` name a group.
        let replacement = regex(r"[\\$]([0-9])")?.replace_all(replacement, "$${$1}");
        Ok(Self {
            pattern: regex(&pattern.replace('\0', &regex::escape(delimiter)))?,
            replacement: replacement.replace('\0', delimiter),
            most: if flags == "g" { 0 } else { 1 },
        })
    }
}
