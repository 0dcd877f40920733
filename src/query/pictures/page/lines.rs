//! What the page holds of the user's lines: their files, and why the costliest cost so much.

use indexmap::IndexSet;

use crate::analysis::breakdown::{self, Breakdown};
use crate::analysis::code::assembly::Assembly;
use crate::analysis::code::attribution::Attribution;
use crate::analysis::code::lines;
use crate::analysis::{Analysis, Place};
use crate::query::measures::Measures;
use crate::query::ranked::{Weight, heaviest};
use crate::query::source::assembly::{self, BodyListing};
use crate::query::source::listing::{Lister, Listing};
use crate::query::top::hot_lines;
use crate::source::finder::Sources;

const MOST_LISTED_LINES: usize = 2000;
const MOST_EXPLAINED_LINES: usize = 60;
const CONTEXT: u32 = 3;

#[derive(Default)]
pub struct UsersLines {
    /// A line has the cost of all its copies, whichever functions they were inlined into.
    pub files: Vec<Listing>,
    pub explained: Vec<ExplainedLine>,
}

pub struct ExplainedLine {
    pub place: Place,
    pub breakdown: Breakdown,
    pub assembly: Vec<BodyListing>,
}

impl UsersLines {
    /// The `places` are sure to be listed and explained, and the `changed` ones to be listed.
    pub fn new(
        analysis: &Analysis,
        files: &Sources,
        measures: &Measures,
        mut places: IndexSet<Place>,
        changed: &[Place],
    ) -> Self {
        let event = std::slice::from_ref(&measures.sort);
        let costliest = hot_lines::find(analysis, event, MOST_EXPLAINED_LINES);
        places.extend(costliest.iter().map(|line| line.key.place(analysis)));
        let places: Vec<Place> = places.into_iter().collect();
        let attribution = Attribution::to_users_lines(analysis);
        let mut sets = lines::collect(analysis, &attribution, 1, |site, _| {
            attribution.code(site).map(|_| 0)
        });
        let lines = sets.swap_remove(0);
        let lister = Lister::new(analysis, files, measures, CONTEXT);
        let weigh = |place: &Place| Some(Weight::new(lister.weight(&lines[place])));
        let mut wanted = heaviest(lines.keys().copied(), MOST_LISTED_LINES, weigh, Place::cmp);
        wanted.extend(places.iter().chain(changed));

        let assembly_lister = assembly::Lister {
            analysis,
            assembly: &Assembly::new(analysis),
            attribution: &attribution,
            files,
            event: &measures.sort,
            threshold: None,
        };
        let breakdowns = places.iter().zip(breakdown::of_lines(analysis, &places));
        let explained = breakdowns.map(|(&place, breakdown)| ExplainedLine {
            place,
            breakdown,
            assembly: assembly_lister.list_line(place),
        });
        Self {
            files: lister.list(&lines, &wanted),
            explained: explained.collect(),
        }
    }
}
