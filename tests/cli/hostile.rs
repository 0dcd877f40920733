//! Bad input is refused quickly, and text from a profile stays text.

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
        expect! { with_profile(input); "report $T/p" => 1, says "not a profile", says "cargo profiler callgrind" }
    }
}

#[test]
fn numbers_out_of_range_are_errors_with_their_line() {
    let (largest, too_large) = (i64::MAX, 1_u64 << 63);
    for (body, message) in [
        (
            format!("1 {too_large}"),
            format!("3: `{too_large}` does not fit"),
        ),
        (
            format!("1 {largest}\nfn=g\n1 1"),
            "5: the sum of Ir overflows".to_owned(),
        ),
        (
            "5 1\n-6 1".to_owned(),
            "4: a relative position goes below zero".to_owned(),
        ),
    ] {
        let output =
            Profiler::new().run_with_input("report -", format!("events: Ir\nfn=f\n{body}\n"));
        output.exits(1).says(&format!("<stdin>:{message}"));
    }
}

#[test]
fn a_huge_id_takes_no_memory() {
    let profiler = with_profile("events: Ir\nfn=(4611686018427387904) f\n1 5\n");
    expect! { profiler; "report $T/p" => 0, prints "5  100.0%  f" }
}

#[test]
fn an_endless_line_is_refused_even_in_a_small_gzip() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&vec![b'1'; 20 << 20]).unwrap();
    expect! { with_profile(gzip.finish().unwrap());
        "report /dev/zero" => 1, says "longer than the limit of 16 MiB";
        "report $T/p" => 1, says "longer than the limit";
    }
}

#[test]
fn circular_formulas_and_huge_patterns_are_named() {
    expect! { with_profile("event: A = B\nevent: B = A\nevents: Ir\nfn=f\n1 5\n");
        "report $T/p --sort A" => 1, says "depends on itself";
        r"report $T/p --filter '(\w{{999}}){{999}}'" => 2, says "larger than the limit";
    }
}

/// Two functions at each level, which both call both at the next. The last two cost 2^60 each.
fn ladder(levels: usize) -> String {
    let (name, half) = ("f".repeat(100), 1_i64 << 59);
    let mut text = "events: Ir\n".to_owned();
    for level in 1..levels {
        for (side, callee) in [('a', 'a'), ('a', 'b'), ('b', 'a'), ('b', 'b')] {
            let next = level + 1;
            text +=
                &format!("fn={name}{side}{level}\ncfn={name}{callee}{next}\ncalls=1 1\n1 {half}\n");
        }
    }
    text + &format!(
        "fn={name}a{levels}\n1 {0}\nfn={name}b{levels}\n1 {0}\n",
        2 * half
    )
}

fn total(folded: &str) -> i64 {
    let costs = folded.lines().map(|line| line.rsplit(' ').next().unwrap());
    costs.map(|cost| cost.parse::<i64>().unwrap()).sum()
}

#[test]
fn countless_stacks_are_bounded_keep_their_total_and_say_what_was_merged() {
    let deep = with_profile(ladder(50).replace(&"f".repeat(100), ""));
    assert_eq!(
        total(&deep.text("export $T/p --to folded --threshold 0")),
        1 << 61
    );

    let profiler = with_profile(ladder(16));
    let output = profiler.run("export $T/p --to folded").exits(0);
    let folded = output
        .says("100.0% of Ir was merged into its callers")
        .stdout;
    assert!(folded.len() < 20_000_000 && total(&folded) == 1 << 61);
    expect! { profiler;
        "export --to folded small/siblings.callgrind --threshold 5" => 0, says "`--threshold 0` keeps them";
        "export --to folded small/siblings.callgrind --threshold 0" => 0, omits "merged";
    }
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
        let picture = with_profile(profile).run(&format!("{view} $T/p -o -"));
        let picture = picture.exits(0).prints("victim");
        assert!(!has_control_character(&picture.stdout, "\n\t"), "{view}");
    }
}

#[test]
fn formulas_markup_and_quotes_stay_text() {
    expect! { with_profile("events: Ir\nfn==SUM(A1)\n1 5\nfn=</script><b x=\"\\\">&\n1 4\n");
        "report $T/p --format csv" => 0, prints ",'=SUM(A1),";
        "export $T/p --to dot -o -" => 0, prints r#"</script><b x=\"\\\">&amp;"#;
        "flamegraph $T/p -o -" => 0, prints "&lt;b x", omits "<b x";
        "html $T/p -o -" => 0, prints "\\u003cb x", omits "<b x";
    }
}

#[test]
fn only_regular_files_are_read_as_source() {
    let profile =
        "events: Ir\nfl=/dev/zero\nfn=f\n1 5\nfl=/dev/stdin\nfn=g\n1 5\nfl=/\nfn=h\n1 5\n";
    let output = Profiler::new().run_with_input("annotate -", profile);
    output.exits(0).prints("(source not found)");
}
