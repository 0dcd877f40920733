//! `tree`: the call tree, from where the cost starts to branch.

use indexmap::IndexMap;
use serde::Serialize;

use super::columns::Measures;
use super::document::{Cell, Document, Reader, Table, counted, percent};
use super::location::Subject;
use super::shape::Shape;
use super::totals::Totals;
use super::{Body, Report, ReportError, call_warnings, require_calls};
use crate::analysis::pattern::Selector;
use crate::analysis::runtime::Runtime;
use crate::analysis::stacks::{Expansion, Stacks, Start};
use crate::analysis::{Analysis, Direction, FunctionId};
use crate::profile::{Id, Measure};

/// An event that does not rank is followed down to this part of its total.
const OTHER_EVENT_RESOLUTION: i64 = 100_000;

#[derive(Clone, Debug, Default)]
pub struct TreeOptions {
    pub from: Option<Selector>,
    /// Start at the roots, with the loader and the runtime.
    pub all: bool,
    pub invert: bool,
    /// Levels below the start.
    pub depth: Option<usize>,
}

#[derive(Serialize)]
pub struct Tree {
    #[serde(flatten)]
    measures: Measures,
    /// Each frame before those under it.
    rows: Vec<Row>,
    /// The loader's and runtime's frames above the first rows.
    skipped: Vec<String>,
    /// The cost that is under no row.
    outside: i64,
    #[serde(skip)]
    totals: Totals,
    #[serde(skip)]
    exact_share: Option<f64>,
    #[serde(skip)]
    is_inverted: bool,
}

#[derive(Serialize)]
struct Row {
    depth: usize,
    #[serde(flatten)]
    subject: Subject,
    /// Of the sort event, and then of those that `--show` names.
    inclusive: IndexMap<String, Option<i64>>,
    calls: Option<i64>,
    estimated: bool,
    recursive: bool,
    /// On the path that always takes the costliest branch.
    hottest: bool,
    #[serde(skip)]
    lead: String,
    #[serde(skip)]
    function: FunctionId,
}

pub fn report(
    analysis: &Analysis,
    shape: &Shape,
    options: &TreeOptions,
) -> Result<Report<Tree>, ReportError> {
    let profile = analysis.profile;
    require_calls(profile, "`tree`")?;
    let measures = Measures::new(profile, shape)?;
    let from = options
        .from
        .as_ref()
        .map(|selector| selector.one(analysis))
        .transpose()?;
    let runtime = (!options.all && !options.invert && from.is_none())
        .then(|| Runtime::find(analysis, measures.ranking()));
    let start = from
        .map(Start::Function)
        .or(runtime
            .as_ref()
            .map(|runtime| Start::Below(&runtime.is_skipped)))
        .unwrap_or(Start::Ends);
    let direction = if options.invert {
        Direction::ToCallers
    } else {
        Direction::ToCallees
    };
    let whole = |measure: &Measure| {
        from.map_or(profile.total(measure), |from| {
            measure.of(analysis.costs.inclusive.row(from.index()))
        })
    };
    // With `-n` alone, frames are still cut where no list of that length would reach.
    let out_of_reach = shape
        .rows
        .filter(|_| shape.threshold.is_none())
        .map(|rows| whole(measures.ranking()) / 1000 / rows.clamp(1, 1 << 40) as i64);
    let floor = out_of_reach.unwrap_or_else(|| shape.floor(whole(measures.ranking())) as i64);
    let expand = |measure: &Measure, floor: i64| {
        Stacks::new(
            analysis,
            measure,
            Expansion {
                direction,
                start,
                floor,
                cut_recursion: true,
            },
        )
    };
    let stacks = expand(measures.ranking(), floor);

    let mut starts = stacks.roots.clone();
    starts.truncate(
        starts
            .partition_point(|&root| stacks.frames[root].cost >= floor)
            .max(1),
    );
    let walk = Walk::new(analysis, &stacks, shape, options, &starts);
    let outside = whole(measures.ranking())
        - starts
            .iter()
            .filter(|&&start| walk.is_shown[start])
            .map(|&start| stacks.frames[start].cost)
            .sum::<i64>();
    let mut rows = walk.rows(&starts, &measures.ranking().name);
    // Another event's cost takes its own way through the graph, so it needs its own expansion.
    for measure in measures
        .chosen
        .iter()
        .filter(|&&measure| measure != measures.sort)
        .map(|&measure| &measures.all[measure])
    {
        add_event(
            &mut rows,
            &measure.name,
            &expand(measure, whole(measure) / OTHER_EVENT_RESOLUTION),
        );
    }
    let tree = Tree {
        rows,
        skipped: runtime
            .iter()
            .flat_map(|runtime| &runtime.passed)
            .map(|&function| analysis.functions.name(function).to_owned())
            .collect(),
        outside,
        totals: Totals::new(profile),
        exact_share: analysis
            .functions
            .has_stacks
            .then(|| super::flame::exact_share(analysis, measures.ranking()))
            .flatten(),
        is_inverted: options.invert,
        measures,
    };
    Ok(Report::new(tree, call_warnings(profile)))
}

/// Gives each row the cost of the same stack in `stacks`, where that is above its floor.
fn add_event(rows: &mut [Row], event: &str, stacks: &Stacks) {
    let mut path: Vec<Option<usize>> = Vec::new();
    for row in rows {
        path.truncate(row.depth);
        let siblings = path.last().map_or(&stacks.roots[..], |parent| {
            parent.map_or(&[], |parent| &stacks.frames[parent].children)
        });
        let frame = siblings
            .iter()
            .copied()
            .find(|&frame| stacks.frames[frame].function == row.function);
        row.inclusive.insert(
            event.to_owned(),
            frame.map(|frame| stacks.frames[frame].cost),
        );
        row.estimated |= frame.is_some_and(|frame| stacks.frames[frame].estimated);
        path.push(frame);
    }
}

/// Chooses the frames to show and draws them.
struct Walk<'a> {
    analysis: &'a Analysis<'a>,
    stacks: &'a Stacks,
    is_shown: Vec<bool>,
}

impl<'a> Walk<'a> {
    fn new(
        analysis: &'a Analysis<'a>,
        stacks: &'a Stacks,
        shape: &Shape,
        options: &TreeOptions,
        starts: &[usize],
    ) -> Self {
        let frames = &stacks.frames;
        let name = |frame: usize| analysis.functions.name(frames[frame].function);
        // A filter keeps the frames that match and those that lead to them.
        let is_wanted = |frame: usize| {
            shape
                .filter
                .as_ref()
                .is_none_or(|filter| filter.is_match(name(frame)))
                && (!shape.mine || analysis.is_users(frames[frame].function))
        };
        let mut leads_to_wanted: Vec<bool> = (0..frames.len()).map(is_wanted).collect();
        for frame in (0..frames.len()).rev() {
            if let (true, Some(parent)) = (leads_to_wanted[frame], frames[frame].parent) {
                leads_to_wanted[parent] = true;
            }
        }
        let mut is_shown = vec![false; frames.len()];
        let entry =
            |frame: usize, depth: usize| (frames[frame].cost, std::cmp::Reverse(frame), depth);
        let mut open: std::collections::BinaryHeap<_> =
            starts.iter().map(|&start| entry(start, 0)).collect();
        let mut room = shape.rows.unwrap_or(usize::MAX);
        while let Some((_, std::cmp::Reverse(frame), depth)) = open.pop().filter(|_| room > 0) {
            if leads_to_wanted[frame]
                && !shape
                    .hide
                    .as_ref()
                    .is_some_and(|hide| hide.is_match(name(frame)))
            {
                (is_shown[frame], room) = (true, room - 1);
                let children = frames[frame]
                    .children
                    .iter()
                    .filter(|_| options.depth.is_none_or(|most| depth < most));
                open.extend(children.map(|&child| entry(child, depth + 1)));
            }
        }
        Self {
            analysis,
            stacks,
            is_shown,
        }
    }

    fn rows(&self, starts: &[usize], event: &str) -> Vec<Row> {
        let shown = |frames: &[usize]| -> Vec<usize> {
            frames
                .iter()
                .copied()
                .filter(|&frame| self.is_shown[frame])
                .collect()
        };
        let mut subjects = foldhash::HashMap::default();
        let mut rows = Vec::new();
        // Each with its depth, the drawing before it and before its children, and whether it is hottest.
        let starts = shown(starts).into_iter().enumerate().rev();
        let mut pending: Vec<_> = starts
            .map(|(at, start)| (start, 0, String::new(), String::new(), at == 0))
            .collect();
        while let Some((index, depth, lead, below, hottest)) = pending.pop() {
            let frame = &self.stacks.frames[index];
            let children = shown(&frame.children);
            for (at, &child) in children.iter().enumerate().rev() {
                let (branch, trunk) = if at + 1 == children.len() {
                    ("└ ", "  ")
                } else {
                    ("├ ", "│ ")
                };
                let is_hottest = hottest && frame.children.first() == Some(&child);
                pending.push((
                    child,
                    depth + 1,
                    format!("{below}{branch}"),
                    format!("{below}{trunk}"),
                    is_hottest,
                ));
            }
            let subject = subjects
                .entry(frame.function)
                .or_insert_with(|| Subject::of_function(self.analysis, frame.function));
            rows.push(Row {
                depth,
                subject: Subject::clone(subject),
                inclusive: IndexMap::from([(event.to_owned(), Some(frame.cost))]),
                function: frame.function,
                calls: frame.calls,
                estimated: frame.estimated,
                recursive: frame.is_recursive,
                hottest,
                lead,
            });
        }
        rows
    }
}

impl Body for Tree {
    const NAME: &'static str = "tree";

    fn lay_out(&self, document: &mut Document) {
        self.totals.lay_out(document);
        let (event, total) = (&self.measures.ranking().name, self.measures.total());
        let lines: Vec<Option<&Row>> = self
            .rows
            .iter()
            .map(Some)
            .chain((self.outside > 0).then_some(None))
            .collect();
        let mut table = Table::of(&lines);
        for measure in self.measures.shown() {
            let (name, total) = (self.measures.name(measure), self.measures.totals[measure]);
            let outside = (measure == self.measures.sort).then_some(self.outside);
            let cost = |line: &Option<&Row>| {
                line.map_or((outside, false), |row| (row.inclusive[name], row.estimated))
            };
            table.column(name, |line| Cell::count(cost(line).0, cost(line).1));
            let share = |line: &Option<&Row>| Cell::share(cost(line).0, total, cost(line).1);
            table
                .column(if self.is_inverted { "Share" } else { "Incl." }, share)
                .key(format!("{name} %"));
        }
        table.column("Calls", |line| {
            line.map_or(Cell::Empty, |row| Cell::count(row.calls, row.estimated))
        });
        table
            .column("Depth", |line| Cell::text(line.map(|row| row.depth)))
            .only_for(Reader::Program);
        table
            .column("", |line| {
                Cell::text(line.filter(|row| row.hottest).map(|_| "*"))
            })
            .key("Hottest");
        let name = |row: &Row| {
            let remarks = row
                .subject
                .library()
                .into_iter()
                .chain(row.recursive.then_some("↻"));
            Cell::Name {
                lead: row.lead.clone(),
                name: row.subject.name.clone(),
                remark: remarks.collect::<Vec<_>>().join(" "),
            }
        };
        let elsewhere = if self.is_inverted {
            "all other functions"
        } else {
            "everything else"
        };
        table.column("Function", |line| {
            line.map_or_else(|| Cell::faint(elsewhere), name)
        });
        let caption = self
            .is_inverted
            .then(|| "Costliest functions, with their callers under them".to_owned());
        document.table(Table {
            caption,
            ..table.finish()
        });

        let recursion = if self.rows.iter().any(|row| row.recursive) {
            ", and ↻ recursion, which is cut"
        } else {
            ""
        };
        document.note(format!("* marks the hottest path{recursion}."));
        if !self.skipped.is_empty() {
            document.note(format!(
                "`--all` shows the {} of the loader and runtime above.",
                counted(self.skipped.len(), "", "frame")
            ));
        }
        match self.exact_share {
            Some(share) => document.note(format!("{share:.1}% of {event} has a complete stack.")),
            None if self.rows.iter().any(|row| {
                row.estimated && percent(row.inclusive[0].unwrap_or(0), total) >= Some(5.0)
            }) =>
            {
                document.note("`cargo profiler callgrind --stacks` records stacks, which makes estimates exact.");
            }
            None => {}
        }
    }
}
