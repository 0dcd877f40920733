//! Finds the loader and runtime frames that a call tree starts below.

use super::graph::Lists;
use super::stacks::{Expansion, Stacks, Start};
use super::{Analysis, Direction, Edge, FunctionId};
use crate::profile::{Id, Measure};

/// A frame that passes this much of its cost to one callee is not where the action starts.
const PASSES_THROUGH_PERCENT: i128 = 90;
/// Roots under this part of the total are not looked into.
const RESOLUTION: i64 = 200;

pub struct Runtime {
    /// By node. All callers of a skipped node are skipped, so no cost is shown twice.
    pub is_skipped: Vec<bool>,
    /// The functions that are passed through, outermost first.
    pub passed: Vec<FunctionId>,
}

impl Runtime {
    pub fn find(analysis: &Analysis, measure: &Measure) -> Self {
        let floor = analysis.profile.total(measure) / RESOLUTION;
        let expansion = Expansion {
            direction: Direction::ToCallees,
            start: Start::Ends,
            floor,
            cut_recursion: true,
        };
        let Stacks { frames, roots } = Stacks::new(analysis, measure, expansion);
        let through = |frame: usize| {
            let is_most = |&child: &usize| {
                i128::from(frames[child].cost) * 100
                    >= i128::from(frames[frame].cost) * PASSES_THROUGH_PERCENT
            };
            frames[frame]
                .children
                .first()
                .copied()
                .filter(|child| is_most(child) && is_runtime(analysis, frames[frame].function))
        };
        let mut passed = Vec::new();
        let mut stays: Vec<bool> = analysis
            .functions
            .ids()
            .map(|function| analysis.is_users(function))
            .collect();
        for mut frame in roots {
            while let Some(child) = through(frame) {
                passed.push(frames[frame].function);
                frame = child;
            }
            stays[frames[frame].function] |= frames[frame].parent.is_some();
        }

        let of_node = &analysis.functions.of_node;
        let is_below = reach(
            analysis,
            of_node.iter().map(|&function| stays[function]).collect(),
            |edge| (edge.from.index(), edge.to.index()),
        );
        let mut is_passed = vec![false; stays.len()];
        passed.retain(|&function| !std::mem::replace(&mut is_passed[function], true));
        let seeds = of_node
            .iter()
            .zip(is_below)
            .map(|(&function, is_below)| is_passed[function] && !is_below);
        Self {
            is_skipped: reach(analysis, seeds.collect(), |edge| {
                (edge.to.index(), edge.from.index())
            }),
            passed,
        }
    }
}

fn is_runtime(analysis: &Analysis, function: FunctionId) -> bool {
    // Rust's `main` is called by a `main` of the compiler's, a few frames up.
    let is_shim = || {
        analysis.calls_from(function).any(|edge| {
            analysis
                .functions
                .name(edge.callee)
                .starts_with("std::rt::lang_start")
        })
    };
    if analysis.is_main(function) {
        is_shim()
    } else {
        !analysis.is_users(function)
    }
}

/// Marks the nodes that can be reached from marked ones, along edges that `ends` gives a direction.
fn reach(
    analysis: &Analysis,
    mut marked: Vec<bool>,
    ends: fn(&Edge) -> (usize, usize),
) -> Vec<bool> {
    let onward = Lists::new(
        marked.len(),
        analysis.edges.iter().map(|edge| Some(ends(edge).0)),
    );
    let mut pending: Vec<usize> = (0..marked.len()).filter(|&node| marked[node]).collect();
    while let Some(node) = pending.pop() {
        let next = onward
            .of(node)
            .iter()
            .map(|&edge| ends(&analysis.edges[edge]).1);
        pending.extend(next.filter(|&next| !std::mem::replace(&mut marked[next], true)));
    }
    marked
}
