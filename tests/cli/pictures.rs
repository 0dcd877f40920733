//! Flame graphs, the page and exports. `tests/page` drives the page in a browser.

use crate::harness::*;

#[test]
fn a_shared_callee_is_split_by_its_callers() {
    let profiler = Profiler::new();
    let folded = "main 5\nmain;heavy 1\nmain;light 1\nmain;heavy;spin 990\nmain;light;spin 10\n";
    assert_eq!(
        profiler.text("export small/siblings.callgrind --to folded"),
        folded
    );
    expect! { profiler;
        "flamegraph small/siblings.callgrind -o -" => 0,
            prints "spin (990 Ir", prints "spin (10 Ir", prints "Every stack is exact";
    }
}

#[test]
fn widths_sum_to_the_total_in_both_directions() {
    let baseline = "--baseline valgrind/shop-stacks.callgrind";
    for options in ["", "--invert", "--mine", baseline] {
        expect! { Profiler::new();
            "flamegraph valgrind/shop.callgrind {options} -o -" => 0,
                prints "all (165,056,191 Ir", prints "is an estimate";
        }
    }
}

#[test]
fn a_semicolon_does_not_split_a_frame() {
    expect! { Profiler::new(); "flamegraph small/names.callgrind -o -" => 0, prints "[u8; 32]::" }
}

#[test]
fn a_profile_without_calls_is_one_level_deep() {
    let folded =
        Profiler::new().text("export valgrind/c-3.19.cachegrind --to folded --sort D1mr -o -");
    assert!(folded.lines().count() > 10 && !folded.contains(';'));
}

#[test]
fn an_exported_run_keeps_its_lines_and_metadata() {
    let profiler = Profiler::new();
    expect! { profiler; "export before --store ../store-v1 --to callgrind -o $T/base" => 0 }
    let diff =
        profiler.json("diff $T/base before --store ../store-v1 --mine --by line --threshold 0");
    assert_has!(diff, {"rows": [], "warnings": []});
    profiler
        .run("diff $T/base 2 --store ../store-v1")
        .exits(0)
        .prints("differ in target");
}

#[test]
fn the_page_embeds_source_only_from_trusted_folders() {
    let profiler = Profiler::new();
    let secret = profiler
        .write("outside/a.rs", "secret\n")
        .path("outside/a.rs");
    let profile = format!("events: Ir\nfl={}\nfn=f\n1 5\n", secret.display());
    expect! { profiler.write("p", profile);
        "html $T/p -o -" => 0, omits "\"secret\"";
        "html $T/p -o - -I $T/outside" => 0, prints "\"secret\"";
        "html $T/p -o - --root $T/outside" => 0, prints "\"secret\"";
        "html $T/p -o - -I $T/outside --no-source" => 0, omits "\"secret\"";
    }
}

#[test]
fn a_failed_command_leaves_an_earlier_output_alone() {
    let profiler = with_profile("earlier");
    expect! { profiler; "flamegraph broken/undefined-id.callgrind -o $T/p" => 1 }
    assert_eq!(profiler.read("p"), "earlier");
}

#[test]
fn text_exports_go_to_standard_output_by_default() {
    let profiler = Profiler::new();
    for format in ["folded", "dot", "callgrind"] {
        let line = format!("export small/siblings.callgrind --to {format}");
        let expected = profiler.run(&format!("{line} -o -")).prints("heavy").stdout;
        assert_eq!(profiler.text(&line), expected);
    }
    expect! { profiler;
        "export small/siblings.callgrind --to pprof" => 2;
        "flamegraph small/siblings.callgrind" => 2;
    }
}
