//! What an executable's debug info said about a run, kept so that no view needs the executable.
//!
//! These types are stored in saved runs and exports: see `docs/store.md` before changing them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{DeclarationId, FileId, FrameId, MachineCode, StdChainId, StdFunctionId};

/// A function and where it is declared.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub file: FileId,
    pub line: u32,
    #[serde(default, skip_serializing_if = "ClosureKind::is_plain")]
    pub kind: ClosureKind,
}

/// Symbols call `async` blocks and the bodies of `async fn`s closures too. This tells them apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClosureKind {
    /// A real closure, or no closure at all.
    #[default]
    Plain,
    AsyncBlock,
    AsyncFn,
}

impl ClosureKind {
    fn is_plain(&self) -> bool {
        *self == Self::Plain
    }
}

/// A line of a function, which was inlined at `outer` unless that is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub function: DeclarationId,
    pub file: FileId,
    pub line: u32,
    /// This always comes earlier in the table of frames, so following it cannot loop.
    pub outer: Option<FrameId>,
    /// Std's inlined functions get no frames. An innermost frame names the one that its line
    /// called, if the instruction is in one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub std_function: Option<StdFunctionId>,
    /// The further functions of std's that the instruction is in, inside `std_function`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub std_chain: Option<StdChainId>,
}

impl Frame {
    /// How many inline frames there may be around one instruction.
    pub const MOST_NESTED: usize = 1000;
}

/// One of the user's source files as it was when the program ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceText {
    pub text: String,
    /// The file was modified after the executable was built.
    pub stale: bool,
}

/// Which functions were inlined where, and the source that they came from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inlining {
    pub declarations: Vec<Declaration>,
    pub frames: Vec<Frame>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub std_functions: Vec<String>,
    /// Each lists functions that were inlined into one another, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub std_chains: Vec<Vec<StdFunctionId>>,
    /// The declaration of each function that the profile names.
    pub declared: BTreeMap<String, DeclarationId>,
    /// The lines that have code in executed functions, run or not. Recorded with `--jumps`.
    pub code_lines: BTreeSet<(FileId, u32)>,
    pub sources: BTreeMap<FileId, SourceText>,
}

impl Inlining {
    /// `innermost`, and then each frame that it was inlined into.
    pub fn stack(&self, innermost: Option<FrameId>) -> impl Iterator<Item = &Frame> + Clone {
        std::iter::successors(innermost, |&inner| self.frames[inner].outer)
            .map(|id| &self.frames[id])
    }
}

/// The tables of an [`Inlining`] while they are being filled.
#[derive(Default)]
pub struct InliningTables {
    pub declarations: IndexSet<Declaration, RandomState>,
    pub frames: IndexSet<Frame, RandomState>,
    pub std_functions: IndexSet<String, RandomState>,
    pub std_chains: IndexSet<Vec<StdFunctionId>, RandomState>,
}

impl InliningTables {
    pub fn move_into(self, inlining: &mut Inlining) {
        inlining.declarations = self.declarations.into_iter().collect();
        inlining.frames = self.frames.into_iter().collect();
        inlining.std_functions = self.std_functions.into_iter().collect();
        inlining.std_chains = self.std_chains.into_iter().collect();
    }
}

/// An [`Inlining`] that stands without a profile: its file ids index `files`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DebugInfo {
    /// The executable, as the profile names it.
    pub object: String,
    pub files: Vec<String>,
    /// The innermost frames, sorted by address. Each holds up to the address of the next.
    pub addresses: Vec<(u64, Option<FrameId>)>,
    /// The code of each function that is a closure, or a shim that holds one, sorted by address.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closures: Vec<(Range<u64>, DeclarationId)>,
    pub inlining: Inlining,
    /// It has a file of its own, since few views need it.
    #[serde(skip)]
    pub code: Option<MachineCode>,
}
