//! The costly part of the call graph, for Graphviz.

use super::{fit, printable};
use crate::analysis::groups::{Group, Key};
use crate::notation::{percent, separated};
use crate::query::Answer;
use crate::query::pictures::call_graph::{Arrow, CallGraph};
use crate::source::paths::Origin;

const LABEL_WIDTH: usize = 70;
const TOOLTIP_WIDTH: usize = 1000;

const DEFAULTS: [&str; 2] = [
    r##"node [shape=box, style="rounded,filled", color="#777777", fontname="sans-serif"]"##,
    r##"edge [color="#777777", fontname="sans-serif", fontsize=10]"##,
];

pub fn render(answer: &Answer<CallGraph>) -> String {
    let graph = &answer.data;
    let title = title(answer);
    let mut statements = vec![format!(
        r#"graph [label="{title}", labelloc=t, fontname="sans-serif"]"#
    )];
    statements.extend(DEFAULTS.map(str::to_owned));
    for (index, node) in graph.nodes.iter().enumerate() {
        statements.push(format!("n{index} [{}]", node_attributes(graph, node)));
    }
    for ((from, to), arrow) in &graph.arrows {
        let attributes = arrow_attributes(graph, arrow);
        statements.push(format!("n{from} -> n{to} [{attributes}]"));
    }
    format!("digraph calls {{\n  {};\n}}\n", statements.join(";\n  "))
}

fn title(answer: &Answer<CallGraph>) -> String {
    let graph = &answer.data;
    let mut title = format!(
        "{} {} in all; {} of {} functions",
        separated(graph.analysis.profile.total(&graph.measure)),
        escape(&graph.measure.name),
        graph.nodes.len(),
        graph.function_count
    );
    for warning in &answer.warnings {
        title += &format!("\\nwarning: {}", escape(warning));
    }
    title
}

fn share(graph: &CallGraph, cost: i64) -> f64 {
    percent(cost, graph.analysis.profile.total(&graph.measure)).unwrap_or(0.0)
}

fn mark(is_estimate: bool) -> &'static str {
    if is_estimate { "~" } else { "" }
}

fn node_attributes(graph: &CallGraph, node: &Group) -> String {
    let name = node.key.name(graph.analysis);
    let own = node.figures.own.of(&graph.measure);
    let inclusive = node.figures.cost(true).of(&graph.measure);
    let label = format!(
        "{}\\n{}{:.1}% inclusive, {}{:.1}% self",
        escape(&fit::name(&node.key.label(graph.analysis), LABEL_WIDTH)),
        mark(inclusive.estimated),
        share(graph, inclusive.value),
        mark(own.estimated),
        share(graph, own.value),
    );
    let tooltip = escape(&fit::name(&name, TOOLTIP_WIDTH));
    let fill = fill_color(graph, &node.key);
    // With the square root, a node's area grows in step with its self cost.
    let size = 11.0 + 2.0 * share(graph, own.value).clamp(0.0, 100.0).sqrt();
    format!(r#"label="{label}", tooltip="{tooltip}", fillcolor="{fill}", fontsize={size:.0}"#)
}

fn fill_color(graph: &CallGraph, key: &Key) -> &'static str {
    let origin = match *key {
        Key::Function(function) => graph.analysis.origin(function),
        _ => graph.analysis.paths.origin(key.place(graph.analysis).file),
    };
    match origin {
        Origin::User => "#fbd0a4",
        Origin::Dependency => "#c4e6c9",
        Origin::Std => "#c9ddf5",
        Origin::System | Origin::Unknown => "#e6e6e8",
    }
}

fn arrow_attributes(graph: &CallGraph, arrow: &Arrow) -> String {
    let is_counted = graph.analysis.profile.has_call_counts();
    let figures = match arrow {
        Arrow::Calls(figures) => figures,
        Arrow::RecursiveCalls(_) if !is_counted => return "style=dashed".to_owned(),
        Arrow::RecursiveCalls(calls) => return format!(r#"label=" {calls}×", style=dashed"#),
        Arrow::Inlined => return r#"label=" inlined", style=dotted"#.to_owned(),
    };
    let calls = if is_counted {
        format!("\\n {}×", figures.calls)
    } else {
        String::new()
    };
    let cost = figures.inclusive.of(&graph.measure);
    let share = share(graph, cost.value);
    let width = 0.6 + share.max(0.0) / 20.0;
    format!(
        r#"label=" {}{share:.1}%{calls}", penwidth={width:.1}"#,
        mark(cost.estimated)
    )
}

/// Makes text safe inside a quoted string, in which `\` starts an escape and `&` an entity.
fn escape(text: &str) -> String {
    printable::line(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}
