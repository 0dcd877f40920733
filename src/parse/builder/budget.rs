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

/// The limit on the bytes of all names keeps these far below `u32::MAX`.
#[derive(Clone, Copy)]
struct NodeBytes {
    function_and_object: u32,
    file: u32,
    /// What callgrind appends to a function's name, as in `f'caller'main`. These chains can be
    /// most of a real profile, and views do not print them.
    caller_chain: u32,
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
        self.push_node(NodeBytes {
            function_and_object: (function.len() + object.len() - folders) as u32,
            file: file.len() as u32,
            caller_chain: (symbol.len() - function.len()) as u32,
        })
    }

    /// Adds the next node, which has the names of an earlier one.
    pub fn add_node_like(&mut self, earlier: NodeId) -> Result<(), Problem> {
        self.push_node(self.nodes[earlier])
    }

    fn push_node(&mut self, node: NodeBytes) -> Result<(), Problem> {
        self.nodes.push(node);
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
        let mut bytes = node.function_and_object as usize + file_bytes.max(node.file as usize);
        if let Some(frame) = site.frame {
            bytes = bytes.max(self.frames[frame]);
        }
        self.add_row(bytes, node.caller_chain)
    }

    pub fn add_call(&mut self, callee: NodeId) -> Result<(), Problem> {
        self.add_row(self.bytes_of_call(callee), self.nodes[callee].caller_chain)
    }

    pub fn bytes_of_call(&self, callee: NodeId) -> usize {
        let node = self.nodes[callee];
        node.function_and_object as usize + node.file as usize
    }

    fn add_row(&mut self, name_bytes: usize, chain_bytes: u32) -> Result<(), Problem> {
        self.rows += 1;
        self.repeated_name_bytes += name_bytes;
        self.repeated_chain_bytes += chain_bytes as usize;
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
