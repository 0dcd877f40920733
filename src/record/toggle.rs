//! Measuring one part of a program: a function, or the bodies of its tests.

use std::collections::BTreeSet;

use super::launch::Launch;
use super::{RecordError, Settings, Tool};
use crate::analysis::pattern::{Lines, PatternError, is_named, matching, nearest};
use crate::profile::{Profile, Warning};
use crate::source::executable::Executable;
use crate::source::rust_path::{RustPath, is_std_crate};

/// Libtest calls every test and benchmark through this.
const TEST_ENTRY: &str = "test::__rust_begin_short_backtrace";
const LISTED: usize = 10;

#[derive(Default)]
pub struct Scope {
    /// For `--toggle-collect`.
    pub toggles: Vec<String>,
    /// What is measured, where that is not everything.
    pub part: Option<String>,
    pub notices: Vec<Warning>,
    has_libtest: bool,
}

impl Scope {
    pub fn new(
        settings: &Settings,
        launch: &Launch,
        executable: &Executable,
    ) -> Result<Self, RecordError> {
        if settings.only.is_none() && !launch.is_test {
            return Ok(Self::default());
        }
        let functions = executable.functions();
        let names: BTreeSet<&str> = functions
            .iter()
            .flat_map(|(_, names)| names)
            .map(String::as_str)
            .collect();
        let has_libtest = launch.is_test && names.iter().any(|name| name.starts_with(TEST_ENTRY));
        let Some(pattern) = &settings.only else {
            // A second toggle inside this one would switch collection off again.
            let is_wanted = has_libtest
                && settings.tool == Tool::Callgrind
                && !settings.with_harness
                && !settings.passes("--toggle-collect");
            let (toggle, part) = is_wanted
                .then(|| (format!("{TEST_ENTRY}*"), "test bodies".to_owned()))
                .unzip();
            return Ok(Self {
                toggles: toggle.into_iter().collect(),
                part,
                has_libtest,
                notices: Vec::new(),
            });
        };

        let name = choose(pattern, &names.into_iter().collect::<Vec<_>>(), executable)?;
        // Valgrind knows merged functions by just one of their names.
        let merged = functions
            .iter()
            .map(|(_, names)| names)
            .filter(|names| names.contains(&name));
        let aliases: BTreeSet<&str> = merged.flatten().map(String::as_str).collect();
        let others: Vec<&str> = aliases
            .iter()
            .copied()
            .filter(|alias| *alias != name)
            .collect();
        let notice = format!(
            "`{name}` was merged with identical code, so calls to `{}` are counted too",
            others.join("`, `")
        );
        // Valgrind spells letters beyond ASCII in its own way.
        let toggles = aliases
            .iter()
            .map(|alias| alias.replace(|letter: char| !letter.is_ascii(), "*"))
            .collect();
        let notices = (!others.is_empty())
            .then(|| Warning::notice(notice))
            .into_iter()
            .collect();
        Ok(Self {
            toggles,
            part: Some(name),
            notices,
            has_libtest,
        })
    }

    /// Fails if a program that ended well left nothing to report.
    pub fn check(&self, settings: &Settings, profile: &Profile) -> Result<(), RecordError> {
        let ran_test = || {
            profile
                .symbols
                .iter()
                .any(|name| name.starts_with(TEST_ENTRY))
        };
        let cause = match &self.part {
            _ if self.has_libtest && settings.only.is_none() && settings.extra.is_empty() && !ran_test() => {
                return Err(RecordError::NoTestRan);
            }
            _ if !profile.is_empty() => return Ok(()),
            Some(name) if self.has_libtest => {
                format!("`{name}` never ran; check the test filter, and mark it `#[inline(never)]`")
            }
            Some(name) => format!("`{name}` never ran, or only where it was inlined; mark it `#[inline(never)]`"),
            None => "check that a `--toggle-collect` gives the full name of a function that runs, or use `--only`"
                .to_owned(),
        };
        Err(RecordError::NothingCollected(cause))
    }

    /// Warns if threads ran that the toggle did not reach.
    pub fn missed_threads(&self, profile: &Profile) -> Option<Warning> {
        let part = self.part.as_ref()?;
        let sites = profile.sites.iter().zip(profile.site_costs.column(0));
        let busy: BTreeSet<u32> = sites
            .filter(|(_, cost)| **cost != 0)
            .map(|(site, _)| site.thread)
            .collect();
        // Libtest's main thread only waits for the tests.
        let is_missed = |thread: &u32| !(busy.contains(thread) || self.has_libtest && *thread == 1);
        // Valgrind gives a new thread the number of one that has ended.
        let spawns = profile
            .symbols
            .iter()
            .any(|name| name.starts_with("pthread_create"));
        let remedy = if part == "test bodies" {
            "`--with-harness`"
        } else {
            "a run without `--only`"
        };
        let message = format!(
            "only the threads that entered {part} were measured, and work on other threads is left out; {remedy} counts it"
        );
        (spawns || profile.provenance.threads.iter().any(is_missed))
            .then(|| Warning::notice(message))
    }
}

fn choose(pattern: &str, names: &[&str], executable: &Executable) -> Result<String, RecordError> {
    if names.is_empty() {
        return Err(RecordError::NoSymbols);
    }
    let is_named = |name: &str| is_named(name, pattern);
    let found = matching(pattern, names, "function");
    // An inlined function must not be taken for a regular expression that matches something else.
    if !names.iter().any(|name| is_named(name)) {
        let described = executable.described_functions();
        let is_std =
            |name: &&String| RustPath::parse(name).is_some_and(|path| is_std_crate(path.krate()));
        if let Some(name) = described
            .iter()
            .filter(|name| is_named(name))
            .find(|name| found.is_err() || !is_std(name))
        {
            return Err(RecordError::Inlined(name.clone()));
        }
    }
    let pattern = pattern.to_owned();
    match found {
        Ok(all) if all.len() == 1 => Ok(names[all[0]].to_owned()),
        Ok(all) => {
            let list = Lines(
                all.iter()
                    .take(LISTED)
                    .map(|&at| names[at].to_owned())
                    .collect(),
            );
            Err(RecordError::SeveralFunctions {
                pattern,
                count: all.len(),
                list,
            })
        }
        Err(PatternError::NoMatch { .. }) => Err(RecordError::NoSuchFunction {
            nearest: nearest(&pattern, names),
            pattern,
        }),
        Err(error) => Err(error.into()),
    }
}
