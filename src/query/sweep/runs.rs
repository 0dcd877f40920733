//! Picks the runs of a sweep: one for each size and series.

use indexmap::{IndexMap, IndexSet};

use crate::notation::counted;
use crate::profile::meta_key;
use crate::store::Run;

/// A name and the values that it takes in turn.
#[derive(Clone, Debug)]
pub struct Variable {
    pub key: String,
    pub values: Vec<String>,
}

/// Reads a size. It must be above zero, because growth is fitted on logarithmic axes.
pub fn parse_size(text: &str) -> Option<f64> {
    let size = text.replace('_', "").parse().ok()?;
    (1e-100..1e100).contains(&size).then_some(size)
}

/// One point of a sweep, before its profile is read.
pub struct PickedRun {
    pub run: Run,
    pub size: f64,
    pub series: Option<String>,
}

/// Takes the newest run for each size and series, and warns about those that it leaves out.
///
/// `runs` are oldest first. `size_key` names the metadata that holds a run's size.
pub fn pick(
    runs: Vec<Run>,
    size_key: &str,
    series: Option<&Variable>,
    warnings: &mut Vec<String>,
) -> Vec<PickedRun> {
    let mut newest: IndexMap<(u64, Option<String>), PickedRun> = IndexMap::new();
    let mut unusable = 0;
    let mut repeated = 0;
    for run in runs {
        let Some(size) = run.meta().get(size_key) else {
            continue;
        };
        if series.is_some_and(|series| !is_in_series(&run, series)) {
            continue;
        }
        let size = match parse_size(size) {
            Some(size) if run.succeeded() => size,
            _ => {
                unusable += 1;
                continue;
            }
        };
        let series = series.and_then(|series| run.meta().get(&series.key).cloned());
        let key = (size.to_bits(), series.clone());
        let older = newest.insert(key, PickedRun { run, size, series });
        repeated += usize::from(older.is_some());
    }

    if unusable > 0 {
        warnings.push(format!(
            "left out {} that failed, or whose `{size_key}` is not a number above zero",
            counted(unusable, "run")
        ));
    }
    if repeated > 0 {
        warnings.push(format!(
            "left out {} with the same `{size_key}` as a newer one; \
             tell them apart with `--series KEY` or `--where`",
            counted(repeated, "older run")
        ));
    }
    let tools: IndexSet<Option<&String>> = newest
        .values()
        .map(|picked| picked.run.meta().get(meta_key::TOOL))
        .collect();
    if tools.len() > 1 {
        let message = "these runs come from different tools, which count differently; \
                       choose one with `--where tool=callgrind`";
        warnings.push(message.to_owned());
    }
    newest.into_values().collect()
}

/// A series without values takes whichever value a run has.
fn is_in_series(run: &Run, series: &Variable) -> bool {
    match run.meta().get(&series.key) {
        Some(value) => series.values.is_empty() || series.values.contains(value),
        None => false,
    }
}
