//! Views say no more than the profile knows, and options work or say that they do not apply.

use serde_json::Value;

use crate::harness::*;

const SHOP: &str = "valgrind/shop.callgrind";

fn sum(report: &Value, cost: impl Fn(&Value) -> &Value) -> i64 {
    let costs = rows(report).iter().map(|row| cost(row).as_i64().unwrap());
    costs.sum()
}

#[test]
fn the_lines_of_a_function_sum_to_its_own_cost() {
    let profiler = Profiler::new();
    let functions = profiler.json(&format!("report {SHOP} -n 5"));
    for function in rows(&functions) {
        let name = regex::escape(function["name"].as_str().unwrap());
        let lines = profiler.json(&format!(
            "report {SHOP} --by line --threshold 0 --filter '^{name}$'"
        ));
        assert_eq!(
            function["self"]["Ir"],
            sum(&lines, |row| &row["self"]["Ir"])
        );
    }
}

#[test]
fn within_a_crate_by_line_lists_its_lines() {
    let profiler = Profiler::new();
    let lines = profiler.json(&format!(
        "report {SHOP} --by line --within app --threshold 0"
    ));
    let crates = profiler.json(&format!("report {SHOP} --by crate"));
    assert_eq!(lines["by"], "line");
    assert_eq!(
        row(&crates, "app")["self"]["Ir"],
        sum(&lines, |row| &row["self"]["Ir"])
    );
}

#[test]
fn every_root_counts() {
    let profiler = Profiler::new();
    let text = "events: Ir\nfl=/a/x.c\nfn=a\n1 1\nfl=/b/x.c\nfn=b\n1 2\nfl=/c/x.c\nfn=c\n1 4\n";
    let report = profiler
        .write("run", text)
        .json("report $T/run --mine --root /a --root /b");
    assert_eq!(names(&report), ["(not caused by your code)", "b", "a"]);
}
