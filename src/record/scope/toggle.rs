//! `--many-calls`: measures a function with callgrind's `--toggle-collect`.
//!
//! That costs nothing for each call, but sees less than cutting the run does. It counts only on the
//! thread that entered the function, it switches off when one instance of the function calls
//! another, and it counts calls even while it is off. [`warnings`] says which may have happened.

use std::collections::BTreeSet;

use super::OnlyFunction;
use crate::profile::{Profile, Warning};
use crate::record::tool::dumps;
use crate::source::symbol::Symbol;

const REMEDY: &str = "Drop `--many-calls`, and give `--only` a caller that runs less often";

pub fn options(function: &OnlyFunction) -> Vec<String> {
    // Only separate threads show which ones the toggle missed.
    let mut options = vec!["--separate-threads=yes".to_owned()];
    for name in function.patterns() {
        options.push(format!("--toggle-collect={}", dumps::pattern(&name)));
    }
    options
}

pub fn warnings(function: &OnlyFunction, profile: &Profile, has_libtest: bool) -> Vec<Warning> {
    let name = &function.name;
    let mut warnings = vec![Warning::notice(format!(
        "with `--many-calls`, only the threads that enter `{name}` count, and call counts are upper bounds"
    ))];
    if function.instances > 1 {
        warnings.push(Warning::partial(format!(
            "`{name}` has several instances, and if one called another, that work is left out. \
             {REMEDY}"
        )));
    }
    // A thread that is woken or awaited shows as a `futex` call, which std makes with `syscall`.
    let uses_other_threads = calls_any(profile, &["pthread_create"])
        || (calls_any(profile, &["syscall", "pthread_cond_"])
            && has_missed_thread(profile, has_libtest));
    if uses_other_threads || calls_any(profile, &["posix_spawn", "fork"]) {
        warnings.push(Warning::partial(format!(
            "`{name}` may have handed work to other threads or processes, which is left out. \
             {REMEDY}"
        )));
    }
    warnings
}

/// Whether the profile has a function of the C library whose name starts in one of these ways.
fn calls_any(profile: &Profile, prefixes: &[&str]) -> bool {
    profile.symbols.iter().any(|symbol| {
        let name = Symbol::split(symbol).name;
        !name.contains("::") && prefixes.iter().any(|prefix| name.starts_with(prefix))
    })
}

fn has_missed_thread(profile: &Profile, has_libtest: bool) -> bool {
    let mut measured = BTreeSet::new();
    for (site, &cost) in profile.sites.iter().zip(profile.site_costs.column(0)) {
        if cost != 0 {
            measured.insert(site.thread);
        }
    }
    // Libtest's main thread only waits for the tests.
    if has_libtest {
        measured.insert(1);
    }
    let threads = &profile.provenance.threads;
    threads.iter().any(|thread| !measured.contains(thread))
}
