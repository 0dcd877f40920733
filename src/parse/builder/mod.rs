//! Holds the tables of a profile while files are added to it.

mod branches;
mod budget;
mod events;
mod instructions;
mod nodes;
mod rows;

use std::collections::BTreeSet;
use std::hint::black_box;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use ndarray::Array1;

use super::error::Problem;
use crate::profile::{
    Call, CallInstruction, Detail, Events, FileId, Frame, FrameId, Id, Inlining, InliningTables,
    Node, NodeId, ObjectId, Profile, Provenance, Reading, Recording, Site, SiteId, Strings,
    SymbolId, meta_key,
};
use branches::Branches;
use budget::Budget;
use instructions::InstructionTable;
use nodes::Nodes;
use rows::Rows;

#[derive(Default)]
pub struct Builder {
    pub detail: Detail,
    /// Whether the nodes of one function stay apart by their callers.
    pub keeps_chains: bool,
    /// How many times the costs and calls of the next files count, if that is not once.
    pub weight: Option<i64>,
    pub budget: Budget,
    pub events: Events,
    pub objects: Strings<ObjectId>,
    pub files: Strings<FileId>,
    pub symbols: Strings<SymbolId>,
    pub nodes: Nodes,
    pub branches: Branches,
    pub instructions: InstructionTable,
    pub tables: InliningTables,
    /// Its own tables are empty until `finish` moves those in.
    pub inlining: Inlining,
    pub command: Option<String>,
    pub threads: BTreeSet<u32>,
    sites: Rows<Site>,
    /// At [`Detail::Functions`] the keys of `sites` all have line 0, so that a function's lines
    /// share a row. The first known line of each row is kept here.
    first_lines: Vec<u32>,
    /// By the site and the callee.
    calls: Rows<(SiteId, NodeId)>,
    /// The number of calls for each row of `calls`.
    call_counts: Vec<i64>,
    /// The sum of `call_counts`, which is kept to see that it does not overflow.
    total_calls: i64,
    /// For each event, the sum of all self costs without their signs. While this does not
    /// overflow, no sum of some of the costs can.
    magnitudes: Vec<i64>,
    /// For each event, the sum of all self costs.
    pub totals: Vec<i64>,
    addresses: IndexSet<(NodeId, u64), RandomState>,
    call_instructions: Vec<CallInstruction>,
    /// Collects the warnings that are about the sum, and not about one file.
    notices: Recording,
}

impl Builder {
    pub fn new(reading: Reading) -> Self {
        Self {
            detail: reading.detail.max(Detail::Functions),
            keeps_chains: reading.keeps_chains,
            ..Self::default()
        }
    }

    /// Finds `node`, or adds it.
    pub fn node(&mut self, node: Node) -> Result<NodeId, Problem> {
        let next = self.nodes.len();
        let id = self.nodes.intern(node);
        if id.index() < next {
            return Ok(id);
        }
        let first = self.nodes.first_of(node.symbol).unwrap_or(id);
        if first != id {
            self.budget
                .add_name_bytes(self.symbols.bytes_of(node.symbol))?;
        }
        let like = self.nodes.get(first);
        if first != id && (like.object, like.file) == (node.object, node.file) {
            self.budget.add_node_like(first)?;
        } else {
            self.charge_names(node)?;
        }
        Ok(id)
    }

    /// Adds a node even if an equal one exists, for profiles in which each node is one whole stack.
    pub fn new_node(&mut self, node: Node) -> Result<NodeId, Problem> {
        self.charge_names(node)?;
        Ok(self.nodes.push(node))
    }

    fn charge_names(&mut self, node: Node) -> Result<(), Problem> {
        let (file, object) = (self.files.get(node.file), self.objects.get(node.object));
        self.budget
            .add_node(self.symbols.get(node.symbol), file, object)
    }

    /// Reads what a call to `node` will read, so that it is in the CPU's cache by then.
    #[inline(always)]
    pub fn prefetch(&self, node: NodeId) {
        black_box(self.nodes.get(node).symbol);
        black_box(self.budget.bytes_of_call(node));
    }

    /// Does the same for functions that are named without an id. Each step needs what the one
    /// before it fetched, so each has a loop of its own.
    pub fn prefetch_symbols(&self, names: &[&str]) {
        let symbols: Vec<_> = names
            .iter()
            .filter_map(|name| self.symbols.likely_id(name))
            .collect();
        for &symbol in &symbols {
            // Slicing a text reads the bytes at its ends.
            black_box(self.symbols.get(symbol));
        }
        for symbol in symbols {
            if let Some(node) = self.nodes.first_of(symbol) {
                self.prefetch(node);
            }
        }
    }

    /// Finds `frame`, or adds it.
    pub fn frame(&mut self, frame: Frame) -> FrameId {
        let (index, is_new) = self.tables.frames.insert_full(frame);
        if is_new {
            let function = &self.tables.declarations[frame.function.index()];
            let file_bytes = self.files.bytes_of(frame.file);
            let declared_file_bytes = self.files.bytes_of(function.file);
            let bytes = function.name.len() + file_bytes.max(declared_file_bytes);
            self.budget.add_frame(bytes, frame.outer);
        }
        FrameId::new(index)
    }

    /// Says that the sites and calls from now on are in `node`.
    pub fn enter(&mut self, node: NodeId) -> Result<(), Problem> {
        self.nodes.define(node);
        self.sites.enter(node)?;
        self.calls.enter(node)
    }

    /// Finds `site`, or adds it with no cost.
    #[inline(always)]
    pub fn site(&mut self, site: Site) -> Result<SiteId, Problem> {
        if self.detail > Detail::Functions {
            return self.site_row(site).map(SiteId::new);
        }
        let row = self.site_row(Site { line: 0, ..site })?;
        if row == self.first_lines.len() {
            self.first_lines.push(site.line);
        } else if self.first_lines[row] == 0 {
            self.first_lines[row] = site.line;
        }
        Ok(SiteId::new(row))
    }

    #[inline(always)]
    fn site_row(&mut self, site: Site) -> Result<usize, Problem> {
        let next = self.sites.len();
        let row = self.sites.find_or_add(site)?;
        if row == next {
            self.budget.add_site(site, self.files.bytes_of(site.file))?;
        }
        Ok(row)
    }

    /// Whether adding `cost` to every event is sure not to overflow.
    pub fn has_room_for(&self, cost: i64) -> bool {
        let largest = self.magnitudes.iter().copied().max().unwrap_or(0);
        largest.saturating_add(cost) < i64::MAX
    }

    /// Adds self cost. `columns` says which event each of the `counters` counts.
    pub fn add_cost(
        &mut self,
        site: SiteId,
        address: u64,
        columns: &[usize],
        counters: &[i64],
    ) -> Result<(), Problem> {
        let costs = self.sites.costs_mut(site.index());
        for (&column, &counter) in columns.iter().zip(counters) {
            let Some(magnitude) = self.magnitudes[column].checked_add(counter.abs()) else {
                return Err(Problem::Overflow(self.events.names[column].clone()));
            };
            self.magnitudes[column] = magnitude;
            self.totals[column] += counter;
            costs[column] += counter;
        }
        self.add_address(site, address);
        if self.detail == Detail::Branches
            && let Some(frame) = self.sites.key(site.index()).frame
            && let Some(&instructions) = counters.first()
        {
            self.branches.add_executions(frame, address, instructions)?;
        }
        Ok(())
    }

    /// Notes that the instruction at `address` ran, if addresses are wanted.
    #[inline(always)]
    pub fn add_address(&mut self, site: SiteId, address: u64) {
        if self.detail == Detail::Addresses {
            let node = self.sites.key(site.index()).node;
            self.addresses.insert((node, address));
        }
    }

    /// Notes that the instruction at `address` made a call, if addresses are wanted.
    pub fn add_call_instruction(&mut self, site: SiteId, address: u64, callee: NodeId) {
        if self.detail == Detail::Addresses {
            self.call_instructions.push(CallInstruction {
                caller: self.sites.key(site.index()).node,
                address,
                callee,
            });
        }
    }

    /// Adds `count` calls with their inclusive cost, which is given as for [`Self::add_cost`].
    /// Returns their row.
    pub fn add_call(
        &mut self,
        site: SiteId,
        callee: NodeId,
        count: i64,
        columns: &[usize],
        counters: &[i64],
    ) -> Result<usize, Problem> {
        let Some(total_calls) = self.total_calls.checked_add(count) else {
            return Err(Problem::Overflow("calls".to_owned()));
        };
        self.total_calls = total_calls;

        let row = self.calls.find_or_add((site, callee))?;
        if row == self.call_counts.len() {
            self.budget.add_call(callee)?;
            self.call_counts.push(0);
        }
        self.call_counts[row] += count;

        let costs = self.calls.costs_mut(row);
        for (&column, &counter) in columns.iter().zip(counters) {
            let Some(sum) = costs[column].checked_add(counter) else {
                return Err(Problem::Overflow(self.events.names[column].clone()));
            };
            costs[column] = sum;
        }
        Ok(row)
    }

    pub fn finish(mut self, mut recording: Recording) -> Profile {
        self.events.kind = recording.kind;
        for warning in self.notices.warnings {
            recording.warn(warning);
        }
        // Cachegrind 3.19 describes the caches even when it did not simulate them.
        if !self.events.has_cache() {
            recording.meta.remove(meta_key::CACHE);
        }
        let provenance = Provenance {
            batch: recording.iterations(),
            recording,
            command: self.command,
            threads: self.threads.into_iter().collect(),
        };
        self.tables.move_into(&mut self.inlining);

        let (nodes, new_ids) = self.nodes.finish();
        let (mut sites, site_costs) = self.sites.finish();
        for site in &mut sites {
            site.node = new_ids[site.node];
        }
        for (site, line) in sites.iter_mut().zip(self.first_lines) {
            site.line = line;
        }
        let (call_keys, call_costs) = self.calls.finish();
        let calls = call_keys.into_iter().zip(self.call_counts);
        let calls = calls.map(|((site, callee), count)| Call {
            site,
            callee: new_ids[callee],
            count,
        });
        let addresses = self.addresses.into_iter();
        let addresses = addresses.map(|(node, address)| (new_ids[node], address));
        for call in &mut self.call_instructions {
            (call.caller, call.callee) = (new_ids[call.caller], new_ids[call.callee]);
        }
        Profile {
            instructions: self.instructions.finish(self.events.len()),
            events: self.events,
            objects: self.objects,
            files: self.files,
            symbols: self.symbols,
            nodes,
            branches: self.branches.finish(&sites),
            sites,
            totals: Array1::from(self.totals),
            site_costs,
            calls: calls.collect(),
            call_costs,
            magnitudes: Array1::from(self.magnitudes),
            addresses: addresses.collect(),
            call_instructions: self.call_instructions,
            inlining: self.inlining,
            provenance,
        }
    }
}
