//! Finds the reads and writes that a buffer would join.

use std::iter::zip;

use foldhash::HashMap;

use super::flow::Flow;
use super::marks::Marks;
use super::{Finding, MANY, Run, SEVERAL};
use crate::analysis::{Figure, Place, syscalls};
use crate::notation::{counted, separated};

const UNBUFFERED_READS: &str = "If each reads little, wrap the file in a `BufReader`.";
const UNBUFFERED_WRITES: &str = "If each writes little, wrap the file in a `BufWriter`.";
const FLUSHES: &str = "If no reader waits for each piece, flush once at the end.";
const BY_LINE: &str = "If no reader waits for each line, write to a `BufWriter` around the stream.";

pub fn find(run: &Run) -> Vec<Finding> {
    let (reads, writes) = (run.graph.calls(Marks::READ), run.graph.calls(Marks::WRITE));
    // One or two calls for each of many files cannot be joined.
    let opens: i64 = run
        .graph
        .calls(Marks::OPEN)
        .lines()
        .map(|(_, count)| count.value)
        .sum();
    let least = MANY.max(SEVERAL.saturating_mul(opens));

    let flushes = writes
        .under(Marks::FILE | Marks::STANDARD_OUTPUT)
        .under(Marks::FLUSH);
    let mut findings = Vec::new();
    for (call, flow, remedy) in [
        (
            "read",
            &reads.outside(Marks::BULK_IO).under(Marks::FILE),
            UNBUFFERED_READS,
        ),
        (
            "write",
            &writes.outside(Marks::BULK_IO).under(Marks::FILE),
            UNBUFFERED_WRITES,
        ),
        ("write", &flushes, FLUSHES),
    ] {
        for (line, count) in flow.lines().filter(|(_, count)| count.value >= least) {
            let evidence = match run.dependency(flow, line) {
                Some(name) => format!("`{name}` makes {count} `{call}` calls."),
                None => format!("{count} `{call}` calls."),
            };
            findings.push(finding(line, count.value, evidence, remedy));
        }
    }
    findings.extend(printing(
        run,
        &writes.under(Marks::STANDARD_OUTPUT),
        &flushes,
    ));
    findings
}

/// All the lines that print share one stream and one remedy, so they are one finding. Which of them
/// ends a line of output, and so makes the call, may lie deeper than the stacks reach.
fn printing(run: &Run, writes: &Flow, flushes: &Flow) -> Option<Finding> {
    // Where a buffer makes the call, the text has filled it, and the call is not small.
    let behind_buffer = writes.under(Marks::BULK_IO);
    let mut unbuffered = Vec::from_iter(writes.lines());
    unbuffered.retain(|&(line, count)| {
        2 * behind_buffer.on(line).value.max(flushes.on(line).value) <= count.value
    });
    let count: i64 = unbuffered.iter().map(|(_, count)| count.value).sum();
    if count < MANY {
        return None;
    }

    let (busiest, _) = *unbuffered
        .iter()
        .max_by_key(|(line, count)| (count.value, *line))?;
    if let Some(name) = run.dependency(writes, busiest) {
        let evidence = format!(
            "`{name}` makes {} `write` calls to print.",
            separated(count)
        );
        return Some(finding(busiest, count, evidence, BY_LINE));
    }
    // A `Display` of the user's may make the call, but the line to change is the one that prints it.
    let mut printers: HashMap<Place, i64> = HashMap::default();
    for (edge, spot) in zip(run.analysis.edges(), &run.graph.spots.of_edge) {
        if spot.marks.contains(Marks::STANDARD_OUTPUT)
            && let Some(line) = spot.place()
        {
            let cost = printers.entry(line).or_default();
            *cost = cost.saturating_add(run.analysis.call_cost(edge)[run.column]);
        }
    }
    let costliest = printers.iter().max_by_key(|&(line, cost)| (cost, line));
    let (line, most) = costliest.map_or((busiest, 0), |(&line, &cost)| (line, cost));
    let others = match printers
        .values()
        .filter(|&&cost| cost >= most / 100)
        .count()
    {
        0 | 1 => String::new(),
        lines => format!(", here and on {}", counted(lines - 1, "more line")),
    };
    let evidence = format!("Printing makes {} `write` calls{others}.", separated(count));
    Some(finding(line, count, evidence, BY_LINE))
}

fn finding(line: Place, calls: i64, evidence: String, remedy: &str) -> Finding {
    let in_kernel = calls.saturating_mul(syscalls::WEIGHT);
    Finding {
        in_kernel,
        ..Finding::new(line, Figure::new(in_kernel, true), evidence, remedy)
    }
}
