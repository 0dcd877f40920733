//! Flame graphs, the page and exports. `tests/page` drives the page in a browser.

use crate::harness::*;

#[test]
fn a_shared_callee_is_split_by_its_callers() {
    let folded = Profiler::new()
        .run("export small/siblings.callgrind --to folded -o -")
        .exits(0)
        .stdout;
    assert_eq!(
        folded,
        "main 5\nmain;heavy 1\nmain;light 1\nmain;heavy;spin 990\nmain;light;spin 10\n"
    );
    Profiler::new()
        .run("flamegraph small/siblings.callgrind -o -")
        .exits(0)
        .prints("spin (990 Ir")
        .prints("spin (10 Ir")
        .prints("Every stack is exact");
}

#[test]
fn widths_sum_to_the_total_in_both_directions() {
    for options in [
        "",
        "--invert",
        "--mine",
        "--baseline valgrind/shop-stacks.callgrind",
    ] {
        Profiler::new()
            .run(&format!(
                "flamegraph valgrind/shop.callgrind {options} -o -"
            ))
            .exits(0)
            .prints("all (165,056,191 Ir")
            .prints("is an estimate");
    }
}

#[test]
fn a_semicolon_does_not_split_a_frame() {
    Profiler::new()
        .run("flamegraph small/names.callgrind -o -")
        .exits(0)
        .prints("[u8; 32]::");
}

#[test]
fn a_profile_without_calls_is_one_level_deep() {
    let folded = Profiler::new()
        .run("export valgrind/c-3.19.cachegrind --to folded --sort D1mr -o -")
        .exits(0)
        .stdout;
    assert!(folded.lines().count() > 10 && !folded.contains(';'));
}

#[test]
fn an_exported_run_keeps_its_lines_and_metadata() {
    let profiler = Profiler::new();
    profiler
        .run("export before --store ../store-v1 --to callgrind -o $T/base")
        .exits(0);
    let diff =
        profiler.json("diff $T/base before --store ../store-v1 --mine --by line --threshold 0");
    assert!(rows(&diff).is_empty(), "{diff:#}");
    assert_eq!(diff["warnings"], serde_json::json!([]));
    profiler
        .run("diff $T/base 2 --store ../store-v1")
        .exits(0)
        .prints("differ in target");
}

#[test]
fn the_page_embeds_source_only_from_trusted_folders() {
    let profiler = Profiler::new();
    profiler.write("outside/a.rs", "the secret line\n");
    profiler.write(
        "p",
        format!(
            "events: Ir\nfl={}\nfn=f\n1 5\n",
            profiler.path("outside/a.rs").display()
        ),
    );
    for (options, is_embedded) in [
        ("", false),
        ("-I $T/outside", true),
        ("--root $T/outside", true),
        ("-I $T/outside --no-source", false),
    ] {
        let page = profiler.run(&format!("html $T/p -o - {options}")).exits(0);
        let has_secret = page.stdout.contains("the secret line");
        assert_eq!(has_secret, is_embedded, "{options}");
    }
}

#[test]
fn a_failed_command_leaves_an_earlier_output_alone() {
    let profiler = Profiler::new();
    profiler
        .write("flame.svg", "earlier")
        .run("flamegraph broken/undefined-id.callgrind -o $T/flame.svg")
        .exits(1);
    assert_eq!(profiler.read("flame.svg"), "earlier");
}

#[test]
fn text_exports_go_to_standard_output_by_default() {
    let profiler = Profiler::new();
    for format in ["folded", "dot", "callgrind"] {
        let line = format!("export small/siblings.callgrind --to {format}");
        let expected = profiler.run(&format!("{line} -o -")).prints("heavy").stdout;
        assert_eq!(profiler.run(&line).exits(0).stdout, expected);
    }
    profiler
        .run("export small/siblings.callgrind --to pprof")
        .exits(2);
    profiler.run("flamegraph small/siblings.callgrind").exits(2);
}

/// Each of 16 levels has two functions that both call both of the next, so stacks double.
fn doubling_stacks() -> String {
    let name = |level: u32, side: u32| format!("{}{level}_{side}", "f".repeat(100));
    let mut text = "events: Ir\n".to_owned();
    for level in 0..16 {
        for side in 0..2 {
            text += &format!("fn={}\n", name(level, side));
            for callee in (0..2).filter(|_| level < 15) {
                text += &format!(
                    "cfn={}\ncalls=1 1\n1 {}\n",
                    name(level + 1, callee),
                    1 << 19
                );
            }
            text += &format!("1 {}\n", if level == 15 { 1 << 20 } else { 0 });
        }
    }
    text
}

#[test]
fn folded_stacks_stay_small_and_say_what_was_merged() {
    let profiler = Profiler::new();
    profiler.write("in", doubling_stacks());
    let total = |text: &str| -> i64 {
        let costs = text.lines().map(|line| line.rsplit(' ').next().unwrap());
        costs.map(|cost| cost.parse::<i64>().unwrap()).sum()
    };

    let small = profiler
        .run("export --to folded $T/in")
        .exits(0)
        .says("100.0% of Ir was merged into its callers");
    assert!(small.stdout.len() < 20_000_000);
    assert_eq!(total(&small.stdout), 2 << 20);

    let sample = "export --to folded small/siblings.callgrind";
    profiler
        .run(&format!("{sample} --threshold 5"))
        .says("`--threshold 0` keeps them");
    let whole = profiler.run(&format!("{sample} --threshold 0")).exits(0);
    assert!(!whole.stderr.contains("merged"));
}
