//! The stacks of a flame graph or of a folded export.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::fineness::{Fineness, about_merged};
use crate::analysis::groups::stable::{Side, StableName};
use crate::analysis::stacks::{Direction, Expansion, Stacks};
use crate::analysis::{Analysis, FunctionId};
use crate::profile::Measure;
use crate::query::options::NameFilter;
use crate::query::{Answer, QueryError, require_same_kind, warnings};
use crate::session::Session;
use crate::source::paths::Origin;
use crate::source::symbol::is_address;

#[derive(Clone, Debug, Default)]
pub struct FlameOptions {
    /// The default is the first event.
    pub event: Option<String>,
    pub fineness: Fineness,
    /// The cost of a frame that the filter drops is shown as its caller's.
    pub filter: NameFilter,
    /// Drop all frames but the user's.
    pub mine: bool,
    /// Go from the costliest functions up to their callers.
    pub invert: bool,
    /// Keep every frame, and call it by its name and not by its label.
    pub for_programs: bool,
}

pub struct Flame {
    pub event: String,
    pub names: Vec<String>,
    /// Parents come before their children.
    pub frames: Vec<FlameFrame>,
    /// The percentage of the cost whose whole stack is known.
    pub exact_share: Option<f64>,
    pub has_calls: bool,
    pub is_inverted: bool,
    pub has_baseline: bool,
}

/// Frames go by name, because they may come from two profiles.
pub struct FlameFrame {
    /// An index into the flame's `names`.
    pub name: usize,
    pub origin: Origin,
    pub parent: Option<usize>,
    /// The cost that is in none of its children.
    pub rest: i64,
    /// The same in the baseline.
    pub rest_before: i64,
}

impl Flame {
    /// The frames from a root down to `frame`.
    pub fn path(&self, frame: usize) -> Vec<usize> {
        let upwards = std::iter::successors(Some(frame), |&frame| self.frames[frame].parent);
        let mut path: Vec<usize> = upwards.collect();
        path.reverse();
        path
    }
}

pub fn query(
    new: &Session,
    old: Option<&Session>,
    options: &FlameOptions,
) -> Result<Answer<Flame>, QueryError> {
    let measure = new.profile().measure_or_first(options.event.as_deref())?;
    let (old_side, new_side) = match old {
        Some(old) => {
            require_same_kind(old, new)?;
            let (old, new) = new.analyses_since(old);
            let (old, new) = Side::pair(old, new, &[]);
            (Some(old), new)
        }
        None => (None, Side::alone(new.analysis(), &[])),
    };
    let of_new = expansion(new_side.analysis, &measure, options);
    let (stacks, exact_share) = Stacks::with_exact_share(new_side.analysis, &measure, of_new);
    if stacks.total() == 0 {
        return Err(QueryError::NothingToDraw);
    }

    let mut warnings = match old {
        Some(old) => warnings::about_pair(old, new, &[]),
        None => warnings::about(new.profile()),
    };
    if stacks.total() != new.profile().total(&measure) {
        warnings.push("stacks cannot hold negative costs, which were left out".to_owned());
    }
    if options.for_programs {
        warnings.extend(about_merged(&stacks, &measure));
    }

    let mut merger = Merger {
        options,
        has_baseline: old.is_some(),
        frames: Vec::new(),
        names: IndexMap::default(),
        frame_named: HashMap::default(),
    };
    for (frame, rest) in merger.merge(&new_side, &stacks) {
        merger.frames[frame].rest += rest;
    }
    if let Some(old) = old_side {
        let measure = old.analysis.profile.measure(&measure.name);
        let measure = measure.map_err(QueryError::BaselineEvent)?;
        let of_old = expansion(old.analysis, &measure, options);
        let stacks = Stacks::new(old.analysis, &measure, of_old);
        for (frame, rest) in merger.merge(&old, &stacks) {
            merger.frames[frame].rest_before += rest;
        }
    }

    let flame = Flame {
        names: merger.names.into_values().collect(),
        frames: merger.frames,
        exact_share,
        event: measure.name,
        has_calls: new.profile().has_calls(),
        is_inverted: options.invert,
        has_baseline: old.is_some(),
    };
    Ok(Answer::new(flame, warnings))
}

fn expansion(analysis: &Analysis, measure: &Measure, options: &FlameOptions) -> Expansion<'static> {
    let mut expansion = options.fineness.expansion(analysis, measure);
    expansion.folds_shims = !options.for_programs;
    if options.invert {
        expansion.direction = Direction::ToCallers;
    }
    expansion
}

/// Merges the stacks of one or two profiles by name.
struct Merger<'a> {
    options: &'a FlameOptions,
    has_baseline: bool,
    frames: Vec<FlameFrame>,
    /// What each name is shown as.
    names: IndexMap<StableName, String, RandomState>,
    /// By parent and name.
    frame_named: HashMap<(Option<usize>, usize), usize>,
}

impl Merger<'_> {
    /// Adds the frames that are missing. Returns each stack's own cost, with the frame that gets
    /// it.
    fn merge(&mut self, side: &Side, stacks: &Stacks) -> Vec<(usize, i64)> {
        let mut name_of_function = HashMap::default();
        // For each stack, its innermost frame that the options keep.
        let mut innermost: Vec<Option<usize>> = Vec::with_capacity(stacks.frames.len());
        let mut costs = Vec::with_capacity(stacks.frames.len());
        for frame in &stacks.frames {
            let name = *name_of_function
                .entry(frame.function)
                .or_insert_with(|| self.name(side, frame.function));
            let mut kept = frame.parent.and_then(|parent| innermost[parent]);
            if let Some(name) = name {
                kept = Some(self.frame(kept, name, side.analysis.origin(frame.function)));
            }
            innermost.push(kept);

            let holder = kept.unwrap_or_else(|| {
                let name = self.plain_name("(everything else)");
                self.frame(None, name, Origin::Unknown)
            });
            costs.push((holder, frame.rest));
        }
        costs
    }

    /// The index of a function's name, or `None` if the options drop its frames.
    fn name(&mut self, side: &Side, function: FunctionId) -> Option<usize> {
        let analysis = side.analysis;
        let is_foreign = self.options.mine && !analysis.is_users(function);
        if is_foreign || !self.options.filter.allows_function(analysis, function) {
            return None;
        }
        let text = analysis.functions.name(function);
        // A function without a symbol is named by its address. That name is of use within one
        // profile, but does not match between two builds.
        if self.options.for_programs || (is_address(text) && !self.has_baseline) {
            return Some(self.plain_name(text));
        }
        let name = side.name_of_function(analysis.functions.get(function).name);
        Some(self.intern(name.value, name.label))
    }

    fn plain_name(&mut self, text: &str) -> usize {
        let name = StableName {
            name: text.to_owned(),
            sibling: None,
        };
        self.intern(name, text.to_owned())
    }

    fn intern(&mut self, name: StableName, shown: String) -> usize {
        let entry = self.names.entry(name);
        let index = entry.index();
        entry.or_insert(shown);
        index
    }

    fn frame(&mut self, parent: Option<usize>, name: usize, origin: Origin) -> usize {
        *self.frame_named.entry((parent, name)).or_insert_with(|| {
            self.frames.push(FlameFrame {
                name,
                origin,
                parent,
                rest: 0,
                rest_before: 0,
            });
            self.frames.len() - 1
        })
    }
}
