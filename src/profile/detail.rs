//! How much of a file a command needs to have read.

/// How finely to keep positions. Coarser is faster and smaller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Only what the default report needs: the functions of a file without their chains, the lines
    /// of a saved run, and DHAT's stacks as far as the user's code.
    Overview,
    #[default]
    Functions,
    Lines,
    /// Lines, and the conditional jumps on them.
    Branches,
    /// Lines, and which addresses were executed.
    Addresses,
    /// Lines, and the cost of each instruction whose machine code a saved run holds.
    Instructions,
}

impl Detail {
    /// For a view that passes no cost from callee to caller, and so has no use for their chains.
    pub fn without_chains(self) -> Reading {
        Reading {
            detail: self,
            keeps_chains: false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub detail: Detail,
    /// Whether the nodes of one function stay apart by their callers. Without that, a file with
    /// stacks has far fewer rows, and the same figures for each function, line and call.
    pub keeps_chains: bool,
}

impl From<Detail> for Reading {
    fn from(detail: Detail) -> Self {
        Self {
            detail,
            keeps_chains: detail > Detail::Overview,
        }
    }
}
