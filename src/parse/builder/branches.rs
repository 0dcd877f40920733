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
    /// By the site, the address and the line that is jumped to.
    branches: IndexMap<(SiteId, u64, u32), Branch, RandomState>,
    /// How often each instruction ran, by its inline frame and address. Callgrind counts a jump's
    /// executions only in the basic blocks where it was taken at least once, so its figure can be
    /// too low. The instruction count of the jump's address is not.
    executions: HashMap<(FrameId, u64), i64>,
}

impl Branches {
    pub fn add(
        &mut self,
        site: SiteId,
        address: u64,
        jump: ConditionalJump,
    ) -> Result<(), Problem> {
        let entry = self.branches.entry((site, address, jump.target_line));
        let branch = entry.or_insert(Branch {
            site,
            address,
            target_line: jump.target_line,
            taken: 0,
            executed: 0,
        });
        branch.taken = branch.taken.saturating_add(jump.taken);
        branch.executed = branch.executed.saturating_add(jump.executed);
        limits::BRANCHES.check(self.branches.len())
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
        let mut branches: Vec<Branch> = self.branches.into_values().collect();
        for branch in &mut branches {
            if let Some(frame) = sites[branch.site.index()].frame
                && let Some(&instructions) = self.executions.get(&(frame, branch.address))
            {
                branch.executed = branch.executed.max(instructions);
            }
        }
        branches
    }
}
