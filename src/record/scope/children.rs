//! Counts the processes that the program started, or says that they are not counted.

use std::io;

use crate::profile::Warning;
use crate::record::tool::dumps::Trigger;
use crate::record::tool::outputs::{CountedDumps, Outputs};
use crate::record::tool::settings::FORK;

pub fn not_counted() -> Warning {
    Warning::notice(
        "the program started child processes, which were not counted; `--trace-children` counts them",
    )
}

/// Counts all that each child did, if children were traced.
pub fn count_whole<'a>(
    outputs: &'a Outputs,
    are_traced: bool,
    counted: &mut CountedDumps<'a>,
) -> io::Result<()> {
    if outputs.children.is_empty() {
        return Ok(());
    }
    if !are_traced {
        counted.warnings.push(not_counted());
        return Ok(());
    }

    let was_cut = was_cut_at_fork(outputs)?;
    counted.is_cut |= was_cut;
    let mut forks = 0;
    let mut lost = 0;
    for child in &outputs.children {
        if !child.is_complete() {
            lost += 1;
            continue;
        }
        if outputs.is_fork(child) && !was_cut {
            forks += 1;
        }
        counted.children.push(child.dumps_since_exec());
    }

    if forks > 0 {
        counted.warnings.push(Warning::notice(format!(
            "{forks} of the traced processes forked without running another program; a fork \
             repeats its parent's cost up to that point, so the totals count it twice. Only `callgrind` avoids that, without `--separate-threads`, and for a test with `--with-harness`"
        )));
    }
    if lost > 0 {
        counted.warnings.push(Warning::partial(format!(
            "{lost} of the traced processes left no profile, so their work is left out. A process \
             writes it when it ends, unless by SIGKILL; have the program wait for its children"
        )));
    }
    Ok(())
}

/// Where threads are told apart, such a dump holds only the one that forks.
fn was_cut_at_fork(outputs: &Outputs) -> io::Result<bool> {
    let processes = outputs.children.iter().chain([&outputs.launched]);
    for dump in processes.flat_map(|process| &process.dumps) {
        if dump.trigger()? == Trigger::Entered(FORK.to_owned()) {
            return Ok(dump.thread.is_none());
        }
    }
    Ok(false)
}
