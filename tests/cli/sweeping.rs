//! Growth with input size, under the real valgrind.

use crate::harness::*;

const GROWTH: &str = "sweep --release -p lab --bin growth";

#[test]
fn known_complexities_get_their_exponents() {
    let profiler = Profiler::in_demo();
    let report = profiler.json(&format!(
        "{GROWTH} --param n=250,500,1000,2000 --parallel 2 -- {{n}}"
    ));
    for (name, expected) in [
        ("constant", 0.0),
        ("linear", 1.0),
        ("n_log_n", 1.15),
        ("quadratic", 2.0),
    ] {
        let row = row(&report, &format!("growth::{name}"));
        let exponent = row["exponent"].as_f64().unwrap();
        assert!((exponent - expected).abs() < 0.05, "{row:#}");
        assert_eq!(row["superlinear"], expected > 1.0);
    }
    assert_has!(profiler.json("sweep --from-runs --x n"), {"rows": report["rows"]});
    let chosen = profiler.json("sweep --from-runs --x n --function growth::linear");
    assert_eq!(names(&chosen), ["(total)", "growth::linear"]);
}

#[test]
fn series_get_their_own_lines_and_small_fast_growers_stand_out() {
    let profiler = Profiler::in_demo();
    let plots = "--plot $T/plot.svg --gnuplot $T/plot.gp";
    let line = format!("{GROWTH} --tool cachegrind --param n=1000,4000 --series d=20000,40000");
    let report = profiler.json(&format!("{line} {plots} -- {{n}} {{d}}"));
    let rows = rows(&report).iter();
    let quadratic = rows.filter(|row| row["name"] == "growth::quadratic");
    assert!(quadratic.map(|row| &row["series"]).eq(["20000", "40000"]));
    assert!(profiler.read("plot.svg").contains("growth::linear [40000]"));
    assert!(profiler.read("plot.gp").contains("set logscale xy"));
}

#[test]
fn one_failed_run_is_named_and_loses_no_other() {
    let line = format!("{GROWTH} --param n=10,13,20 -- {{n}}");
    let report = Profiler::in_demo().json_with_code(&line, 4);
    assert_warns(&report, "n=13");
    assert_eq!(column(&rows(&report)[0]["points"], "x"), [10, 20]);
}

#[test]
fn labels_stay_text_in_gnuplot() {
    let profiler = Profiler::in_demo();
    let line = r#"sweep --bin /bin/true --param n=1,2 --series "s=it's `id`" --gnuplot $T/plot.gp"#;
    profiler.text(&format!("{line} -- {{n}} {{s}}"));
    let script = profiler.read("plot.gp");
    assert!(script.contains("title '(total) [it''s `id`]"));
}
