//! Chooses what the HTML page holds. The page cannot query the profile later, so all that it can
//! show is picked here.

pub mod calls;
pub mod changes;
pub mod inlined;
pub mod lines;
mod source;

use indexmap::{IndexMap, IndexSet};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use crate::analysis::groups::{self, By, Group, Grouping};
use crate::analysis::stacks::{Expansion, Stacks};
use crate::analysis::{Analysis, Figure, FunctionId};
use crate::profile::Measure;
use crate::query::advice::{self, AdviceRow};
use crate::query::measures::Measures;
use crate::query::options::EventChoice;
use crate::query::ranked::{Weight, heaviest};
use crate::query::top::inlining_hint;
use crate::query::{Answer, QueryError, warnings};
use crate::session::Session;
use calls::Calls;
use changes::Changes;
use inlined::InlinedCopy;
use source::PageSource;

// These keep the page of a profile as large as rustc's under 10 MB.
const MOST_FUNCTIONS: usize = 2000;
const MOST_FLAME_FRAMES: usize = 6000;
const FLAME_RESOLUTION: i64 = 1500;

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
    /// The functions on the page. Flame graphs refer to no others.
    pub functions: IndexMap<FunctionId, Calls>,
    pub inlined: Vec<InlinedCopy>,
    pub crates: Vec<Group>,
    pub source: PageSource,
    /// One for each measure: how to find the lines that this profile cannot show.
    pub hints: Vec<Option<String>>,
    /// One for each measure.
    pub flames: Vec<PageFlame>,
    pub changes: Option<Changes>,
    pub advice: Vec<AdviceRow>,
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
    let count = options.most_functions.unwrap_or(MOST_FUNCTIONS);
    let all = measures.all.par_iter();
    let (flames, mut included): (Vec<PageFlame>, IndexSet<_>) = rayon::join(
        || all.map(|measure| flame(analysis, measure)).collect(),
        || costliest_functions(analysis, &measures, count),
    );
    for flame in &flames {
        included.extend(flame.frames.iter().map(|frame| frame.function));
    }

    let mut changes = None;
    let mut warnings = warnings::about(session.profile());
    if let Some(baseline) = baseline {
        let labels = included.iter().map(|&function| analysis.label(function));
        let answer = changes::query(baseline, session, &measures, &labels.collect())?;
        changes = Some(answer.data);
        warnings = answer.warnings;
    }

    let mut advice = advice::rows(session);
    if options.without_source {
        advice.iter_mut().for_each(|row| row.source = None);
    }
    let files = session.sources();
    let ((functions, crates, hints), source) = rayon::join(
        || {
            (
                calls::of_each(analysis, &measures, &included),
                groups::all(analysis, Grouping::new(By::Crate, false)),
                inlining_hint::for_events(analysis, &measures.all),
            )
        },
        || {
            let mut source = PageSource::of_hot_lines(analysis, &measures);
            if !options.without_source {
                let changed = changes.as_ref().map_or(Vec::new(), Changes::places);
                source.add_text(analysis, &files, &measures, &included, &changed, &advice);
            }
            source
        },
    );

    if !options.without_source {
        warnings.extend(warnings::about_sources(analysis, &files));
    }
    let page = Page {
        inlined: inlined::costliest(analysis, &measures.sort, count),
        analysis,
        options,
        measures,
        functions,
        crates,
        source,
        hints,
        flames,
        changes,
        advice,
    };
    Ok(Answer::new(page, warnings))
}

fn costliest_functions(
    analysis: &Analysis,
    measures: &Measures,
    count: usize,
) -> IndexSet<FunctionId> {
    let functions = &analysis.functions;
    IndexSet::from_iter(heaviest(
        functions.ids(),
        count,
        |&function| Some(Weight::new(importance(analysis, measures, function))),
        |&one, &other| functions.name(one).cmp(functions.name(other)),
    ))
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
