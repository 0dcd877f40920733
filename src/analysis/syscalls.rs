//! Counts system calls, and weighs them against instructions.

use super::Analysis;
use crate::profile::{INSTRUCTIONS, SYSCALLS};

/// The kernel's work is not counted. A short `read` or `write` takes at least as long as this many
/// instructions of a program's own.
pub const WEIGHT: i64 = 2000;

/// A program asks for the time without a system call, unless valgrind runs it.
const CLOCKS: [&str; 3] = ["clock_gettime", "gettimeofday", "time_syscall"];

/// `None` if the profile does not count them.
pub fn count(analysis: &Analysis) -> Option<i64> {
    let profile = &analysis.profile;
    let event = profile.measure(SYSCALLS).ok()?;
    let mut count = 0;
    for (site, costs) in profile.sites.iter().zip(profile.site_costs.rows()) {
        let calls = event.of(costs);
        if calls != 0 && !is_clock(analysis.functions.name(analysis.function_at(site))) {
            count += calls;
        }
    }
    Some(count)
}

pub fn is_clock(function: &str) -> bool {
    CLOCKS.iter().any(|clock| function.contains(clock))
}

/// Their number, if they likely take longer than all the instructions.
pub fn count_if_dominant(analysis: &Analysis) -> Option<i64> {
    let instructions = analysis
        .profile
        .total(&analysis.profile.measure(INSTRUCTIONS).ok()?);
    count(analysis).filter(|count| count.saturating_mul(WEIGHT) > instructions)
}
