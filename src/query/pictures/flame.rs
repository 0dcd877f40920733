//! The stacks of a flame graph or of a folded export.

use foldhash::HashMap;

use crate::analysis::Analysis;
use crate::analysis::stacks::{self, Direction, Stacks};
use crate::query::options::NameFilter;
use crate::query::{Answer, QueryError, warnings};
use crate::session::Session;
use crate::source::paths::Origin;
use crate::source::symbol::is_address;

/// Frames under one part in this many of the total would be thinner than a quarter of a pixel.
pub const PICTURE_RESOLUTION: i64 = 5000;

#[derive(Clone, Debug)]
pub struct FlameOptions {
    /// The default is the first event.
    pub event: Option<String>,
    /// Frames under one part in this many of the total stay with their parent.
    pub resolution: i64,
    /// A frame that it drops leaves its cost with its parent.
    pub filter: NameFilter,
    /// Drop all frames but the user's.
    pub mine: bool,
    /// Go from the costliest functions up to their callers.
    pub invert: bool,
}

impl Default for FlameOptions {
    fn default() -> Self {
        Self {
            event: None,
            resolution: PICTURE_RESOLUTION,
            filter: NameFilter::default(),
            mine: false,
            invert: false,
        }
    }
}

/// The resolution at which frames under `threshold` percent stay with their parent.
pub fn resolution_for(threshold: f64) -> i64 {
    ((100.0 / threshold) as i64).max(1)
}

pub struct Flame {
    pub event: String,
    /// Parents come before their children.
    pub frames: Vec<FlameFrame>,
    /// The percentage of the cost whose whole stack is known.
    pub exact_share: Option<f64>,
    pub is_inverted: bool,
    pub has_baseline: bool,
}

/// Frames go by name, because they may come from two profiles.
pub struct FlameFrame {
    pub name: String,
    pub origin: Origin,
    pub parent: Option<usize>,
    /// What no child holds.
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
    let direction = if options.invert {
        Direction::ToCallers
    } else {
        Direction::ToCallees
    };
    let stacks = Stacks::of_whole_run(new.analysis(), &measure, direction, options.resolution);
    if stacks.total() == 0 {
        return Err(QueryError::NothingToDraw);
    }

    let mut warnings = match old {
        Some(old) => warnings::about_pair(old, new),
        None => warnings::about(new.profile()),
    };
    if stacks.total() != new.profile().total(&measure) {
        warnings.push("stacks cannot hold negative costs, which were left out".to_owned());
    }

    let mut merger = Merger {
        options,
        has_baseline: old.is_some(),
        frames: Vec::new(),
        frame_named: HashMap::default(),
    };
    for (frame, rest) in merger.merge(new.analysis(), &stacks) {
        merger.frames[frame].rest += rest;
    }
    if let Some(old) = old {
        let measure = old
            .profile()
            .measure(&measure.name)
            .map_err(QueryError::BaselineEvent)?;
        let stacks = Stacks::of_whole_run(old.analysis(), &measure, direction, options.resolution);
        for (frame, rest) in merger.merge(old.analysis(), &stacks) {
            merger.frames[frame].rest_before += rest;
        }
    }

    let flame = Flame {
        frames: merger.frames,
        exact_share: stacks::exact_share(new.analysis(), &measure),
        event: measure.name,
        is_inverted: options.invert,
        has_baseline: old.is_some(),
    };
    Ok(Answer::new(flame, warnings))
}

/// Merges the stacks of one or two profiles by name.
struct Merger<'a> {
    options: &'a FlameOptions,
    has_baseline: bool,
    frames: Vec<FlameFrame>,
    /// By parent and name.
    frame_named: HashMap<(Option<usize>, &'a str), usize>,
}

impl<'a> Merger<'a> {
    /// Adds the frames that are missing. Returns each stack's own cost, with the frame that gets
    /// it.
    fn merge(&mut self, analysis: &'a Analysis, stacks: &Stacks) -> Vec<(usize, i64)> {
        // For each stack, its innermost frame that the options keep.
        let mut innermost: Vec<Option<usize>> = Vec::with_capacity(stacks.frames.len());
        let mut costs = Vec::with_capacity(stacks.frames.len());
        for frame in &stacks.frames {
            let mut name = analysis.functions.name(frame.function);
            // An address differs from build to build.
            if self.has_baseline && is_address(name) {
                name = "(no symbol)";
            }

            let mut kept = frame.parent.and_then(|parent| innermost[parent]);
            let is_foreign = self.options.mine && !analysis.is_users(frame.function);
            if self.options.filter.allows(name) && !is_foreign {
                kept = Some(self.frame(kept, name, analysis.origin(frame.function)));
            }
            innermost.push(kept);

            let holder = match kept {
                Some(holder) => holder,
                None => self.frame(None, "(everything else)", Origin::Unknown),
            };
            costs.push((holder, frame.rest));
        }
        costs
    }

    fn frame(&mut self, parent: Option<usize>, name: &'a str, origin: Origin) -> usize {
        *self.frame_named.entry((parent, name)).or_insert_with(|| {
            let name = name.to_owned();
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
