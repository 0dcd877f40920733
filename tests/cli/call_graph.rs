//! Callers, trees, cycles and groups on the samples.

use crate::harness::*;

#[test]
fn stacks_make_callers_exact() {
    let report =
        Profiler::new().json("callers malloc valgrind/shop-stacks.callgrind --mine --sort calls");
    assert_has!(rows(&report)[0], {"name": "app::words::count", "calls": 50_011, "estimated": false});
    assert!(names(&report).iter().all(|name| name.starts_with("app::")));
}

#[test]
fn skipped_wrappers_are_looked_through() {
    let report = Profiler::new().json("callers spin small/siblings.callgrind --skip 'light|heavy'");
    assert_eq!(names(&report), ["main"]);
    assert_has!(rows(&report)[0], {"calls": 2, "inclusive": {"Ir": 1000}});
}

#[test]
fn a_call_site_in_inlined_code_has_the_inlined_file() {
    let report = Profiler::new().json("function main small/inline.callgrind");
    assert_has!(row(&report, "helper"), {"file": "src/util.rs", "line": 5});
}

#[test]
fn a_tree_starts_at_the_users_main_and_at_each_thread() {
    let report = Profiler::new().json("tree valgrind/shop.callgrind --depth 0");
    assert_eq!(names(&report), ["app::main", "app::words::sorted"]);
    assert_has!(rows(&report)[0], {"inclusive": {"Ir": 152_456_832}, "estimated": false});
}

#[test]
fn a_tree_shows_other_events_on_the_same_stacks() {
    let text = "events: Ir Dr\nfn=main\n1 10 1\ncfn=work\ncalls=1 1\n1 90 7\nfn=work\n1 90 7\n";
    let tree = with_profile(text).json("tree $T/p --show Dr");
    assert_has!(row(&tree, "main"), {"inclusive": {"Ir": 100, "Dr": 8}});
    assert_has!(row(&tree, "work"), {"inclusive": {"Ir": 90, "Dr": 7}});
}

#[test]
fn a_graph_without_a_root_still_has_a_tree() {
    let report = Profiler::new().json("tree small/rootless.callgrind");
    assert_eq!(names(&report), ["a", "b"]);
    assert_eq!(rows(&report)[0]["inclusive"].ir(), 30);
}

#[test]
fn a_recursive_parser_is_one_cycle_at_its_true_cost() {
    let report = Profiler::new().json("cycles valgrind/shop.callgrind --filter Parser");
    let members = ["expr", "atom", "term"].map(|name| format!("app::parser::Parser::{name}"));
    assert_has!(rows(&report)[0], {"members": members, "inclusive": {"Ir": 18_141_169}, "entries": 1});
}

#[test]
fn a_thread_does_not_put_main_in_a_cycle() {
    let report = Profiler::new().json("cycles valgrind/c-combined-threads.callgrind --threshold 0");
    let members = column(&report["rows"], "members");
    assert!(
        members
            .iter()
            .flat_map(|it| it.list())
            .all(|name| name != "main")
    );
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
