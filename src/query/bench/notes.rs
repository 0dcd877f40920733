//! Says in a sentence where a row's figures could be misread, and what to do next.

use indexmap::IndexMap;

use super::{BenchmarkRow, Figures};
use crate::notation::separated;
use crate::profile::INSTRUCTIONS;
use crate::query::clock::Disagreement;

/// A first iteration costs much more if it is past both of these.
const COLD_FACTOR: f64 = 1.5;
const COLD_INSTRUCTIONS: i64 = 1000;
/// A change lies inside the allocator if that has this share of it.
const ALLOCATORS_SHARE: f64 = 0.8;
const MOST_NAMED: usize = 3;

const IN_ALLOCATOR: &str = "the change lies inside `malloc` and `free`, with the same number of \
    allocations. The sizes of the blocks or their order changed; `cargo profiler heap` shows them.";

const IN_KERNEL: &str = "most of the time goes on system calls, whose length no count shows. Gate that \
    with `--limit time=5%`, or their number with `--limit syscalls=0%`.";

pub fn about(rows: &[BenchmarkRow]) -> Vec<String> {
    let mut labels: IndexMap<String, Vec<&str>> = IndexMap::new();
    for row in rows {
        let in_allocator = lies_in_allocator(row).then(|| IN_ALLOCATOR.to_owned());
        let in_kernel =
            (row.is_mostly_in_kernel && row.timing.is_none()).then(|| IN_KERNEL.to_owned());
        let disagreement = row.disagreement.map(Disagreement::sentences);
        for sentence in [disagreement, in_allocator, in_kernel]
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
