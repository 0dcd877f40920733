//! Which limits hold for which benchmark.

use std::collections::BTreeMap;

use super::limit::Limit;
use crate::store::Benchmark;

/// The members' tables come before the workspace's.
#[derive(Clone, Default)]
pub struct SuiteLimits(pub Vec<LimitTable>);

/// What one table of a manifest says, or else the command line.
#[derive(Clone, Default)]
pub struct LimitTable {
    /// `None` holds for every package.
    pub package: Option<String>,
    pub for_all: Option<Vec<Limit>>,
    pub by_name: BTreeMap<String, Vec<Limit>>,
}

impl SuiteLimits {
    pub fn for_all(limits: Vec<Limit>) -> Self {
        Self(vec![LimitTable {
            for_all: Some(limits),
            ..LimitTable::default()
        }])
    }

    fn lists(&self) -> impl Iterator<Item = &Vec<Limit>> {
        let tables = self.0.iter();
        tables.flat_map(|table| table.for_all.iter().chain(table.by_name.values()))
    }

    pub fn all(&self) -> impl Iterator<Item = &Limit> {
        self.lists().flatten()
    }

    /// With no limit at all, there is no gate.
    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    /// These stand in for the limits of a target whose benchmarks are not known.
    pub(super) fn first_list(&self) -> &[Limit] {
        let found = self.lists().find(|limits| !limits.is_empty());
        found.map_or(&[], Vec::as_slice)
    }

    /// The limits that the manifest has for just this benchmark.
    pub fn own(&self, benchmark: &Benchmark) -> Option<&Vec<Limit>> {
        let mut tables = self.covering(benchmark);
        tables.find_map(|table| table.by_name.get(&benchmark.name))
    }

    /// A benchmark's own limits replace its package's, and those replace the workspace's.
    pub fn of(&self, benchmark: &Benchmark) -> &[Limit] {
        let general = self
            .covering(benchmark)
            .find_map(|table| table.for_all.as_ref());
        self.own(benchmark).or(general).map_or(&[], Vec::as_slice)
    }

    fn covering(&self, benchmark: &Benchmark) -> impl Iterator<Item = &LimitTable> {
        self.0.iter().filter(|table| match &table.package {
            Some(package) => *package == benchmark.package,
            None => true,
        })
    }
}
