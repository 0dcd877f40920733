//! The tables of a profile while files are added to it.

use std::collections::BTreeSet;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use ndarray::{Array1, Axis};

use super::callees::Callees;
use super::error::Problem;
use super::limits;
use super::rows::Rows;
use crate::profile::{
    Branch, Call, Declaration, Detail, Events, FileId, Frame, FrameId, Id, Inlining, Node, NodeId,
    ObjectId, Profile, Provenance, Recording, Site, SiteId, Strings, SymbolId, Warning, meta_key,
};

pub struct Builder {
    pub detail: Detail,
    pub events: Events,
    pub objects: Strings<ObjectId>,
    pub files: Strings<FileId>,
    pub symbols: Strings<SymbolId>,
    pub callees: Callees,
    pub declarations: IndexSet<Declaration, RandomState>,
    pub frames: IndexSet<Frame, RandomState>,
    /// Without `declarations` and `frames`, which are interned above until the end.
    pub inlining: Inlining,
    pub command: Option<String>,
    pub threads: BTreeSet<u32>,
    nodes: Vec<Node>,
    /// By symbol. Few symbols have a second node, and only those need hashing.
    first_nodes: Vec<Option<NodeId>>,
    other_nodes: HashMap<Node, NodeId>,
    sites: Rows<Site>,
    /// At [`Detail::Functions`], keys of `sites` have no line; each site's first one is here.
    first_lines: Vec<u32>,
    calls: Rows<(SiteId, NodeId)>,
    call_counts: Vec<i64>,
    total_calls: i64,
    magnitudes: Vec<i64>,
    /// Taken and executed, by site, address and target line.
    branches: IndexMap<(SiteId, u64, u32), (i64, i64), RandomState>,
    /// Callgrind reports a branch only for the basic blocks in which it was taken, so how often
    /// it ran is read from the instruction count of its address, where addresses are resolved.
    executions: HashMap<(FrameId, u64), i64>,
    addresses: IndexSet<(NodeId, u64), RandomState>,
    notices: Recording,
}

impl Builder {
    pub fn new(detail: Detail) -> Self {
        Self {
            detail,
            events: Events::default(),
            objects: Strings::default(),
            files: Strings::default(),
            symbols: Strings::default(),
            callees: Callees::default(),
            declarations: IndexSet::default(),
            frames: IndexSet::default(),
            inlining: Inlining::default(),
            command: None,
            threads: BTreeSet::new(),
            nodes: Vec::new(),
            first_nodes: Vec::new(),
            other_nodes: HashMap::default(),
            sites: Rows::new(),
            first_lines: Vec::new(),
            calls: Rows::new(),
            call_counts: Vec::new(),
            total_calls: 0,
            magnitudes: Vec::new(),
            branches: IndexMap::default(),
            executions: HashMap::default(),
            addresses: IndexSet::default(),
            notices: Recording::default(),
        }
    }

    /// The column of each event of an `events:` line. New events get new columns.
    pub fn columns<'a>(
        &mut self,
        names: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<Vec<usize>, Problem> {
        let distinct: BTreeSet<&str> = names.clone().collect();
        if distinct.is_empty() || distinct.len() != names.clone().count() {
            return Err(Problem::BadEvents);
        }
        let known = self.events.len();
        let column = |name: &str| {
            self.events.position(name).unwrap_or_else(|| {
                self.events.names.push(name.to_owned());
                self.events.len() - 1
            })
        };
        let columns: Vec<usize> = names.map(column).collect();
        let width = self.events.len();
        if width > limits::EVENTS {
            return Err(Problem::Limit(limits::EVENTS, "events"));
        }
        if known > 0 && (width != known || width != columns.len()) {
            self.notices.warn(Warning::notice(
                "the summed profiles record different events; an event counts only those that record it",
            ));
        }
        self.magnitudes.resize(width, 0);
        self.sites.widen(width)?;
        self.calls.widen(width)?;
        Ok(columns)
    }

    /// Takes `NAME [= formula] [: long name]`.
    pub fn describe_event(&mut self, line: &str) -> Result<(), Problem> {
        let (definition, description) = line.split_once(':').unwrap_or((line, ""));
        let (name, formula) = definition.split_once('=').unwrap_or((definition, ""));
        let (name, formula, description) = (name.trim(), formula.trim(), description.trim());
        if !formula.is_empty() {
            self.events
                .formulas
                .insert(name.to_owned(), formula.to_owned());
        }
        // The unit of `sysTime` stands only here.
        if !description.is_empty()
            && let Some(earlier) = self
                .events
                .descriptions
                .insert(name.to_owned(), description.to_owned())
            && earlier != description
        {
            let message = format!(
                "the summed profiles describe {name} differently, so its units may be mixed"
            );
            self.notices.warn(Warning::notice(message));
        }
        if self
            .events
            .formulas
            .len()
            .max(self.events.descriptions.len())
            > limits::EVENTS
        {
            return Err(Problem::Limit(limits::EVENTS, "`event:` lines"));
        }
        Ok(())
    }

    pub fn node(&mut self, node: Node) -> Result<NodeId, Problem> {
        let next = NodeId::new(self.nodes.len());
        self.first_nodes.resize(self.symbols.len(), None);
        let first = *self.first_nodes[node.symbol].get_or_insert(next);
        let id = if first == next || self.nodes[first] == node {
            first
        } else {
            *self.other_nodes.entry(node).or_insert(next)
        };
        self.nodes.extend((id == next).then_some(node));
        if self.nodes.len() > limits::NAMES {
            Err(Problem::Limit(limits::NAMES, "distinct functions"))
        } else {
            Ok(id)
        }
    }

    /// Says that the sites and calls from now on are in `node`.
    pub fn enter(&mut self, node: NodeId) -> Result<(), Problem> {
        self.callees.define(node);
        self.sites.enter(node)?;
        self.calls.enter(node)
    }

    pub fn site(&mut self, site: Site) -> Result<SiteId, Problem> {
        if self.detail > Detail::Functions {
            return self.sites.index(site).map(SiteId::new);
        }
        let index = self.sites.index(Site { line: 0, ..site })?;
        match self.first_lines.get_mut(index) {
            None => self.first_lines.push(site.line),
            Some(line @ 0) => *line = site.line,
            Some(_) => {}
        }
        Ok(SiteId::new(index))
    }

    /// Whether `cost` more of every event is sure not to overflow.
    pub fn has_room_for(&self, cost: i64) -> bool {
        self.magnitudes
            .iter()
            .max()
            .unwrap_or(&0)
            .checked_add(cost)
            .is_some_and(|sum| sum < i64::MAX)
    }

    pub fn add_cost(
        &mut self,
        site: SiteId,
        address: u64,
        columns: &[usize],
        counters: &[i64],
    ) -> Result<(), Problem> {
        let row = self.sites.row(site.index());
        for (&column, &counter) in columns.iter().zip(counters) {
            let Some(magnitude) = self.magnitudes[column].checked_add(counter.abs()) else {
                return Err(Problem::Overflow(self.events.names[column].clone()));
            };
            self.magnitudes[column] = magnitude;
            row[column] += counter;
        }
        self.note_address(site, address);
        if self.detail == Detail::Branches
            && let (Some(frame), Some(instructions)) =
                (self.sites.key(site.index()).frame, counters.first())
        {
            *self.executions.entry((frame, address)).or_default() += instructions;
        }
        Ok(())
    }

    pub fn note_address(&mut self, site: SiteId, address: u64) {
        if self.detail == Detail::Addresses {
            self.addresses
                .insert((self.sites.key(site.index()).node, address));
        }
    }

    pub fn add_call(
        &mut self,
        site: SiteId,
        callee: NodeId,
        count: i64,
        columns: &[usize],
        counters: &[i64],
    ) -> Result<(), Problem> {
        self.total_calls = self
            .total_calls
            .checked_add(count)
            .ok_or_else(|| Problem::Overflow("calls".to_owned()))?;
        let index = self.calls.index((site, callee))?;
        self.call_counts
            .resize(self.call_counts.len().max(index + 1), 0);
        self.call_counts[index] += count;
        let row = self.calls.row(index);
        for (&column, &counter) in columns.iter().zip(counters) {
            let overflow = || Problem::Overflow(self.events.names[column].clone());
            row[column] = row[column].checked_add(counter).ok_or_else(overflow)?;
        }
        Ok(())
    }

    pub fn add_branch(
        &mut self,
        site: SiteId,
        address: u64,
        target_line: u32,
        taken: i64,
        executed: i64,
    ) {
        let counts = self
            .branches
            .entry((site, address, target_line))
            .or_default();
        *counts = (
            counts.0.saturating_add(taken),
            counts.1.saturating_add(executed),
        );
    }

    pub fn finish(self, mut recording: Recording) -> Profile {
        let (nodes, renumbered) = self.callees.finish(self.nodes);
        let (sites, site_costs) = self.sites.finish();
        let mut sites: Vec<Site> = sites
            .map(|site| Site {
                node: renumbered[site.node],
                ..site
            })
            .collect();
        sites
            .iter_mut()
            .zip(self.first_lines)
            .for_each(|(site, line)| site.line = line);
        let (calls, call_costs) = self.calls.finish();
        let calls = calls.zip(self.call_counts);
        let branches =
            self.branches
                .into_iter()
                .map(|((site, address, target_line), (taken, executed))| {
                    let counted = sites[site]
                        .frame
                        .and_then(|frame| self.executions.get(&(frame, address)));
                    Branch {
                        site,
                        address,
                        target_line,
                        taken,
                        executed: executed.max(counted.copied().unwrap_or(0)),
                    }
                });
        self.notices
            .warnings
            .into_iter()
            .for_each(|warning| recording.warn(warning));
        if !self.events.has_cache() {
            // Cachegrind 3.19 describes caches that it did not simulate.
            recording.meta.remove(meta_key::CACHE);
        }
        Profile {
            calls: calls
                .map(|((site, callee), count)| Call {
                    site,
                    callee: renumbered[callee],
                    count,
                })
                .collect(),
            branches: branches.collect(),
            addresses: self
                .addresses
                .into_iter()
                .map(|(node, address)| (renumbered[node], address))
                .collect(),
            totals: site_costs.sum_axis(Axis(0)),
            magnitudes: Array1::from(self.magnitudes),
            inlining: Inlining {
                declarations: self.declarations.into_iter().collect(),
                frames: self.frames.into_iter().collect(),
                ..self.inlining
            },
            provenance: Provenance {
                recording,
                command: self.command,
                threads: self.threads.into_iter().collect(),
            },
            events: self.events,
            objects: self.objects,
            files: self.files,
            symbols: self.symbols,
            nodes,
            sites,
            site_costs,
            call_costs,
        }
    }
}
