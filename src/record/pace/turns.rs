//! Follows a harness through its turns, by its readings of the clock.
//!
//! Criterion reads the clock around a whole turn, and again around each region that it times in
//! it. Under divan and libtest, a turn is one region.

use foldhash::HashMap;

use super::protocol::{Answer, order};
use super::readers::ClockReader;
use crate::record::scope::{Mark, Timer};

const SLOW_NANOSECONDS: u64 = 1_000_000;

/// Whose readings start and end the regions of one benchmark.
#[derive(Clone)]
pub struct Timekeeping {
    pub timer: Timer,
    /// An `iter_custom` keeps the time itself, with the calls at these addresses.
    pub(super) own_sites: HashMap<u64, Mark>,
    /// The `iter_custom` times nothing, and criterion's readings around it stand in.
    pub times_nothing: bool,
    /// How long an iteration takes without valgrind.
    pub nanoseconds: u64,
    /// Divan doubles its turns until one takes long enough, unless the benchmark states their size.
    pub doubles_turns: bool,
}

impl Timekeeping {
    pub(super) fn new(timer: Timer) -> Self {
        Self {
            timer,
            own_sites: HashMap::default(),
            times_nothing: false,
            nanoseconds: 0,
            doubles_turns: true,
        }
    }

    pub fn may_only_seem_slow(&self) -> bool {
        self.is_too_slow_to_repeat() && self.nanoseconds < 50 * SLOW_NANOSECONDS
    }

    /// Libtest runs either one iteration, or over 300.
    pub fn is_too_slow_to_repeat(&self) -> bool {
        self.timer == Timer::Libtest && self.nanoseconds >= SLOW_NANOSECONDS
    }
}

/// What a reading means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Boundary {
    pub opens_turn: bool,
    pub mark: Option<Mark>,
    pub closes_turn: bool,
    /// The benchmark's own code is reading, and must get the true time.
    is_users: bool,
}

impl Boundary {
    /// The order that gives the reader the clock that it is to have.
    pub fn clock(self) -> u64 {
        if self.is_users { 0 } else { order::STAGE }
    }
}

pub struct TurnTracker<'a> {
    timekeeping: &'a Timekeeping,
    /// How many turns have closed.
    pub turn: usize,
    is_in_turn: bool,
    /// The threads of an `iter_custom` may each have one. Together they count as one.
    open_regions: usize,
}

impl<'a> TurnTracker<'a> {
    pub fn new(timekeeping: &'a Timekeeping) -> Self {
        Self {
            timekeeping,
            turn: 0,
            is_in_turn: false,
            open_regions: 0,
        }
    }

    /// The answer for a reader that has no boundary now. One that may have a boundary later must ask again.
    pub fn pass_over(&self, reader: &ClockReader) -> Answer {
        if self.timekeeping.own_sites.contains_key(&reader.call) {
            return Answer::default();
        }
        reader.dismiss()
    }

    /// `None` for a reading that means nothing to the harness.
    pub fn follow(&mut self, reader: &ClockReader) -> Option<Boundary> {
        let boundary = self.boundary(reader)?;
        let open_before = self.open_regions;
        self.open_regions = match boundary.mark {
            Some(Mark::Start) => open_before + 1,
            Some(Mark::End) => open_before - 1,
            None => 0,
        };
        if open_before > 0 && self.open_regions > 0 {
            return None;
        }
        self.is_in_turn = !boundary.closes_turn;
        self.turn += usize::from(boundary.closes_turn);
        Some(boundary)
    }

    fn boundary(&self, reader: &ClockReader) -> Option<Boundary> {
        let reading = reader.reading.as_ref()?;
        let Timekeeping {
            timer, own_sites, ..
        } = self.timekeeping;
        let own_mark = own_sites.get(&reader.call).copied();
        let mut boundary = Boundary {
            mark: own_mark.or(timer.mark(reading)),
            is_users: own_mark.is_some() && !reading.is_criterions_bencher(),
            ..Boundary::default()
        };
        if *timer != Timer::Criterion {
            boundary.opens_turn = boundary.mark == Some(Mark::Start);
            boundary.closes_turn = boundary.mark == Some(Mark::End);
        } else if reading.is_criterions_bencher() {
            boundary.opens_turn = !self.is_in_turn && !reading.is_elapsed;
            boundary.closes_turn = reading.is_elapsed;
            // `Measurement::start` jumps to the clock, and so leaves no frame to know it by.
            if self.is_in_turn && !reading.is_elapsed && own_sites.is_empty() {
                boundary.mark = Some(Mark::Start);
            }
        }

        // A benchmark that ends by jumping to the clock looks like its harness, but is out of turn.
        let is_in_order = match boundary.mark {
            Some(Mark::Start) => {
                (self.open_regions == 0 || boundary.is_users)
                    && (self.is_in_turn || boundary.opens_turn)
            }
            Some(Mark::End) => self.open_regions > 0,
            None => boundary.opens_turn || (boundary.closes_turn && self.is_in_turn),
        };
        is_in_order.then_some(boundary)
    }
}
