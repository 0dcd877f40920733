//! Runs a benchmark without valgrind, to learn how it is timed. That takes milliseconds, whereas a
//! harness that was not understood would measure for minutes under valgrind.

use std::io;

use super::protocol::order;
use super::readers::ClockReader;
use super::socket::Socket;
use super::turns::{Timekeeping, TurnTracker};
use crate::record::process::native::NativeProcess;
use crate::record::scope::{Mark, Program, Timer, custom_regions};

pub enum DryRun {
    /// It ended well after just one turn.
    Understood(Timekeeping),
    /// It ended well, and timed nothing.
    NothingRan,
    SeveralRan,
    NotUnderstood,
}

/// `process` runs the benchmark once, as a test.
pub fn dry_run(
    mut process: NativeProcess,
    socket: &Socket,
    timer: Timer,
    program: Program,
) -> io::Result<DryRun> {
    let mut timekeeping = Timekeeping::new(timer);
    let mut tracker = TurnTracker::new(&timekeeping);
    let may_keep_own_time = timer == Timer::Criterion && program.executable.mentions("iter_custom");
    let mut sites = Vec::new();
    let mut readings = Vec::new();
    let mut regions = 0;
    let mut nanoseconds = 0;
    while let Some(request) = socket.next(|| process.is_running())? {
        let reader = ClockReader::of(&request, sites.len(), program);
        let boundary = tracker.follow(&reader);
        regions += usize::from(boundary.is_some_and(|boundary| boundary.mark == Some(Mark::End)));
        let may_matter = may_keep_own_time && reader.reading.as_ref().is_some_and(|it| it.is_users);
        if boundary.is_some() || may_matter {
            nanoseconds = request.running;
            request.answer([order::START_REGION, 0, 0]);
            sites.push(reader.call);
            readings.extend(reader.reading);
        } else {
            request.answer(reader.dismiss());
        }
    }
    match (process.wait()?.success(), tracker.turn, regions) {
        (true, 1, 0 | 1) => {}
        (true, 0, _) => return Ok(DryRun::NothingRan),
        (true, 2.., _) => return Ok(DryRun::SeveralRan),
        _ => return Ok(DryRun::NotUnderstood),
    }

    timekeeping.nanoseconds = nanoseconds;
    if regions == 0 {
        for (start, end) in custom_regions(&readings) {
            timekeeping
                .own_sites
                .insert(sites[start.place], Mark::Start);
            timekeeping.own_sites.insert(sites[end.place], Mark::End);
            timekeeping.times_nothing = start.is_criterions_bencher();
        }
        // One helper may make both readings, and then its address cannot tell them apart.
        if !timekeeping
            .own_sites
            .values()
            .any(|&mark| mark == Mark::Start)
        {
            return Ok(DryRun::NotUnderstood);
        }
    }
    Ok(DryRun::Understood(timekeeping))
}
