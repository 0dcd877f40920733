//! A suite is not one profile: its page, and what the other views compare.

use serde_json::Value;

use crate::harness::*;
use crate::project::*;

/// Suite 1 has `one` and `two`. In suite 2, `one` is four times as slow, and `two` has become `tone`.
/// The result also has the page of the gate between them.
fn changed() -> (Profiler, String) {
    let project = spinning();
    project.set_body("one", "spin(4000)");
    project.edit("src/lib.rs", "fn two", "fn tone");
    let output = project.run("bench --lib --against HEAD --limit Ir=2% --format html");
    (project, output.exits(3).stdout)
}

fn data_of(page: &str, id: &str) -> Value {
    let (_, rest) = page.split_once(&format!(r#"id="{id}">"#)).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn only_benchmarks_that_both_sides_have_are_compared_unless_a_rename_pairs_them() {
    let (project, _) = changed();
    let alone = project.json("diff 1/1 2/1");
    for line in [
        "diff 1 2",
        "diff 1 2/1",
        "diff 1/1 2",
        "report 2/1 --baseline 1",
        "diff 1 2 --benchmark one",
    ] {
        assert_has!(project.json(line), {"old": alone["old"], "new": alone["new"]});
    }
    let rename = "--rename 's,^two$,tone,'";
    expect! { project;
        "diff 1 2" => 0, prints "`two` is left out", prints "`tone` is left out";
        "report --baseline 1 --benchmark o" => 1, says "2/2  tone", omits "1/1";
        "report 2/2 --baseline 1" => 1, says "no benchmark `tone`";
        "diff 1 2/2 {rename}" => 0;
    }

    project.set_body("one", "spin(1000)");
    project.set_body("two", "spin(2000)");
    let gate = "bench --lib --baseline 1 --limit Ir=2%";
    expect! { project; "{gate}" => 0, prints "{rename}"; "diff 1 --limit Ir=2% {rename}" => 3 }
    let suite = project.json_with_code(&format!("{gate} {rename}"), 3);
    assert_eq!(column(&suite["violations"], "benchmark"), ["tone"]);
    assert_has!(suite, {"removed": [], "warnings": []});
}

#[test]
fn the_page_has_the_verdict_and_each_benchmarks_own_baseline() {
    let (project, page) = changed();
    let verdict = &data_of(&page, "suite")["blocks"][0]["text"];
    assert!(verdict.text().starts_with("Failed: 2 benchmarks"));

    let (one, tone) = (data_of(&page, "benchmark-0"), data_of(&page, "benchmark-1"));
    let alone = project.json("diff 1/1 2/1");
    assert_eq!(one["title"], "one");
    assert_eq!(one["diff"]["totals"]["before"][0], alone["old"]["Ir"]);
    assert!(!one["explained"][0]["assembly"].list().is_empty());
    assert_eq!(tone["diff"], Value::Null);
    expect! { project; "report --format html" => 2, says "cargo profiler html" }
}

#[test]
fn a_call_that_was_under_way_does_not_get_the_whole_cost() {
    let source = "use std::hint::black_box;
#[inline(never)]
fn spin() { (0..black_box(1000)).for_each(|step| _ = black_box(step)) }
#[inline(never)]
fn outer() { spin(); black_box(()); }
fn main() { outer(); black_box(()); }
";
    let project = with_main(source);
    expect! { project; "callgrind --release --only spin" => 0 }
    let function = project.json("function app::main --threshold 0");
    assert_eq!(labelled(&function, "app::outer")["inclusive"]["Ir"], 0);
    assert_eq!(names(&project.json("tree")), ["app::spin"]);
    expect! { project; "tree --all" => 0, prints "app::outer  (already under way)" }
}
