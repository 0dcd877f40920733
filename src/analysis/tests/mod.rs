//! Every figure is true or marked as an estimate, over generated runs whose stacks are known.

mod chains;
pub mod generated;
mod shared_lines;

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::prelude::*;

use super::groups::callers::{self, CallerGrouping};
use super::groups::{By, Grouping, Key};
use super::stacks::{Direction, Expansion, Stacks, ancestry};
use super::*;
use crate::parse::parse;
use crate::parse::tests::seeded;
use crate::profile::{Detail, Measure};
use generated::{Producer, Run, is_users, producers, runs};

fn analyse(profile: Profile) -> (Analysis, Measure) {
    let measure = profile.events.column(0);
    (Analysis::of(profile), measure)
}

fn innermost_users<'a>(stack: &[&'a str]) -> &'a str {
    stack.iter().rfind(|name| is_users(name)).unwrap()
}

/// By the function of the user's that causes them: the calls to `callee`, and their cost.
fn true_callers(run: &Run, callee: &str) -> BTreeMap<&'static str, (i64, i64)> {
    let mut truth: BTreeMap<&str, (i64, i64)> = BTreeMap::new();
    for activation in &run.0 {
        let (&function, callers) = activation.stack.split_last().unwrap();
        if function == callee {
            truth.entry(innermost_users(callers)).or_default().0 += 1;
        }
        if let Some(outermost) = activation.stack.iter().position(|&frame| frame == callee) {
            let cause = innermost_users(&activation.stack[..outermost]);
            truth.entry(cause).or_default().1 += activation.self_cost;
        }
    }
    truth
}

/// How often a stack was entered. It is innermost first, and direct recursion is one frame of it.
fn true_calls(run: &Run, wanted: &[&str]) -> i64 {
    let mut calls = 0;
    for activation in &run.0 {
        let mut stack = activation.stack.clone();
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
        for (frame, count) in counts.into_iter().enumerate().skip(1) {
            let names = ancestry(&stacks.frames, Some(frame)).map(|function| analysis.functions.name(function));
            let truth = true_calls(&run, &names.collect::<Vec<_>>());
            prop_assert!(count.is_some() || producer != Producer::Stacks);
            prop_assert!(count.is_none_or(|count| count == truth), "{count:?} for {truth}");
        }
    }

    #[test]
    fn inclusive_cost_is_true_or_marked(run in runs(), producer in producers()) {
        let (analysis, ir) = analyse(run.record(producer));
        for function in analysis.functions.ids() {
            let name = analysis.functions.name(function);
            let inclusive = analysis.inclusive_cost(function).of(&ir);
            let truth = run.cost_where(|stack| stack.contains(&name));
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
            let truth = run.cost_where(|stack| {
                let mut stack = stack.to_vec();
                stack.dedup();
                if goes_up {
                    stack.reverse();
                }
                stack.starts_with(&path)
            });
            prop_assert!(frame.rest >= 0);
            prop_assert!(frame.cost.estimated || frame.cost.value == truth, "{path:?}");
            prop_assert!(!frame.cost.estimated || producer != Producer::Stacks, "{path:?}");
        }
    }

    #[test]
    fn mine_charges_the_innermost_frame_of_the_users(run in runs(), producer in producers()) {
        let (analysis, ir) = analyse(run.record(producer));
        let mut sum = 0;
        for group in groups::all(&analysis, Grouping { mine: true, ..Grouping::default() }) {
            let name = group.key.name(&analysis);
            let own = group.figures.own.of(&ir);
            let truth = run.cost_where(|stack| innermost_users(stack) == name);
            prop_assert_ne!(&group.key, &Key::NotMine);
            prop_assert!(own.estimated || own.value == truth, "{name}");
            prop_assert!(!own.estimated || producer != Producer::Stacks);
            sum += own.value;
        }
        prop_assert_eq!(sum, analysis.profile.total(&ir));
    }

    #[test]
    fn callers_through_wrappers_are_true_or_marked(run in runs(), producer in producers()) {
        let (analysis, ir) = analyse(run.record(producer));
        let grouping = CallerGrouping { mine: true, ..CallerGrouping::default() };
        // The first function is `main`, which nothing calls.
        for callee in analysis.functions.ids().skip(1) {
            let truth = true_callers(&run, analysis.functions.name(callee));
            let mut calls = 0;
            for caller in callers::of(&analysis, &[callee], &grouping) {
                let name = caller.key.name(&analysis);
                let cost = caller.figures.inclusive.of(&ir);
                let found = (caller.figures.calls.value, cost.value);
                prop_assert!(cost.estimated || truth.get(name.as_ref()) == Some(&found), "{name}");
                prop_assert!(!cost.estimated || producer != Producer::Stacks);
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

    #[test]
    fn a_modules_inclusive_cost_is_true_or_marked(run in runs(), producer in producers()) {
        let (analysis, ir) = analyse(run.record(producer));
        let modules = Grouping { by: By::Module, mine: false, inclusive: true };
        for group in groups::all(&analysis, modules) {
            let module = group.key.name(&analysis);
            let inclusive = group.figures.cost(true).of(&ir);
            let truth = run.cost_where(|stack| {
                stack.iter().any(|name| name.rsplit_once("::").unwrap().0 == module)
            });
            prop_assert!(inclusive.estimated || inclusive.value == truth, "{module}");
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
    Stacks::new(
        analysis,
        measure,
        Expansion::of_whole_run(analysis, measure, i64::MAX),
    )
    .total()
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
    let cycles = cycles::find(&analysis);
    let sizes: Vec<usize> = cycles.iter().map(|cycle| cycle.key.members.len()).collect();
    assert_eq!(sizes, [100_000]);
    assert_eq!(cost_in_stacks(&analysis, &ir), 100_001);
}
