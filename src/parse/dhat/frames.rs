//! Turns one of DHAT's stacks into the frames that a profile shows.
//!
//! The allocator is dropped, and so are the frames of std and the system that lead to it. The cost
//! so lands on the line that asked for the memory. Further out, std's inlined functions are dropped
//! as in any profile. Everyone else's are frames like any other, since no call is counted.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::entries::Entry;
use crate::parse::builder::Builder;
use crate::parse::debug_info::FrameIndex;
use crate::parse::error::Problem;
use crate::profile::{CUT_STACK, DeclarationId, Detail, FileId, Id, Node, UNKNOWN};
use crate::source::paths::{Origin, classify, file_name, is_system_object};
use crate::source::rust_path::{RustPath, is_std_crate};
use crate::source::symbol::{is_allocator_shim, is_closure, is_closure_shim, normalise};

/// The library with which our own runs replace jemalloc and mimalloc.
pub const REPLACED_ALLOCATORS: &str = "allocators.so";
/// How the names start of the functions at which a whole stack ends.
const ROOTS: [&str; 8] = [
    "main",
    "(below main)",
    "_start",
    "_dl_",
    "clone",
    "__clone",
    "start_thread",
    "__libc_start",
];

/// A line of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    /// An index into [`Frames::functions`].
    pub function: u32,
    pub file: FileId,
    pub line: u32,
    /// This is 0 unless addresses were asked for.
    pub address: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Allocator,
    /// Std's or the system's.
    Library,
    /// The user's, with a line.
    Users,
    Other,
}

#[derive(Clone, Copy)]
pub struct Frame {
    /// An index into [`Frames::lines`].
    pub line: u32,
    role: Role,
    is_closure_shim: bool,
}

/// What one entry of the file's table stands for.
struct TableEntry {
    address: u64,
    frame: Frame,
    is_root: bool,
    /// What the run's own debug info has at the address, which has fuller names than DHAT.
    resolved: Vec<Frame>,
}

pub struct Frames<'a> {
    pub functions: IndexSet<Node, RandomState>,
    pub lines: IndexSet<Line, RandomState>,
    known: Vec<TableEntry>,
    /// If set, a stack ends at its first line that is under these roots.
    overview_of: Option<&'a [String]>,
    keeps_addresses: bool,
}

/// The frames of one stack, innermost first.
#[derive(Default)]
pub struct Unwound {
    pub frames: Vec<Frame>,
    /// How many frames DHAT counted, which leaves out the inlined ones.
    pub depth: usize,
    pub reaches_root: bool,
}

impl<'a> Frames<'a> {
    pub fn new(
        entries: &[Entry],
        index: &FrameIndex,
        overview_of: Option<&'a [String]>,
        builder: &mut Builder,
    ) -> Result<Self, Problem> {
        let mut frames = Self {
            functions: IndexSet::default(),
            lines: IndexSet::default(),
            known: Vec::with_capacity(entries.len()),
            overview_of,
            keeps_addresses: builder.detail == Detail::Addresses,
        };
        let is_rust = entries
            .iter()
            .any(|entry| entry.name.starts_with("std::rt::lang_start"));
        for entry in entries {
            let spelled = Entry {
                name: &normalise(entry.name),
                path: entry.path.as_ref().into(),
                ..*entry
            };
            let mut known = TableEntry {
                address: entry.address,
                is_root: is_root(spelled.name, entry.object),
                frame: frames.intern(&spelled, None, builder)?,
                resolved: frames.resolve(entry.address, index, builder)?,
            };
            // The compiler writes a `main` of its own, which only starts the runtime.
            if is_rust && entry.path == UNKNOWN && ROOTS.contains(&entry.name) {
                known.frame.role = Role::Library;
            }
            frames.known.push(known);
        }
        Ok(frames)
    }

    fn resolve(
        &mut self,
        address: u64,
        index: &FrameIndex,
        builder: &mut Builder,
    ) -> Result<Vec<Frame>, Problem> {
        let mut resolved = Vec::new();
        let mut next = index.at_address(address);
        while let Some(frame) = next.map(|id| builder.tables.frames[id.index()]) {
            let declaration = &builder.tables.declarations[frame.function.index()];
            let name = declaration.name.clone();
            let path = builder.files.get(frame.file).to_owned();
            let spelled = Entry {
                path: path.into(),
                line: frame.line,
                address,
                ..Entry::named(&name)
            };
            let closure = is_closure(&name).then_some(frame.function);
            resolved.push(self.intern(&spelled, closure, builder)?);
            next = frame.outer;
        }
        Ok(resolved)
    }

    fn intern(
        &mut self,
        spelled: &Entry,
        closure: Option<DeclarationId>,
        builder: &mut Builder,
    ) -> Result<Frame, Problem> {
        let budget = &mut builder.budget;
        let file = budget.intern(&mut builder.files, &spelled.path)?;
        let function = Node {
            object: budget.intern(&mut builder.objects, spelled.object)?,
            // Only bare names need their file to be told apart.
            file: if spelled.name.contains("::") {
                FileId::UNKNOWN
            } else {
                file
            },
            symbol: budget.intern(&mut builder.symbols, spelled.name)?,
            chain: None,
            closure,
        };
        let line = Line {
            function: self.functions.insert_full(function).0 as u32,
            file,
            line: spelled.line,
            address: if self.keeps_addresses {
                spelled.address
            } else {
                0
            },
        };
        Ok(Frame {
            line: self.lines.insert_full(line).0 as u32,
            role: role(spelled, self.overview_of.unwrap_or_default()),
            is_closure_shim: is_closure_shim(spelled.name),
        })
    }

    /// The frame above the stacks that were cut short.
    pub fn cut_marker(&mut self, builder: &mut Builder) -> Result<Frame, Problem> {
        self.intern(&Entry::named(CUT_STACK), None, builder)
    }

    /// Takes indexes into the file's table, innermost first.
    pub fn unwind(&self, indexes: &[u32], unwound: &mut Unwound) -> Result<(), Problem> {
        unwound.frames.clear();
        unwound.depth = 0;
        let mut rest = indexes;
        while !rest.is_empty() {
            let (call, outer) = rest.split_at(self.length_of_call(rest)?);
            self.add_call(call, &mut unwound.frames);
            unwound.depth += 1;
            rest = outer;
        }
        unwound.reaches_root = indexes
            .last()
            .is_none_or(|&last| self.known[last as usize].is_root);
        if !self.keeps_addresses {
            drop_allocator(&mut unwound.frames);
        }
        Ok(())
    }

    /// Shortens a stack to what the default report needs of it. Returns whether it did.
    pub fn shorten(&self, frames: &mut Vec<Frame>) -> bool {
        if self.overview_of.is_some()
            && let Some(index) = frames.iter().position(|frame| frame.role == Role::Users)
        {
            frames.truncate(index + 1);
            return true;
        }
        false
    }

    /// How many of the first entries are one real frame: the function, after those inlined into it.
    fn length_of_call(&self, indexes: &[u32]) -> Result<usize, Problem> {
        let address_of = |index: u32| match self.known.get(index as usize) {
            Some(known) => Ok(known.address),
            None => Err(Problem::BadDhat(format!("there is no frame {index}"))),
        };
        let address = address_of(indexes[0])?;
        let mut length = 1;
        for &index in &indexes[1..] {
            // In direct recursion, the same entries come again at the same address.
            if address == 0 || index == indexes[0] || address_of(index)? != address {
                break;
            }
            length += 1;
        }
        Ok(length)
    }

    fn add_call(&self, indexes: &[u32], frames: &mut Vec<Frame>) {
        let Some((&last, inlined)) = indexes.split_last() else {
            return;
        };
        let function = &self.known[last as usize];
        if !function.resolved.is_empty() {
            let resolved = function.resolved.iter();
            frames.extend(resolved.filter(|frame| !frame.is_closure_shim));
            return;
        }
        let inlined = inlined
            .iter()
            .map(|&index| self.known[index as usize].frame);
        frames.extend(inlined.filter(|frame| frame.role != Role::Library));
        if !function.frame.is_closure_shim || self.keeps_addresses {
            frames.push(function.frame);
        }
    }
}

/// Leaves at least one frame, if there is any.
fn drop_allocator(frames: &mut Vec<Frame>) {
    let allocator = frames
        .iter()
        .rposition(|frame| frame.role == Role::Allocator);
    let first_caller = allocator.map_or(0, |index| index + 1);
    let first_outside =
        (first_caller..frames.len()).find(|&index| frames[index].role != Role::Library);
    // What the runtime allocates for itself stays with the runtime.
    let start = first_outside.unwrap_or(first_caller);
    frames.drain(..start.min(frames.len().saturating_sub(1)));
}

fn role(frame: &Entry, roots: &[String]) -> Role {
    let object = file_name(frame.object);
    let is_preloaded = object.starts_with("vgpreload_") || object == REPLACED_ALLOCATORS;
    let is_replacement = file_name(&frame.path).starts_with("vg_replace_");
    if is_preloaded
        || is_replacement
        || is_allocator_shim(frame.name)
        || frame.name.contains("GlobalAlloc")
    {
        return Role::Allocator;
    }
    match classify(&frame.path, roots).0 {
        Origin::Std | Origin::System => Role::Library,
        Origin::User if frame.line > 0 => Role::Users,
        Origin::Unknown if is_system_object(frame.object) || has_std_name(frame.name) => {
            Role::Library
        }
        // The compiler gives some of std's code the crate's own file, with line 0.
        Origin::User if has_std_name(frame.name) => Role::Library,
        Origin::User | Origin::Dependency | Origin::Unknown => Role::Other,
    }
}

fn has_std_name(name: &str) -> bool {
    RustPath::parse(name).is_some_and(|path| is_std_crate(path.krate()))
}

/// The dhat crate ends its stacks at the program's `main`, or where a thread starts.
fn is_root(name: &str, object: &str) -> bool {
    ROOTS
        .iter()
        .any(|root| name.starts_with(root) && !name.contains("::"))
        || name.ends_with("::main")
        || name.ends_with("thread_start")
        || file_name(object).starts_with("ld-")
}
