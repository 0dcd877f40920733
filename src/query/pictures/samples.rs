//! A profile as samples, as pprof wants it: whole stacks, each with a cost in every event.

use indexmap::{IndexMap, IndexSet};

use super::EXPORT_RESOLUTION;
use crate::analysis::stacks::{self, Direction, Stacks};
use crate::analysis::{Analysis, FunctionId};
use crate::query::{Answer, warnings};
use crate::session::Session;

pub struct Samples<'a> {
    pub analysis: &'a Analysis,
    pub frames: IndexSet<FunctionId>,
    /// Each stack as indexes into `frames`, innermost first, with its cost in each recorded event.
    pub stacks: IndexMap<Vec<usize>, Vec<i64>>,
    /// The percentage of the first event whose whole stack is known.
    pub exact_share: Option<f64>,
}

pub fn query(session: &Session) -> Answer<Samples<'_>> {
    let analysis = session.analysis();
    let measures = session.profile().events.recorded();
    let mut samples = Samples {
        analysis,
        frames: IndexSet::new(),
        stacks: IndexMap::new(),
        exact_share: stacks::exact_share(analysis, &measures[0]),
    };
    for (event, measure) in measures.iter().enumerate() {
        let stacks =
            Stacks::of_whole_run(analysis, measure, Direction::ToCallees, EXPORT_RESOLUTION);
        for (index, frame) in stacks.frames.iter().enumerate() {
            if frame.rest <= 0 {
                continue;
            }
            let stack = stacks
                .ancestry(index)
                .map(|function| samples.frames.insert_full(function).0);
            let costs = samples
                .stacks
                .entry(stack.collect())
                .or_insert_with(|| vec![0; measures.len()]);
            costs[event] += frame.rest;
        }
    }
    Answer::new(samples, warnings::about(session.profile()))
}
