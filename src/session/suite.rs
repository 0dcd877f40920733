//! A suite as a PROFILE: one of its benchmarks, or the sum of them all.

use super::{Input, OpenError};
use crate::analysis::select::pattern::{IndentedList, matching};
use crate::notation::counted;
use crate::profile::Warning;
use crate::store::Found;

const MOST_LISTED: usize = 10;

/// The benchmark of a suite that `pattern` names. Any other input stays as it is, so that a
/// benchmark can be compared with an export of it.
pub fn pick(input: Input, pattern: &str) -> Result<Input, OpenError> {
    let suite = match &input {
        Input::Run(found) if found.run.is_suite() => found,
        Input::Run(found) if found.run.record.recording.benchmark.is_none() => {
            return Err(OpenError::NoSuite);
        }
        _ => return Ok(input),
    };
    let benchmarks = &suite.run.record.benchmarks;
    let names: Vec<&str> = benchmarks.iter().map(|each| each.name.as_str()).collect();
    let found = matching(pattern, &names, "benchmark").map_err(|_| OpenError::WhichBenchmark {
        problem: format!("no benchmark matches `{pattern}`; the suite has"),
        list: list(suite, 0..names.len()),
    })?;
    let [index] = found[..] else {
        return Err(OpenError::WhichBenchmark {
            problem: format!(
                "{} benchmarks match `{pattern}`; narrow it, or give one of these ids as the PROFILE",
                found.len()
            ),
            list: list(suite, found.into_iter()),
        });
    };
    Ok(suite.benchmark(index)?.into())
}

fn list(suite: &Found, indexes: impl ExactSizeIterator<Item = usize>) -> IndentedList {
    let more = indexes.len().saturating_sub(MOST_LISTED);
    let mut lines = Vec::new();
    for index in indexes.take(MOST_LISTED) {
        let benchmark = &suite.run.record.benchmarks[index];
        let id = suite.run.benchmark_id(index);
        lines.push(format!("{id}  {}  {}", benchmark.name, benchmark.target));
    }
    if more > 0 {
        lines.push(format!("and {more} more"));
    }
    IndentedList(lines)
}

/// Puts the runs of its benchmarks in the place of each suite.
pub fn expand(inputs: &[Input]) -> Result<Vec<Input>, OpenError> {
    let mut expanded = Vec::new();
    for input in inputs {
        match input {
            Input::Run(found) if found.run.is_suite() => expanded.extend(benchmarks_of(found)?),
            _ => expanded.push(input.clone()),
        }
    }
    Ok(expanded)
}

fn benchmarks_of(suite: &Found) -> Result<Vec<Input>, OpenError> {
    let benchmarks = &suite.run.record.benchmarks;
    let mut indexes: Vec<usize> = (0..benchmarks.len()).collect();
    indexes.retain(|&index| benchmarks[index].error.is_none());
    if indexes.is_empty() {
        // Opening it then says why it failed.
        indexes.push(0);
    }

    let mut warnings = suite.warnings.clone();
    warnings.extend(suite.run.record.recording.warnings.iter().cloned());
    if indexes.len() > 1 {
        warnings.push(Warning::notice(format!(
            "this is the sum of {}; `--benchmark NAME` picks one",
            counted(indexes.len(), "benchmark")
        )));
    }
    let mut inputs = Vec::new();
    for index in indexes {
        inputs.push(Input::from(Found {
            warnings: std::mem::take(&mut warnings),
            ..suite.benchmark(index)?
        }));
    }
    Ok(inputs)
}
