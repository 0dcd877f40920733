//! How the cost of each line in a listing has changed since a baseline.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::analysis::code::edits::{Edits, Followed};
use crate::analysis::code::lines::{CostsByLine, LineCosts};
use crate::analysis::{Analysis, Costs, Place, Row};
use crate::profile::FileId;
use crate::query::QueryError;
use crate::query::compare::{Change, SharedEvent};
use crate::query::measures::Measures;
use crate::query::options::Cut;
use crate::query::ranked::{Omitted, Ranking, Weight, shown_keys};

pub struct LineChanges {
    /// The event that ranks, and then the others that are shown.
    pub events: Vec<SharedEvent>,
    /// By the place in the new run: a line's cost with its callees.
    pub by_place: BTreeMap<Place, Change>,
    /// The baseline's lines that the new source does not have.
    pub gone: Omitted<Costs>,
}

impl LineChanges {
    pub fn new(
        (old, old_lines): (&Analysis, &CostsByLine),
        (new, new_lines): (&Analysis, &CostsByLine),
        measures: &Measures,
    ) -> Result<Self, QueryError> {
        let mut events = Vec::new();
        for measure in measures.sort_and_chosen() {
            events.push(SharedEvent::new(&old.profile, measure)?);
        }

        let mut by_place: BTreeMap<Place, Change> = BTreeMap::new();
        for (&place, line) in new_lines {
            by_place.entry(place).or_default().new = Some(with_callees(line));
        }

        let edits = Edits::new(old, new);
        let new_files: HashMap<&str, FileId> = new
            .paths
            .files()
            .map(|file| (new.paths.short(file), file))
            .collect();
        let mut gone = Omitted::default();
        for (&place, line) in old_lines {
            let same_file = new_files.get(old.paths.short(place.file));
            let now = match (edits.follow(place), same_file) {
                (Followed::To(now), _) => now,
                (Followed::Unknown, Some(&file)) => Place::new(file, place.line),
                _ => {
                    gone.add(&line.own);
                    continue;
                }
            };
            let before = by_place.entry(now).or_default().old.get_or_insert_default();
            *before += &with_callees(line);
        }
        Ok(Self {
            events,
            by_place,
            gone,
        })
    }

    /// The lines that have changed most, of those that `is_wanted`.
    pub fn largest(&self, cut: Cut, total: i64, is_wanted: impl Fn(Place) -> bool) -> Vec<Place> {
        let ranking = Ranking {
            cut,
            whole: total.into(),
            weigh: |row: &Row<Place, &Change>| {
                let growth = row.figures.growth(&self.events[0]);
                if growth == 0 || !is_wanted(row.key) {
                    return None;
                }
                Some(Weight::new(growth))
            },
            break_tie: |one: &Place, other: &Place| one.line.cmp(&other.line),
        };
        let changes = self.by_place.iter().map(|(&place, change)| (place, change));
        shown_keys(changes, ranking)
    }
}

fn with_callees(line: &LineCosts) -> Costs {
    let mut costs = line.callees.clone();
    costs += &line.own;
    costs
}
