//! The costly part of the call graph, for Graphviz.

use std::collections::BTreeMap;

use super::{fit, printable};
use crate::analysis::{Analysis, FunctionId};
use crate::profile::{EventError, Id};
use crate::report::document::{percent, separated};
use crate::report::shape::{Candidate, Shape};
use crate::source::paths::Origin;

/// Graphviz takes long over more, and nobody can read the result.
const MOST_NODES: usize = 120;
const NAME_WIDTH: usize = 70;

/// The contents of a quoted string, in which `\` starts an escape and `&` an entity.
fn escape(text: &str) -> String {
    printable::line(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

pub fn render(analysis: &Analysis, shape: &Shape) -> Result<String, EventError> {
    let Analysis {
        profile,
        functions,
        costs,
        ..
    } = analysis;
    let measure = profile.measure_or_first(shape.sort_event())?;
    let total = profile.total(&measure);
    let share = |cost: i64| percent(cost, total).unwrap_or(0.0);
    let inclusive = |function: FunctionId| measure.of(costs.inclusive.row(function.index()));
    let candidates: Vec<Candidate> = functions
        .ids()
        .map(|id| Candidate::new(functions.name(id), inclusive(id)))
        .collect();
    let mut shown = shape.select(&candidates, total, |at| at);
    shown.truncate(shape.rows.unwrap_or(MOST_NODES));
    let node_of: BTreeMap<FunctionId, usize> = shown
        .iter()
        .map(|&at| FunctionId::new(at))
        .zip(0..)
        .collect();

    let warnings = profile
        .provenance
        .recording
        .warnings
        .iter()
        .map(|warning| format!("\\nwarning: {}", escape(&warning.message)));
    let title = format!(
        "{} {} in all; {} of {} functions",
        separated(total),
        escape(&measure.name),
        shown.len(),
        functions.len()
    );
    let mut lines = vec![
        "digraph calls {".to_owned(),
        format!(
            "  graph [label=\"{title}{}\", labelloc=t, fontname=\"sans-serif\"];",
            warnings.collect::<String>()
        ),
        "  node [shape=box, style=\"rounded,filled\", color=\"#777777\", fontname=\"sans-serif\"];"
            .to_owned(),
        "  edge [color=\"#777777\", fontname=\"sans-serif\", fontsize=10];".to_owned(),
    ];
    for (node, function) in shown.into_iter().map(FunctionId::new).enumerate() {
        let (name, own) = (
            functions.name(function),
            share(measure.of(costs.own.row(function.index()))),
        );
        let mark = if costs.estimated[function] { "~" } else { "" };
        let label = format!(
            "{}\\n{mark}{:.1}% inclusive, {own:.1}% self",
            escape(&fit::name(name, NAME_WIDTH)),
            share(inclusive(function))
        );
        let fill = match analysis.origin(function) {
            Origin::User => "#fbd0a4",
            Origin::Dependency => "#c4e6c9",
            Origin::Std => "#c9ddf5",
            Origin::System | Origin::Unknown => "#e6e6e8",
        };
        let size = 11.0 + 2.0 * own.clamp(0.0, 100.0).sqrt();
        lines.push(format!(
            "  n{node} [label=\"{label}\", tooltip=\"{}\", fillcolor=\"{fill}\", fontsize={size:.0}];",
            escape(&fit::name(name, 1000))
        ));
    }

    // Calls, and cost if it is not that of a recursive call.
    let mut arrows: BTreeMap<(usize, usize), (i64, Option<i64>)> = BTreeMap::new();
    for edge in &analysis.edges {
        let Some((&from, &to)) = node_of.get(&edge.caller).zip(node_of.get(&edge.callee)) else {
            continue;
        };
        let is_recursive = costs.cycles.of[edge.caller] == costs.cycles.of[edge.callee];
        let (calls, cost) = arrows
            .entry((from, to))
            .or_insert((0, (!is_recursive).then_some(0)));
        *calls += edge.count;
        *cost = cost.map(|cost| {
            cost.saturating_add(measure.of(profile.call_costs.row(edge.row)))
                .min(total.max(0))
        });
    }
    let floor = shape.floor(total) / 5;
    for ((from, to), (calls, cost)) in arrows
        .into_iter()
        .filter(|(_, (_, cost))| cost.is_none_or(|cost| i128::from(cost) >= floor))
    {
        let calls = separated(calls);
        lines.push(match cost.map(share) {
            Some(share) => format!(
                "  n{from} -> n{to} [label=\" {share:.1}%\\n {calls}×\", penwidth={:.1}];",
                0.6 + share.max(0.0) / 20.0
            ),
            None => format!("  n{from} -> n{to} [label=\" {calls}×\", style=dashed];"),
        });
    }
    Ok(lines.join("\n") + "\n}\n")
}
