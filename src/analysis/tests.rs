//! Properties of the analyses, over generated runs whose true stacks are known.

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::prelude::*;

use super::callers::Callers;
use super::groups::{By, Grouping, Groups, NOT_MINE};
use super::stacks::{Expansion, Stacks, Start};
use super::*;
use crate::parse::parse;
use crate::parse::tests::seeded;
use crate::profile::Detail;

const NAMES: [&str; 7] = [
    "app::main",
    "app::a::f",
    "app::a::g",
    "app::b::h",
    "core::sort",
    "core::wrap",
    "alloc::grow",
];

fn is_users(name: &str) -> bool {
    name.starts_with("app")
}

/// One activation: its stack, outermost first, and its self cost. Parents come first.
type Run = Vec<(Vec<&'static str>, i64)>;

fn runs() -> impl Strategy<Value = Run> {
    prop::collection::vec((0..3_usize, 1..NAMES.len(), 1..100_i64), 1..25).prop_map(|steps| {
        let mut run = vec![(vec![NAMES[0]], 1)];
        for (returns, callee, cost) in steps {
            let mut stack = run[run.len() - 1].0.clone();
            stack.truncate(stack.len().saturating_sub(returns).max(1));
            stack.push(NAMES[callee]);
            run.push((stack, cost));
        }
        run
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Producer {
    Plain,
    Levels,
    Stacks,
}

fn producers() -> impl Strategy<Value = Producer> {
    prop::sample::select(vec![Producer::Plain, Producer::Levels, Producer::Stacks])
}

fn record(run: &Run, producer: Producer) -> Profile {
    let symbol = |stack: &[&str]| {
        let (name, callers) = stack.split_last().unwrap();
        let level = if producer != Producer::Plain && callers.contains(name) {
            "'2"
        } else {
            ""
        };
        let chain: String = callers
            .iter()
            .rev()
            .filter(|_| producer == Producer::Stacks)
            .flat_map(|caller| ["'", caller])
            .collect();
        let file = if is_users(name) {
            "/app/src/lib.rs"
        } else {
            "/rustc/1/library/core/src/lib.rs"
        };
        (file, format!("{name}{level}{chain}"))
    };
    let mut text = "events: Ir\n".to_owned();
    for (at, (stack, cost)) in run.iter().enumerate() {
        let (file, name) = symbol(stack);
        writeln!(text, "fl={file}\nfn={name}\n1 {cost}").unwrap();
        if stack.len() > 1 {
            let inside: i64 = run[at + 1..]
                .iter()
                .take_while(|(inner, _)| inner.len() > stack.len())
                .map(|(_, cost)| cost)
                .sum();
            let (caller_file, caller) = symbol(&stack[..stack.len() - 1]);
            writeln!(
                text,
                "fl={caller_file}\nfn={caller}\ncfi={file}\ncfn={name}\ncalls=1 1\n1 {}",
                cost + inside
            )
            .unwrap();
        }
    }
    let mut profile = parse("run", text.as_bytes(), Detail::Lines).unwrap();
    profile.provenance.recording.recursion_levels = producer != Producer::Plain;
    profile
}

fn cost_where(run: &Run, test: impl Fn(&[&str]) -> bool) -> i64 {
    run.iter()
        .filter(|(stack, _)| test(stack))
        .map(|(_, cost)| cost)
        .sum()
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn inclusive_cost_is_true_or_marked(run in runs(), producer in producers()) {
        let profile = record(&run, producer);
        let analysis = Analysis::new(&profile, None);
        for id in analysis.functions.ids() {
            let (name, inclusive) = (analysis.functions.name(id), analysis.costs.inclusive[[id.index(), 0]]);
            prop_assert!(inclusive <= profile.totals[0]);
            prop_assert!(producer == Producer::Plain || !analysis.costs.estimated[id]);
            prop_assert!(analysis.costs.estimated[id] || inclusive == cost_where(&run, |stack| stack.contains(&name)));
        }
    }

    #[test]
    fn stacks_keep_the_total_and_are_true_or_marked(run in runs(), producer in producers(), goes_up: bool) {
        let profile = record(&run, producer);
        let analysis = Analysis::new(&profile, None);
        let direction = if goes_up { Direction::ToCallers } else { Direction::ToCallees };
        let expansion = Expansion { direction, start: Start::Ends, floor: 0, cut_recursion: false };
        let stacks = Stacks::new(&analysis, &profile.events.column(0), expansion);
        prop_assert_eq!(stacks.frames.iter().map(|frame| frame.rest).sum::<i64>(), profile.totals[0]);
        for (at, frame) in stacks.frames.iter().enumerate() {
            let mut path: Vec<&str> = stacks.ancestry(at).map(|function| analysis.functions.name(function)).collect();
            path.reverse();
            let truth = cost_where(&run, |stack| {
                let mut stack = stack.to_vec();
                stack.dedup();
                if goes_up { stack.reverse() }
                stack.starts_with(&path)
            });
            prop_assert!(frame.rest >= 0);
            prop_assert!(frame.estimated || frame.cost == truth, "{path:?}: {} is not {truth}", frame.cost);
            prop_assert!(!frame.estimated || producer != Producer::Stacks, "{path:?} is an estimate");
        }
    }

    #[test]
    fn mine_charges_the_innermost_frame_of_the_users(run in runs(), producer in producers()) {
        let profile = record(&run, producer);
        let analysis = Analysis::new(&profile, None);
        let groups = Groups::new(&analysis, Grouping { by: By::Function, mine: true, inclusive: false });
        prop_assert_eq!(groups.own.sum(), profile.totals[0]);
        for (group, label) in groups.labels.iter().enumerate() {
            let truth = cost_where(&run, |stack| stack.iter().copied().rfind(|name| is_users(name)) == Some(&label.name));
            prop_assert!(label.name != NOT_MINE);
            prop_assert!(groups.own_estimated[group] || groups.own[[group, 0]] == truth, "{}", label.name);
            prop_assert!(!groups.own_estimated[group] || producer != Producer::Stacks);
        }
    }

    #[test]
    fn callers_through_wrappers_are_true_or_marked(run in runs(), producer in producers()) {
        let profile = record(&run, producer);
        let analysis = Analysis::new(&profile, None);
        for callee in analysis.functions.ids().skip(1) {
            let name = analysis.functions.name(callee);
            let cause = |callers: &[&'static str]| callers.iter().copied().rfind(|name| is_users(name)).unwrap();
            let mut truth: BTreeMap<&str, (i64, i64)> = BTreeMap::new();
            for (stack, cost) in &run {
                if stack[stack.len() - 1] == name {
                    truth.entry(cause(&stack[..stack.len() - 1])).or_default().0 += 1;
                }
                if let Some(outermost) = stack.iter().position(|frame| *frame == name) {
                    truth.entry(cause(&stack[..outermost])).or_default().1 += cost;
                }
            }
            let callers = Callers::new(&analysis, callee, By::Function, true, |_| false);
            prop_assert_eq!(callers.calls.iter().sum::<i64>(), analysis.costs.calls[callee]);
            for (at, label) in callers.labels.iter().enumerate() {
                let found = (callers.calls[at], callers.costs[[at, 0]]);
                prop_assert!(callers.estimated[at] || Some(&found) == truth.get(label.name.as_ref()), "{name} from {}: {found:?}", label.name);
                prop_assert!(!callers.estimated[at] || producer != Producer::Stacks);
            }
        }
    }

    #[test]
    fn groups_sum_to_the_total_and_their_inclusive_cost_is_true_or_marked(run in runs(), producer in producers()) {
        let profile = record(&run, producer);
        let analysis = Analysis::new(&profile, None);
        for by in [By::Line, By::File, By::Type, By::Module, By::Crate, By::Object, By::Thread, By::Cycle] {
            let groups = Groups::new(&analysis, Grouping { by, mine: false, inclusive: true });
            prop_assert_eq!(groups.own.sum(), profile.totals[0]);
            let (inclusive, estimated) = groups.ranked(true);
            prop_assert!(inclusive.iter().all(|&cost| cost <= profile.totals[0]));
            for (group, label) in groups.labels.iter().enumerate().filter(|_| by == By::Module) {
                let truth = cost_where(&run, |stack| stack.iter().any(|name| name.rsplit_once("::").unwrap().0 == label.name));
                prop_assert!(estimated[group] || inclusive[[group, 0]] == truth, "{}", label.name);
            }
        }
    }
}

/// `f0` calls `f1` and so on; in a ring, the last calls `f1` again.
fn chain(length: usize, is_ring: bool) -> Profile {
    let mut text = "events: Ir\n".to_owned();
    for at in 0..length {
        writeln!(text, "fn=f{at}\n1 1").unwrap();
        if at + 1 < length || is_ring {
            writeln!(
                text,
                "cfn=f{}\ncalls=1 1\n1 {}",
                if at + 1 < length { at + 1 } else { 1 },
                length - at - 1
            )
            .unwrap();
        }
    }
    parse("chain", text.as_bytes(), Detail::Functions).unwrap()
}

fn expand(analysis: &Analysis) -> Stacks {
    let expansion = Expansion {
        direction: Direction::ToCallees,
        start: Start::Ends,
        floor: 0,
        cut_recursion: false,
    };
    Stacks::new(analysis, &analysis.profile.events.column(0), expansion)
}

#[test]
fn a_chain_of_a_million_calls_needs_no_deep_stack() {
    let profile = chain(1_000_000, false);
    let analysis = Analysis::new(&profile, None);
    assert_eq!(analysis.costs.inclusive[[0, 0]], 1_000_000);
    assert_eq!(expand(&analysis).total(), 1_000_000);
}

#[test]
fn a_cycle_of_a_hundred_thousand_members_is_one_unit() {
    let profile = chain(100_001, true);
    let analysis = Analysis::new(&profile, None);
    assert_eq!(
        cycles::find(&analysis)
            .values()
            .map(|cycle| cycle.members.len())
            .collect::<Vec<_>>(),
        [100_000]
    );
    assert_eq!(expand(&analysis).total(), 100_001);
}

#[test]
fn every_view_of_every_function_of_every_sample_renders_as_printable_text() {
    for folder in ["small", "other", "valgrind", "broken"] {
        for file in std::fs::read_dir(format!("testdata/profiles/{folder}"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            let mut views = 0;
            crate::every_view::render_all(
                &std::fs::read(&file).unwrap(),
                usize::MAX,
                &mut |text| {
                    assert!(
                        !text
                            .contains(|character: char| character.is_control()
                                && !"\n\t".contains(character)),
                        "{file:?}"
                    );
                    views += 1;
                },
            );
            assert!(
                views > 40 || file.ends_with("undefined-id.callgrind"),
                "{file:?} has {views} views"
            );
        }
    }
}
