//! Finds out who is reading the clock, from the return addresses that the pacer sends.

use object::Object;

use super::AGES;
use super::protocol::{Answer, order};
use super::socket::ClockRequest;
use crate::record::process::seeds;
use crate::record::scope::{ClockReading, Program, is_time_code};

const CLOCK_MONOTONIC: u64 = 1;

/// The first caller that is not one of std's time functions.
pub struct ClockReader {
    /// Its return address, as the pacer knows it.
    pub site: u64,
    /// The address of its call in the ordinary executable, which is the same for every layout.
    pub call: u64,
    /// How many of std's functions it is calling, one inside the other.
    pub depth: usize,
    /// `None` if it is not reading an `Instant`.
    pub reading: Option<ClockReading>,
    is_seed: bool,
}

impl ClockReader {
    /// `place` is that of the reading among all of its run.
    pub fn of(request: &ClockRequest, place: usize, program: Program) -> Self {
        let entry = program.executable.object().map_or(0, |file| file.entry());
        let mut functions = Vec::new();
        let (mut depth, mut call) = (0, 0);
        for (index, caller) in request.callers.into_iter().enumerate() {
            // The call itself is just before the address that it returns to.
            let offset = caller.wrapping_sub(1);
            call = match program.layout {
                Some(layout) => layout.ordinary_address(offset).unwrap_or(u64::MAX),
                None => offset.wrapping_add(entry),
            };
            let found = program.symbolizer.functions_at(call);
            let is_stds = !found.is_empty() && found.iter().all(|each| is_time_code(&each.name));
            functions.extend(found);
            depth = index;
            if !is_stds {
                break;
            }
        }

        let is_through_std = functions
            .first()
            .is_some_and(|first| is_time_code(&first.name));
        let mut reading = None;
        if is_through_std && request.clock == CLOCK_MONOTONIC {
            reading = ClockReading::by(&functions, place, program.roots);
        }
        Self {
            site: request.callers[depth],
            call,
            depth,
            reading,
            is_seed: functions.iter().any(|each| seeds::is_seeder(&each.name)),
        }
    }

    /// The answer after the last turn. Libtest measures on until seconds seem to have passed.
    pub fn hurry(&self) -> Answer {
        match &self.reading {
            Some(reading) if reading.ends_libtests_samples() => [order::STAGE, 0, AGES],
            _ => self.dismiss(),
        }
    }

    /// The answer for a reader that has no part in the harness's timing.
    pub fn dismiss(&self) -> Answer {
        let clock = if self.is_seed { order::STAGE } else { 0 };
        [order::REMEMBER | clock, self.site, 0]
    }
}
