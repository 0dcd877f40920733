//! What counts as evidence for each kind of finding, and its remedy.
//!
//! Wrong advice is worse than none, so each rule asks for more than the cost of a known function.

use std::iter::zip;

use foldhash::HashMap;

use super::marks::Marks;
use super::{Finding, MANY, Run, SEVERAL, churn, small_io};
use crate::analysis::{Figure, FunctionId, Place};
use crate::notation::separated;
use crate::profile::{Id, Kind, dhat_event};
use crate::source::paths::Origin;
use crate::source::symbol::last_word;

type Rule = (&'static str, fn(&Run) -> Vec<Finding>);

/// The most specific come first.
const OF_INSTRUCTIONS: &[Rule] = &[
    ("repeated-set-up", repeated_set_up),
    ("small-io", small_io::find),
    ("default-hasher", default_hasher),
    ("formatting", formatting),
    ("regrowth", regrowth),
    ("large-copy", large_copy),
    ("short-lived-allocation", short_lived),
    ("not-inlined", not_inlined),
    ("bounds-checks", bounds_checks),
];
const OF_THE_HEAP: &[Rule] = &[
    ("regrowth", regrowth_of_blocks),
    ("short-lived-allocation", short_lived_blocks),
];

pub const UNOPTIMISED: &str = "unoptimised";

const RESERVE: &str =
    "If you can tell the final size, start with `with_capacity`, or reuse one collection.";
const REUSE: &str = "Borrow or iterate instead, or reuse one buffer from turn to turn.";

pub fn of(run: &Run) -> &'static [Rule] {
    let profile = &run.analysis.profile;
    if profile.kind() == Kind::Heap {
        OF_THE_HEAP
    } else if is_unoptimised(run) {
        &[(UNOPTIMISED, unoptimised)]
    } else if profile.has_calls() {
        OF_INSTRUCTIONS
    } else {
        &[]
    }
}

fn is_unoptimised(run: &Run) -> bool {
    let (analysis, profile) = (run.analysis, &run.analysis.profile);
    if let Some(settings) = &profile.provenance.recording.build_settings {
        return settings.starts_with("opt-level=0");
    }
    // An optimised build never calls these.
    let mut functions = analysis.functions.ids();
    functions.any(|function| {
        let name = analysis.functions.name(function);
        name.contains("core::iter::range::Step>::forward_unchecked")
            || (name.starts_with("core::") && name.ends_with("::precondition_check"))
    })
}

fn unoptimised(run: &Run) -> Vec<Finding> {
    let costliest = run
        .cost
        .lines()
        .max_by_key(|&(place, cost)| (cost.value, place));
    vec![Finding::new(
        costliest.map_or_else(Place::default, |(place, _)| place),
        Figure::exact(run.analysis.profile.totals[run.column]),
        "This is a debug build, whose costs say little about an optimised one.".to_owned(),
        "Record it again with `--release`.",
    )]
}

fn repeated_set_up(run: &Run) -> Vec<Finding> {
    let builds = run.graph.calls(Marks::SET_UP);
    let remedy = "If it is the same each time, build it once, such as in a `LazyLock`.";
    run.findings(&run.cost.under(Marks::SET_UP), remedy, |line, _| {
        let builds = builds.on(line);
        (builds.value >= SEVERAL)
            .then(|| format!("A regex or a like object is built {builds} times."))
    })
}

fn default_hasher(run: &Run) -> Vec<Finding> {
    let in_maps = run.cost.under(Marks::MAP);
    let remedy = "If no attacker chooses the keys, use a faster hasher, such as `foldhash`.";
    run.findings(&run.cost.under(Marks::SIP_HASH), remedy, |line, cost| {
        (in_maps.on(line).value > 0).then(|| format!("SipHash takes {cost} instructions."))
    })
}

fn formatting(run: &Run) -> Vec<Finding> {
    let machinery = run
        .cost
        .outside(Marks::SINK | Marks::ALLOCATOR)
        .under(Marks::FORMAT);
    let (plain, fancy) = (
        run.cost.under(Marks::PLAIN_DISPLAY),
        run.cost.under(Marks::FANCY_DISPLAY),
    );
    let calls = run.graph.calls(Marks::FORMAT);
    let remedy =
        "Append strings as they are, with `push_str` or `write_all`, and integers with `itoa`.";
    run.findings(&machinery, remedy, |line, cost| {
        let is_plain = 10 * plain.on(line).value >= cost.value && fancy.on(line).value == 0;
        let calls = calls.on(line);
        (is_plain && calls.value >= MANY)
            .then(|| format!("`fmt` runs {calls} times for plain integers or strings."))
    })
}

fn regrowth(run: &Run) -> Vec<Finding> {
    // A vector's block is resized, and a map's is replaced and freed.
    let resizes = run
        .graph
        .calls(Marks::REALLOCATE | Marks::FREE)
        .under(Marks::GROWTH);
    let allocations = run
        .graph
        .calls(Marks::ALLOCATE | Marks::REALLOCATE)
        .under(Marks::GROWTH);
    // The buffer of `format!` or of `read_to_end` is not the user's to size.
    let cost = run
        .cost
        .under(Marks::GROWTH)
        .outside(Marks::FORMAT | Marks::BULK_IO | Marks::SET_UP);
    run.findings(&cost, RESERVE, |line, _| {
        let resizes = resizes.on(line);
        let is_repeated =
            resizes.value >= SEVERAL && 2 * resizes.value >= allocations.on(line).value;
        is_repeated.then(|| format!("A collection outgrows its block {resizes} times."))
    })
}

fn large_copy(run: &Run) -> Vec<Finding> {
    /// Copying about a kilobyte takes this many instructions.
    const LARGE: i64 = 100;
    const SHIFT: &str =
        "Use a `VecDeque` to work at the front, or `swap_remove` if the order does not matter.";
    const CLONE: &str = "If the copy is only read, borrow it, or share it with `Rc` or `Arc`.";
    const MOVE: &str =
        "If a large value is moved here, pass a reference to it, or keep it in a `Box`.";

    let cost = run.cost.under(Marks::COPY).outside(Marks::ALLOCATOR);
    let calls = run.graph.calls(Marks::COPY).outside(Marks::ALLOCATOR);
    let cases = [
        (
            cost.under(Marks::SHIFT),
            calls.under(Marks::SHIFT),
            "Shifting the other elements",
            SHIFT,
        ),
        (
            cost.under(Marks::CLONE),
            calls.under(Marks::CLONE),
            "Cloning",
            CLONE,
        ),
        (
            cost.outside(Marks::STD),
            calls.outside(Marks::STD),
            "The line",
            MOVE,
        ),
    ];
    let mut findings = Vec::new();
    for (cost, calls, what, remedy) in &cases {
        findings.extend(run.findings(cost, remedy, |line, cost| {
            let calls = calls.on(line);
            let each = cost.value.checked_div(calls.value)?;
            (each >= LARGE && calls.value >= SEVERAL).then(|| {
                format!(
                    "{what} makes {calls} copies of {} instructions each.",
                    separated(each)
                )
            })
        }));
    }
    findings
}

fn short_lived(run: &Run) -> Vec<Finding> {
    let blocks = churn::short_lived_blocks(run.graph);
    let cost = run
        .cost
        .under(Marks::ALLOCATE | Marks::FREE)
        .outside(Marks::SET_UP);
    run.findings(&cost, REUSE, |line, _| {
        Some(format!(
            "{} blocks are allocated and soon freed.",
            blocks.get(&line)?
        ))
    })
}

fn not_inlined(run: &Run) -> Vec<Finding> {
    /// Passing the arguments, the call and the return take about half as many.
    const TINY: i64 = 10;
    const REMEDY: &str =
        "Mark it `#[inline]`, in place of any `#[inline(never)]`, or build with `lto = true`.";

    let analysis = run.analysis;
    let mut calls: HashMap<(Place, FunctionId), (i64, i64)> = HashMap::default();
    for (edge, spot) in zip(analysis.edges(), &run.graph.spots.of_edge) {
        if let Some(line) = spot.place()
            && !edge.is_recursive
            && matches!(
                analysis.origin(edge.callee),
                Origin::User | Origin::Dependency
            )
        {
            let (count, cost) = calls.entry((line, edge.callee)).or_default();
            *count += edge.count;
            *cost = cost.saturating_add(analysis.call_cost(edge)[run.column]);
        }
    }
    let mut calls = Vec::from_iter(calls);
    calls.sort_by_key(|&(key, (_, cost))| (-cost, key));

    let mut findings = Vec::new();
    for ((line, callee), (count, cost)) in calls {
        if cost >= run.floor && count >= cost / TINY && is_called_by_name(run, line, callee) {
            let evidence = format!(
                "`{}` is called {} times, for {} instructions each.",
                analysis.label(callee),
                separated(count),
                cost / count.max(1)
            );
            findings.push(Finding::new(line, Figure::exact(cost), evidence, REMEDY));
        }
    }
    findings
}

/// No attribute inlines a call through `dyn`, through a pointer, or into another language.
fn is_called_by_name(run: &Run, line: Place, callee: FunctionId) -> bool {
    let name = run.analysis.functions.name(callee);
    if !name.contains("::") || name.contains(" as ") || name.contains(" for ") || name.contains('{')
    {
        return false;
    }
    let source = run.analysis.profile.inlining.sources.get(&line.file);
    let text = source.and_then(|it| it.text.lines().nth((line.line as usize).checked_sub(1)?));
    let mut words = text
        .unwrap_or_default()
        .split(|it: char| !it.is_alphanumeric() && it != '_');
    words.any(|word| word.as_bytes() == last_word(name))
}

fn bounds_checks(run: &Run) -> Vec<Finding> {
    /// A comparison and a jump.
    const EACH: i64 = 2;
    /// Of the own instructions of the function that has the loop.
    const LEAST_PERCENT: i64 = 20;
    const REMEDY: &str = "If the index runs through a range, use iterators, or cut the slices to its length before the loop.";

    let (analysis, profile, spots) = (run.analysis, &run.analysis.profile, &run.graph.spots);
    let instructions = &profile.instructions;
    let mut checks: HashMap<(Place, FunctionId), i64> = HashMap::default();
    for (listed, costs) in zip(&instructions.list, instructions.costs.rows()) {
        let spot = &spots.of_site[listed.site.index()];
        if let (Some(line), None) = (spot.place(), spot.dependency)
            && instructions.codes[listed.code]
                .bounds_checks
                .contains(&listed.address)
        {
            let host = analysis.function_at(&profile.sites[listed.site.index()]);
            *checks.entry((line, host)).or_default() += costs[run.column];
        }
    }
    let mut of_host: HashMap<FunctionId, i64> = HashMap::default();
    for (&(_, host), &count) in &checks {
        *of_host.entry(host).or_default() += count;
    }
    let mut in_tight_loops: HashMap<Place, i64> = HashMap::default();
    for ((line, host), count) in checks {
        let own = analysis
            .self_cost(host)
            .of(&profile.events.column(run.column))
            .value;
        let is_in_loop = count / SEVERAL >= analysis.calls_to(host);
        if is_in_loop && of_host[&host] >= own / 100 * LEAST_PERCENT / EACH {
            *in_tight_loops.entry(line).or_default() += count;
        }
    }

    let mut findings = Vec::new();
    for (line, count) in in_tight_loops {
        let evidence = format!(
            "{} bounds checks, in a loop that does little else.",
            separated(count)
        );
        let cost = Figure::new(count.saturating_mul(EACH), true);
        findings.push(Finding::new(line, cost, evidence, REMEDY));
    }
    findings
}

fn regrowth_of_blocks(run: &Run) -> Vec<Finding> {
    let Some([bytes, blocks]) = remarked(run, dhat_event::RESIZED) else {
        return Vec::new();
    };
    let bytes = bytes.outside(Marks::FORMAT | Marks::BULK_IO | Marks::SET_UP);
    run.findings(&bytes, RESERVE, |line, _| {
        let blocks = blocks.on(line);
        (blocks.value >= SEVERAL).then(|| format!("A collection grows through {blocks} blocks."))
    })
}

fn short_lived_blocks(run: &Run) -> Vec<Finding> {
    let Some([bytes, blocks]) = remarked(run, dhat_event::SHORT_LIVED) else {
        return Vec::new();
    };
    run.findings(&bytes.outside(Marks::SET_UP), REUSE, |line, _| {
        let blocks = blocks.on(line);
        (blocks.value >= MANY).then(|| format!("{blocks} blocks are allocated and soon freed."))
    })
}

/// The bytes and the number of the blocks that have one of DHAT's remarks.
fn remarked<'a>(run: &'a Run, remark: &str) -> Option<[super::Flow<'a>; 2]> {
    let profile = &run.analysis.profile;
    let blocks = profile.site_costs.column(profile.events.position(remark)?);
    let bytes = |site| {
        if blocks[site] > 0 {
            profile.site_costs[[site, run.column]]
        } else {
            0
        }
    };
    Some([run.graph.cost(bytes), run.graph.cost(|site| blocks[site])])
}
