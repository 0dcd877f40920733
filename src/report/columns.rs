//! Which events a report carries, ranks by and shows.

use std::sync::Arc;

use ndarray::ArrayView1;
use serde::{Serialize, Serializer};

use super::shape::Shape;
use crate::profile::{EventError, Measure, Profile};

/// A cost for each of a report's measures. As JSON, a map by event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Costs {
    /// Of the leading values. Any after them serve the layout only.
    names: Arc<[String]>,
    values: Vec<i64>,
}

impl Costs {
    pub fn values(&self) -> &[i64] {
        &self.values
    }
}

impl std::ops::Index<usize> for Costs {
    type Output = i64;

    fn index(&self, measure: usize) -> &i64 {
        &self.values[measure]
    }
}

impl Serialize for Costs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.names.iter().zip(&self.values))
    }
}

/// The recorded events, then any derived ones that were asked for. As JSON, `events` and `totals`.
#[derive(Clone, Debug, Serialize)]
pub struct Measures {
    events: Vec<String>,
    pub totals: Costs,
    #[serde(skip)]
    pub all: Vec<Measure>,
    #[serde(skip)]
    pub sort: usize,
    /// As `--show` names them.
    #[serde(skip)]
    pub chosen: Vec<usize>,
}

impl Measures {
    pub fn new(profile: &Profile, shape: &Shape) -> Result<Self, EventError> {
        Self::of(profile, shape, profile.events.recorded())
    }

    /// Carries `recorded`, which is not empty, in place of all recorded events.
    pub fn of(
        profile: &Profile,
        shape: &Shape,
        recorded: Vec<Measure>,
    ) -> Result<Self, EventError> {
        let events = recorded
            .iter()
            .map(|measure| measure.name.clone())
            .collect();
        let mut all = recorded;
        let mut find = |name: &str| {
            let measure = profile.measure(name)?;
            Ok(all
                .iter()
                .position(|known| *known == measure)
                .unwrap_or_else(|| {
                    all.push(measure);
                    all.len() - 1
                }))
        };
        let sort = shape.sort_event().map_or(Ok(0), &mut find)?;
        let chosen = shape
            .show
            .iter()
            .map(|name| find(name))
            .collect::<Result<_, EventError>>()?;
        let names = all.iter().map(|measure| measure.name.clone()).collect();
        let totals = Costs {
            names,
            values: all.iter().map(|measure| profile.total(measure)).collect(),
        };
        Ok(Self {
            events,
            totals,
            all,
            sort,
            chosen,
        })
    }

    /// Adds a derived event for the layout alone, if the profile has it.
    pub fn add_unlisted(&mut self, profile: &Profile, name: &str) -> Option<usize> {
        let measure = profile.measure(name).ok()?;
        self.all
            .iter()
            .position(|known| *known == measure)
            .or_else(|| {
                self.totals.values.push(profile.total(&measure));
                self.all.push(measure);
                Some(self.all.len() - 1)
            })
    }

    pub fn recorded(&self) -> std::ops::Range<usize> {
        0..self.events.len()
    }

    /// Those that `--show` names, or else the one that ranks.
    pub fn shown(&self) -> Vec<usize> {
        if self.chosen.is_empty() {
            vec![self.sort]
        } else {
            self.chosen.clone()
        }
    }

    pub fn name(&self, measure: usize) -> &str {
        &self.all[measure].name
    }

    pub fn ranking(&self) -> &Measure {
        &self.all[self.sort]
    }

    pub fn total(&self) -> i64 {
        self.totals[self.sort]
    }

    /// Measures one row of a cost matrix.
    pub fn costs(&self, row: ArrayView1<i64>) -> Costs {
        self.holding(self.all.iter().map(|measure| measure.of(row)))
    }

    /// Takes a value for each measure.
    pub fn holding(&self, values: impl IntoIterator<Item = i64>) -> Costs {
        Costs {
            names: Arc::clone(&self.totals.names),
            values: values.into_iter().collect(),
        }
    }

    pub fn sum<'a>(&self, rows: impl Iterator<Item = ArrayView1<'a, i64>>, events: usize) -> Costs {
        let mut sum = ndarray::Array2::zeros((1, events));
        rows.for_each(|row| crate::profile::add_row(&mut sum, 0, row));
        self.costs(sum.row(0))
    }
}

/// The rows that were cut, summed.
#[derive(Clone, Debug, Serialize)]
pub struct Omitted {
    pub rows: usize,
    #[serde(rename = "self")]
    pub own: Costs,
    #[serde(skip)]
    pub estimated: bool,
}
