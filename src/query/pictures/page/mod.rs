//! What the HTML page holds. It has no profile to go back to, so all is chosen beforehand.

pub mod changes;
pub mod lines;

use std::cmp::{Ordering, Reverse};

use foldhash::HashMap;
use indexmap::IndexSet;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use crate::analysis::attribution::Attribution;
use crate::analysis::call_sites::{self, CallSite, CallSiteRow};
use crate::analysis::groups::{self, By, Group, GroupCosts, Grouping, Key};
use crate::analysis::stacks::{Expansion, Stacks};
use crate::analysis::{Analysis, CallCosts, Figure, FunctionId, Place};
use crate::profile::Measure;
use crate::query::measures::Measures;
use crate::query::options::{Cut, EventChoice};
use crate::query::ranked::{Ranked, Ranking, Weight};
use crate::query::source::functions as function_sources;
use crate::query::source::listing::Listing;
use crate::query::top::{hot_lines, inlining_hint};
use crate::query::{Answer, QueryError, warnings};
use crate::session::Session;
use crate::source::finder::Sources;
use changes::Changes;
use lines::UsersLines;

// These keep the page of a profile as large as rustc's under 10 MB.
const MOST_FUNCTIONS: usize = 2000;
const MOST_CALL_SITES: usize = 40;
const MOST_LISTINGS: usize = 300;
const MOST_FLAME_FRAMES: usize = 6000;
const FLAME_RESOLUTION: i64 = 1500;
const HOT_LINES_FOR_EACH_EVENT: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct PageOptions {
    pub events: EventChoice,
    /// How many of the costliest functions to keep, besides those in the flame graphs.
    pub most_functions: Option<usize>,
    pub without_source: bool,
}

pub struct Page<'a> {
    pub analysis: &'a Analysis,
    pub options: &'a PageOptions,
    pub measures: Measures,
    /// The functions on the page. Call sites and flame graphs refer to no others.
    pub included: IndexSet<FunctionId>,
    /// One for each of the included functions.
    pub functions: Vec<PageFunction>,
    /// How many functions have source that there was no room for.
    pub unlisted_functions: usize,
    pub crates: Vec<Group>,
    pub hot_lines: Vec<Group>,
    pub line_texts: HashMap<Place, String>,
    pub users_lines: UsersLines,
    /// One for each measure: how to find the lines that this profile cannot show.
    pub hints: Vec<Option<String>>,
    /// One for each measure.
    pub flames: Vec<PageFlame>,
    pub changes: Option<Changes>,
}

pub struct PageFunction {
    pub function: FunctionId,
    pub costs: GroupCosts,
    pub call_sites: Ranked<CallSite, CallCosts>,
    pub listings: Vec<Listing>,
}

pub struct PageFlame {
    pub exact_share: Option<f64>,
    /// No frame was left out for being small.
    pub is_complete: bool,
    /// Parents come before their children.
    pub frames: Vec<PageFrame>,
}

pub struct PageFrame {
    pub function: FunctionId,
    pub parent: Option<usize>,
    pub cost: Figure,
}

pub fn query<'a>(
    session: &'a Session,
    baseline: Option<&Session>,
    options: &'a PageOptions,
) -> Result<Answer<Page<'a>>, QueryError> {
    let analysis = session.analysis();
    let measures = Measures::new(session.profile(), &options.events)?;
    let flames: Vec<PageFlame> = measures
        .all
        .par_iter()
        .map(|measure| flame(analysis, measure))
        .collect();

    let count = options.most_functions.unwrap_or(MOST_FUNCTIONS);
    let mut included = costliest_functions(analysis, &measures, count);
    included.extend(
        flames
            .iter()
            .flat_map(|flame| &flame.frames)
            .map(|frame| frame.function),
    );

    let mut page = Page {
        analysis,
        options,
        functions: describe_functions(analysis, &measures, &included),
        included,
        unlisted_functions: 0,
        crates: groups::all(
            analysis,
            Grouping {
                by: By::Crate,
                ..Grouping::default()
            },
        ),
        hot_lines: Vec::new(),
        users_lines: UsersLines::default(),
        hints: inlining_hint::for_events(analysis, &measures.all),
        line_texts: HashMap::default(),
        measures,
        flames,
        changes: None,
    };
    if hot_lines::can_be_found(analysis) {
        page.hot_lines = hot_lines::find(analysis, &page.measures.all, HOT_LINES_FOR_EACH_EVENT);
    }

    let mut warnings = warnings::about(session.profile());
    if let Some(baseline) = baseline {
        let answer = changes::query(baseline, session, &page.measures)?;
        page.changes = Some(answer.data);
        warnings = answer.warnings;
    }
    if !options.without_source {
        let files = session.sources();
        page.add_source(&files);
        warnings.extend(warnings::about_sources(analysis, &files));
    }
    Ok(Answer::new(page, warnings))
}

impl Page<'_> {
    fn add_source(&mut self, files: &Sources) {
        self.line_texts = hot_lines::texts(files, &self.hot_lines);
        if !self.hot_lines.is_empty() {
            self.users_lines =
                UsersLines::new(self.analysis, files, &self.measures, &self.hot_lines);
        }

        let mut listed = Vec::new();
        for function in &mut self.functions {
            if files
                .get(self.analysis.place(function.function).file)
                .is_some()
            {
                listed.push(function);
            }
        }
        self.unlisted_functions = listed.len().saturating_sub(MOST_LISTINGS);
        listed.truncate(MOST_LISTINGS);

        let keys = listed
            .iter()
            .map(|function| Key::Function(function.function))
            .collect();
        let sources = function_sources::separate(self.analysis, files, &self.measures, keys);
        for (function, source) in listed.into_iter().zip(sources) {
            function.listings = source.listings;
        }
    }
}

fn costliest_functions(
    analysis: &Analysis,
    measures: &Measures,
    count: usize,
) -> IndexSet<FunctionId> {
    let mut functions: Vec<FunctionId> = analysis.functions.ids().collect();
    functions.sort_by_cached_key(|&function| {
        (
            Reverse(importance(analysis, measures, function)),
            analysis.functions.name(function),
        )
    });
    functions.into_iter().take(count).collect()
}

/// A function's largest share of any event, since the reader can switch to any. Self cost counts
/// for more than inclusive cost, and the event that the page starts with for more than the others.
fn importance(analysis: &Analysis, measures: &Measures, function: FunctionId) -> i128 {
    const SELF_FACTOR: i128 = 4;
    const SORT_EVENT_FACTOR: i128 = 8;
    const FRACTION_BITS: u32 = 40;

    let own = analysis.self_cost(function);
    let inclusive = analysis.inclusive_cost(function);
    let mut largest = 0;
    for measure in &measures.all {
        let mut cost = SELF_FACTOR * i128::from(own.of(measure).value).abs()
            + i128::from(inclusive.of(measure).value).abs();
        if *measure == measures.sort {
            cost *= SORT_EVENT_FACTOR;
        }
        let total = i128::from(measures.total(measure)).abs().max(1);
        largest = largest.max((cost << FRACTION_BITS) / total);
    }
    largest
}

fn flame(analysis: &Analysis, measure: &Measure) -> PageFlame {
    let expansion = Expansion {
        folds_shims: true,
        ..Expansion::of_whole_run(analysis, measure, FLAME_RESOLUTION)
    };
    let (stacks, exact_share) = Stacks::with_exact_share(analysis, measure, expansion);
    let floor = stacks.total() / FLAME_RESOLUTION;
    let mut frames = Vec::new();
    // For each frame of the stacks, its index in `frames` if it is kept.
    let mut kept: Vec<Option<usize>> = vec![None; stacks.frames.len()];
    for (index, frame) in stacks.frames.iter().enumerate() {
        let parent = frame.parent.and_then(|parent| kept[parent]);
        let has_lost_parent = frame.parent.is_some() && parent.is_none();
        if !has_lost_parent && frame.cost.value >= floor && frames.len() < MOST_FLAME_FRAMES {
            kept[index] = Some(frames.len());
            frames.push(PageFrame {
                function: frame.function,
                parent,
                cost: frame.cost,
            });
        }
    }
    let has_nothing_folded = stacks.frames.iter().all(|frame| frame.rest == frame.own);
    PageFlame {
        is_complete: has_nothing_folded && frames.len() == stacks.frames.len(),
        exact_share,
        frames,
    }
}

fn describe_functions(
    analysis: &Analysis,
    measures: &Measures,
    included: &IndexSet<FunctionId>,
) -> Vec<PageFunction> {
    let attribution = Attribution::through_inlining(analysis);
    let mut functions = Vec::with_capacity(included.len());
    for &function in included {
        let ranking = Ranking {
            cut: Cut {
                threshold: Some(0.0),
                most_rows: Some(MOST_CALL_SITES),
            },
            whole: 0,
            weigh: |site: &CallSiteRow| {
                // A row links to its callee, which must therefore be on the page.
                if !included.contains(&site.key.callee) {
                    return None;
                }
                Some(Weight::new(measures.sort_value(&site.figures.inclusive)))
            },
            break_tie: |_: &CallSite, _: &CallSite| Ordering::Equal,
        };
        functions.push(PageFunction {
            function,
            costs: GroupCosts::of_function(analysis, function),
            call_sites: Ranked::new(call_sites::of(analysis, &attribution, function), ranking),
            listings: Vec::new(),
        });
    }
    functions
}
