//! Growth with input size, under the real valgrind.

use serde_json::json;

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
        assert!(
            (row["exponent"].as_f64().unwrap() - expected).abs() < 0.05,
            "{row:#}"
        );
        assert_eq!(row["superlinear"], expected > 1.0);
    }
    assert_eq!(
        profiler.json("sweep --from-runs --x n")["rows"],
        report["rows"]
    );
}

#[test]
fn series_get_their_own_lines_and_small_fast_growers_stand_out() {
    let profiler = Profiler::in_demo();
    let plots = "--plot $T/plot.svg --gnuplot $T/plot.gp";
    let report = profiler
        .json(&format!("{GROWTH} --tool cachegrind --param n=1000,4000 --series d=20000,40000 {plots} -- {{n}} {{d}}"));
    let series = rows(&report)
        .iter()
        .filter(|row| row["name"] == "growth::quadratic")
        .map(|row| &row["series"]);
    assert_eq!(
        series.collect::<Vec<_>>(),
        [&json!("20000"), &json!("40000")]
    );
    assert!(
        profiler.read("plot.svg").contains("growth::linear [40000]")
            && profiler.read("plot.gp").contains("set logscale xy")
    );
}

#[test]
fn one_failed_run_is_named_and_loses_no_other() {
    let profiler = Profiler::in_demo();
    let report = profiler
        .run(&format!(
            "{GROWTH} --param n=10,13,20 --format json -- {{n}}"
        ))
        .exits(4)
        .json();
    assert!(report["warnings"][0].as_str().unwrap().contains("n=13"));
    assert_eq!(
        rows(&report)[0]["points"]
            .as_array()
            .unwrap()
            .iter()
            .map(|point| &point["x"])
            .collect::<Vec<_>>(),
        [10, 20]
    );
}

#[test]
fn labels_stay_text_in_gnuplot() {
    let profiler = Profiler::in_demo();
    profiler
        .run(r#"sweep --bin /bin/true --param n=1,2 --series "s=it's `id`" --gnuplot $T/plot.gp -- {n} {s}"#)
        .exits(0);
    assert!(
        profiler
            .read("plot.gp")
            .contains("title '(total) [it''s `id`]")
    );
}
