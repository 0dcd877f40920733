//! Every figure is true or marked as an estimate, over generated runs whose stacks are known.

mod chains;
pub mod generated;
mod shared_lines;

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::prelude::*;

use super::groups::callers::{self, CallerGrouping};
use super::groups::{By, Grouping};
use super::stacks::{Direction, Expansion, Stacks, ancestry};
use super::*;
use crate::parse::parse;
use crate::parse::tests::seeded;
use crate::profile::{Detail, Measure};
use generated::{Activation, Level, Producer, Run, is_users, producers, runs};

fn analyse(profile: Profile) -> (Analysis, Measure) {
    let measure = profile.events.column(0);
    (Analysis::of(profile), measure)
}

/// The row of `--mine` that is charged for a stack.
fn innermost_users(levels: &[Level]) -> &'static str {
    let level = levels.iter().rfind(|level| is_users(level.name));
    level.map_or("(not caused by your code)", |level| level.name)
}

/// Chains of callers do not say which of the functions that were inlined into one made a call.
pub fn knows_users_functions(run: &Run, producer: Producer) -> bool {
    producer == Producer::WholeStacks || (producer == Producer::Stacks && !run.has_frames)
}

/// By the function of the user's that causes them: the calls to `callee`, and their cost.
fn true_callers(run: &Run, callee: &str) -> BTreeMap<&'static str, (i64, i64)> {
    let is_callee = |level: &Level| level.name == callee && !level.is_inlined;
    let mut truth: BTreeMap<&str, (i64, i64)> = BTreeMap::new();
    for activation in &run.activations {
        let (innermost, callers) = activation.levels.split_last().unwrap();
        if is_callee(innermost) {
            truth.entry(innermost_users(callers)).or_default().0 += 1;
        }
        if let Some(outermost) = activation.levels.iter().position(is_callee) {
            let cause = innermost_users(&activation.levels[..outermost]);
            truth.entry(cause).or_default().1 += activation.self_cost;
        }
    }
    truth
}

/// How often a stack was entered. It is innermost first, and direct recursion is one frame of it.
fn true_calls(run: &Run, wanted: &[&str]) -> i64 {
    let is_called = |each: &&Activation| !each.levels.last().unwrap().is_inlined;
    let mut calls = 0;
    for activation in run.activations.iter().filter(is_called) {
        let mut stack = activation.stack();
        stack.reverse();
        let is_direct_recursion = stack.get(1) == stack.first();
        stack.dedup();
        calls += i64::from(stack == wanted && !is_direct_recursion);
    }
    calls
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn the_calls_of_a_stack_are_true_or_absent(run in runs(), producer in producers()) {
        let (analysis, ir) = analyse(run.record(producer));
        let expansion = Expansion::of_whole_run(&analysis, &ir, i64::MAX);
        let stacks = Stacks::new(&analysis, &ir, expansion);
        let all = vec![true; stacks.frames.len()];
        let counts = stacks::calls::count(&analysis, &stacks, expansion, &all);
        for (frame, count) in counts.into_iter().enumerate() {
            if stacks.frames[frame].parent.is_none() {
                continue;
            }
            let names = ancestry(&stacks.frames, Some(frame)).map(|function| analysis.functions.name(function));
            let truth = true_calls(&run, &names.collect::<Vec<_>>());
            prop_assert!(count.is_some() || !producer.keeps_stacks());
            prop_assert!(count.is_none_or(|count| count == truth), "{count:?} for {truth}");
        }
    }

    #[test]
    fn inclusive_cost_is_true_or_marked(run in runs(), producer in producers()) {
        let (analysis, ir) = analyse(run.record(producer));
        for function in analysis.functions.ids() {
            let name = analysis.functions.name(function);
            let inclusive = analysis.inclusive_cost(function).of(&ir);
            let truth = run.cost_where(|each| each.stack().contains(&name));
            prop_assert!(inclusive.value <= analysis.profile.total(&ir));
            prop_assert!(!inclusive.estimated || producer == Producer::Plain);
            prop_assert!(inclusive.estimated || inclusive.value == truth);
        }
    }

    #[test]
    fn stacks_keep_the_total_and_are_true_or_marked(
        run in runs(),
        producer in producers(),
        goes_up: bool,
    ) {
        let (analysis, ir) = analyse(run.record(producer));
        let direction = if goes_up { Direction::ToCallers } else { Direction::ToCallees };
        let expansion = Expansion { direction, ..Expansion::of_whole_run(&analysis, &ir, i64::MAX) };
        let stacks = Stacks::new(&analysis, &ir, expansion);
        let spent: i64 = stacks.frames.iter().map(|frame| frame.rest).sum();
        prop_assert_eq!(spent, analysis.profile.total(&ir));

        for (index, frame) in stacks.frames.iter().enumerate() {
            let mut path: Vec<&str> =
                ancestry(&stacks.frames, Some(index)).map(|function| analysis.functions.name(function)).collect();
            path.reverse();
            let truth = run.cost_where(|each| {
                let mut stack = each.stack();
                stack.dedup();
                if goes_up {
                    stack.reverse();
                }
                stack.starts_with(&path)
            });
            prop_assert!(frame.rest >= 0);
            prop_assert!(frame.cost.estimated || frame.cost.value == truth, "{path:?}");
            prop_assert!(!frame.cost.estimated || !producer.keeps_stacks(), "{path:?}");
        }
    }

    #[test]
    fn callers_through_wrappers_are_true_or_marked(run in runs(), producer in producers()) {
        let (analysis, ir) = analyse(run.record(producer));
        let grouping = CallerGrouping { mine: true, ..CallerGrouping::default() };
        for callee in analysis.functions.ids().filter(|&id| analysis.calls_to(id) > 0) {
            let truth = true_callers(&run, analysis.functions.name(callee));
            let mut calls = 0;
            for caller in callers::of(&analysis, &[callee], &grouping) {
                let name = caller.key.name(&analysis);
                let cost = caller.figures.inclusive.of(&ir);
                let found = (caller.figures.calls.value, cost.value);
                prop_assert!(cost.estimated || truth.get(name.as_ref()) == Some(&found), "{name}");
                prop_assert!(!cost.estimated || !knows_users_functions(&run, producer));
                calls += caller.figures.calls.value;
            }
            prop_assert_eq!(calls, analysis.calls_to(callee));
        }
    }

    #[test]
    fn groups_sum_to_the_total(run in runs(), producer in producers()) {
        let (analysis, ir) = analyse(run.record(producer));
        let total = analysis.profile.total(&ir);
        for by in [By::Line, By::File, By::Type, By::Crate, By::Object, By::Thread, By::Cycle] {
            let mut sum = 0;
            for group in groups::all(&analysis, Grouping { by, mine: false, inclusive: true }) {
                prop_assert!(group.figures.cost(true).of(&ir).value <= total);
                sum += group.figures.own.of(&ir).value;
            }
            prop_assert_eq!(sum, total);
        }
    }
}

/// `f0` calls `f1` and so on. In a ring, the last calls `f1` again.
fn chain(length: usize, is_ring: bool) -> Profile {
    let mut text = "events: Ir\n".to_owned();
    for index in 0..length {
        writeln!(text, "fn=f{index}\n1 1").unwrap();
        let remaining = length - index - 1;
        if remaining > 0 || is_ring {
            let callee = if remaining > 0 { index + 1 } else { 1 };
            writeln!(text, "cfn=f{callee}\ncalls=1 1\n1 {remaining}").unwrap();
        }
    }
    parse("chain", text.as_bytes(), Detail::Functions).unwrap()
}

fn cost_in_stacks(analysis: &Analysis, measure: &Measure) -> i64 {
    let expansion = Expansion::of_whole_run(analysis, measure, i64::MAX);
    Stacks::new(analysis, measure, expansion).total()
}

#[test]
fn a_chain_of_a_million_calls_needs_no_deep_stack() {
    let (analysis, ir) = analyse(chain(1_000_000, false));
    assert_eq!(
        analysis.inclusive_cost(FunctionId::new(0)).of(&ir),
        Figure::exact(1_000_000)
    );
    assert_eq!(cost_in_stacks(&analysis, &ir), 1_000_000);
}

#[test]
fn a_cycle_of_a_hundred_thousand_members_is_one_unit() {
    let (analysis, ir) = analyse(chain(100_001, true));
    let cycles = calls::cycles::find(&analysis);
    let sizes: Vec<usize> = cycles.iter().map(|cycle| cycle.key.members.len()).collect();
    assert_eq!(sizes, [100_000]);
    assert_eq!(cost_in_stacks(&analysis, &ir), 100_001);
}
