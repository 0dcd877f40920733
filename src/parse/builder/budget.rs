//! Measures how large a profile becomes in its views, and refuses it once that is past the limits.
//!
//! A view may have a row for every site or call, with a counter for every event and the names in
//! full. If 5,000 functions are in one file whose name takes 1 MiB, the profile holds that name
//! once, but a report of them all takes 5 GB. So each new site or call is charged its names again.

use memchr::{memchr, memrchr};

use crate::parse::error::Problem;
use crate::parse::limits;
use crate::profile::{FrameId, Id, NodeId, Site, Strings};

#[derive(Default)]
pub struct Budget {
    events: usize,
    /// The length of all the events' names, which JSON spells out in every row.
    event_name_bytes: usize,
    /// The size of each node's names.
    nodes: Vec<NodeBytes>,
    /// For each inline frame, the size of the longest names among it and the frames around it.
    frames: Vec<usize>,
    /// The number of sites and calls.
    rows: usize,
    /// The length of all distinct names. A symbol counts once for each node that has it.
    name_bytes: usize,
    /// The length of the names that all rows show.
    repeated_name_bytes: usize,
    /// The length of all rows' caller chains.
    repeated_chain_bytes: usize,
    /// Some file's apostrophes are a part of its names, so views do not drop caller chains.
    has_literal_names: bool,
}

#[derive(Clone, Copy)]
struct NodeBytes {
    function_and_object: usize,
    file: usize,
    /// What callgrind appends to a function's name, as in `f'caller'main`. These chains can be
    /// most of a real profile, and views do not print them.
    caller_chain: usize,
}

impl Budget {
    /// Adds `name` to one of the builder's tables of names.
    pub fn intern<I: Id>(&mut self, names: &mut Strings<I>, name: &str) -> Result<I, Problem> {
        let bytes_before = names.bytes();
        let id = names.intern(name)?;
        // Id 0 is for what is unknown, so a name's id is also the count of names up to it.
        limits::NAMES.check(id.index())?;
        self.add_name_bytes(names.bytes() - bytes_before)?;
        Ok(id)
    }

    pub fn add_name_bytes(&mut self, bytes: usize) -> Result<(), Problem> {
        self.name_bytes += bytes;
        limits::NAME_BYTES.check(self.name_bytes)
    }

    pub fn set_events(&mut self, names: &[String]) -> Result<(), Problem> {
        self.events = names.len();
        self.event_name_bytes = names.iter().map(String::len).sum();
        self.check()
    }

    pub fn set_literal_names(&mut self) -> Result<(), Problem> {
        self.has_literal_names = true;
        self.check()
    }

    /// Adds the next node.
    pub fn add_node(&mut self, symbol: &str, file: &str, object: &str) -> Result<(), Problem> {
        let function = without_caller_chain(symbol);
        // Views show an object without its folders.
        let folders = memrchr(b'/', object.as_bytes()).unwrap_or(0);
        self.nodes.push(NodeBytes {
            function_and_object: function.len() + object.len() - folders,
            file: file.len(),
            caller_chain: symbol.len() - function.len(),
        });
        limits::FUNCTIONS.check(self.nodes.len())?;
        self.check()
    }

    /// Adds the next inline frame, whose own names take `bytes`.
    pub fn add_frame(&mut self, bytes: usize, outer: Option<FrameId>) {
        let outer_bytes = outer.map_or(0, |outer| self.frames[outer]);
        self.frames.push(bytes.max(outer_bytes));
    }

    /// A site's row shows either its function or one of its frames, with one file.
    pub fn add_site(&mut self, site: Site, file_bytes: usize) -> Result<(), Problem> {
        let node = self.nodes[site.node];
        let mut bytes = node.function_and_object + node.file.max(file_bytes);
        if let Some(frame) = site.frame {
            bytes = bytes.max(self.frames[frame]);
        }
        self.add_row(bytes, node.caller_chain)
    }

    pub fn add_call(&mut self, callee: NodeId) -> Result<(), Problem> {
        let node = self.nodes[callee];
        self.add_row(node.function_and_object + node.file, node.caller_chain)
    }

    fn add_row(&mut self, name_bytes: usize, chain_bytes: usize) -> Result<(), Problem> {
        self.rows += 1;
        self.repeated_name_bytes += name_bytes;
        self.repeated_chain_bytes += chain_bytes;
        limits::ROWS.check(self.rows)?;
        self.check()
    }

    fn check(&self) -> Result<(), Problem> {
        limits::COUNTERS.check(self.events * (self.nodes.len() + self.rows))?;
        let mut bytes = self.repeated_name_bytes + self.rows * self.event_name_bytes;
        if self.has_literal_names {
            bytes += self.repeated_chain_bytes;
        }
        limits::REPEATED_BYTES.check(bytes)
    }
}

/// Where the first apostrophe may belong to a lifetime or a character, this keeps the whole name.
fn without_caller_chain(symbol: &str) -> &str {
    match memchr(b'\'', symbol.as_bytes()) {
        Some(at) if at > 0 && !symbol[..at].ends_with(['<', '&', ' ', '(']) => &symbol[..at],
        _ => symbol,
    }
}
