//! Sums how often each conditional jump ran and how often it was taken.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::parse::error::Problem;
use crate::parse::limits;
use crate::parse::record::ConditionalJump;
use crate::profile::{Branch, FrameId, Id, Site, SiteId};

#[derive(Default)]
pub struct Branches {
    counts: IndexMap<BranchKey, Counts, RandomState>,
    /// How often each instruction ran, by its inline frame and address. Callgrind counts a jump's
    /// executions only in the basic blocks where it was taken at least once, so its figure can be
    /// too low. The instruction count of the jump's address is not.
    executions: HashMap<(FrameId, u64), i64>,
}

#[derive(PartialEq, Eq, Hash)]
struct BranchKey {
    site: SiteId,
    address: u64,
    target_line: u32,
}

#[derive(Default)]
struct Counts {
    taken: i64,
    executed: i64,
}

impl Branches {
    pub fn add(
        &mut self,
        site: SiteId,
        address: u64,
        jump: ConditionalJump,
    ) -> Result<(), Problem> {
        let key = BranchKey {
            site,
            address,
            target_line: jump.target_line,
        };
        let counts = self.counts.entry(key).or_default();
        counts.taken = counts.taken.saturating_add(jump.taken);
        counts.executed = counts.executed.saturating_add(jump.executed);
        limits::BRANCHES.check(self.counts.len())
    }

    pub fn add_executions(
        &mut self,
        frame: FrameId,
        address: u64,
        instructions: i64,
    ) -> Result<(), Problem> {
        *self.executions.entry((frame, address)).or_default() += instructions;
        limits::INSTRUCTIONS.check(self.executions.len())
    }

    pub fn finish(self, sites: &[Site]) -> Vec<Branch> {
        let mut branches = Vec::with_capacity(self.counts.len());
        for (key, counts) in self.counts {
            let mut executed = counts.executed;
            if let Some(frame) = sites[key.site.index()].frame
                && let Some(&instructions) = self.executions.get(&(frame, key.address))
            {
                executed = executed.max(instructions);
            }
            branches.push(Branch {
                site: key.site,
                address: key.address,
                target_line: key.target_line,
                taken: counts.taken,
                executed,
            });
        }
        branches
    }
}
