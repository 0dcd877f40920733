//! A profile as samples, as pprof wants it: whole stacks of lines, each with a cost in every event.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::fineness::{Fineness, about_merged};
use crate::analysis::Analysis;
use crate::analysis::stacks::lines::{Line, LineSpending, LineStack, LineStacks, StackId};
use crate::analysis::stacks::{self, Stacks};
use crate::profile::{Id, Measure, id};
use crate::query::{Answer, warnings};
use crate::session::Session;

id!(LineId);
id!(SampleId);

pub struct Samples<'a> {
    pub analysis: &'a Analysis,
    pub lines: IndexSet<Line, RandomState>,
    stacks: Vec<Stack>,
    /// The stack of each sample.
    samples: Vec<StackId>,
    /// A row for each sample, of its cost in each recorded event.
    costs: Vec<i64>,
    /// The percentage of the first event whose whole stack is known.
    pub exact_share: Option<f64>,
}

struct Stack {
    above: Option<StackId>,
    line: LineId,
    /// Set if cost is spent at its end.
    sample: Option<SampleId>,
}

pub fn query(session: &Session, fineness: Fineness) -> Answer<Samples<'_>> {
    let analysis = session.analysis();
    let measures = session.profile().events.recorded();
    let (spending, exact_share) = rayon::join(
        || LineSpending::new(analysis),
        || stacks::exact_share(analysis, &measures[0]),
    );
    let by_event: Vec<(LineStacks, Option<String>)> = measures
        .par_iter()
        .map(|measure| sample(analysis, &spending, measure, fineness))
        .collect();

    let mut samples = Samples {
        analysis,
        lines: IndexSet::default(),
        stacks: Vec::new(),
        samples: Vec::new(),
        costs: Vec::new(),
        exact_share,
    };
    let mut ids = HashMap::default();
    let mut merged = None;
    for (event, (stacks, warning)) in by_event.into_iter().enumerate() {
        samples.add_event(event, stacks, &mut ids);
        merged = merged.or(warning);
    }
    let mut warnings = warnings::about(session.profile());
    warnings.extend(merged);
    Answer::new(samples, warnings)
}

/// The stacks of one event, and a warning if some were too small to keep.
fn sample(
    analysis: &Analysis,
    spending: &LineSpending,
    measure: &Measure,
    fineness: Fineness,
) -> (LineStacks, Option<String>) {
    let stacks = Stacks::new(analysis, measure, fineness.expansion(analysis, measure));
    (
        LineStacks::new(analysis, spending, measure, &stacks),
        about_merged(&stacks, measure),
    )
}

impl Samples<'_> {
    pub fn len(&self) -> usize {
        self.samples.len()
    }

    /// The stack of a sample as indexes into `lines`, innermost first.
    pub fn stack(&self, sample: usize) -> impl Iterator<Item = usize> {
        let innermost = &self.stacks[self.samples[sample]];
        std::iter::successors(Some(innermost), |stack| Some(&self.stacks[stack.above?]))
            .map(|stack| stack.line.index())
    }

    /// The cost of a sample in each recorded event.
    pub fn costs(&self, sample: usize) -> &[i64] {
        let events = self.analysis.profile.events.len();
        &self.costs[sample * events..][..events]
    }

    /// `ids` finds the stacks that there are so far.
    fn add_event(&mut self, event: usize, new: LineStacks, ids: &mut HashMap<LineStack, StackId>) {
        let mut id_of_new: Vec<StackId> = Vec::with_capacity(new.stacks.len());
        for mut stack in new.stacks {
            stack.above = stack.above.map(|above| id_of_new[above]);
            id_of_new.push(*ids.entry(stack).or_insert_with(|| self.add_stack(stack)));
        }

        let events = self.analysis.profile.events.len();
        for (stack, cost) in new.samples {
            let stack = id_of_new[stack];
            let sample = *self.stacks[stack].sample.get_or_insert_with(|| {
                self.samples.push(stack);
                self.costs.resize(self.samples.len() * events, 0);
                SampleId::new(self.samples.len() - 1)
            });
            self.costs[sample.index() * events + event] += cost;
        }
    }

    fn add_stack(&mut self, stack: LineStack) -> StackId {
        self.stacks.push(Stack {
            above: stack.above,
            line: LineId::new(self.lines.insert_full(stack.line).0),
            sample: None,
        });
        StackId::new(self.stacks.len() - 1)
    }
}
