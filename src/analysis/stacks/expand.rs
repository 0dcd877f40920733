//! Follows a flow from frame to frame, costliest first and within fixed bounds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use smallvec::SmallVec;

use super::flow::Flow;
use super::walk::{Position, Walk};
use super::{Direction, Expansion, Runtime, StackFrame, Stacks, Start, ancestry};
use crate::analysis::calls::apportion::{apportion, wide_sum};
use crate::analysis::{Analysis, Figure, FunctionId};
use crate::profile::{Id, Measure, NodeId};

// A small graph can have more stacks than could ever be listed. These bound the time and memory on
// any input, and what lies beyond them stays with its parent.
const MAX_WORK: usize = 8_000_000;
const MAX_FRAMES: usize = 400_000;
const MAX_DEPTH: usize = 512;
/// The bytes that it takes to spell out every stack, as folded stacks do.
const MAX_SPELLED_BYTES: usize = 192 << 20;

pub fn expand(flow: &Flow, measure: &Measure, mut options: Expansion) -> Stacks {
    loop {
        let (stacks, spelled_bytes) = expand_once(flow, measure, options);
        let fits = options.most_bytes.is_none_or(|most| spelled_bytes < most);
        if fits || options.floor >= stacks.total() {
            return stacks;
        }
        options.floor = options.floor.max(1).saturating_mul(2);
    }
}

/// Also returns how many bytes it takes to spell the stacks out. It stops counting at the limit.
fn expand_once(flow: &Flow, measure: &Measure, options: Expansion) -> (Stacks, usize) {
    let mut expander = Expander {
        analysis: flow.analysis,
        flow,
        walk: Walk::new(flow, options.direction),
        options,
        most_bytes: options.most_bytes.unwrap_or(MAX_SPELLED_BYTES),
        frames: Vec::new(),
        inflows: Vec::new(),
        arrivals: Vec::new(),
        inside: BTreeMap::new(),
        leaving: Vec::new(),
        unexpanded: BinaryHeap::new(),
        spelled_bytes: 0,
    };
    match options.start {
        Start::Function(function) => expander.start_at(function, measure),
        Start::Below(runtime) => expander.start_at_roots(Some(runtime)),
        Start::Everywhere => match options.direction {
            Direction::ToCallees => expander.start_at_roots(None),
            Direction::ToCallers => expander.start_at_self_costs(),
        },
    }

    let roots: Vec<usize> = expander.add_frames(None).collect();
    while let Some((_, Reverse(frame))) = expander.unexpanded.pop()
        && expander.walk.work < MAX_WORK
        && expander.spelled_bytes < expander.most_bytes
        && expander.frames.len() < MAX_FRAMES + roots.len()
    {
        expander.expand_frame(frame);
    }
    let stacks = Stacks {
        frames: expander.frames,
        roots,
        floor: options.floor,
    };
    (stacks, expander.spelled_bytes)
}

/// Flow that reaches a function by one stack. More of it can arrive at the function's other nodes.
#[derive(Clone, Copy)]
struct Arrival {
    function: FunctionId,
    position: Position,
    amount: Figure,
}

/// What the expansion of a frame starts from.
struct Inflow {
    /// A range of the expander's `arrivals`.
    arrivals: Range<usize>,
    /// How many bytes it takes to spell out the frame's stack.
    spelled_bytes: usize,
}

struct Expander<'a> {
    analysis: &'a Analysis,
    flow: &'a Flow<'a>,
    walk: Walk<'a>,
    options: Expansion<'a>,
    most_bytes: usize,
    frames: Vec<StackFrame>,
    /// One for each frame.
    inflows: Vec<Inflow>,
    arrivals: Vec<Arrival>,
    /// The flow that is still to be followed through the frame that is being expanded.
    inside: BTreeMap<Position, Figure>,
    /// The flow that has left that frame, or that starts the stacks, and has no frames yet.
    leaving: Vec<Arrival>,
    /// Cost and index of the frames that have no children yet. Of equals, the older comes first.
    unexpanded: BinaryHeap<(i64, Reverse<usize>)>,
    spelled_bytes: usize,
}

impl Expander<'_> {
    fn function_of(&self, node: NodeId) -> FunctionId {
        self.analysis.functions.of_node[node]
    }

    fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.analysis.profile.nodes.len()).map(NodeId::new)
    }

    fn start(&mut self, node: NodeId, amount: Figure) {
        self.leaving.push(Arrival {
            function: self.function_of(node),
            position: self.walk.enter(node),
            amount,
        });
    }

    /// Starts stacks at the calls that leave the `runtime`, and at the roots outside it.
    fn start_at_roots(&mut self, runtime: Option<&Runtime>) {
        for node in self.nodes() {
            if let Some(runtime) = runtime
                && runtime.contains(node)
            {
                let callees: Vec<(NodeId, Figure)> = self.walk.neighbours(node).collect();
                for (callee, amount) in callees {
                    if !runtime.contains(callee) && amount.value > 0 {
                        self.start(callee, amount);
                    }
                }
            } else if self.flow.as_root[node] > 0 {
                self.start(node, Figure::exact(self.flow.as_root[node]));
            }
        }
    }

    fn start_at_self_costs(&mut self) {
        for node in self.nodes() {
            if self.flow.own[node] > 0 {
                self.start(node, Figure::exact(self.flow.own[node]));
            }
        }
    }

    /// Starts with a function's inclusive cost, which enters through its outermost activations.
    fn start_at(&mut self, function: FunctionId, measure: &Measure) {
        let mut entering: BTreeMap<NodeId, i64> = BTreeMap::new();
        for node in self.nodes() {
            if self.function_of(node) == function {
                entering.insert(node, self.flow.as_root[node]);
            }
        }
        for edge in self.analysis.edges() {
            if edge.callee == function && edge.enters_callee {
                let cost = measure.of(self.analysis.call_cost(edge));
                let sum = entering.entry(edge.to).or_default();
                *sum = sum.saturating_add(cost.max(0));
            }
        }

        let inclusive = self.analysis.inclusive_cost(function).of(measure);
        let weights: Vec<i64> = entering.values().copied().collect();
        let parts = apportion(inclusive.value.max(0), &weights);
        for (&node, part) in entering.keys().zip(parts) {
            self.start(node, Figure::new(part, inclusive.estimated));
        }
    }

    /// Makes a frame under `parent` for each function that enough of `leaving` reaches.
    fn add_frames(&mut self, parent: Option<usize>) -> Range<usize> {
        let functions = &self.analysis.functions;
        // A root is kept however small it is, since it has no caller that could take its cost.
        let floor = if parent.is_some() {
            self.options.floor.max(1)
        } else {
            0
        };
        let mut leaving = std::mem::take(&mut self.leaving);
        leaving.sort_unstable_by_key(|arrival| arrival.function);
        let mut kept: SmallVec<[(Figure, &[Arrival]); 4]> = SmallVec::new();
        for arrivals in leaving.chunk_by(|one, other| one.function == other.function) {
            let mut cost = Figure::default();
            for arrival in arrivals {
                cost += arrival.amount;
            }
            if cost.value >= floor {
                kept.push((cost, arrivals));
            }
        }
        let name = |arrivals: &[Arrival]| functions.name(arrivals[0].function);
        kept.sort_by(|one, other| {
            let by_cost = other.0.value.cmp(&one.0.value);
            by_cost.then_with(|| name(one.1).cmp(name(other.1)))
        });

        let first = self.frames.len();
        let parent_bytes = parent.map_or(0, |parent| self.inflows[parent].spelled_bytes);
        for (cost, arrivals) in kept {
            let spelled_bytes = parent_bytes + name(arrivals).len() + 1;
            self.spelled_bytes += spelled_bytes;
            if parent.is_some() && self.spelled_bytes >= self.most_bytes {
                break;
            }
            let start = self.arrivals.len();
            self.arrivals.extend(arrivals);
            self.inflows.push(Inflow {
                arrivals: start..self.arrivals.len(),
                spelled_bytes,
            });
            self.add_frame(parent, arrivals[0].function, cost);
        }
        leaving.clear();
        self.leaving = leaving;
        first..self.frames.len()
    }

    fn add_frame(&mut self, parent: Option<usize>, function: FunctionId, cost: Figure) {
        let depth = parent.map_or(0, |parent| self.frames[parent].depth + 1);
        let is_recursive = self.options.cut_recursion
            && ancestry(&self.frames, parent).any(|above| above == function);
        let is_cut = depth + 1 >= MAX_DEPTH || is_recursive;
        if cost.value >= self.options.floor && !is_cut {
            self.unexpanded
                .push((cost.value, Reverse(self.frames.len())));
        }

        self.frames.push(StackFrame {
            function,
            parent,
            depth,
            children: SmallVec::new(),
            cost,
            rest: cost.value,
            own: 0,
            is_recursive,
        });
    }

    fn expand_frame(&mut self, frame: usize) {
        for arrival in &self.arrivals[self.inflows[frame].arrivals.clone()] {
            *self.inside.entry(arrival.position).or_default() += arrival.amount;
        }
        while let Some((position, amount)) = self.inside.pop_first() {
            self.follow(frame, position, amount);
        }

        let children = self.add_frames(Some(frame));
        for child in children.clone() {
            self.frames[frame].rest -= self.frames[child].cost.value;
        }
        self.frames[frame].children = children.collect();
    }

    /// Divides the `amount` that is at one position within `frame`.
    fn follow(&mut self, frame: usize, position: Position, amount: Figure) {
        let split = self.walk.split(position);
        let mut weights = split.amounts;
        weights.push(split.ending);
        let parts = apportion(amount.value, &weights);
        let is_whole = wide_sum(&weights) == i128::from(amount.value);
        // If all of the flow goes on to one place, any part of it does so too.
        let has_one_successor =
            split.ending == 0 && split.successors.chunk_by(Position::eq).count() == 1;
        let is_exact = split.is_exact && !amount.estimated && (is_whole || has_one_successor);
        self.frames[frame].is_recursive |= split.calls_itself;
        self.frames[frame].own += parts[split.successors.len()];

        for (&position, &part) in split.successors.iter().zip(&parts) {
            let function = self.function_of(position.node);
            let amount = Figure::new(part, !is_exact);
            // Direct recursion is one frame, so the flow goes on within this one.
            let is_recursion = function == self.frames[frame].function;
            self.frames[frame].is_recursive |= is_recursion;
            if is_recursion || self.options.folds(self.analysis, function) {
                *self.inside.entry(position).or_default() += amount;
            } else {
                self.leaving.push(Arrival {
                    function,
                    position,
                    amount,
                });
            }
        }
    }
}
