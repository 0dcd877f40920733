//! The conditions of `--where`, which select saved runs by their metadata.

use regex::Regex;

use crate::analysis::select::pattern::{PatternError, regex};
use crate::store::Run;

/// One `--where`: `KEY=VALUE`, `KEY!=VALUE` or `KEY~REGEX`.
#[derive(Clone, Debug)]
pub struct Condition {
    key: String,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    Is(String),
    IsNot(String),
    Matches(Regex),
}

#[derive(Debug, thiserror::Error)]
pub enum ConditionError {
    #[error("write it as KEY=VALUE, KEY!=VALUE or KEY~REGEX")]
    Syntax,
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

impl std::str::FromStr for Condition {
    type Err = ConditionError;

    fn from_str(text: &str) -> Result<Self, ConditionError> {
        let Some((left, value)) = text.split_once(['=', '~']) else {
            return Err(ConditionError::Syntax);
        };
        let key = left.strip_suffix('!').unwrap_or(left);
        let operator = &text[key.len()..=left.len()];
        let test = match operator {
            "=" => Test::Is(value.to_owned()),
            "!=" => Test::IsNot(value.to_owned()),
            "~" => Test::Matches(regex(value)?),
            _ => return Err(ConditionError::Syntax),
        };
        if key.is_empty() {
            return Err(ConditionError::Syntax);
        }
        let key = key.to_owned();
        Ok(Self { key, test })
    }
}

impl Condition {
    pub(super) fn holds(&self, run: &Run) -> bool {
        let mut value = run.meta().get(&self.key);
        if value.is_none() && self.key == "name" {
            value = run.record.name.as_ref();
        }
        match &self.test {
            Test::Is(wanted) => value == Some(wanted),
            Test::IsNot(unwanted) => value != Some(unwanted),
            Test::Matches(pattern) => value.is_some_and(|value| pattern.is_match(value)),
        }
    }
}
