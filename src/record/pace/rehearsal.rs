//! Runs a benchmark without valgrind, to learn how it is timed. That takes milliseconds, whereas a
//! harness that was not understood would measure for minutes under valgrind.

use std::io;

use super::line::Line;
use super::prompter::{Prompter, Script};
use super::protocol::order;
use super::readers::ClockReader;
use crate::record::process::native::NativeProcess;
use crate::record::scope::{Mark, Program, Timer, custom_regions};

/// `process` runs the benchmark once, as a test. `None` unless it ends well after just one turn.
pub fn rehearse(
    mut process: NativeProcess,
    line: &Line,
    timer: Timer,
    program: Program,
) -> io::Result<Option<Script>> {
    let mut script = Script::new(timer);
    let mut prompter = Prompter::new(&script);
    let may_keep_own_time = timer == Timer::Criterion && program.executable.mentions("iter_custom");
    let mut sites = Vec::new();
    let mut readings = Vec::new();
    let mut regions = 0;
    let mut nanoseconds = 0;
    while let Some(inquiry) = line.next(|| process.is_running())? {
        let reader = ClockReader::of(&inquiry, sites.len(), program);
        let cue = prompter.follow(&reader);
        regions += usize::from(cue.is_some_and(|cue| cue.mark == Some(Mark::End)));
        let may_matter = may_keep_own_time && reader.reading.as_ref().is_some_and(|it| it.is_users);
        if cue.is_some() || may_matter {
            nanoseconds = inquiry.running;
            inquiry.answer([order::START_REGION, 0, 0]);
            sites.push(reader.site);
            readings.extend(reader.reading);
        } else {
            inquiry.answer(reader.dismiss());
        }
    }
    if !process.wait()?.success() || prompter.turn != 1 || regions > 1 {
        return Ok(None);
    }

    script.nanoseconds = nanoseconds;
    if regions == 0 {
        for (start, end) in custom_regions(&readings) {
            script.own_sites.insert(sites[start.place], Mark::Start);
            script.own_sites.insert(sites[end.place], Mark::End);
            script.times_nothing = start.is_criterions_bencher();
        }
        // One helper may make both readings, and then its address cannot tell them apart.
        if !script.own_sites.values().any(|&mark| mark == Mark::Start) {
            return Ok(None);
        }
    }
    Ok(Some(script))
}
