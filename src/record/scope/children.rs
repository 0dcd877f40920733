//! Counts the processes that the program started, or says that they are not counted.

use super::incomplete;
use crate::profile::Warning;
use crate::record::tool::outputs::{Counted, Outputs};

pub fn not_counted() -> Warning {
    Warning::notice(
        "the program started child processes, which were not counted; `--trace-children` counts them",
    )
}

/// Counts all that each child did, if children were traced.
pub fn count_whole<'a>(outputs: &'a Outputs, are_traced: bool, counted: &mut Counted<'a>) {
    if outputs.children.is_empty() {
        return;
    }
    if !are_traced {
        counted.warnings.push(not_counted());
        return;
    }

    let mut forks = 0;
    let mut lost = 0;
    for child in &outputs.children {
        if !child.is_complete() {
            lost += 1;
            continue;
        }
        if outputs.is_fork(child) {
            forks += 1;
        }
        counted.children.push(child.dumps_since_exec());
    }

    if forks > 0 {
        counted.warnings.push(Warning::notice(format!(
            "{forks} of the traced processes forked without running another program; a fork \
             repeats its parent's cost up to that point, so the totals count it twice"
        )));
    }
    if lost > 0 {
        counted.warnings.push(incomplete(format!(
            "{lost} of the traced processes left no profile, so their work is left out. A process \
             writes it when it ends, unless by SIGKILL; have the program wait for its children"
        )));
    }
}
