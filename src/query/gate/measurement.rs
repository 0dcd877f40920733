//! What is known of one side of a comparison, wherever it came from.

use std::num::NonZero;

use super::limit::TIME;
use crate::analysis::heap::allocations;
use crate::analysis::syscalls;
use crate::analysis::timing::{Times, Timing};
use crate::profile::{Iteration, Ledger};
use crate::session::Session;
use crate::store::{Counts, Totals};

#[derive(Clone)]
pub struct Measurement {
    figures: Figures,
    /// The first iteration, if this is a steady one.
    pub first: Option<Box<Self>>,
    /// What a second run counted, if there was one. It is empty if that run failed.
    pub repeat: Option<Totals>,
    times: Times,
    doubts: Vec<Doubt>,
}

/// Working out lines and allocations takes longer than most checks, so a profile is kept as it is.
#[derive(Clone)]
enum Figures {
    Profile(Session),
    Index(Counts),
}

/// Why some figures must not pass a gate.
#[derive(Clone, Debug)]
pub enum Doubt {
    /// It concerns every count.
    Incomplete(String),
    /// It concerns one figure: an event, `allocations` or `time`.
    Inexact { figure: String, reason: String },
}

impl Measurement {
    pub fn of(session: &Session) -> Self {
        let profile = session.profile();
        let recording = &profile.provenance.recording;
        let mut doubts = Vec::new();
        if let Some(reason) = recording.doubt() {
            doubts.push(Doubt::Incomplete(reason.to_owned()));
        }
        for (figure, reason) in recording.inexact.clone() {
            doubts.push(Doubt::Inexact { figure, reason });
        }
        Self::new(Figures::Profile(session.clone()), doubts)
    }

    pub fn indexed(counts: &Counts) -> Self {
        Self {
            repeat: counts.repeat.clone(),
            ..Self::new(Figures::Index(counts.clone()), Vec::new())
        }
    }

    fn new(figures: Figures, doubts: Vec<Doubt>) -> Self {
        Self {
            figures,
            first: None,
            repeat: None,
            times: Times::default(),
            doubts,
        }
    }

    /// `second` is `None` if the second run failed.
    pub fn note_repeat(&mut self, second: Option<&Self>) {
        let firsts = second.and_then(|second| second.first.as_deref());
        let mut iterations = second.into_iter().chain(firsts);
        let same = iterations.find(|it| it.iteration() == self.iteration());
        self.repeat = Some(same.map(Self::totals).unwrap_or_default());
        if let Some(first) = &mut self.first {
            first.note_repeat(second);
        }
    }

    /// This and the next hold for the first iteration too, which may be compared in its place.
    pub fn note_times(&mut self, times: Times) {
        if let Some(first) = &mut self.first {
            first.times.clone_from(&times);
        }
        self.times = times;
    }

    /// `None` if it was not timed.
    pub fn timing_since(&self, old: Option<&Self>) -> Option<Timing> {
        Timing::of(old.map(|old| &old.times), &self.times)
    }

    pub fn note_doubt(&mut self, doubt: Doubt) {
        if let Some(first) = &mut self.first {
            first.doubts.push(doubt.clone());
        }
        self.doubts.push(doubt);
    }

    /// `None` for a measurement from the index of `history`.
    pub fn session(&self) -> Option<&Session> {
        match &self.figures {
            Figures::Profile(session) => Some(session),
            Figures::Index(_) => None,
        }
    }

    /// `None` for a test or a whole program.
    pub fn iteration(&self) -> Option<Iteration> {
        match &self.figures {
            Figures::Profile(session) => session.iteration(),
            Figures::Index(counts) => counts.iteration,
        }
    }

    /// How many iterations its figures are the sum of.
    pub fn batch(&self) -> u32 {
        match &self.figures {
            Figures::Profile(session) => session.batch(),
            Figures::Index(counts) => counts.batch().unwrap_or(1),
        }
    }

    /// The recorded events, the sums of cache misses, and any allocations and system calls.
    pub fn totals(&self) -> Totals {
        let session = match &self.figures {
            Figures::Profile(session) => session,
            Figures::Index(counts) => return counts.totals.clone(),
        };
        let profile = session.profile();
        let mut totals = Totals::default();
        for event in profile.measures_to_choose_from() {
            let total = profile.total(&event);
            totals.events.insert(event.name, total);
        }
        totals.allocations = allocations::count(session.analysis());
        totals.syscalls = syscalls::count(session.analysis());
        totals.batch = NonZero::new(session.batch());
        totals
    }

    /// What each of the user's lines costs in one iteration, in `event` and in allocations.
    pub fn lines(&self, event: &str) -> Ledger {
        match &self.figures {
            Figures::Profile(session) => {
                let events = Vec::from_iter(session.profile().measure(event));
                Ledger::of(session.analysis(), &events, session.batch())
            }
            Figures::Index(counts) => counts.lines.clone(),
        }
    }

    /// What the index of `history` keeps.
    pub fn counts(&self) -> Counts {
        match &self.figures {
            Figures::Profile(session) => Counts {
                totals: self.totals(),
                iteration: self.iteration(),
                repeat: self.repeat.clone(),
                lines: Ledger::of(
                    session.analysis(),
                    &session.profile().measures_to_choose_from(),
                    session.batch(),
                ),
            },
            Figures::Index(counts) => Counts {
                repeat: self.repeat.clone(),
                ..counts.clone()
            },
        }
    }

    /// Why no limit can be checked on a figure, whose name may be in any letter case.
    pub fn doubt_about(&self, wanted: &str) -> Option<&str> {
        for doubt in &self.doubts {
            match doubt {
                Doubt::Incomplete(reason) if !wanted.eq_ignore_ascii_case(TIME) => {
                    return Some(reason);
                }
                Doubt::Inexact { figure, reason } if figure.eq_ignore_ascii_case(wanted) => {
                    return Some(reason);
                }
                Doubt::Incomplete(_) | Doubt::Inexact { .. } => {}
            }
        }
        None
    }

    /// Whether it spends longer in system calls than its instructions take.
    pub fn is_mostly_in_kernel(&self) -> bool {
        let Some(session) = self.session() else {
            return false;
        };
        // A whole program makes many system calls just to start.
        let has_many = session.iteration().is_some()
            && syscalls::count_if_dominant(session.analysis()).is_some();
        has_many || session.profile().provenance.recording.mostly_waits
    }

    pub fn is_empty(&self) -> bool {
        let Some(profile) = self.session().map(Session::profile) else {
            return false;
        };
        // A test may well allocate nothing, and recording has made sure that one ran.
        let may_be_empty =
            profile.capabilities().counts_amounts && profile.provenance.recording.is_part();
        profile.is_empty() && !may_be_empty
    }
}
