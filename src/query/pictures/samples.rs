//! A profile as samples, as pprof wants it: whole stacks of lines, each with a cost in every event.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::EXPORT_RESOLUTION;
use crate::analysis::Analysis;
use crate::analysis::stacks::lines::{self, Line};
use crate::analysis::stacks::{self, Expansion, Stacks};
use crate::query::{Answer, warnings};
use crate::session::Session;

pub struct Samples<'a> {
    pub analysis: &'a Analysis,
    pub lines: IndexSet<Line, RandomState>,
    /// Each stack as indexes into `lines`, innermost first, with its cost in each recorded event.
    pub stacks: IndexMap<Vec<usize>, Vec<i64>, RandomState>,
    /// The percentage of the first event whose whole stack is known.
    pub exact_share: Option<f64>,
}

pub fn query(session: &Session) -> Answer<Samples<'_>> {
    let analysis = session.analysis();
    let measures = session.profile().events.recorded();
    let mut samples = Samples {
        analysis,
        lines: IndexSet::default(),
        stacks: IndexMap::default(),
        exact_share: stacks::exact_share(analysis, &measures[0]),
    };
    for (event, measure) in measures.iter().enumerate() {
        let expansion = Expansion::of_whole_run(analysis, measure, EXPORT_RESOLUTION);
        let stacks = Stacks::new(analysis, measure, expansion);
        lines::for_each_sample(analysis, measure, &stacks, |stack, cost| {
            let ids = stack.iter().map(|&line| samples.lines.insert_full(line).0);
            let costs = samples.stacks.entry(ids.collect()).or_default();
            costs.resize(measures.len(), 0);
            costs[event] += cost;
        });
    }
    Answer::new(samples, warnings::about(session.profile()))
}
