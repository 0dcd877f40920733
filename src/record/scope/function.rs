//! Finds the function that `--only` names among the executable's symbols.

use std::collections::BTreeSet;

use crate::analysis::select::pattern::{
    IndentedList, PatternError, is_named, is_named_loosely, matching, nearest,
};
use crate::profile::Warning;
use crate::record::RecordError;
use crate::source::executable::Executable;
use crate::source::rust_path::{RustPath, is_std_crate};
use crate::source::symbol::outside_brackets;

const MOST_LISTED: usize = 10;

#[derive(Clone)]
pub struct OnlyFunction {
    pub name: String,
    /// The names of any functions that were merged with it. Valgrind knows merged functions by just
    /// one of their names.
    merged: BTreeSet<String>,
    /// Its instances have their type arguments in their names, as under the v0 mangling.
    has_named_instances: bool,
    /// How many separate pieces of code have the name, as the instances of a generic function do.
    pub instances: usize,
}

impl OnlyFunction {
    pub fn find(pattern: &str, executable: &Executable) -> Result<Self, RecordError> {
        let all = executable.functions();
        let names: BTreeSet<&str> = all
            .iter()
            .flat_map(|(_, names)| names)
            .map(String::as_str)
            .collect();
        let names: Vec<&str> = names.into_iter().collect();

        let generic = generic_function(pattern, &names);
        let mut function = Self {
            name: match generic {
                Some(name) => name.to_owned(),
                None => choose(pattern, &names, executable)?,
            },
            merged: BTreeSet::new(),
            has_named_instances: generic.is_some(),
            instances: 0,
        };
        for (_, names) in &all {
            let (own, others): (Vec<_>, Vec<_>) =
                names.iter().partition(|name| function.has_name(name));
            if !own.is_empty() {
                function.merged.extend(others.into_iter().cloned());
                function.instances += 1;
            }
        }
        Ok(function)
    }

    fn has_name(&self, symbol: &str) -> bool {
        if self.has_named_instances {
            return without_type_arguments(symbol) == Some(&self.name);
        }
        symbol == self.name
    }

    /// Whether the symbol names this function's code.
    pub fn is_called(&self, symbol: &str) -> bool {
        self.has_name(symbol) || self.merged.contains(symbol)
    }

    /// Callgrind's patterns for its code. Valgrind may spell a type in its own way, so the type
    /// arguments are a wildcard.
    pub fn patterns(&self) -> Vec<String> {
        let mut patterns = self.merged.clone();
        if self.has_named_instances {
            patterns.insert(format!("{}::<*>", self.name));
        } else {
            patterns.insert(self.name.clone());
        }
        patterns.into_iter().collect()
    }

    /// Names the functions that share this one's code, if any do.
    pub fn merge_notice(&self) -> Option<Warning> {
        if self.merged.is_empty() {
            return None;
        }
        let others: Vec<&str> = self.merged.iter().map(String::as_str).collect();
        Some(Warning::notice(format!(
            "`{}` was merged with identical code, so calls to `{}` are counted too",
            self.name,
            others.join("`, `")
        )))
    }
}

/// The one generic function that `pattern` names, if it has only instances such as `sum::<u8>`.
fn generic_function<'a>(pattern: &str, names: &[&'a str]) -> Option<&'a str> {
    if names.iter().any(|name| is_named(name, pattern)) {
        return None;
    }
    let instances = names.iter().filter(|name| is_named_loosely(name, pattern));
    let generics = instances.filter_map(|name| without_type_arguments(name));
    let mut found: BTreeSet<&str> = generics
        .filter(|name| is_named_loosely(name, pattern))
        .collect();
    if found.len() > 1 {
        return None;
    }
    found.pop_first()
}

/// `app::sum` for `app::sum::<u8>`. `None` for any other kind of name.
fn without_type_arguments(symbol: &str) -> Option<&str> {
    let (offset, b'<') = outside_brackets(symbol.as_bytes()).last()? else {
        return None;
    };
    symbol[..offset].strip_suffix("::")
}

fn choose(pattern: &str, names: &[&str], executable: &Executable) -> Result<String, RecordError> {
    if names.is_empty() {
        return Err(RecordError::NoSymbols);
    }
    let found = matching(pattern, names, "function");

    // An inlined function must not be taken for a regular expression that matches something else.
    // Std has inlined functions of most names, so those count only if nothing else matches.
    if !names.iter().any(|name| is_named_loosely(name, pattern)) {
        for name in executable.described_functions() {
            if is_named_loosely(&name, pattern) && (found.is_err() || !is_std(&name)) {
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
        list: IndentedList(listed.map(|&index| names[index].to_owned()).collect()),
    })
}

fn is_std(name: &str) -> bool {
    RustPath::parse(name).is_some_and(|path| is_std_crate(path.krate()))
}
