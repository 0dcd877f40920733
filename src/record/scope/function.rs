//! Finds the function that `--only` names among the executable's symbols.

use std::collections::BTreeSet;

use crate::analysis::pattern::{Lines, PatternError, is_named, matching, nearest};
use crate::profile::Warning;
use crate::record::RecordError;
use crate::source::executable::Executable;
use crate::source::rust_path::{RustPath, is_std_crate};

const MOST_LISTED: usize = 10;

#[derive(Clone)]
pub struct Function {
    pub name: String,
    /// Its name, and those of any functions that were merged with it. Valgrind knows merged
    /// functions by just one of their names.
    pub symbols: BTreeSet<String>,
    /// How many separate pieces of code have the name, as the instances of a generic function do.
    pub instances: usize,
}

impl Function {
    pub fn find(pattern: &str, executable: &Executable) -> Result<Self, RecordError> {
        let all = executable.functions();
        let names: BTreeSet<&str> = all
            .iter()
            .flat_map(|(_, names)| names)
            .map(String::as_str)
            .collect();
        let names: Vec<&str> = names.into_iter().collect();

        let mut function = Self {
            name: choose(pattern, &names, executable)?,
            symbols: BTreeSet::new(),
            instances: 0,
        };
        for (_, names) in &all {
            if names.contains(&function.name) {
                function.symbols.extend(names.iter().cloned());
                function.instances += 1;
            }
        }
        Ok(function)
    }

    /// Names the functions that share this one's code, if any do.
    pub fn merge_notice(&self) -> Option<Warning> {
        let name = &self.name;
        let others = self.symbols.iter().filter(|symbol| *symbol != name);
        let others: Vec<&str> = others.map(String::as_str).collect();
        if others.is_empty() {
            return None;
        }
        Some(Warning::notice(format!(
            "`{name}` was merged with identical code, so calls to `{}` are counted too",
            others.join("`, `")
        )))
    }
}

fn choose(pattern: &str, names: &[&str], executable: &Executable) -> Result<String, RecordError> {
    if names.is_empty() {
        return Err(RecordError::NoSymbols);
    }
    let found = matching(pattern, names, "function");

    // An inlined function must not be taken for a regular expression that matches something else.
    // Std has inlined functions of most names, so those count only if nothing else matches.
    if !names.iter().any(|name| is_named(name, pattern)) {
        for name in executable.described_functions() {
            if is_named(&name, pattern) && (found.is_err() || !is_std(&name)) {
                return Err(RecordError::Inlined(name));
            }
        }
    }

    let found = match found {
        Ok(found) => found,
        Err(PatternError::NoMatch { .. }) => {
            return Err(RecordError::NoSuchFunction {
                pattern: pattern.to_owned(),
                nearest: nearest(pattern, names),
            });
        }
        Err(error) => return Err(error.into()),
    };
    if let [only] = found[..] {
        return Ok(names[only].to_owned());
    }
    let listed = found.iter().take(MOST_LISTED);
    Err(RecordError::SeveralFunctions {
        pattern: pattern.to_owned(),
        count: found.len(),
        list: Lines(listed.map(|&index| names[index].to_owned()).collect()),
    })
}

fn is_std(name: &str) -> bool {
    RustPath::parse(name).is_some_and(|path| is_std_crate(path.krate()))
}
