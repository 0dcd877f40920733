//! A profile as samples, as pprof wants it: whole stacks of lines, each with a cost in every event.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::fineness::{Fineness, about_merged};
use crate::analysis::Analysis;
use crate::analysis::stacks::lines::{self, Line};
use crate::analysis::stacks::{self, Stacks};
use crate::profile::Measure;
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

/// The samples of one event, innermost line first.
struct EventSamples {
    stacks: Vec<(Vec<Line>, i64)>,
    warning: Option<String>,
}

pub fn query(session: &Session, fineness: Fineness) -> Answer<Samples<'_>> {
    let analysis = session.analysis();
    let measures = session.profile().events.recorded();
    let mut samples = Samples {
        analysis,
        lines: IndexSet::default(),
        stacks: IndexMap::default(),
        exact_share: stacks::exact_share(analysis, &measures[0]),
    };
    let mut warnings = warnings::about(session.profile());

    // Taking a few events at a time bounds the memory.
    let by_event = measures
        .chunks(rayon::current_num_threads())
        .flat_map(|some| {
            let sampled = some
                .par_iter()
                .map(|measure| sample(analysis, measure, fineness));
            sampled.collect::<Vec<EventSamples>>()
        });
    let mut merged = None;
    for (event, EventSamples { stacks, warning }) in by_event.enumerate() {
        merged = merged.or(warning);
        for (stack, cost) in stacks {
            let ids = stack.iter().map(|&line| samples.lines.insert_full(line).0);
            let costs = samples.stacks.entry(ids.collect()).or_default();
            costs.resize(measures.len(), 0);
            costs[event] += cost;
        }
    }
    warnings.extend(merged);
    Answer::new(samples, warnings)
}

fn sample(analysis: &Analysis, measure: &Measure, fineness: Fineness) -> EventSamples {
    let expanded = Stacks::new(analysis, measure, fineness.expansion(analysis, measure));
    let mut stacks = Vec::new();
    lines::for_each_sample(analysis, measure, &expanded, |stack, cost| {
        stacks.push((stack.to_vec(), cost));
    });
    EventSamples {
        stacks,
        warning: about_merged(&expanded, measure),
    }
}
