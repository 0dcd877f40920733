//! Reduces a profile to what it says, so that two can be compared whatever their ids and order.

use std::collections::BTreeMap;

use ndarray::ArrayView1;

use super::generate::{EVENTS, Entry, FILES, FUNCTIONS};
use crate::profile::{NodeId, Profile, Site};

/// A line's self cost or, with a callee, its calls.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    function: String,
    file: String,
    line: u32,
    callee: Option<String>,
}

/// Every count that is not zero, by place and event. The number of calls is an event too.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Facts(BTreeMap<(Place, String), i64>);

impl Facts {
    pub fn of_profile(profile: &Profile) -> Self {
        let mut facts = Self::default();
        for (site, costs) in profile.sites.iter().zip(profile.site_costs.rows()) {
            facts.add_costs(&place_of_site(profile, site), profile, costs);
        }
        for (call, costs) in profile.calls.iter().zip(profile.call_costs.rows()) {
            let mut place = place_of_site(profile, &profile.sites[call.site]);
            place.callee = Some(function_name(profile, call.callee));
            facts.add_costs(&place, profile, costs);
            facts.add(&place, "calls", call.count);
        }
        facts
    }

    pub fn of_entries(entries: &[Entry]) -> Self {
        let mut facts = Self::default();
        for entry in entries {
            let place = Place {
                function: FUNCTIONS[entry.function].to_owned(),
                file: FILES[entry.file].to_owned(),
                line: entry.line,
                callee: entry.call.map(|call| FUNCTIONS[call.callee].to_owned()),
            };
            for (event, cost) in EVENTS.into_iter().zip(entry.costs) {
                facts.add(&place, event, cost);
            }
            if let Some(call) = entry.call {
                facts.add(&place, "calls", call.count);
            }
        }
        facts
    }

    pub fn without_lines(self) -> Self {
        let mut facts = Self::default();
        for ((place, event), count) in self.0 {
            facts.add(&Place { line: 0, ..place }, &event, count);
        }
        facts
    }

    fn add_costs(&mut self, place: &Place, profile: &Profile, costs: ArrayView1<i64>) {
        for (event, &cost) in profile.events.names.iter().zip(costs) {
            self.add(place, event, cost);
        }
    }

    fn add(&mut self, place: &Place, event: &str, count: i64) {
        let key = (place.clone(), event.to_owned());
        let sum = self.0.remove(&key).unwrap_or(0) + count;
        if sum != 0 {
            self.0.insert(key, sum);
        }
    }
}

fn place_of_site(profile: &Profile, site: &Site) -> Place {
    Place {
        function: function_name(profile, site.node),
        file: profile.files.get(site.file).to_owned(),
        line: site.line,
        callee: None,
    }
}

fn function_name(profile: &Profile, node: NodeId) -> String {
    profile.symbols.get(profile.nodes[node].symbol).to_owned()
}
