//! Bad input is refused quickly, and text from a profile stays text.

use std::fmt::Write as _;
use std::io::Write;

use crate::harness::*;

#[test]
fn what_is_not_a_profile_is_told_how_to_become_one() {
    let executable = std::fs::read("/bin/sh").unwrap();
    let massif = b"desc: (none)\ncmd: ./app\ntime_unit: i\n#-----------\nsnapshot=0\n";
    for input in [
        &b""[..],
        b"==12== Callgrind, a call-graph generating cache profiler\n",
        b"-----\nProfile data file 'x'\n",
        massif,
        &executable,
    ] {
        Profiler::new()
            .run_with_input("report -", input)
            .exits(1)
            .says("not a profile")
            .says("cargo profiler callgrind");
    }
}

#[test]
fn numbers_out_of_range_are_errors_with_their_line() {
    let cases = [
        (
            "fn=f\n1 9223372036854775808\n",
            "<stdin>:3: `9223372036854775808` does not fit",
        ),
        (
            "fn=f\n1 9223372036854775807\nfn=g\n1 1\n",
            "<stdin>:5: the sum of Ir overflows",
        ),
        (
            "fn=f\n5 1\n-6 1\n",
            "<stdin>:4: a relative position goes below zero",
        ),
    ];
    for (body, message) in cases {
        Profiler::new()
            .run_with_input("report -", format!("events: Ir\n{body}").as_bytes())
            .exits(1)
            .says(message);
    }
}

#[test]
fn a_huge_id_takes_no_memory() {
    Profiler::new()
        .run_with_input("report -", b"events: Ir\nfn=(4611686018427387904) f\n1 5\n")
        .exits(0)
        .prints("5  100.0%  f");
}

#[test]
fn an_endless_line_is_refused_even_in_a_small_gzip() {
    Profiler::new()
        .run("report /dev/zero")
        .exits(1)
        .says("longer than the limit of 16 MiB");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&vec![b'1'; 20 << 20]).unwrap();
    Profiler::new()
        .run_with_input("report -", &gzip.finish().unwrap())
        .exits(1)
        .says("longer than the limit");
}

#[test]
fn circular_formulas_and_huge_patterns_are_named() {
    Profiler::new()
        .run_with_input(
            "report - --sort A",
            b"event: A = B\nevent: B = A\nevents: Ir\nfn=f\n1 5\n",
        )
        .exits(1)
        .says("depends on itself");
    Profiler::new()
        .run(r"report small/siblings.callgrind --filter '(\w{999}){999}'")
        .exits(2)
        .says("larger than the limit");
}

/// Two functions at each level, which both call both at the next. The last two cost 2^60 each.
fn ladder(levels: usize) -> String {
    let mut text = "events: Ir\n".to_owned();
    for level in 1..=levels {
        for side in ['a', 'b'] {
            writeln!(text, "fn={side}{level}").unwrap();
            if level == levels {
                writeln!(text, "1 {}", 1_i64 << 60).unwrap();
                continue;
            }
            for callee in ['a', 'b'] {
                writeln!(text, "cfn={callee}{}", level + 1).unwrap();
                writeln!(text, "calls=1 1\n1 {}", 1_i64 << 59).unwrap();
            }
        }
    }
    text
}

#[test]
fn a_graph_with_countless_stacks_is_bounded_and_keeps_its_total() {
    let export = "export - --to folded --threshold 0 -o -";
    let folded = Profiler::new()
        .run_with_input(export, ladder(50).as_bytes())
        .exits(0);
    let mut total = 0;
    for line in folded.stdout.lines() {
        let (_stack, cost) = line.rsplit_once(' ').unwrap();
        total += cost.parse::<i64>().unwrap();
    }
    assert_eq!(total, 1 << 61);
}

fn has_control_character(text: &str, allowed: &str) -> bool {
    text.chars()
        .any(|character| character.is_control() && !allowed.contains(character))
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let profiler = Profiler::new();
    profiler.write("a\x07.rs", "fn \x1b[2Jf() {}\n");
    profiler.write(
        "p",
        "cmd: x \x1b[1m\nevents: I\x1br\nfl=a\x07.rs\n\
         fn=f\x1b]0;\u{9b}\r.\n1 5\ncfn=g\x08\ncalls=1 1\n1 2\n\
         fn=g\x08\n1 2\n",
    );
    // The last two are refused, with a message that quotes the profile.
    for (view, code) in [
        ("report --source", 0),
        ("report --by line", 0),
        ("annotate", 0),
        ("tree", 0),
        ("function f", 0),
        ("callers g", 0),
        ("diff $T/p", 0),
        ("function .", 1),
        ("report --sort x", 1),
    ] {
        for format in ["text", "json", "csv", "markdown"] {
            let line = format!("{view} $T/p --format {format}");
            let output = profiler.run(&line).exits(code);
            let text = output.stdout + &output.stderr;
            assert!(!has_control_character(&text, "\n"), "{line}:\n{text}");
            assert!(text.contains("\\u"), "{line} spells none out:\n{text}");
        }
    }
}

#[test]
fn pictures_hold_no_control_characters() {
    let profile = "events: Ir\x7f\nfn=victim\u{9b}\0\n1 5\n";
    for view in [
        "html",
        "flamegraph",
        "export --to folded",
        "export --to dot",
    ] {
        let picture = Profiler::new()
            .run_with_input(&format!("{view} - -o -"), profile.as_bytes())
            .exits(0)
            .prints("victim");
        assert!(!has_control_character(&picture.stdout, "\n\t"), "{view}");
    }
}

#[test]
fn formulas_markup_and_quotes_stay_text() {
    let profiler = Profiler::new();
    profiler.write(
        "p",
        "events: Ir\nfn==SUM(A1)\n1 5\nfn=</script><b x=\"\\\">&\n1 4\n",
    );
    profiler
        .run("report $T/p --format csv")
        .exits(0)
        .prints(",'=SUM(A1),");
    profiler
        .run("export $T/p --to dot -o -")
        .exits(0)
        .prints(r#"</script><b x=\"\\\">&amp;"#);
    for (view, escaped) in [("flamegraph", "&lt;b x"), ("html", "\\u003cb x")] {
        let picture = profiler.run(&format!("{view} $T/p -o -")).exits(0);
        assert!(!picture.prints(escaped).stdout.contains("<b x"), "{view}");
    }
}

#[test]
fn only_regular_files_are_read_as_source() {
    let profile =
        b"events: Ir\nfl=/dev/zero\nfn=f\n1 5\nfl=/dev/stdin\nfn=g\n1 5\nfl=/\nfn=h\n1 5\n";
    Profiler::new()
        .run_with_input("annotate -", profile)
        .exits(0)
        .prints("(source not found)");
}
