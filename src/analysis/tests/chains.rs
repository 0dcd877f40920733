//! A file's chains of callers can be dropped, or kept as hashes, without changing a figure.

use proptest::prelude::*;

use super::generated::{Producer, Run, runs};
use crate::analysis::calls::call_sites;
use crate::analysis::code::attribution::Attribution;
use crate::analysis::{Analysis, stacks};
use crate::parse::parse;
use crate::parse::tests::seeded;
use crate::profile::{Detail, Reading};
use crate::render;

fn by_callgrind(run: &Run, has_levels: bool) -> String {
    let text = format!(
        "creator: callgrind-3.27.1\n{}",
        run.write(Producer::Stacks).0
    );
    if has_levels {
        return text;
    }
    text.replace("'2", "")
}

fn analyse(text: &str, reading: impl Into<Reading>) -> Analysis {
    Analysis::of(parse("run", text.as_bytes(), reading).unwrap())
}

/// The costs of each function and of its calls.
fn figures(analysis: &Analysis) -> Vec<String> {
    let ir = analysis.profile.events.column(0);
    let mut figures = Vec::new();
    for function in analysis.functions.ids() {
        let name = analysis.functions.name(function);
        let own = analysis.self_cost(function).of(&ir);
        let inclusive = analysis.inclusive_cost(function).of(&ir);
        let calls = analysis.calls_to(function);
        figures.push(format!("{name}: {own} {inclusive} {calls}"));
        for site in call_sites::of(analysis, &Attribution::as_recorded(analysis), function) {
            let callee = analysis.functions.name(site.key.callee);
            let cost = site.figures.inclusive.of(&ir);
            figures.push(format!("{name} > {callee}: {cost} {}", site.figures.calls));
        }
    }
    figures.sort();
    figures
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn functions_and_calls_cost_the_same_without_chains(run in runs(), has_levels: bool) {
        let text = by_callgrind(&run, has_levels);
        let with = analyse(&text, Detail::Lines);
        let without = analyse(&text, Detail::Lines.without_chains());
        prop_assert_eq!(figures(&with), figures(&without));
        prop_assert!(without.profile.nodes.len() <= with.profile.nodes.len());
    }

    #[test]
    fn an_export_keeps_every_stack_apart(run in runs()) {
        let read = analyse(&by_callgrind(&run, true), Detail::Lines);
        let exported = analyse(&render::callgrind::render(&read.profile), Detail::Lines);
        prop_assert_eq!(exported.profile.nodes.len(), read.profile.nodes.len());
        prop_assert_eq!(figures(&exported), figures(&read));
        let ir = exported.profile.events.column(0);
        prop_assert_eq!(stacks::exact_share(&exported, &ir), Some(100.0));
    }
}
