//! The model: what a profile says, with nothing folded or interpreted yet.
//!
//! Cost is spent at [`Site`]s, each in one [`Node`] of the call graph, and [`Call`]s lead from a
//! site to a node. Row `i` of a cost matrix belongs to site or call `i`, column `j` to event `j`.

mod capabilities;
mod chain;
mod circumstances;
mod detail;
mod events;
mod formulas;
mod glossary;
mod ids;
mod inlining;
mod instructions;
mod kind;
mod ledger;
mod matrix;
mod provenance;
mod strings;

use ndarray::{Array1, Array2};

pub use capabilities::Capabilities;
pub use chain::Chain;
pub use circumstances::{Circumstances, RunOption, Selected};
pub use detail::{Detail, Reading};
pub use events::{EventError, Events, Measure, needs_branch_sim, needs_cache_sim, needs_dhat};
pub(crate) use ids::id;
pub use ids::{
    DeclarationId, FileId, FrameId, Id, NodeId, ObjectId, SiteId, StdChainId, StdFunctionId,
    SymbolId,
};
pub use inlining::{
    ClosureKind, DebugInfo, Declaration, Frame, Inlining, InliningTables, SourceText,
};
pub use instructions::{Instruction, InstructionCall, Instructions, MachineCode};
pub use kind::{Kind, dhat_event};
pub use ledger::{Ledger, LedgerLine};
pub use matrix::{add_costs, add_row, scatter_add};
pub use provenance::{
    ALLOCATIONS, INSTRUCTIONS, Iteration, Meta, Provenance, Recording, SYSCALLS, TIMED_REGION,
    VALGRINDS_SYSCALLS, Warning, WarningKind, meta_key,
};
pub use strings::{Strings, UNKNOWN};

/// The root of the stacks that DHAT did not record to their end.
pub const CUT_STACK: &str = "(stack cut short)";

/// A function as the producer names it: `f`, `f'2` and `f'caller` are three nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub object: ObjectId,
    /// The source file of its first instruction. Cachegrind does not say which that is.
    pub file: FileId,
    pub symbol: SymbolId,
    /// The callers, if there are too many to keep in the symbol.
    pub chain: Option<Chain>,
    /// Valgrind takes all the closures of a function for one, and all instances of a shim such as
    /// `call_mut`. In our own runs, each is a node of its own, with the closure that it is or holds.
    pub closure: Option<DeclarationId>,
}

/// A place in a node where cost is spent or a call is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub node: NodeId,
    pub file: FileId,
    /// This is 0 if it is unknown. At [`Detail::Functions`], a site stands for all of a node's
    /// lines in one file, and this is the first of them.
    pub line: u32,
    pub thread: u32,
    /// The innermost inline frame, where the recording resolved the address.
    pub frame: Option<FrameId>,
}

/// All the calls from one site to one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub site: SiteId,
    pub callee: NodeId,
    pub count: i64,
}

/// An instruction that made a call, and not one that was only waiting for its call to return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallInstruction {
    pub caller: NodeId,
    pub address: u64,
    pub callee: NodeId,
}

/// A conditional jump that was taken at least once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    pub site: SiteId,
    /// This and `target_line` tell the branches of one line apart. It is 0 if not recorded.
    pub address: u64,
    pub target_line: u32,
    pub taken: i64,
    pub executed: i64,
}

/// The derived events that sum up a simulation of the caches.
pub const CACHE_SUMS: [&str; 3] = ["L1m", "LLm", "CEst"];

#[derive(Debug)]
pub struct Profile {
    pub events: Events,
    pub objects: Strings<ObjectId>,
    pub files: Strings<FileId>,
    pub symbols: Strings<SymbolId>,
    pub nodes: Vec<Node>,
    /// The sites, in the order of their first appearance.
    pub sites: Vec<Site>,
    /// The self cost of each site. The parser has checked that no sum of these can overflow.
    pub site_costs: Array2<i64>,
    /// The parser has checked that the sum of all their counts does not overflow.
    pub calls: Vec<Call>,
    /// The inclusive cost of each call. A recursive call counts the same work once for each level,
    /// so these can exceed the total, and sums of them must saturate.
    pub call_costs: Array2<i64>,
    /// The column sums of `site_costs`.
    pub totals: Array1<i64>,
    /// The same sums with the signs dropped, since a difference of profiles has negative costs.
    /// The cost of no part of the program is further from zero than these.
    pub magnitudes: Array1<i64>,
    /// This is empty unless the profile was read at [`Detail::Branches`].
    pub branches: Vec<Branch>,
    /// The instructions that ran. This is empty unless it was read at [`Detail::Addresses`].
    pub addresses: Vec<(NodeId, u64)>,
    /// This too is empty unless the profile was read at [`Detail::Addresses`].
    pub call_instructions: Vec<CallInstruction>,
    /// This is empty unless the profile was read at [`Detail::Instructions`].
    pub instructions: Instructions,
    pub inlining: Inlining,
    pub provenance: Provenance,
}

impl Profile {
    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn remove_calls(&mut self) {
        let no_costs = Array2::zeros((0, self.call_costs.ncols()));
        self.calls.clear();
        self.call_costs = no_costs.clone();
        self.call_instructions.clear();
        self.instructions.calls.clear();
        self.instructions.call_costs = no_costs;
    }

    pub fn kind(&self) -> Kind {
        self.events.kind
    }

    pub fn capabilities(&self) -> Capabilities {
        self.kind().capabilities()
    }

    pub fn has_call_counts(&self) -> bool {
        self.has_calls() && self.capabilities().counts_calls
    }

    /// Whether a cost in std's inlined code can be charged to the user's line that caused it.
    pub fn sees_through_inlining(&self) -> bool {
        self.capabilities().whole_stacks || self.has_frames()
    }

    /// Whether costs can be traced through inlining. That takes a run that we recorded, read at
    /// [`Detail::Lines`] or finer.
    pub fn has_frames(&self) -> bool {
        !self.inlining.frames.is_empty() && self.sites.iter().any(|site| site.frame.is_some())
    }

    pub fn tells_closures_apart(&self) -> bool {
        self.nodes.iter().any(|node| node.closure.is_some())
    }

    pub fn is_empty(&self) -> bool {
        self.magnitudes.iter().all(|&cost| cost == 0)
    }

    /// The recorded or derived event of this name, in any letter case.
    pub fn measure(&self, name: &str) -> Result<Measure, EventError> {
        self.events.measure(name, &self.magnitudes)
    }

    /// The named event, or the first.
    pub fn measure_or_first(&self, name: Option<&str>) -> Result<Measure, EventError> {
        match name {
            Some(name) => self.measure(name),
            None => Ok(self.events.column(0)),
        }
    }

    /// The recorded events, and then the sums of misses where there are any to sum.
    pub fn measures_to_choose_from(&self) -> Vec<Measure> {
        let mut measures = self.events.recorded();
        if self.events.has_cache() {
            measures.extend(CACHE_SUMS.iter().filter_map(|name| self.measure(name).ok()));
        }
        measures
    }

    pub fn total(&self, measure: &Measure) -> i64 {
        measure.of(self.totals.view())
    }
}
