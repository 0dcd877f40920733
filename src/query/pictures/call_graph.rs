//! The costly part of the call graph: its functions, and the calls between them.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::analysis::call_sites::add_call;
use crate::analysis::groups::{self, Group, Grouping, Key};
use crate::analysis::{Analysis, CallCosts};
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
}

pub struct CallGraph<'a> {
    pub analysis: &'a Analysis,
    pub measure: Measure,
    /// Costliest first.
    pub nodes: Vec<Group>,
    /// How many functions there are, drawn or not.
    pub function_count: usize,
    /// By the indexes of the caller and the callee in `nodes`.
    pub arrows: BTreeMap<(usize, usize), Arrow>,
}

#[derive(Default)]
pub struct Arrow {
    pub figures: CallCosts,
    pub is_recursive: bool,
}

pub fn query<'a>(
    session: &'a Session,
    options: &CallGraphOptions,
) -> Result<Answer<CallGraph<'a>>, QueryError> {
    let analysis = session.analysis();
    let measure = session
        .profile()
        .measure_or_first(options.event.as_deref())?;
    let total = session.profile().total(&measure);

    let functions = groups::all(
        analysis,
        Grouping {
            inclusive: true,
            ..Grouping::default()
        },
    );
    let function_count = functions.len();
    let ranking = Ranking {
        cut: options.cut,
        whole: total.into(),
        weigh: |group: &Group| {
            if !options.filter.allows(&group.key.name(analysis)) {
                return None;
            }
            Some(Weight::new(group.figures.cost(true).of(&measure).value))
        },
        break_tie: |one: &Key, other: &Key| one.name(analysis).cmp(&other.name(analysis)),
    };
    let mut nodes = Selection::new(functions, ranking).shown;
    nodes.truncate(options.cut.most_rows.unwrap_or(MOST_NODES));

    let floor = options.cut.floor(total) / CALL_FLOOR_DIVISOR;
    let mut arrows = direct_arrows(analysis, &nodes);
    arrows.retain(|_, arrow| {
        arrow.is_recursive || i128::from(arrow.figures.inclusive.of(&measure).value) >= floor
    });

    let graph = CallGraph {
        analysis,
        measure,
        nodes,
        function_count,
        arrows,
    };
    Ok(Answer::new(graph, warnings::about(session.profile())))
}

fn direct_arrows(analysis: &Analysis, nodes: &[Group]) -> BTreeMap<(usize, usize), Arrow> {
    let node_of: HashMap<&Key, usize> = nodes.iter().map(|node| &node.key).zip(0..).collect();
    let mut arrows: BTreeMap<(usize, usize), Arrow> = BTreeMap::new();
    for edge in analysis.edges() {
        if let Some(&from) = node_of.get(&Key::Function(edge.caller))
            && let Some(&to) = node_of.get(&Key::Function(edge.callee))
        {
            let arrow = arrows.entry((from, to)).or_default();
            arrow.is_recursive = edge.is_recursive();
            add_call(analysis, &mut arrow.figures, edge);
        }
    }
    arrows
}
