//! Expands a call graph into a tree of stacks, costliest first and within fixed bounds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::apportion::{apportion, wide_sum};
use super::ascent::Load;
use super::flow::{Direction, Flow, Stop};
use super::{Analysis, FunctionId};
use crate::profile::{Id, Measure, NodeId};

/// Graphs can be built whose stacks are without number; these bound the time on any input.
const MAX_WORK: usize = 8_000_000;
const MAX_FRAMES: usize = 400_000;
/// The bytes that it takes to spell out every stack, as folded stacks do.
const MAX_SPELLED: usize = 192 << 20;
const MAX_DEPTH: usize = 512;

#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    /// The roots going down, and every function's self cost going up.
    Ends,
    Function(FunctionId),
    /// Wherever cost leaves these nodes, whose callers are all among them, and at other roots.
    Below(&'a [bool]),
}

#[derive(Clone, Copy, Debug)]
pub struct Expansion<'a> {
    pub direction: Direction,
    pub start: Start<'a>,
    /// A frame that costs less stays with its parent.
    pub floor: i64,
    /// Do not go on below a function that is already on the stack.
    pub cut_recursion: bool,
}

#[derive(Debug)]
pub struct StackFrame {
    pub function: FunctionId,
    pub parent: Option<usize>,
    pub depth: usize,
    /// Costliest first.
    pub children: Vec<usize>,
    /// With all that is under it.
    pub cost: i64,
    /// What no child holds, be it spent here or cut off.
    pub rest: i64,
    /// Between this frame and its parent. `None` where it would be a guess beside an exact cost.
    pub calls: Option<i64>,
    pub estimated: bool,
    pub is_recursive: bool,
}

/// Parents come before their children.
pub struct Stacks {
    pub frames: Vec<StackFrame>,
    pub roots: Vec<usize>,
}

/// The flow that reaches one function by one stack.
#[derive(Default)]
struct Arrival {
    stops: BTreeMap<Stop, Load>,
    calls: i64,
    has_guessed_calls: bool,
    /// Cost that is under the floor from the start. A million such need no stops.
    unfollowed: i64,
}

impl Arrival {
    fn add(&mut self, stop: Stop, load: Load) {
        self.stops.entry(stop).or_default().add(load);
    }

    fn load(&self) -> Load {
        let mut total = Load {
            amount: self.unfollowed,
            estimated: false,
        };
        self.stops.values().for_each(|&load| total.add(load));
        total
    }
}

type Arrivals = BTreeMap<FunctionId, Arrival>;

struct Expander<'a> {
    analysis: &'a Analysis<'a>,
    flow: Flow<'a>,
    options: Expansion<'a>,
    frames: Vec<StackFrame>,
    arrivals: Vec<Arrival>,
    open: BinaryHeap<(i64, Reverse<usize>)>,
    spelled: usize,
}

impl Stacks {
    pub fn new(analysis: &Analysis, measure: &Measure, options: Expansion) -> Self {
        let flow = Flow::new(analysis, measure, options.direction);
        let mut expander = Expander {
            analysis,
            flow,
            options,
            frames: Vec::new(),
            arrivals: Vec::new(),
            open: BinaryHeap::new(),
            spelled: 0,
        };
        let starts = expander.starts(measure);
        let roots = expander.add_frames(None, starts);
        while let Some((_, Reverse(frame))) = expander.open.pop()
            && expander.flow.work < MAX_WORK
            && expander.spelled < MAX_SPELLED
            && expander.frames.len() < MAX_FRAMES + roots.len()
        {
            expander.expand(frame);
        }
        Self {
            frames: expander.frames,
            roots,
        }
    }

    pub fn total(&self) -> i64 {
        self.roots
            .iter()
            .fold(0, |sum, &root| sum.saturating_add(self.frames[root].cost))
    }

    /// The functions from `frame` up to its root.
    pub fn ancestry(&self, frame: usize) -> impl Iterator<Item = FunctionId> {
        ancestry(&self.frames, Some(frame))
    }
}

/// The cost whose whole stack is known, and all the cost that stacks can hold.
pub fn exact_cost(analysis: &Analysis, measure: &Measure) -> (i64, i64) {
    let flow = Flow::new(analysis, measure, Direction::ToCallees);
    (flow.exact_cost(), flow.own.iter().sum())
}

fn ancestry(frames: &[StackFrame], frame: Option<usize>) -> impl Iterator<Item = FunctionId> {
    std::iter::successors(frame, |&frame| frames[frame].parent).map(|frame| frames[frame].function)
}

impl Expander<'_> {
    fn starts(&self, measure: &Measure) -> Arrivals {
        let skipped = match self.options.start {
            Start::Function(function) => return self.start_at(function, measure),
            Start::Below(skipped) => skipped,
            Start::Ends => &[],
        };
        let Analysis {
            functions, costs, ..
        } = self.analysis;
        let is_skipped = |node: NodeId| skipped.get(node.index()) == Some(&true);
        let goes_down = self.options.direction == Direction::ToCallees;
        let mut starts = Arrivals::new();
        for (node, &amount) in (0..).map(NodeId::new).zip(if goes_down {
            &self.flow.as_root
        } else {
            &self.flow.own
        }) {
            if is_skipped(node) {
                for (end, load, calls) in self
                    .flow
                    .neighbours(node)
                    .filter(|&(end, load, _)| !is_skipped(end) && load.amount > 0)
                {
                    let arrival = starts.entry(functions.of_node[end]).or_default();
                    arrival.add(self.flow.enter(end), load);
                    arrival.calls += calls;
                }
            } else if amount > 0 {
                let function = functions.of_node[node];
                let arrival = starts.entry(function).or_default();
                if goes_down || measure.of(costs.own.row(function.index())) >= self.options.floor {
                    arrival.add(
                        self.flow.enter(node),
                        Load {
                            amount,
                            estimated: false,
                        },
                    );
                } else {
                    arrival.unfollowed += amount;
                }
                arrival.calls = if goes_down {
                    arrival.calls
                } else {
                    costs.calls[function]
                };
            }
        }
        starts
    }

    fn start_at(&self, function: FunctionId, measure: &Measure) -> Arrivals {
        let Analysis {
            functions, costs, ..
        } = self.analysis;
        let mut starts = Arrivals::new();
        // The function's inclusive cost enters through its outermost activations.
        let mut entering: BTreeMap<NodeId, i64> = BTreeMap::new();
        let mut enter = |node: NodeId, cost: i64| {
            let sum = entering.entry(node).or_default();
            *sum = sum.saturating_add(cost.max(0));
        };
        let nodes = (0..functions.of_node.len())
            .map(NodeId::new)
            .filter(|&node| functions.of_node[node] == function);
        nodes.for_each(|node| enter(node, self.flow.as_root[node]));
        for edge in self
            .analysis
            .edges
            .iter()
            .filter(|edge| edge.callee == function && self.analysis.is_entry(edge))
        {
            enter(
                edge.to,
                measure.of(self.analysis.profile.call_costs.row(edge.row)),
            );
        }
        let inclusive = measure.of(costs.inclusive.row(function.index())).max(0);
        let parts = apportion(inclusive, &entering.values().copied().collect::<Vec<_>>());
        let arrival = starts.entry(function).or_default();
        for (node, amount) in entering.into_keys().zip(parts) {
            arrival.add(
                self.flow.enter(node),
                Load {
                    amount,
                    estimated: costs.estimated[function],
                },
            );
        }
        arrival.calls = costs.calls[function];
        starts
    }

    fn add_frames(&mut self, parent: Option<usize>, arrivals: Arrivals) -> Vec<usize> {
        let floor = if parent.is_some() {
            self.options.floor.max(1)
        } else {
            0
        };
        let loaded = arrivals
            .into_iter()
            .map(|(function, arrival)| (function, arrival.load(), arrival));
        let mut kept: Vec<_> = loaded.filter(|(_, load, _)| load.amount >= floor).collect();
        kept.sort_by_key(|&(function, load, _)| {
            (Reverse(load.amount), self.analysis.functions.name(function))
        });
        let first = self.frames.len();
        let name_bytes = |function| self.analysis.functions.name(function).len() + 1;
        let prefix: usize = ancestry(&self.frames, parent).map(name_bytes).sum();
        for (function, load, arrival) in kept {
            self.spelled += prefix + name_bytes(function);
            if parent.is_some() && self.spelled >= MAX_SPELLED {
                break;
            }
            let depth = parent.map_or(0, |parent| self.frames[parent].depth + 1);
            let is_recursive = ancestry(&self.frames, parent).any(|above| above == function);
            if load.amount >= self.options.floor
                && depth + 1 < MAX_DEPTH
                && !(is_recursive && self.options.cut_recursion)
            {
                self.open.push((load.amount, Reverse(self.frames.len())));
            }
            self.frames.push(StackFrame {
                function,
                parent,
                depth,
                children: Vec::new(),
                cost: load.amount,
                rest: load.amount,
                calls: (load.estimated || !arrival.has_guessed_calls).then_some(arrival.calls),
                estimated: load.estimated,
                is_recursive,
            });
            self.arrivals.push(arrival);
        }
        (first..self.frames.len()).collect()
    }

    fn expand(&mut self, index: usize) {
        let mut here = std::mem::take(&mut self.arrivals[index]);
        let (frame, mut onward) = (&mut self.frames[index], Arrivals::new());
        let of_node = &self.analysis.functions.of_node;
        while let Some((stop, load)) = here.stops.pop_first() {
            let fork = self.flow.fork(stop);
            let shares: Vec<i64> = fork
                .ways
                .iter()
                .map(|way| way.amount)
                .chain([fork.ending])
                .collect();
            let whole = wide_sum(&shares);
            let is_whole = fork.is_exact && !load.estimated && whole == i128::from(load.amount);
            // Part of a flow that has one way to go is still exact, though its calls are not known.
            let mut ends = fork
                .ways
                .iter()
                .filter(|way| way.amount > 0)
                .map(|way| way.to);
            let has_one_way = fork.ending == 0
                && ends
                    .next()
                    .is_some_and(|first| ends.all(|end| end == first));
            let estimated = !(is_whole || (has_one_way && fork.is_exact && !load.estimated));
            let parts = apportion(load.amount, &shares);
            frame.is_recursive |= fork.calls_itself;
            for (way, amount) in fork
                .ways
                .iter()
                .zip(parts)
                .filter(|(way, _)| way.amount > 0)
            {
                let function = of_node[way.to.node];
                if function == frame.function {
                    // Direct recursion is one frame.
                    frame.is_recursive = true;
                    here.add(way.to, Load { amount, estimated });
                } else {
                    let arrival = onward.entry(function).or_default();
                    arrival.add(way.to, Load { amount, estimated });
                    let calls = (i128::from(way.calls) * i128::from(load.amount).min(whole)
                        + whole / 2)
                        / whole;
                    arrival.calls = arrival.calls.saturating_add(calls as i64);
                    arrival.has_guessed_calls |= !is_whole;
                }
            }
        }
        let children = self.add_frames(Some(index), onward);
        self.frames[index].rest -= children
            .iter()
            .map(|&child| self.frames[child].cost)
            .sum::<i64>();
        self.frames[index].children = children;
    }
}
