//! Says in a sentence where a row's figures could be misread, and what to do next.

use indexmap::IndexMap;

use super::{BenchmarkRow, Figures};
use crate::analysis::timing::TimeChange;
use crate::notation::separated;
use crate::profile::INSTRUCTIONS;

/// A first iteration costs much more if it is past both of these.
const COLD_FACTOR: f64 = 1.5;
const COLD_INSTRUCTIONS: i64 = 1000;
/// A change lies inside the allocator if that has this share of it.
const ALLOCATORS_SHARE: f64 = 0.8;
/// Counts within the first fraction are much the same. Past the second, a change is clear.
const SAME: f64 = 0.02;
const CLEAR: f64 = 0.05;
const MOST_NAMED: usize = 3;

const IN_ALLOCATOR: &str = "the change lies inside `malloc` and `free`, with the same number of \
    allocations. The sizes of the blocks or their order changed; `cargo profiler heap` shows them.";

const IN_KERNEL: &str = "most of the time goes on system calls, whose length no count shows. Gate that \
    with `--limit time=5%`, or their number with `--limit syscalls=0%`.";

pub fn about(rows: &[BenchmarkRow]) -> Vec<String> {
    let mut labels: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for row in rows {
        let in_allocator = lies_in_allocator(row).then_some(IN_ALLOCATOR);
        let in_kernel = row.is_mostly_in_kernel().then_some(IN_KERNEL);
        for sentence in [disagreement(row), in_allocator, in_kernel]
            .into_iter()
            .flatten()
        {
            labels.entry(sentence).or_default().push(&row.label);
        }
    }
    let mut notes = Vec::new();
    for (sentence, labels) in labels {
        notes.push(format!("In {}, {sentence}", listed(&labels)));
    }
    notes.extend(about_first_iterations(rows));
    notes
}

fn listed(labels: &[&str]) -> String {
    let (named, others) = labels.split_at(labels.len().min(MOST_NAMED));
    match others.len() {
        0 => format!("`{}`", named.join("`, `")),
        more => format!("`{}` and {more} more", named.join("`, `")),
    }
}

fn instructions(side: &Option<Figures>) -> Option<i64> {
    Some(side.as_ref()?.mean(INSTRUCTIONS)?.rounded())
}

fn about_first_iterations(rows: &[BenchmarkRow]) -> Option<String> {
    let mut costly = Vec::new();
    for row in rows {
        if let (Some(first), Some(steady)) = (instructions(&row.first), instructions(&row.new))
            && first as f64 > COLD_FACTOR * steady as f64
            && first - steady > COLD_INSTRUCTIONS
        {
            costly.push((first - steady, first, &row.label));
        }
    }
    let (_, first, label) = costly.iter().max()?;
    let others = match costly.len() - 1 {
        0 => String::new(),
        more => format!(" The same holds for {more} more."),
    };
    Some(format!(
        "The first iteration of `{label}` costs much more: {} instructions.{others} \
         `--cold` shows and gates first iterations.",
        separated(*first)
    ))
}

fn lies_in_allocator(row: &BenchmarkRow) -> bool {
    let (Some(old), Some(new)) = (&row.old, &row.new) else {
        return false;
    };
    let growth = instructions(&row.new).unwrap_or(0) - instructions(&row.old).unwrap_or(0);
    let share = (new.in_allocator - old.in_allocator) as f64 / growth as f64;
    growth != 0
        && old.totals.allocations.is_some()
        && old.totals.allocations == new.totals.allocations
        && share >= ALLOCATORS_SHARE
}

fn disagreement(row: &BenchmarkRow) -> Option<&'static str> {
    let count = instructions(&row.new)? as f64 / instructions(&row.old)? as f64 - 1.0;
    disagreement_between(count, row.timing?.change?)
}

/// `count` is the change in instructions, as a fraction.
fn disagreement_between(count: f64, time: TimeChange) -> Option<&'static str> {
    let (is_slower, is_faster) = (time.low > CLEAR, time.high < -CLEAR);
    let sentence = if is_slower && count < -SAME {
        "the code is slower with fewer instructions. Trust the clock; `--cache-sim` may show why."
    } else if is_slower && count <= SAME {
        "the code is slower with the same instructions. `--cache-sim` may show why. If not, it may \
         be the layout of the code: try again with `RUSTFLAGS=-Cllvm-args=-align-all-functions=6`."
    } else if is_faster && count > SAME {
        "the code is faster with more instructions. Trust the clock, and gate it with `time=5%`."
    } else if is_faster && count >= -SAME {
        "the code is faster with the same instructions. That may be the layout of the code, which \
         the next edit can undo; `--cache-sim` shows whether it is memory."
    } else if count > CLEAR && time.high < count / 3.0 {
        "the clock shows little of the added instructions. Trust the clock, and gate it with \
         `time=5%`."
    } else if count < -CLEAR && time.low > count / 3.0 {
        "the clock shows little of the saved instructions. `--cache-sim` may show what the code \
         waits for."
    } else {
        return None;
    };
    Some(sentence)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_narrow_interval_can_contradict_a_count() {
        let say = |count, median: f64, margin: f64| {
            let (low, high) = (median - margin, median + margin);
            disagreement_between(count, TimeChange { median, low, high }).unwrap_or_default()
        };
        assert!(say(0.0, 0.22, 0.02).contains("slower with the same"));
        assert!(say(-0.246, -0.03, 0.02).contains("little of the saved"));
        assert!(say(0.07, -0.187, 0.01).contains("faster with more"));
        assert_eq!(
            [
                say(0.14, 0.12, 0.02),
                say(0.0, 0.22, 0.2),
                say(0.14, 0.0, 0.1)
            ],
            [""; 3]
        );
    }
}
