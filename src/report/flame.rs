//! The stacks of a flame graph or of a folded export.

use foldhash::HashMap;

use super::columns::Measures;
use super::diff::pair_warnings;
use super::document::percent;
use super::shape::Shape;
use super::{ReportError, warnings};
use crate::analysis::stacks::{Expansion, Stacks, Start};
use crate::analysis::{Analysis, Direction};
use crate::profile::Measure;
use crate::source::paths::Origin;
use crate::source::symbol::is_address;

/// Frames under this part of the total would be thinner than a quarter of a pixel.
pub const PICTURE_RESOLUTION: i64 = 5000;
pub const EXPORT_RESOLUTION: i64 = 200_000;

pub struct Flame {
    pub event: String,
    /// Parents come before their children.
    pub frames: Vec<FlameFrame>,
    pub exact_share: Option<f64>,
    pub is_inverted: bool,
    pub has_baseline: bool,
    pub warnings: Vec<String>,
}

pub struct FlameFrame {
    pub name: String,
    pub origin: Origin,
    pub parent: Option<usize>,
    /// What no child holds.
    pub rest: i64,
    /// The same in the baseline.
    pub rest_before: i64,
}

/// Expands all stacks down to one part in `resolution` of the total.
pub fn stacks(
    analysis: &Analysis,
    measure: &Measure,
    direction: Direction,
    resolution: i64,
) -> Stacks {
    let floor = analysis.profile.total(measure) / resolution;
    Stacks::new(
        analysis,
        measure,
        Expansion {
            direction,
            start: Start::Ends,
            floor,
            cut_recursion: false,
        },
    )
}

/// The percentage of the cost whose whole stack is known.
pub fn exact_share(analysis: &Analysis, measure: &Measure) -> Option<f64> {
    let (exact, total) = crate::analysis::stacks::exact_cost(analysis, measure);
    // Never round up to a claim that everything is exact.
    percent(exact, total).map(|share| {
        if exact < total {
            share.min(99.9)
        } else {
            share
        }
    })
}

pub fn report(
    new: &Analysis,
    old: Option<&Analysis>,
    shape: &Shape,
    invert: bool,
    resolution: i64,
) -> Result<Flame, ReportError> {
    let measure = Measures::new(new.profile, shape)?.ranking().clone();
    let resolution = shape
        .threshold
        .map_or(resolution, |share| (100.0 / share) as i64)
        .max(1);
    let direction = if invert {
        Direction::ToCallers
    } else {
        Direction::ToCallees
    };
    let mut flame = Flame {
        frames: Vec::new(),
        exact_share: exact_share(new, &measure),
        is_inverted: invert,
        has_baseline: old.is_some(),
        warnings: old.map_or_else(
            || warnings(new.profile),
            |old| pair_warnings(old.profile, new.profile),
        ),
        event: measure.name.clone(),
    };
    let mut known = HashMap::default();
    let expanded = stacks(new, &measure, direction, resolution);
    if expanded.total() != new.profile.total(&measure) {
        flame
            .warnings
            .push("stacks cannot hold negative costs, which were left out".to_owned());
    }
    if expanded.total() == 0 {
        return Err(ReportError::Unsupported(
            "the event has no cost to draw; choose another with `--sort`, or record again",
        ));
    }
    flame.add(new, &expanded, shape, &mut known, |frame| &mut frame.rest);
    if let Some(old) = old {
        let measure = old
            .profile
            .measure(&measure.name)
            .map_err(ReportError::BaselineEvent)?;
        flame.add(
            old,
            &stacks(old, &measure, direction, resolution),
            shape,
            &mut known,
            |frame| &mut frame.rest_before,
        );
    }
    Ok(flame)
}

impl Flame {
    /// Merges stacks in by name. A frame that the options drop leaves its cost with its parent.
    fn add(
        &mut self,
        analysis: &Analysis,
        stacks: &Stacks,
        shape: &Shape,
        known: &mut HashMap<(Option<usize>, String), usize>,
        rest: fn(&mut FlameFrame) -> &mut i64,
    ) {
        let mut placed: Vec<Option<usize>> = Vec::with_capacity(stacks.frames.len());
        for frame in &stacks.frames {
            let name = analysis.functions.name(frame.function);
            // An address differs from build to build.
            let name = if self.has_baseline && is_address(name) {
                "(no symbol)"
            } else {
                name
            };
            let mut intern = |parent: Option<usize>, name: &str, origin: Origin| {
                *known.entry((parent, name.to_owned())).or_insert_with(|| {
                    self.frames.push(FlameFrame {
                        name: name.to_owned(),
                        origin,
                        parent,
                        rest: 0,
                        rest_before: 0,
                    });
                    self.frames.len() - 1
                })
            };
            let parent = frame.parent.and_then(|parent| placed[parent]);
            let is_kept = shape.keeps(name) && (!shape.mine || analysis.is_users(frame.function));
            let here = if is_kept {
                Some(intern(parent, name, analysis.origin(frame.function)))
            } else {
                parent
            };
            let holder = here.unwrap_or_else(|| intern(None, "(everything else)", Origin::Unknown));
            *rest(&mut self.frames[holder]) += frame.rest;
            placed.push(here);
        }
    }

    /// The frames from a root down to `frame`.
    pub fn path(&self, frame: usize) -> Vec<usize> {
        let mut path: Vec<usize> =
            std::iter::successors(Some(frame), |&frame| self.frames[frame].parent).collect();
        path.reverse();
        path
    }
}
