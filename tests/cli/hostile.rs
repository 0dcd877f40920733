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

#[test]
fn a_graph_with_countless_stacks_is_bounded_and_keeps_its_total() {
    let (mut text, levels) = ("events: Ir\n".to_owned(), 50);
    for (level, side) in (0..levels).flat_map(|level| [(level, 'a'), (level, 'b')]) {
        writeln!(
            text,
            "fn={side}{level}\n1 {}",
            if level + 1 == levels { 1_i64 << 60 } else { 0 }
        )
        .unwrap();
        for callee in ['a', 'b'].into_iter().filter(|_| level + 1 < levels) {
            writeln!(
                text,
                "cfn={callee}{}\ncalls=1 1\n1 {}",
                level + 1,
                1_i64 << 59
            )
            .unwrap();
        }
    }
    let folded = Profiler::new()
        .run_with_input("export - --to folded --threshold 0 -o -", text.as_bytes())
        .exits(0)
        .stdout;
    assert_eq!(
        folded
            .lines()
            .map(|line| line.rsplit(' ').next().unwrap().parse::<i64>().unwrap())
            .sum::<i64>(),
        1 << 61
    );
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let profiler = Profiler::new();
    profiler.write("a\x07.rs", "fn \x1b[2Jf() {}\n");
    profiler.write("p", "cmd: x \x1b[1m\nevents: I\x1br\nfl=a\x07.rs\nfn=f\x1b]0;\u{9b}\r.\n1 5\ncfn=g\x08\ncalls=1 1\n1 2\nfn=g\x08\n1 2\n");
    for view in [
        "report --source",
        "report --by line",
        "annotate",
        "tree",
        "function f",
        "callers g",
        "function .",
        "report --sort x",
        "diff $T/p",
    ] {
        for format in ["text", "json", "csv", "markdown"] {
            let Output { stdout, stderr, .. } =
                profiler.run(&format!("{view} $T/p --format {format}"));
            assert!(
                !(stdout + &stderr)
                    .contains(|character: char| character.is_control() && character != '\n'),
                "{view} as {format}"
            );
        }
    }
}

#[test]
fn pictures_hold_no_control_characters() {
    for view in [
        "html",
        "flamegraph",
        "export --to folded",
        "export --to dot",
    ] {
        let text = Profiler::new()
            .run_with_input(
                &format!("{view} - -o -"),
                "events: Ir\x7f\nfn=f\u{9b}\0\n1 5\n".as_bytes(),
            )
            .exits(0)
            .stdout;
        assert!(
            !text.contains(|character: char| character.is_control() && !"\n\t".contains(character)),
            "{view}"
        );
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
        .prints(",'=SUM(A1),");
    profiler
        .run("export $T/p --to dot -o -")
        .prints(r#"</script><b x=\"\\\">&amp;"#);
    for picture in ["flamegraph", "html"] {
        assert!(
            !profiler
                .run(&format!("{picture} $T/p -o -"))
                .exits(0)
                .stdout
                .contains("<b x")
        );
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
