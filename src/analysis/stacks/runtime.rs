//! Finds the loader's and the runtime's frames, which a call tree starts below.

use super::{Direction, Expansion, StackFrame, Stacks};
use crate::analysis::calls::graph::Lists;
use crate::analysis::calls::under_way::means_under_way;
use crate::analysis::{Analysis, FunctionId};
use crate::profile::{Id, Measure, NodeId};

/// A frame that passes this much of its cost to one callee is not where the program's work starts.
const PASSES_THROUGH_PERCENT: i128 = 90;
/// Frames under one part in this many of the total are not looked into.
const RESOLUTION: i64 = 200;

#[derive(Debug)]
pub struct Runtime {
    /// For each node, whether it belongs to the runtime. All its callers then do too, so that no
    /// cost is shown twice.
    is_member: Vec<bool>,
    /// The functions that pass the cost on to the program, outermost first.
    pub functions: Vec<FunctionId>,
}

impl Runtime {
    pub fn find(analysis: &Analysis, measure: &Measure) -> Self {
        let expansion = Expansion {
            cut_recursion: true,
            ..Expansion::of_whole_run(analysis, measure, RESOLUTION)
        };
        let Stacks { frames, roots, .. } = Stacks::new(analysis, measure, expansion);

        let mut functions = Vec::new();
        let mut passes_through = vec![false; analysis.functions.len()];
        let ids = analysis.functions.ids();
        let mut is_program: Vec<bool> = ids
            .map(|id| analysis.is_users(id) && !only_waits(analysis, id))
            .collect();
        for root in roots {
            let mut frame = &frames[root];
            while let Some(child) = pass_through(analysis, &frames, frame) {
                if !passes_through[frame.function] {
                    passes_through[frame.function] = true;
                    functions.push(frame.function);
                }
                frame = child;
            }
            if frame.parent.is_some() {
                is_program[frame.function] = true;
            }
        }

        // A function such as `call_once` also runs under the program, and must be shown there.
        let function_of = &analysis.functions.of_node;
        let program_nodes = function_of
            .iter()
            .map(|&function| is_program[function])
            .collect();
        let is_under_program = reachable(analysis, program_nodes, Direction::ToCallees);
        let runtime_nodes = (0..function_of.len())
            .map(|node| passes_through[function_of[node]] && !is_under_program[node])
            .collect();
        Self {
            is_member: reachable(analysis, runtime_nodes, Direction::ToCallers),
            functions,
        }
    }

    pub fn contains(&self, node: NodeId) -> bool {
        self.is_member[node]
    }
}

/// The child to which `frame` passes nearly all its cost, if `frame` is the runtime's.
fn pass_through<'a>(
    analysis: &Analysis,
    frames: &'a [StackFrame],
    frame: &StackFrame,
) -> Option<&'a StackFrame> {
    let child = &frames[*frame.children.first()?];
    let passed = i128::from(child.cost.value) * 100;
    let is_nearly_all = passed >= i128::from(frame.cost.value) * PASSES_THROUGH_PERCENT;
    if !is_nearly_all || !may_be_runtime(analysis, frame.function) {
        return None;
    }
    Some(child)
}

/// In a measured part, a function that is never called was entered before, and only leads to it.
fn only_waits(analysis: &Analysis, function: FunctionId) -> bool {
    analysis.profile.has_call_counts() && means_under_way(analysis, analysis.calls_to(function))
}

fn may_be_runtime(analysis: &Analysis, function: FunctionId) -> bool {
    if only_waits(analysis, function) {
        return true;
    }
    if !analysis.functions.is_main(function) {
        return !analysis.is_users(function);
    }
    // The compiler writes a `main` of its own, which starts the user's through `lang_start`.
    let mut callees = analysis
        .edges_from(function)
        .map(|edge| analysis.functions.name(edge.callee));
    callees.any(|name| name.starts_with("std::rt::lang_start"))
}

/// Marks every node that can be reached from a marked one.
fn reachable(analysis: &Analysis, mut is_marked: Vec<bool>, direction: Direction) -> Vec<bool> {
    let ends = analysis.edges().iter().map(|edge| direction.ends(edge));
    let onward = Lists::of_pairs(is_marked.len(), ends.map(|(near, far)| (near.index(), far)));

    let mut pending: Vec<usize> = (0..is_marked.len())
        .filter(|&node| is_marked[node])
        .collect();
    while let Some(node) = pending.pop() {
        for &next in onward.of(node) {
            if !is_marked[next] {
                is_marked[next] = true;
                pending.push(next.index());
            }
        }
    }
    is_marked
}
