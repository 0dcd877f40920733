//! The costly part of the call graph: its functions, and the calls between them.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::analysis::calls::call_sites::add_call;
use crate::analysis::groups::callers::{self, CallerGrouping};
use crate::analysis::groups::{self, By, Group, Grouping, Key, nesting};
use crate::analysis::{Analysis, CallCosts, Figure, FunctionId};
use crate::profile::Measure;
use crate::query::options::{Cut, NameFilter};
use crate::query::ranked::{Ranking, Selection, Weight};
use crate::query::{Answer, QueryError, warnings};
use crate::session::Session;

/// Graphviz takes long over more, and nobody can read the result.
const MOST_NODES: usize = 120;
/// A call is drawn if it costs this part of what a function must.
const CALL_FLOOR_DIVISOR: i128 = 5;

#[derive(Clone, Debug, Default)]
pub struct CallGraphOptions {
    /// The default is the first event.
    pub event: Option<String>,
    /// It applies to inclusive cost.
    pub cut: Cut,
    pub filter: NameFilter,
    /// Draw only the user's functions, each with the cost that it causes elsewhere.
    pub mine: bool,
}

pub struct CallGraph<'a> {
    pub analysis: &'a Analysis,
    pub measure: Measure,
    /// Costliest first.
    pub nodes: Vec<Group>,
    /// How many functions there are, drawn or not.
    pub function_count: usize,
    /// By the indexes of the caller and the callee in `nodes`.
    pub arrows: Arrows,
}

pub enum Arrow {
    Calls(CallCosts),
    /// Their cost overlaps that of the other arrows, so only their number is given.
    RecursiveCalls(Figure),
    /// One function runs the other with no call of its own, because that was inlined.
    Inlined,
}

type Arrows = BTreeMap<(usize, usize), Arrow>;

pub fn query<'a>(
    session: &'a Session,
    options: &CallGraphOptions,
) -> Result<Answer<CallGraph<'a>>, QueryError> {
    let analysis = session.analysis();
    let measure = session
        .profile()
        .measure_or_first(options.event.as_deref())?;
    let total = session.profile().total(&measure);

    let grouping = Grouping {
        by: By::Function,
        mine: options.mine,
        inclusive: true,
    };
    let functions = groups::all(analysis, grouping);
    let function_count = functions.len();
    let ranking = Ranking {
        cut: options.cut,
        whole: total.into(),
        weigh: |group: &Group| {
            if !options.filter.allows_group(analysis, &group.key) {
                return None;
            }
            Some(Weight::new(group.figures.cost(true).of(&measure).value))
        },
        break_tie: |one: &Key, other: &Key| one.name(analysis).cmp(&other.name(analysis)),
    };
    let mut nodes = Selection::new(functions, ranking).shown;
    nodes.truncate(options.cut.most_rows.unwrap_or(MOST_NODES));

    let floor = options.cut.floor(total) / CALL_FLOOR_DIVISOR;
    let node_of: HashMap<&Key, usize> = nodes.iter().map(|node| &node.key).zip(0..).collect();
    let mut warnings = warnings::about_calls(session.profile());
    let mut arrows = if options.mine {
        warnings.extend(warnings::about_attribution(analysis));
        arrows_through_libraries(analysis, &node_of)
    } else {
        direct_arrows(analysis, &node_of)
    };
    arrows.retain(|_, arrow| match arrow {
        Arrow::Calls(figures) => i128::from(figures.inclusive.of(&measure).value) >= floor,
        Arrow::RecursiveCalls(_) | Arrow::Inlined => true,
    });

    let graph = CallGraph {
        analysis,
        measure,
        nodes,
        function_count,
        arrows,
    };
    Ok(Answer::new(graph, warnings))
}

fn direct_arrows(analysis: &Analysis, node_of: &HashMap<&Key, usize>) -> Arrows {
    let mut arrows = Arrows::new();
    for edge in analysis.edges() {
        let (Some(&from), Some(&to)) = (
            node_of.get(&Key::Function(edge.caller)),
            node_of.get(&Key::Function(edge.callee)),
        ) else {
            continue;
        };
        let empty = if edge.is_recursive {
            Arrow::RecursiveCalls(Figure::default())
        } else {
            Arrow::Calls(CallCosts::default())
        };
        match arrows.entry((from, to)).or_insert(empty) {
            Arrow::Calls(figures) => add_call(analysis, figures, edge),
            Arrow::RecursiveCalls(calls) => *calls += Figure::exact(edge.count),
            Arrow::Inlined => {}
        }
    }
    arrows
}

/// The arrows among the user's functions, with the figures of `callers --mine`.
fn arrows_through_libraries(analysis: &Analysis, node_of: &HashMap<&Key, usize>) -> Arrows {
    let mut arrows = Arrows::new();
    let nesting = nesting::find(analysis);
    for (outer, inner) in &nesting.inlined {
        if let (Some(&from), Some(&to)) = (node_of.get(outer), node_of.get(inner)) {
            arrows.insert((from, to), Arrow::Inlined);
        }
    }

    for (&key, &to) in node_of {
        let hosted = nesting.hosted.iter().filter(|(_, inner)| inner == key);
        let hosts: Vec<FunctionId> = hosted.map(|&(host, _)| host).collect();
        for (from, _) in users_callers(analysis, &hosts, node_of) {
            if from != to {
                arrows.insert((from, to), Arrow::Inlined);
            }
        }
        if let Key::Function(function) = *key {
            for (from, figures) in users_callers(analysis, &[function], node_of) {
                // Only the calls that start an outermost activation bring cost.
                let arrow = if figures.inclusive.is_zero() {
                    Arrow::RecursiveCalls(figures.calls)
                } else {
                    Arrow::Calls(figures)
                };
                arrows.insert((from, to), arrow);
            }
        }
    }
    arrows
}

/// The nodes that cause the calls to some functions.
fn users_callers(
    analysis: &Analysis,
    callees: &[FunctionId],
    node_of: &HashMap<&Key, usize>,
) -> Vec<(usize, CallCosts)> {
    if callees.is_empty() {
        return Vec::new();
    }
    let grouping = CallerGrouping {
        mine: true,
        ..CallerGrouping::default()
    };
    let mut found = Vec::new();
    for caller in callers::of(analysis, callees, &grouping) {
        if let Some(&node) = node_of.get(&caller.key)
            && caller.key != Key::NotMine
        {
            found.push((node, caller.figures));
        }
    }
    found
}
