//! Follows a flow from frame to frame, costliest first and within fixed bounds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::flow::{Flow, Position, Split};
use super::{Direction, Expansion, Runtime, StackFrame, Stacks, Start, ancestry};
use crate::analysis::apportion::{apportion, wide_sum};
use crate::analysis::{Analysis, Figure, FunctionId};
use crate::profile::{Id, Measure, NodeId};

// A small graph can have more stacks than could ever be listed. These bound the time and memory on
// any input, and what lies beyond them stays with its parent.
const MAX_WORK: usize = 8_000_000;
const MAX_FRAMES: usize = 400_000;
const MAX_DEPTH: usize = 512;
/// The bytes that it takes to spell out every stack, as folded stacks do.
const MAX_SPELLED_BYTES: usize = 192 << 20;

pub fn expand(flow: &mut Flow, measure: &Measure, mut options: Expansion) -> Stacks {
    loop {
        let (stacks, spelled_bytes) = expand_once(flow, measure, options);
        let fits = options.most_bytes.is_none_or(|most| spelled_bytes < most);
        if fits || options.floor >= stacks.total() {
            return stacks;
        }
        options.floor = options.floor.max(1).saturating_mul(2);
    }
}

/// Also returns how many bytes the stacks take, or at least took when it gave up.
fn expand_once(flow: &mut Flow, measure: &Measure, options: Expansion) -> (Stacks, usize) {
    flow.work = 0;
    let mut expander = Expander {
        analysis: flow.analysis,
        flow,
        options,
        most_bytes: options.most_bytes.unwrap_or(MAX_SPELLED_BYTES),
        frames: Vec::new(),
        inflows: Vec::new(),
        unexpanded: BinaryHeap::new(),
        spelled_bytes: 0,
    };
    let starts = match options.start {
        Start::Function(function) => expander.start_at(function, measure),
        Start::Below(runtime) => expander.start_at_roots(Some(runtime)),
        Start::Everywhere => match options.direction {
            Direction::ToCallees => expander.start_at_roots(None),
            Direction::ToCallers => expander.start_at_self_costs(measure),
        },
    };

    let roots = expander.add_frames(None, starts);
    while let Some((_, Reverse(frame))) = expander.unexpanded.pop()
        && expander.flow.work < MAX_WORK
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

/// The flow that reaches one function by one stack. It can arrive at several of its nodes.
#[derive(Default)]
struct Inflow {
    by_position: BTreeMap<Position, Figure>,
    /// Cost that is under the floor from the start. It needs no position, which spares much memory
    /// in a profile with a million such functions.
    unfollowed: i64,
}

impl Inflow {
    fn add(&mut self, position: Position, amount: Figure) {
        *self.by_position.entry(position).or_default() += amount;
    }

    fn total(&self) -> Figure {
        let mut total = Figure::exact(self.unfollowed);
        for &amount in self.by_position.values() {
            total += amount;
        }
        total
    }
}

type Inflows = BTreeMap<FunctionId, Inflow>;

struct Expander<'a, 'f> {
    analysis: &'a Analysis,
    flow: &'f mut Flow<'a>,
    options: Expansion<'f>,
    most_bytes: usize,
    frames: Vec<StackFrame>,
    /// The inflow of each frame, until the frame is expanded.
    inflows: Vec<Inflow>,
    /// Cost and index of the frames that have no children yet. Of equals, the older comes first.
    unexpanded: BinaryHeap<(i64, Reverse<usize>)>,
    spelled_bytes: usize,
}

impl Expander<'_, '_> {
    fn function_of(&self, node: NodeId) -> FunctionId {
        self.analysis.functions.of_node[node]
    }

    fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.analysis.profile.nodes.len()).map(NodeId::new)
    }

    fn start_at_roots(&self, runtime: Option<&Runtime>) -> Inflows {
        let mut starts = Inflows::new();
        for node in self.nodes() {
            if let Some(runtime) = runtime
                && runtime.contains(node)
            {
                self.start_at_callees(node, runtime, &mut starts);
            } else if self.flow.as_root[node] > 0 {
                let inflow = starts.entry(self.function_of(node)).or_default();
                inflow.add(
                    self.flow.enter(node),
                    Figure::exact(self.flow.as_root[node]),
                );
            }
        }
        starts
    }

    /// Starts stacks at the calls that leave the runtime from `node`.
    fn start_at_callees(&self, node: NodeId, runtime: &Runtime, starts: &mut Inflows) {
        for callee in self.flow.neighbours(node) {
            if !runtime.contains(callee.node) && callee.amount.value > 0 {
                let inflow = starts.entry(self.function_of(callee.node)).or_default();
                inflow.add(self.flow.enter(callee.node), callee.amount);
            }
        }
    }

    fn start_at_self_costs(&self, measure: &Measure) -> Inflows {
        let mut starts = Inflows::new();
        for node in self.nodes().filter(|&node| self.flow.own[node] > 0) {
            let function = self.function_of(node);
            let inflow = starts.entry(function).or_default();
            if self.analysis.self_cost(function).of(measure).value >= self.options.floor {
                inflow.add(self.flow.enter(node), Figure::exact(self.flow.own[node]));
            } else {
                inflow.unfollowed += self.flow.own[node];
            }
        }
        starts
    }

    /// Starts with a function's inclusive cost, which enters through its outermost activations.
    fn start_at(&self, function: FunctionId, measure: &Measure) -> Inflows {
        let mut entering: BTreeMap<NodeId, i64> = BTreeMap::new();
        for node in self
            .nodes()
            .filter(|&node| self.function_of(node) == function)
        {
            entering.insert(node, self.flow.as_root[node]);
        }
        for edge in self.analysis.edges() {
            if edge.callee == function && edge.enters_callee {
                let cost = measure.of(self.analysis.profile.call_costs.row(edge.row));
                let sum = entering.entry(edge.to).or_default();
                *sum = sum.saturating_add(cost.max(0));
            }
        }

        let inclusive = self.analysis.inclusive_cost(function).of(measure);
        let weights: Vec<i64> = entering.values().copied().collect();
        let mut inflow = Inflow::default();
        for (&node, part) in entering
            .keys()
            .zip(apportion(inclusive.value.max(0), &weights))
        {
            inflow.add(
                self.flow.enter(node),
                Figure::new(part, inclusive.estimated),
            );
        }
        Inflows::from([(function, inflow)])
    }

    /// Makes a frame under `parent` for each inflow that reaches the floor, and returns them.
    fn add_frames(&mut self, parent: Option<usize>, inflows: Inflows) -> Vec<usize> {
        let functions = &self.analysis.functions;
        // A root has no parent to stay with.
        let floor = if parent.is_some() {
            self.options.floor.max(1)
        } else {
            0
        };
        let mut kept = Vec::new();
        for (function, inflow) in inflows {
            let cost = inflow.total();
            if cost.value >= floor {
                kept.push((function, cost, inflow));
            }
        }
        kept.sort_by_key(|&(function, cost, _)| (Reverse(cost.value), functions.name(function)));

        let first = self.frames.len();
        let parent_bytes: usize = ancestry(&self.frames, parent)
            .map(|above| functions.name(above).len() + 1)
            .sum();
        for (function, cost, inflow) in kept {
            self.spelled_bytes += parent_bytes + functions.name(function).len() + 1;
            if parent.is_some() && self.spelled_bytes >= self.most_bytes {
                break;
            }
            self.add_frame(parent, function, cost, inflow);
        }
        (first..self.frames.len()).collect()
    }

    fn add_frame(
        &mut self,
        parent: Option<usize>,
        function: FunctionId,
        cost: Figure,
        inflow: Inflow,
    ) {
        let depth = parent.map_or(0, |parent| self.frames[parent].depth + 1);
        let is_recursive = ancestry(&self.frames, parent).any(|above| above == function);
        let is_cut = depth + 1 >= MAX_DEPTH || (is_recursive && self.options.cut_recursion);
        if cost.value >= self.options.floor && !is_cut {
            self.unexpanded
                .push((cost.value, Reverse(self.frames.len())));
        }

        self.frames.push(StackFrame {
            function,
            parent,
            depth,
            children: Vec::new(),
            cost,
            rest: cost.value,
            own: 0,
            is_recursive,
        });
        self.inflows.push(inflow);
    }

    fn expand_frame(&mut self, frame: usize) {
        let mut inflow = std::mem::take(&mut self.inflows[frame]);
        let mut outflows = Inflows::new();
        while let Some((position, amount)) = inflow.by_position.pop_first() {
            let split = self.flow.split(position);
            let shares = Shares::new(&split, amount);
            self.frames[frame].is_recursive |= split.calls_itself;
            self.frames[frame].own += shares.parts[split.successors.len()];

            for (successor, &part) in split.successors.iter().zip(&shares.parts) {
                if successor.amount <= 0 {
                    continue;
                }
                let part = Figure::new(part, shares.estimated);
                let function = self.function_of(successor.position.node);
                if function == self.frames[frame].function {
                    // Direct recursion is one frame, so the flow goes on within this one.
                    self.frames[frame].is_recursive = true;
                    inflow.add(successor.position, part);
                    continue;
                }
                if self.options.folds(self.analysis, function) {
                    inflow.add(successor.position, part);
                    continue;
                }
                let outflow = outflows.entry(function).or_default();
                outflow.add(successor.position, part);
            }
        }

        let children = self.add_frames(Some(frame), outflows);
        for &child in &children {
            self.frames[frame].rest -= self.frames[child].cost.value;
        }
        self.frames[frame].children = children;
    }
}

/// How the amount that one stack brings to a node divides among the node's successors.
struct Shares {
    /// One for each successor, and then the part that ends at the node.
    parts: Vec<i64>,
    estimated: bool,
}

impl Shares {
    fn new(split: &Split, amount: Figure) -> Self {
        let mut weights: Vec<i64> = split.successors.iter().map(|next| next.amount).collect();
        weights.push(split.ending);

        let is_exact = split.is_exact && !amount.estimated;
        let is_whole = is_exact && wide_sum(&weights) == i128::from(amount.value);
        Self {
            parts: apportion(amount.value, &weights),
            estimated: !(is_whole || (is_exact && has_one_successor(split))),
        }
    }
}

/// Whether all of the flow goes on to one place. Any part of it then does so too.
fn has_one_successor(split: &Split) -> bool {
    let mut used = split.successors.iter().filter(|next| next.amount > 0);
    let Some(first) = used.next() else {
        return false;
    };
    split.ending == 0 && used.all(|next| next.position == first.position)
}
