//! What DHAT's figures say about the blocks of a line, or of any other group.

use crate::analysis::{Costs, Figure};
use crate::notation::{Unit, separated};
use crate::profile::{Profile, dhat_event};

/// Fewer short-lived blocks than this cost too little to remark on.
const MANY_BLOCKS: i64 = 100;

#[derive(Clone, Copy, Debug, Default)]
pub struct Blocks {
    pub count: i64,
    /// `None` if there are no blocks.
    pub average_size: Option<Figure>,
    /// The blocks of the stacks whose blocks were never read. `None` if reads were not counted.
    pub never_read: Option<i64>,
    /// The blocks of the stacks whose blocks, on average, lived no longer than DHAT's threshold.
    pub short_lived: Option<i64>,
    /// What they hold when the whole heap is largest, and at the end.
    pub at_peak: Option<Figure>,
    pub at_end: Option<Figure>,
}

impl Blocks {
    /// `None` for a profile that counts no blocks.
    pub fn of(profile: &Profile, costs: &Costs) -> Option<Self> {
        if !profile.capabilities().counts_amounts {
            return None;
        }
        let figure = |event| Some(costs.of(&profile.events.named(event)?));
        let value = |event| Some(figure(event)?.value);
        let count = value(dhat_event::BLOCKS)?;
        let average = (value(dhat_event::BYTES)? as f64 / count as f64).round();
        let average = Figure::new(average as i64, costs.estimated).in_unit(Unit::Bytes);
        Some(Self {
            count,
            average_size: (count > 0).then_some(average),
            never_read: value(dhat_event::NEVER_READ),
            short_lived: value(dhat_event::SHORT_LIVED),
            at_peak: figure(dhat_event::PEAK),
            at_end: figure(dhat_event::LEAKED),
        })
    }

    /// Such as `never read, 200 short-lived`. A remark without a number holds for all the blocks.
    pub fn remarks(self) -> String {
        let many_short_lived = self.short_lived.filter(|&count| count >= MANY_BLOCKS);
        let mut remarks = Vec::new();
        for (count, remark) in [
            (self.never_read, "never read"),
            (many_short_lived, "short-lived"),
        ] {
            match count {
                None | Some(0) => {}
                Some(count) if count == self.count => remarks.push(remark.to_owned()),
                Some(count) => remarks.push(format!("{} {remark}", separated(count))),
            }
        }
        remarks.join(", ")
    }
}
