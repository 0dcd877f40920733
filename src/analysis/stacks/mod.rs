//! The call graph as a tree of stacks, for `tree`, flame graphs and exports.
//!
//! `flow_graph` holds what all events share, and `flow` makes one event's costs add up. `walk`
//! follows them from node to node, and `expand` from frame to frame. For pprof, `lines` then divides
//! each frame among its lines.

pub mod calls;
mod exact;
mod expand;
mod flow;
mod flow_graph;
pub mod lines;
mod runtime;
mod walk;

use smallvec::SmallVec;

pub use exact::exact_share;
use flow::Flow;
pub(super) use flow_graph::FlowGraph;
pub use runtime::Runtime;

use super::{Analysis, Edge, Figure, FunctionId};
use crate::profile::{Measure, NodeId};
use crate::source::symbol::is_allocator_shim;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToCallees,
    ToCallers,
}

impl Direction {
    /// The end of an edge that a walk comes from, and the end that it goes to.
    fn ends(self, edge: &Edge) -> (NodeId, NodeId) {
        match self {
            Self::ToCallees => (edge.from, edge.to),
            Self::ToCallers => (edge.to, edge.from),
        }
    }
}

/// Where the stacks start.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    /// At the roots going down, and at every function's self cost going up.
    Everywhere,
    Function(FunctionId),
    /// Where cost leaves the runtime, and at the roots outside it.
    Below(&'a Runtime),
}

#[derive(Clone, Copy, Debug)]
pub struct Expansion<'a> {
    pub direction: Direction,
    pub start: Start<'a>,
    /// A callee that costs less than this gets no frame, and its cost is shown as its caller's.
    pub floor: i64,
    /// Do not go on below a function that is already on the stack.
    pub cut_recursion: bool,
    /// Make the allocator's shims, such as `__rust_alloc`, a part of the frame next to them.
    pub folds_shims: bool,
    /// Raise the floor until all stacks can be spelled out in this many bytes.
    pub most_bytes: Option<usize>,
}

impl Expansion<'_> {
    /// All stacks from their roots, down to one part in `resolution` of the total.
    pub fn of_whole_run(analysis: &Analysis, measure: &Measure, resolution: i64) -> Self {
        Self {
            direction: Direction::ToCallees,
            start: Start::Everywhere,
            floor: analysis.profile.total(measure) / resolution,
            cut_recursion: false,
            folds_shims: false,
            most_bytes: None,
        }
    }

    fn folds(&self, analysis: &Analysis, function: FunctionId) -> bool {
        self.folds_shims && is_allocator_shim(analysis.functions.name(function))
    }
}

#[derive(Debug)]
pub struct StackFrame {
    pub function: FunctionId,
    pub parent: Option<usize>,
    pub depth: usize,
    /// Costliest first.
    pub children: SmallVec<[usize; 2]>,
    /// The cost of this frame and of all frames under it.
    pub cost: Figure,
    /// The cost that is in no child: the function's self cost, and the callees that got no frame.
    pub rest: i64,
    /// The part of `rest` that is the function's self cost.
    pub own: i64,
    /// It calls itself, or it was cut off for being on the stack already.
    pub is_recursive: bool,
}

pub struct Stacks {
    /// Parents come before their children.
    pub frames: Vec<StackFrame>,
    /// Costliest first.
    pub roots: Vec<usize>,
    /// The floor that was used in the end.
    pub floor: i64,
}

impl Stacks {
    pub fn new(analysis: &Analysis, measure: &Measure, expansion: Expansion) -> Self {
        expand::expand(&Flow::new(analysis, measure), measure, expansion)
    }

    /// Also gives the [`exact_share`]. Both need the same flow, which is then made only once.
    pub fn with_exact_share(
        analysis: &Analysis,
        measure: &Measure,
        expansion: Expansion,
    ) -> (Self, Option<f64>) {
        let flow = Flow::new(analysis, measure);
        rayon::join(
            || expand::expand(&flow, measure, expansion),
            || exact::of_flow(&flow),
        )
    }

    /// The cost of the stacks that were too small to keep, and stay with their parents.
    pub fn merged(&self) -> i64 {
        self.frames.iter().map(|frame| frame.rest - frame.own).sum()
    }

    pub fn total(&self) -> i64 {
        let mut total = Figure::default();
        for &root in &self.roots {
            total += self.frames[root].cost;
        }
        total.value
    }
}

/// The functions from `frame` up to its root.
pub(super) fn ancestry(
    frames: &[StackFrame],
    frame: Option<usize>,
) -> impl Iterator<Item = FunctionId> {
    std::iter::successors(frame, |&frame| frames[frame].parent).map(|frame| frames[frame].function)
}
