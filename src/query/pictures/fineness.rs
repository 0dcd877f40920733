//! How small a stack a picture or an export keeps, and how it says what it did not.

use crate::analysis::Analysis;
use crate::analysis::stacks::{Expansion, Stacks};
use crate::notation::percent;
use crate::profile::Measure;

#[derive(Clone, Copy, Debug)]
pub struct Fineness {
    /// Frames under one part in this many of the total stay with their parent.
    resolution: i64,
    /// Larger frames do too, if the stacks would otherwise take more bytes to spell out.
    most_bytes: Option<usize>,
}

impl Default for Fineness {
    fn default() -> Self {
        Self::PICTURE
    }
}

impl Fineness {
    /// A smaller frame would be thinner than a quarter of a pixel.
    pub const PICTURE: Self = Self {
        resolution: 5000,
        most_bytes: None,
    };
    pub const SAMPLES: Self = Self {
        resolution: 200_000,
        most_bytes: None,
    };
    /// Every line of folded stacks repeats the names above it, so the file soon grows too large.
    pub const FOLDED: Self = Self {
        most_bytes: Some(18 << 20),
        ..Self::SAMPLES
    };

    /// Frames under `threshold` percent stay with their parent, whatever the size.
    pub fn of_threshold(threshold: f64) -> Self {
        Self {
            resolution: ((100.0 / threshold) as i64).max(1),
            most_bytes: None,
        }
    }

    pub(super) fn expansion(self, analysis: &Analysis, measure: &Measure) -> Expansion<'static> {
        Expansion {
            most_bytes: self.most_bytes,
            ..Expansion::of_whole_run(analysis, measure, self.resolution)
        }
    }
}

/// The formats of other tools cannot tell merged cost from a frame's own, so the user is told.
pub(super) fn about_merged(stacks: &Stacks, measure: &Measure) -> Option<String> {
    const LEAST_PERCENT: f64 = 0.05;
    let share = percent(stacks.merged(), stacks.total()).filter(|&share| share >= LEAST_PERCENT)?;
    let merged = format!(
        "{share:.1}% of {} was merged into its callers",
        measure.name
    );
    if stacks.floor <= 1 {
        return Some(format!("{merged}, since there are too many stacks to list"));
    }
    Some(format!(
        "{merged}: the stacks that cost under {}. `--threshold 0` keeps them, in a larger file",
        measure.unit.spell(stacks.floor)
    ))
}
