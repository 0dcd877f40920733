//! A suite is not one profile: its page, and what the other views compare.

use serde_json::Value;

use crate::harness::*;
use crate::project::Project;

/// Suite 1 has `one` and `two`. In suite 2, `one` is four times as slow, and `two` has become `tone`.
fn changed() -> Project {
    let project = Project::spinning("");
    project.run("bench --lib").exits(0);
    project.edit("src/lib.rs", "spin(1000); // one", "spin(4000); // one");
    project.edit("src/lib.rs", "fn two", "fn tone");
    project.run("bench --lib").exits(0);
    project
}

fn data_of(page: &str, id: &str) -> Value {
    let (_, rest) = page.split_once(&format!(r#"id="{id}">"#)).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn only_benchmarks_that_both_sides_have_are_compared() {
    let project = changed();
    let alone = project.json("diff 1/1 2/1", 0);
    for line in [
        "diff 1 2",
        "diff 1 2/1",
        "diff 1/1 2",
        "report 2/1 --baseline 1",
        "diff 1 2 --benchmark one",
    ] {
        let diff = project.json(line, 0);
        assert_eq!(
            (&diff["old"], &diff["new"]),
            (&alone["old"], &alone["new"]),
            "{line}"
        );
    }
    project
        .run("diff 1 2")
        .prints("`two` is left out")
        .prints("`tone` is left out");
    let ambiguous = project
        .run("report --baseline 1 --benchmark o")
        .exits(1)
        .says("2/2  tone");
    assert!(!ambiguous.stderr.contains("1/1"));
    project
        .run("report 2/2 --baseline 1")
        .exits(1)
        .says("no benchmark `tone`");
    project.run("diff 1 2/2 --rename s/two/tone/").exits(0);
}

#[test]
fn the_page_has_the_verdict_and_each_benchmarks_own_baseline() {
    let project = changed();
    let page = project
        .run("bench --lib --against HEAD --limit Ir=2% --format html")
        .exits(3)
        .stdout;
    let verdict = &data_of(&page, "suite")["blocks"][0]["text"];
    assert!(
        verdict
            .as_str()
            .unwrap()
            .starts_with("Failed: 2 benchmarks")
    );

    let (one, tone) = (data_of(&page, "benchmark-0"), data_of(&page, "benchmark-1"));
    let alone = project.json("diff 1/1 2/1", 0);
    assert_eq!(one["title"], "one");
    assert_eq!(one["diff"]["totals"]["before"][0], alone["old"]["Ir"]);
    assert!(
        !one["explained"][0]["assembly"]
            .as_array()
            .unwrap()
            .is_empty()
    );
    assert_eq!(tone["diff"], Value::Null);
    project
        .run("report --format html")
        .exits(2)
        .says("cargo profiler html");
}

#[test]
fn a_call_that_was_under_way_does_not_get_the_whole_cost() {
    let manifest = "[package]\nname = 'app'\nedition = '2024'\n";
    let source = "use std::hint::black_box;
#[inline(never)]
fn spin() { (0..black_box(1000)).for_each(|step| _ = black_box(step)) }
#[inline(never)]
fn outer() { spin(); black_box(()); }
fn main() { outer(); black_box(()); }
";
    let project = Project::with_files(&[("Cargo.toml", manifest), ("src/main.rs", source)]);
    project.run("callgrind --release --only spin").exits(0);
    let function = project.json("function app::main --threshold 0", 0);
    assert_eq!(labelled(&function, "app::outer")["inclusive"]["Ir"], 0);
    assert_eq!(names(&project.json("tree", 0)), ["app::spin"]);
    project
        .run("tree --all")
        .prints("app::outer  (already under way)");
}
