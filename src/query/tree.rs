//! Along which stacks does the cost run? The call tree, from where the cost starts to branch.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::measures::Measures;
use super::options::{Cut, EventChoice, NameFilter, Order};
use super::ranked::Weight;
use super::{Answer, QueryError, require_calls, require_counts_for, warnings};
use crate::analysis::stacks::{self, Direction, Expansion, Runtime, Stacks, Start};
use crate::analysis::{Analysis, Choice, Figure, FunctionId, Selector};
use crate::profile::Measure;
use crate::session::Session;

/// For the events that the tree is not sorted by, frames under the total divided by this are skipped.
const OTHER_EVENT_RESOLUTION: i64 = 100_000;

#[derive(Clone, Copy, Debug, Default)]
pub enum TreeStart {
    /// Below the loader and the runtime. An inverted tree has no such frames to skip.
    #[default]
    Program,
    Roots,
    Function(FunctionId),
}

#[derive(Clone, Debug, Default)]
pub struct TreeOptions {
    pub events: EventChoice,
    /// It orders the frames under one parent. Cost still decides which are shown.
    pub order: Order,
    pub cut: Cut,
    /// It keeps the frames that match and those that lead to them.
    pub filter: NameFilter,
    /// Keep only the user's frames and those that lead to them.
    pub mine: bool,
    pub start: TreeStart,
    /// Go from the costliest functions up to their callers.
    pub invert: bool,
    /// The most levels to show below the start.
    pub depth: Option<usize>,
}

pub struct Tree<'a> {
    pub analysis: &'a Analysis,
    pub options: &'a TreeOptions,
    pub measures: Measures,
    /// The sort event, and then the others that `--show` names.
    pub events: Vec<Measure>,
    /// Each frame comes before those under it.
    pub rows: Vec<TreeRow>,
    /// The loader's and the runtime's functions above the first rows.
    pub skipped: Vec<FunctionId>,
    /// The cost that is under no row.
    pub outside: i64,
    /// For a profile with stacks: the percentage of the sort event that has a complete one.
    pub complete_stacks: Option<f64>,
}

pub struct TreeRow {
    pub function: FunctionId,
    pub depth: usize,
    /// One for each of the tree's events. `None` where it is too small to have been followed.
    pub costs: Vec<Option<Figure>>,
    /// Between this frame and its parent, if that is known.
    pub calls: Option<i64>,
    pub is_recursive: bool,
    /// It is on the path that always takes the costliest branch.
    pub is_hottest: bool,
    pub is_last_child: bool,
}

impl TreeRow {
    pub fn has_estimate(&self) -> bool {
        self.costs.iter().flatten().any(|cost| cost.estimated)
    }
}

/// The function that the user names. A profile without calls is refused first, whatever the name.
pub fn find_start(session: &Session, selector: &Selector) -> Result<Choice, QueryError> {
    require_calls(session.profile(), "`tree`")?;
    Ok(selector.one(session.analysis())?)
}

pub fn query<'a>(
    session: &'a Session,
    options: &'a TreeOptions,
) -> Result<Answer<Tree<'a>>, QueryError> {
    let analysis = session.analysis();
    require_calls(session.profile(), "`tree`")?;
    require_counts_for(options.order, session.profile())?;
    let measures = Measures::new(session.profile(), &options.events)?;

    let mut runtime = None;
    let start = match options.start {
        TreeStart::Function(function) => Start::Function(function),
        TreeStart::Program if !options.invert => {
            Start::Below(runtime.insert(Runtime::find(analysis, &measures.sort)))
        }
        TreeStart::Program | TreeStart::Roots => Start::Everywhere,
    };
    let whole = cost_from(analysis, start, &measures.sort);
    let expansion = Expansion {
        direction: if options.invert {
            Direction::ToCallers
        } else {
            Direction::ToCallees
        },
        start,
        floor: floor(options.cut, whole),
        cut_recursion: true,
        folds_shims: true,
        most_bytes: None,
    };
    let (stacks, complete_stacks) = if analysis.functions.has_stacks {
        Stacks::with_exact_share(analysis, &measures.sort, expansion)
    } else {
        (Stacks::new(analysis, &measures.sort, expansion), None)
    };

    let roots = large_roots(&stacks, expansion.floor);
    let is_shown = choose_frames(analysis, &stacks, roots, options);
    let shown_roots = roots.iter().filter(|&&root| is_shown[root]);
    let inside: i64 = shown_roots
        .map(|&root| stacks.frames[root].cost.value)
        .sum();
    let shown = Shown {
        stacks: &stacks,
        order: options.order,
        calls: stacks::calls::count(analysis, &stacks, expansion, &is_shown),
        is_shown,
    };
    let mut rows = shown.list(roots);

    // Another event's cost takes its own way through the graph, so it needs its own expansion.
    let events = measures.sort_and_chosen();
    for measure in &events[1..] {
        let floor = cost_from(analysis, start, measure) / OTHER_EVENT_RESOLUTION;
        let stacks = Stacks::new(analysis, measure, Expansion { floor, ..expansion });
        add_event(&mut rows, &stacks);
    }

    let tree = Tree {
        analysis,
        options,
        measures,
        events,
        rows,
        skipped: runtime.map(|runtime| runtime.functions).unwrap_or_default(),
        outside: whole - inside,
        complete_stacks,
    };
    Ok(Answer::new(tree, warnings::about_calls(session.profile())))
}

/// The cost that a tree from `start` divides.
fn cost_from(analysis: &Analysis, start: Start, measure: &Measure) -> i64 {
    match start {
        Start::Function(function) => analysis.inclusive_cost(function).of(measure).value,
        Start::Everywhere | Start::Below(_) => analysis.profile.total(measure),
    }
}

/// The least that a frame must cost.
fn floor(cut: Cut, whole: i64) -> i64 {
    match (cut.threshold, cut.most_rows) {
        // Expanding every stack takes long, and a frame this small will hardly be among the rows.
        (None, Some(rows)) => whole / 1000 / rows.clamp(1, 1 << 40) as i64,
        _ => cut.floor(whole) as i64,
    }
}

/// The roots that reach the floor, or else the costliest one.
fn large_roots(stacks: &Stacks, floor: i64) -> &[usize] {
    let count = stacks
        .roots
        .partition_point(|&root| stacks.frames[root].cost.value >= floor);
    &stacks.roots[..count.max(1).min(stacks.roots.len())]
}

/// For each frame, whether to show it. The costliest are taken first, so that `-n` keeps those.
fn choose_frames(
    analysis: &Analysis,
    stacks: &Stacks,
    roots: &[usize],
    options: &TreeOptions,
) -> Vec<bool> {
    let frames = &stacks.frames;
    let leads_to_wanted = frames_leading_to_wanted(analysis, stacks, options);
    let mut is_shown = vec![false; frames.len()];
    let mut room = options.cut.most_rows.unwrap_or(usize::MAX);

    let mut candidates = BinaryHeap::new();
    for &root in roots {
        candidates.push((frames[root].cost.value, Reverse(root)));
    }
    while room > 0
        && let Some((_, Reverse(index))) = candidates.pop()
    {
        let frame = &frames[index];
        if !leads_to_wanted[index] || options.filter.hides(&names_of(analysis, frame.function)) {
            continue;
        }
        is_shown[index] = true;
        room -= 1;
        if options.depth.is_none_or(|most| frame.depth < most) {
            for &child in &frame.children {
                candidates.push((frames[child].cost.value, Reverse(child)));
            }
        }
    }
    is_shown
}

fn names_of(analysis: &Analysis, function: FunctionId) -> [&str; 2] {
    analysis.name_and_label(analysis.functions.get(function).name)
}

fn frames_leading_to_wanted(
    analysis: &Analysis,
    stacks: &Stacks,
    options: &TreeOptions,
) -> Vec<bool> {
    let mut leads_to_wanted = vec![false; stacks.frames.len()];
    for (index, frame) in stacks.frames.iter().enumerate().rev() {
        leads_to_wanted[index] |= options.filter.keeps(&names_of(analysis, frame.function))
            && (!options.mine || analysis.is_users(frame.function));
        if let Some(parent) = frame.parent {
            leads_to_wanted[parent] |= leads_to_wanted[index];
        }
    }
    leads_to_wanted
}

/// The frames to show, and what orders them.
struct Shown<'a> {
    stacks: &'a Stacks,
    order: Order,
    is_shown: Vec<bool>,
    calls: Vec<Option<i64>>,
}

impl Shown<'_> {
    /// Lists the frames depth first. It does not recurse, since the input chooses the depth.
    fn list(&self, roots: &[usize]) -> Vec<TreeRow> {
        let mut rows = Vec::new();
        let hottest_root = roots.iter().copied().find(|&root| self.is_shown[root]);
        let mut pending = self.siblings(roots, hottest_root);
        while let Some((frame, row)) = pending.pop() {
            let children = &self.stacks.frames[frame].children;
            let hottest = if row.is_hottest {
                children.first().copied()
            } else {
                None
            };
            pending.extend(self.siblings(children, hottest));
            rows.push(row);
        }
        rows
    }

    /// The frames to show with their rows. The last comes first, so that they are popped in order.
    fn siblings(&self, siblings: &[usize], hottest: Option<usize>) -> Vec<(usize, TreeRow)> {
        let mut shown = siblings.to_vec();
        shown.retain(|&frame| self.is_shown[frame]);
        shown.sort_by(|&one, &other| self.weight(one).heavier_first(self.weight(other)));
        let mut rows = Vec::new();
        for index in shown.into_iter().rev() {
            let frame = &self.stacks.frames[index];
            let row = TreeRow {
                function: frame.function,
                depth: frame.depth,
                costs: vec![Some(frame.cost)],
                calls: self.calls[index],
                is_recursive: frame.is_recursive,
                is_hottest: Some(index) == hottest,
                is_last_child: rows.is_empty(),
            };
            rows.push((index, row));
        }
        rows
    }

    fn weight(&self, frame: usize) -> Weight {
        let cost = self.stacks.frames[frame].cost.value;
        Weight::in_order(self.order, cost, self.calls[frame].unwrap_or(0))
    }
}

/// Gives each row the cost of the same stack in another event's expansion.
fn add_event(rows: &mut [TreeRow], stacks: &Stacks) {
    // For each depth down to the current one, the frames among which its row is looked for.
    let mut levels: Vec<&[usize]> = vec![&stacks.roots];
    for row in rows {
        levels.truncate(row.depth + 1);
        let level = levels.last().copied().unwrap_or_default();
        let mut siblings = level.iter().map(|&at| &stacks.frames[at]);
        let frame = siblings.find(|frame| frame.function == row.function);
        row.costs.push(frame.map(|frame| frame.cost));
        levels.push(frame.map_or(&[], |frame| &frame.children));
    }
}
