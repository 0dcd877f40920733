//! The pieces of JSON that several reports have.

use serde::{Serialize, Serializer};

use crate::analysis::heap::blocks::Blocks;
use crate::analysis::timing::Timing;
use crate::analysis::{Analysis, CallCosts, Costs};

use crate::profile::Measure;
use crate::query::measures::Measures;

/// A cost as a map from event to count: `{"Ir": 1200, "D1mr": 7}`.
pub struct CostsJson<'a> {
    measures: &'a [Measure],
    costs: &'a Costs,
}

impl<'a> CostsJson<'a> {
    pub fn new(measures: &'a Measures, costs: &'a Costs) -> Self {
        Self {
            measures: &measures.all,
            costs,
        }
    }

    pub fn optional(measures: &'a Measures, costs: &'a Option<Costs>) -> Option<Self> {
        Some(Self::new(measures, costs.as_ref()?))
    }
}

impl Serialize for CostsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let measures = self.measures.iter();
        serializer
            .collect_map(measures.map(|measure| (&measure.name, self.costs.of(measure).value)))
    }
}

/// The fields with which the report of one profile starts.
#[derive(Serialize)]
pub struct HeadJson<'a> {
    events: Vec<&'a str>,
    totals: CostsJson<'a>,
}

impl<'a> HeadJson<'a> {
    pub fn new(measures: &'a Measures) -> Self {
        let events = measures.recorded().iter();
        Self {
            events: events.map(|measure| measure.name.as_str()).collect(),
            totals: CostsJson::new(measures, &measures.totals),
        }
    }
}

/// A number of calls, unless the profile does not count them.
pub fn calls(analysis: &Analysis, figures: &CallCosts) -> Option<i64> {
    let is_counted = analysis.profile.capabilities().counts_calls;
    is_counted.then_some(figures.calls.value)
}

/// How many rows were left out, and their self cost.
#[derive(Serialize)]
pub struct OmittedJson<'a> {
    rows: usize,
    #[serde(rename = "self")]
    own: CostsJson<'a>,
}

impl<'a> OmittedJson<'a> {
    pub fn new(measures: &'a Measures, rows: usize, own: &'a Costs) -> Self {
        Self {
            rows,
            own: CostsJson::new(measures, own),
        }
    }
}

#[derive(Serialize)]
pub struct TimeJson {
    ns: f64,
    old_ns: Option<f64>,
    change: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    layouts: usize,
}

impl TimeJson {
    pub fn new(timing: Timing) -> Self {
        Self {
            ns: timing.nanoseconds,
            old_ns: timing.old_nanoseconds(),
            change: timing.change.map(|change| change.median),
            low: timing.change.map(|change| change.low),
            high: timing.change.map(|change| change.high),
            layouts: timing.layouts,
        }
    }
}

#[derive(Serialize)]
pub struct BlocksJson {
    average_size: Option<i64>,
    never_read: Option<i64>,
    short_lived: Option<i64>,
}

impl BlocksJson {
    pub fn new(blocks: Blocks) -> Self {
        Self {
            average_size: blocks.average_size.map(|size| size.value),
            never_read: blocks.never_read,
            short_lived: blocks.short_lived,
        }
    }
}
