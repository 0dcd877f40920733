//! A suite as a PROFILE: one of its benchmarks, or the sum of them all.

use super::{Input, OpenError, pairing};
use crate::analysis::select::Rename;
use crate::analysis::select::pattern::{IndentedList, matching};
use crate::store::{Benchmark, Found};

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

/// The benchmark of a baseline that has become `benchmark`.
pub fn partner(
    suite: &Found,
    benchmark: &Benchmark,
    renames: &[Rename],
) -> Result<Input, OpenError> {
    let benchmarks = &suite.run.record.benchmarks;
    let [Some(index)] = pairing::pair(benchmarks, &[benchmark], renames)[..] else {
        return Err(OpenError::WhichBenchmark {
            problem: format!(
                "the baseline has no benchmark `{}`; if it had another name, give one of these ids as the baseline",
                benchmark.name
            ),
            list: list(suite, 0..benchmarks.len()),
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
    let mut inputs = Vec::new();
    for index in indexes {
        inputs.push(Input::from(Found {
            warnings: std::mem::take(&mut warnings),
            ..suite.benchmark(index)?
        }));
    }
    Ok(inputs)
}
