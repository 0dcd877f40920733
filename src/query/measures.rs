//! Which events an answer carries, ranks by and shows.

use std::slice;

use super::options::{EventChoice, Order};
use crate::analysis::{Analysis, Costs};
use crate::profile::{EventError, Measure, Profile};

#[derive(Clone, Debug)]
pub struct Measures {
    /// The recorded events, and then the derived ones that were asked for.
    pub all: Vec<Measure>,
    recorded_count: usize,
    pub sort: Measure,
    /// As `--show` names them.
    pub chosen: Vec<Measure>,
    /// The cost of the whole run.
    pub totals: Costs,
}

impl Measures {
    pub fn new(profile: &Profile, choice: &EventChoice) -> Result<Self, EventError> {
        Self::carrying(profile, choice, profile.events.recorded())
    }

    /// Carries only some of the recorded events. There must be at least one.
    pub fn carrying(
        profile: &Profile,
        choice: &EventChoice,
        recorded: Vec<Measure>,
    ) -> Result<Self, EventError> {
        let sort = match &choice.sort {
            Some(name) => profile.measure(name)?,
            None => recorded[0].clone(),
        };
        let mut chosen = Vec::new();
        for name in &choice.show {
            chosen.push(profile.measure(name)?);
        }

        let recorded_count = recorded.len();
        let mut all = recorded;
        add_missing(&mut all, slice::from_ref(&sort));
        add_missing(&mut all, &chosen);
        let totals = Costs::exact(profile.totals.view());
        Ok(Self {
            all,
            recorded_count,
            sort,
            chosen,
            totals,
        })
    }

    pub fn recorded(&self) -> &[Measure] {
        &self.all[..self.recorded_count]
    }

    /// The events that get columns: those that `--show` names, or else the one that ranks.
    pub fn shown(&self) -> &[Measure] {
        if self.chosen.is_empty() {
            slice::from_ref(&self.sort)
        } else {
            &self.chosen
        }
    }

    /// The event that ranks, and then the others that `--show` names.
    pub fn sort_and_chosen(&self) -> Vec<Measure> {
        let mut events = vec![self.sort.clone()];
        add_missing(&mut events, &self.chosen);
        events
    }

    pub fn total(&self, measure: &Measure) -> i64 {
        self.totals.of(measure).value
    }

    /// The whole run's cost in the event that ranks.
    pub fn sort_total(&self) -> i64 {
        self.total(&self.sort)
    }

    /// What a row's weight is a share of: all the run's calls if those rank, and else its cost.
    pub fn whole_run(&self, analysis: &Analysis, order: Order) -> i64 {
        if order.by_calls {
            analysis.total_calls()
        } else {
            self.sort_total()
        }
    }

    /// A cost in the event that ranks.
    pub fn sort_value(&self, costs: &Costs) -> i64 {
        costs.of(&self.sort).value
    }
}

fn add_missing(events: &mut Vec<Measure>, others: &[Measure]) {
    for other in others {
        if !events.contains(other) {
            events.push(other.clone());
        }
    }
}
