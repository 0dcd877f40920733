//! Properties of the parser, over generated profiles in every spelling.

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::analysis::Analysis;
use crate::profile::{NodeId, WarningKind};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

const EVENTS: [&str; 3] = ["Ir", "Dr", "Dw"];
const NAMES: [&str; 6] = [
    "main",
    "a::f",
    "a::f'2",
    "(below main)",
    "<[u8; 2] as b::T<'x>>::g",
    "größe",
];

/// Self cost, or with a callee and a count, a call.
#[derive(Clone, Debug)]
struct Entry {
    function: usize,
    file: usize,
    line: u32,
    call: Option<(usize, i64)>,
    costs: [i64; 3],
}

#[derive(Clone, Copy, Debug, Default)]
struct Spelling {
    compress_names: bool,
    relative: bool,
    addresses: bool,
    by_callgrind: bool,
    crlf: bool,
    /// Entries in a part; 0 is all.
    part: usize,
    rotation: usize,
}

fn entries() -> impl Strategy<Value = Vec<Entry>> {
    let cost = || prop_oneof![4 => Just(0), 4 => 0..200_i64, 1 => 0..1_i64 << 40, 1 => -50..0_i64];
    let entry = (
        0..NAMES.len(),
        0..3_usize,
        0..120_u32,
        prop::option::weighted(0.2, (0..NAMES.len(), 0..9_i64)),
        [cost(), cost(), cost()],
    );
    prop::collection::vec(
        entry.prop_map(|(function, file, line, call, costs)| Entry {
            function,
            file,
            line,
            call,
            costs,
        }),
        1..80,
    )
    .prop_map(|mut entries| {
        entries
            .chunks_mut(16)
            .for_each(|chunk| chunk.sort_by_key(|entry| (entry.function, entry.file)));
        entries
    })
}

fn spellings() -> impl Strategy<Value = Spelling> {
    (any::<[bool; 5]>(), 0..30_usize, 0..3_usize).prop_map(
        |([compress_names, relative, addresses, by_callgrind, crlf], part, rotation)| Spelling {
            compress_names,
            relative,
            addresses,
            by_callgrind,
            crlf,
            part,
            rotation,
        },
    )
}

fn write(entries: &[Entry], spelling: Spelling) -> String {
    let creator = if spelling.by_callgrind {
        "callgrind-3.27.1"
    } else {
        "other"
    };
    let mut text = format!("# callgrind format\ncreator: {creator}\n");
    let mut defined = std::collections::BTreeSet::new();
    let mut name =
        |id: usize, name: String| match (spelling.compress_names, defined.insert(name.clone())) {
            (false, _) => name,
            (true, true) => format!("({id}) {name}"),
            (true, false) => format!("({id})"),
        };
    for (number, part) in entries
        .chunks(if spelling.part == 0 {
            entries.len()
        } else {
            spelling.part
        })
        .enumerate()
    {
        let order = [0, 1, 2].map(|column| (column + number + spelling.rotation) % 3);
        let positions = if spelling.addresses {
            "instr line"
        } else {
            "line"
        };
        writeln!(
            text,
            "part: {number}\npositions: {positions}\nevents: {}",
            order.map(|at| EVENTS[at]).join(" ")
        )
        .unwrap();
        let (mut place, mut base, mut totals) = (None, None::<u32>, [0; 3]);
        for entry in part {
            if place.map(|(function, _)| function) != Some(entry.function) {
                writeln!(
                    text,
                    "fl={}\nfn={}",
                    name(0, "0.rs".into()),
                    name(entry.function, NAMES[entry.function].into())
                )
                .unwrap();
            }
            if place.replace((entry.function, entry.file)) != Some((entry.function, entry.file)) {
                writeln!(
                    text,
                    "fi={}",
                    name(entry.file, format!("{}.rs", entry.file))
                )
                .unwrap();
            }
            match entry.call {
                Some((callee, count)) => {
                    writeln!(
                        text,
                        "cfi={}\ncfn={}\ncalls={count} 0",
                        name(0, "0.rs".into()),
                        name(callee, NAMES[callee].into())
                    )
                    .unwrap();
                }
                None => (0..3).for_each(|at| totals[at] += entry.costs[order[at]]),
            }
            let position = |offset: u32| match base.filter(|_| spelling.relative) {
                Some(base) if base == entry.line => "*".to_owned(),
                Some(base) => format!("{:+}", i64::from(entry.line) - i64::from(base)),
                None if offset > 0 => format!("{:#x}", offset + entry.line),
                None => entry.line.to_string(),
            };
            let address = if spelling.addresses {
                position(0x4000) + " "
            } else {
                String::new()
            };
            let counters = order.map(|at| format!(" {}", entry.costs[at])).concat();
            writeln!(
                text,
                "{address}{}{}",
                position(0),
                counters.trim_end_matches(" 0")
            )
            .unwrap();
            if entry.call.is_none() || !spelling.by_callgrind {
                base = Some(entry.line);
            }
        }
        writeln!(text, "totals: {} {} {}", totals[0], totals[1], totals[2]).unwrap();
    }
    if spelling.crlf {
        text.replace('\n', "\r\n")
    } else {
        text
    }
}

/// By function, file, line, callee and event; `calls` stands for the count.
type Facts = BTreeMap<(String, String, u32, Option<String>, String), i64>;

fn facts(profile: &Profile) -> Facts {
    let name = |node: NodeId| profile.symbols.get(profile.nodes[node].symbol).to_owned();
    let own = profile
        .sites
        .iter()
        .map(|site| (site, None, 0))
        .zip(profile.site_costs.rows());
    let calls = profile.calls.iter().map(|call| {
        (
            &profile.sites[call.site],
            Some(name(call.callee)),
            call.count,
        )
    });
    let mut facts = Facts::new();
    for ((site, callee, count), costs) in own.chain(calls.zip(profile.call_costs.rows())) {
        for (event, &cost) in profile
            .events
            .names
            .iter()
            .map(String::as_str)
            .zip(costs)
            .chain([("calls", &count)])
        {
            *facts
                .entry((
                    name(site.node),
                    profile.files.get(site.file).into(),
                    site.line,
                    callee.clone(),
                    event.into(),
                ))
                .or_default() += cost;
        }
    }
    facts.retain(|_, cost| *cost != 0);
    facts
}

fn truth(entries: &[Entry]) -> Facts {
    let mut facts = Facts::new();
    for entry in entries {
        let callee = entry.call.map(|(callee, _)| NAMES[callee].to_owned());
        for (event, cost) in EVENTS
            .into_iter()
            .zip(entry.costs)
            .chain(entry.call.map(|(_, count)| ("calls", count)))
        {
            *facts
                .entry((
                    NAMES[entry.function].into(),
                    format!("{}.rs", entry.file),
                    entry.line,
                    callee.clone(),
                    event.into(),
                ))
                .or_default() += cost;
        }
    }
    facts.retain(|_, cost| *cost != 0);
    facts
}

fn read(texts: &[&[u8]], detail: Detail, tuning: Tuning) -> Result<Profile, String> {
    let mut parser = Parser {
        tuning,
        ..Parser::new(detail)
    };
    texts
        .iter()
        .try_for_each(|text| parser.read("file", *text))
        .map_err(|error| error.to_string())?;
    Ok(parser.finish())
}

fn lines(text: &str) -> Profile {
    parse("file", text.as_bytes(), Detail::Lines).unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_spelling_gives_the_same_model(entries in entries(), spelling in spellings()) {
        let profile = lines(&write(&entries, spelling));
        prop_assert_eq!(&profile.provenance.recording.warnings, &[]);
        prop_assert_eq!(facts(&profile), truth(&entries));
    }

    #[test]
    fn reading_by_function_only_drops_the_lines(entries in entries(), spelling in spellings()) {
        let without_lines = |facts: Facts| {
            let mut sums = Facts::new();
            facts.into_iter().for_each(|((name, file, _, callee, event), cost)| *sums.entry((name, file, 0, callee, event)).or_default() += cost);
            sums.retain(|_, cost| *cost != 0);
            sums
        };
        let profile = parse("file", write(&entries, spelling).as_bytes(), Detail::Functions).unwrap();
        prop_assert_eq!(without_lines(facts(&profile)), without_lines(truth(&entries)));
    }

    #[test]
    fn merging_is_independent_of_order(one in entries(), other in entries(), spellings in [spellings(), spellings()]) {
        let (first, second) = (write(&one, spellings[0]), write(&other, spellings[1]));
        for texts in [[&first, &second], [&second, &first]] {
            let merged = read(&texts.map(|text| text.as_bytes()), Detail::Lines, Tuning::default()).unwrap();
            prop_assert_eq!(facts(&merged), truth(&[one.clone(), other.clone()].concat()));
        }
    }

    #[test]
    fn an_export_reads_back_the_same(entries in entries(), spelling in spellings()) {
        let profile = lines(&write(&entries, spelling));
        let again = lines(&crate::render::callgrind::render(&profile));
        prop_assert_eq!(facts(&again), facts(&profile));
        prop_assert_eq!(again.provenance.recording, profile.provenance.recording);
    }

    #[test]
    fn a_diff_with_itself_is_empty(entries in entries(), spellings in [spellings(), spellings()], inclusive: bool) {
        let [old, new] = spellings.map(|spelling| lines(&write(&entries, Spelling { by_callgrind: true, ..spelling })));
        let shape = crate::report::shape::Shape { threshold: Some(0.0), inclusive: inclusive && old.has_calls(), ..Default::default() };
        let diff = crate::report::diff::report(&Analysis::new(&old, None), &Analysis::new(&new, None), &shape, &[]).unwrap();
        prop_assert_eq!(&serde_json::to_value(diff).unwrap()["rows"], &serde_json::json!([]));
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn results_and_errors_ignore_threads_and_block_size(
        entries in entries(),
        spelling in spellings(),
        damage in prop::option::of((any::<prop::sample::Index>(), "[-+*0-9 x=(\n]{1,3}|9{19}")),
        (block_bytes, threads) in (1..400_usize, 1..4_usize),
        detail in prop::sample::select(vec![Detail::Functions, Detail::Lines]),
    ) {
        let mut text = write(&entries, spelling).into_bytes();
        if let Some((at, bytes)) = damage {
            let at = at.index(text.len());
            text.splice(at..=at, bytes.into_bytes());
        }
        let outcome = |tuning| read(&[&text], detail, tuning).map(|profile| (facts(&profile), profile.provenance.recording));
        prop_assert_eq!(outcome(Tuning { block_bytes, threads }), outcome(Tuning { block_bytes: 1 << 20, threads: 1 }));
    }
}

#[test]
fn a_cut_at_any_byte_is_never_silent() {
    for sample in [
        "c-jumps.callgrind",
        "c-3.19.cachegrind",
        "c-combined-dumps.callgrind",
    ] {
        let whole = std::fs::read(format!("testdata/profiles/valgrind/{sample}")).unwrap();
        let totals = parse(sample, &whole[..], Detail::Functions).unwrap().totals;
        let last_part = memchr::memmem::rfind(&whole, b"\npart:").map_or(0, |at| at + 2);
        let lengths = (last_part..last_part + 700)
            .chain((last_part..whole.len()).step_by(211))
            .chain(whole.len() - 300..whole.len());
        for length in lengths.filter(|&length| length < whole.len()) {
            if let Ok(profile) = parse(sample, &whole[..length], Detail::Functions) {
                let warns = profile
                    .provenance
                    .recording
                    .warnings
                    .iter()
                    .any(|warning| warning.kind != WarningKind::Notice);
                assert!(
                    warns || profile.totals == totals,
                    "{sample} cut to {length} bytes"
                );
            }
        }
    }
}

#[test]
fn callgrind_counts_positions_from_self_cost_lines_only() {
    let body = "events: Ir\nfl=a.c\nfn=f\n9 1\ncfn=g\ncalls=1 0\n+5 1\ncfn=g\ncalls=1 0\n-7 1\n-6 1\n+14 1\n";
    let lines_of = |creator: &str| {
        lines(&format!("creator: {creator}\n{body}"))
            .sites
            .iter()
            .map(|site| site.line)
            .collect::<Vec<_>>()
    };
    assert_eq!(lines_of("callgrind-3.27.1"), [9, 14, 2, 3, 17]);
    assert_eq!(lines_of("other"), [9, 14, 7, 1, 15]);
}
