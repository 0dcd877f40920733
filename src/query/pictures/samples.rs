//! A profile as samples, as pprof wants it: whole stacks of lines, each with a cost in every event.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::fineness::{Fineness, about_merged};
use crate::analysis::Analysis;
use crate::analysis::stacks::lines::{Line, LineSpending, LineStacks, StackId};
use crate::analysis::stacks::{self, Stacks};
use crate::profile::Id;
use crate::query::{Answer, warnings};
use crate::session::Session;

pub struct Samples<'a> {
    pub analysis: &'a Analysis,
    pub lines: IndexSet<Line, RandomState>,
    /// Each stack as the one that calls it, and the index of its own innermost line.
    stacks: IndexSet<(Option<StackId>, usize), RandomState>,
    /// The cost in each recorded event that is spent at the end of a stack.
    costs: IndexMap<StackId, Vec<i64>, RandomState>,
    /// The percentage of the first event whose whole stack is known.
    pub exact_share: Option<f64>,
}

pub fn query(session: &Session, fineness: Fineness) -> Answer<Samples<'_>> {
    let analysis = session.analysis();
    let measures = session.profile().events.recorded();
    let (spending, exact_share) = rayon::join(
        || LineSpending::new(analysis),
        || stacks::exact_share(analysis, &measures[0]),
    );
    let by_event = measures.par_iter().map(|measure| {
        let stacks = Stacks::new(analysis, measure, fineness.expansion(analysis, measure));
        let by_line = LineStacks::new(analysis, &spending, measure, &stacks);
        (by_line, about_merged(&stacks, measure))
    });
    let (by_event, merged): (Vec<LineStacks>, Vec<Option<String>>) = by_event.unzip();

    let mut samples = Samples {
        analysis,
        lines: IndexSet::default(),
        stacks: IndexSet::default(),
        costs: IndexMap::default(),
        exact_share,
    };
    for (event, stacks) in by_event.into_iter().enumerate() {
        samples.add_event(event, stacks);
    }
    let mut warnings = warnings::about(session.profile());
    warnings.extend(merged.into_iter().flatten().next());
    Answer::new(samples, warnings)
}

impl Samples<'_> {
    pub fn len(&self) -> usize {
        self.costs.len()
    }

    /// The cost of a sample in each recorded event.
    pub fn costs(&self, sample: usize) -> &[i64] {
        &self.costs[sample]
    }

    /// The stack of a sample as indexes into `lines`, innermost first.
    pub fn stack(&self, sample: usize) -> impl Iterator<Item = usize> {
        let innermost = self.stacks[self.costs.keys()[sample].index()];
        let outwards = |&(above, _): &(Option<StackId>, usize)| Some(self.stacks[above?.index()]);
        std::iter::successors(Some(innermost), outwards).map(|(_, line)| line)
    }

    fn add_event(&mut self, event: usize, new: LineStacks) {
        // Each event numbers its stacks by itself, and equal stacks must share one sample.
        let mut shared_ids: Vec<StackId> = Vec::with_capacity(new.stacks.len());
        for (above, line) in new.stacks {
            let above = above.map(|above| shared_ids[above]);
            let (line, _) = self.lines.insert_full(line);
            shared_ids.push(StackId::new(self.stacks.insert_full((above, line)).0));
        }

        let events = self.analysis.profile.events.len();
        for (stack, cost) in new.samples {
            let costs = self.costs.entry(shared_ids[stack]);
            costs.or_insert_with(|| vec![0; events])[event] += cost;
        }
    }
}
