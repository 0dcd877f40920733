//! Which limits hold for which benchmark.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::query::compare::limit::Limit;
use crate::record::RecordError;
use crate::record::bench::{Manifest, Table};
use crate::store::Benchmark;

#[derive(Default)]
pub struct SuiteLimits {
    /// The members' tables come before the workspace's.
    tables: Vec<Limits>,
}

/// What one table of a manifest says, or else the command line.
#[derive(Default)]
struct Limits {
    /// `None` holds for every package.
    package: Option<String>,
    for_all: Option<Vec<Limit>>,
    by_name: BTreeMap<String, Vec<Limit>>,
}

impl SuiteLimits {
    pub fn for_all(limits: Vec<Limit>) -> Self {
        let table = Limits {
            for_all: Some(limits),
            ..Limits::default()
        };
        Self {
            tables: vec![table],
        }
    }

    pub fn from_manifest(manifest: &Manifest) -> Result<Self, RecordError> {
        let mut tables = Vec::new();
        for table in &manifest.tables {
            let mut by_name = BTreeMap::new();
            for (name, benchmark) in &table.benchmarks {
                by_name.insert(name.clone(), parse(&benchmark.limits, table)?);
            }
            tables.push(Limits {
                package: table.package.clone(),
                for_all: table
                    .limits
                    .as_ref()
                    .map(|texts| parse(texts, table))
                    .transpose()?,
                by_name,
            });
        }
        Ok(Self { tables })
    }

    pub fn all(&self) -> impl Iterator<Item = &Limit> {
        let tables = self.tables.iter();
        tables.flat_map(|table| table.for_all.iter().chain(table.by_name.values()).flatten())
    }

    /// Whether the manifest has limits for just this benchmark.
    pub fn has_own(&self, benchmark: &Benchmark) -> bool {
        let mut tables = self.tables.iter();
        tables.any(|table| table.covers(benchmark) && table.by_name.contains_key(&benchmark.name))
    }

    /// Each limit, with the indexes of the benchmarks that it holds for.
    pub(super) fn each<'a>(
        &self,
        benchmarks: impl Iterator<Item = &'a Benchmark>,
    ) -> Vec<(&Limit, Vec<usize>)> {
        let mut by_text: IndexMap<String, (&Limit, Vec<usize>)> = IndexMap::new();
        for (index, benchmark) in benchmarks.enumerate() {
            for limit in self.of(benchmark) {
                by_text
                    .entry(limit.to_string())
                    .or_insert((limit, Vec::new()))
                    .1
                    .push(index);
            }
        }
        by_text.into_values().collect()
    }

    /// A benchmark's own limits replace its package's, and those replace the workspace's.
    fn of(&self, benchmark: &Benchmark) -> &[Limit] {
        let tables = self.tables.iter().filter(|table| table.covers(benchmark));
        let own = tables
            .clone()
            .find_map(|table| table.by_name.get(&benchmark.name));
        let limits = own.or_else(|| tables.clone().find_map(|table| table.for_all.as_ref()));
        limits.map_or(&[], Vec::as_slice)
    }
}

impl Limits {
    fn covers(&self, benchmark: &Benchmark) -> bool {
        self.package
            .as_ref()
            .is_none_or(|package| *package == benchmark.package)
    }
}

fn parse(texts: &[String], table: &Table) -> Result<Vec<Limit>, RecordError> {
    let mut limits = Vec::new();
    for text in texts {
        limits.push(text.parse().map_err(|error| RecordError::Manifest {
            path: table.path.clone(),
            problem: format!("the limit `{text}` is wrong; {error}"),
        })?);
    }
    Ok(limits)
}
