//! Callers, trees, cycles and groups on the samples.

use serde_json::json;

use crate::harness::*;

#[test]
fn stacks_make_callers_exact() {
    let report =
        Profiler::new().json("callers malloc valgrind/shop-stacks.callgrind --mine --sort calls");
    let first = &rows(&report)[0];
    assert_eq!(
        (&first["name"], &first["calls"], &first["estimated"]),
        (&json!("app::words::count"), &json!(50_011), &json!(false))
    );
    assert!(names(&report).iter().all(|name| name.starts_with("app::")));
}

#[test]
fn skipped_wrappers_are_looked_through() {
    let report = Profiler::new().json("callers spin small/siblings.callgrind --skip 'light|heavy'");
    assert_eq!(names(&report), ["main"]);
    assert_eq!(
        (
            &rows(&report)[0]["calls"],
            &rows(&report)[0]["inclusive"]["Ir"]
        ),
        (&json!(2), &json!(1000))
    );
}

#[test]
fn a_call_site_in_inlined_code_has_the_inlined_file() {
    let report = Profiler::new().json("function main small/inline.callgrind");
    assert_eq!(
        (
            &row(&report, "helper")["file"],
            &row(&report, "helper")["line"]
        ),
        (&json!("src/util.rs"), &json!(5))
    );
}

#[test]
fn a_tree_starts_at_the_users_main_and_at_each_thread() {
    let report = Profiler::new().json("tree valgrind/shop.callgrind --depth 0");
    assert_eq!(names(&report), ["app::main", "app::words::sorted"]);
    assert_eq!(
        (
            &rows(&report)[0]["inclusive"]["Ir"],
            &rows(&report)[0]["estimated"]
        ),
        (&json!(152_456_832), &json!(false))
    );
}

#[test]
fn a_graph_without_a_root_still_has_a_tree() {
    let report = Profiler::new().json("tree small/rootless.callgrind");
    assert_eq!(
        (names(&report), &rows(&report)[0]["inclusive"]["Ir"]),
        (vec!["a", "b"], &json!(30))
    );
}

#[test]
fn a_recursive_parser_is_one_cycle_at_its_true_cost() {
    let report = Profiler::new().json("cycles valgrind/shop.callgrind --filter Parser");
    let cycle = &rows(&report)[0];
    assert_eq!(
        cycle["members"],
        json!([
            "app::parser::Parser::expr",
            "app::parser::Parser::atom",
            "app::parser::Parser::term"
        ])
    );
    assert_eq!(
        (&cycle["inclusive"]["Ir"], &cycle["entries"]),
        (&json!(18_141_169), &json!(1))
    );
}

#[test]
fn a_thread_does_not_put_main_in_a_cycle() {
    let report = Profiler::new().json("cycles valgrind/c-combined-threads.callgrind --threshold 0");
    assert!(rows(&report).iter().all(|cycle| {
        !cycle["members"]
            .as_array()
            .unwrap()
            .contains(&json!("main"))
    }));
}

#[test]
fn every_grouping_adds_up() {
    for by in [
        "function", "line", "file", "type", "module", "crate", "object", "thread", "cycle",
    ] {
        for sample in [
            "shop.callgrind",
            "shop.callgrind --mine",
            "shop-before.cachegrind --mine",
            "c-cache-sim.callgrind --mine",
            "c-cg_diff.cachegrind",
        ] {
            assert_adds_up(&Profiler::new().json(&format!("report --by {by} valgrind/{sample}")));
        }
    }
}
