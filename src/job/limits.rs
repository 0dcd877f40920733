//! Which limits hold for a suite: those of the command line, or else those of the manifest.

use anyhow::{Result, bail};

use super::baseline::Baseline;
use crate::query::gate::{Limit, LimitTable, SuiteLimits};
use crate::query::warnings::ByName;
use crate::record::{Manifest, RecordError, Settings, Table};
use crate::store::Benchmark;

pub struct ChosenLimits {
    pub limits: SuiteLimits,
    pub are_the_manifests: bool,
    /// The manifest's limits, where they would hold but for `--limit`.
    overridden: SuiteLimits,
}

impl ChosenLimits {
    /// The manifest's limits hold if there is a baseline, and no `--limit` is `given`.
    pub fn new(given: &[Limit], manifest: &Manifest, baseline: &Baseline) -> Result<Self> {
        // They are read in any case, so that a mistake shows before it matters.
        let tables = manifest.tables.iter().map(read_table);
        let stated = SuiteLimits(tables.collect::<Result<_, _>>()?);
        let mut chosen = Self {
            limits: SuiteLimits::for_all(given.to_vec()),
            are_the_manifests: false,
            overridden: SuiteLimits::default(),
        };
        match baseline {
            Baseline::None => {}
            _ if given.is_empty() => (chosen.limits, chosen.are_the_manifests) = (stated, true),
            _ => chosen.overridden = stated,
        }

        for limit in chosen.limits.all() {
            limit.check()?;
            if limit.is_on_time() && !matches!(baseline, Baseline::Commit(_)) {
                bail!(
                    "`{limit}` needs both executables, and a saved suite has none; use `--against REV` \
                     in place of `--baseline`, or give a `--limit` in place of that one"
                );
            }
        }
        Ok(chosen)
    }

    /// Turns on the simulations that the limits need.
    pub fn add_events(&self, settings: &mut Settings) -> Result<(), RecordError> {
        let mut on_counts = self.limits.all().filter(|limit| !limit.is_on_time());
        on_counts.try_for_each(|limit| settings.count_event(&limit.event))
    }

    pub fn warnings(&self, benchmarks: &[Benchmark]) -> Vec<String> {
        let mut warnings = ByName::default();
        for benchmark in benchmarks {
            if self.overridden.own(benchmark).is_some() {
                let warning = "`--limit` overrides the benchmark's own limits in Cargo.toml";
                warnings.add(&benchmark.name, vec![warning.to_owned()]);
            }
            if self.limits.of(benchmark).is_empty() && !self.limits.is_empty() {
                let warning = "no limit holds, so no regression can fail the gate";
                warnings.add(&benchmark.name, vec![warning.to_owned()]);
            }
        }
        warnings.into_warnings()
    }
}

fn read_table(table: &Table) -> Result<LimitTable, RecordError> {
    let parse = |texts: &Vec<String>| -> Result<Vec<Limit>, RecordError> {
        let wrong = |text, error| table.error(format!("the limit `{text}` is wrong; {error}"));
        let limits = texts
            .iter()
            .map(|it| it.parse().map_err(|error| wrong(it, error)));
        limits.collect()
    };
    let mut limits = LimitTable {
        package: table.package.clone(),
        for_all: table.limits.as_ref().map(parse).transpose()?,
        ..LimitTable::default()
    };
    for (name, own) in &table.benchmarks {
        limits.by_name.insert(name.clone(), parse(&own.limits)?);
    }
    Ok(limits)
}
