//! When the gate passes, when it fails, and when it gives no verdict.

use super::limit::Bound;
use super::*;

use crate::parse::parse;
use crate::profile::Detail;
use crate::session::Session;

/// A profile in which each function has only its own cost.
fn profile(functions: &[(&str, i64)]) -> Session {
    let mut text = "events: Ir\nfl=a.rs\n".to_owned();
    for (name, cost) in functions {
        text += &format!("fn={name}\n1 {cost}\n");
    }
    Session::new(parse("test", text.as_bytes(), Detail::Lines).unwrap())
}

fn gate_of(limit: &str) -> Gate {
    Gate {
        limits: vec![limit.parse().unwrap()],
        ..Gate::default()
    }
}

fn judge(limit: &str, old: &[(&str, i64)], new: &[(&str, i64)]) -> Judgement {
    gate_of(limit).judge(Some(&profile(old)), &profile(new))
}

fn breaches(limit: &str, old: &[(&str, i64)], new: &[(&str, i64)]) -> Vec<String> {
    let violations = judge(limit, old, new).unwrap().violations.into_iter();
    violations.map(|violation| violation.message).collect()
}

fn refusal(judgement: Judgement) -> String {
    match judgement {
        Ok(verdict) => {
            assert_eq!(verdict.status(), Status::NoVerdict);
            verdict.why_unchecked().to_string()
        }
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_limit_is_read_with_its_floor_and_pattern() {
    let limit: Limit = "Ir=1_000,floor=50@a=b".parse().unwrap();
    assert_eq!((limit.bound, limit.floor), (Bound::Ceiling(1000), Some(50)));
    assert_eq!(limit.pattern.as_deref(), Some("a=b"));
    for wrong in [
        "Ir",
        "=2%",
        "Ir=",
        "Ir=2%@",
        "Ir=inf%",
        "Ir=1.5",
        "Ir=2%,floor=",
    ] {
        assert!(wrong.parse::<Limit>().is_err(), "{wrong}");
    }
}

#[test]
fn a_cost_exactly_on_its_limit_passes() {
    assert!(breaches("Ir=0.1%", &[("f", 1000)], &[("f", 1001)]).is_empty());
    assert!(breaches("Ir=1001", &[("f", 1000)], &[("f", 1001)]).is_empty());
    assert_eq!(
        breaches("Ir=0.1%", &[("f", 1000)], &[("f", 1002)]),
        ["total Ir went from 1,000 to 1,002 (+0.20%), past the limit of 0.1%"]
    );
}

#[test]
fn a_pattern_is_checked_on_each_function_above_the_floor_and_the_worst_comes_first() {
    let old = [("p_a", 100), ("p_b", 100), ("p_tiny", 1), ("other", 1)];
    let new = [("p_a", 150), ("p_b", 300), ("p_tiny", 9), ("other", 900)];
    let verdict = judge("Ir=5%,floor=10@^p_", &old, &new).unwrap();
    let names: Vec<_> = verdict
        .violations
        .into_iter()
        .map(|each| each.name.unwrap())
        .collect();
    assert_eq!(names, ["p_b", "p_a"]);
}

#[test]
fn a_cost_that_collapses_passes_with_a_warning() {
    let verdict = judge("Ir=2%", &[("f", 1000)], &[("f", 499)]).unwrap();
    assert!(verdict.violations.is_empty());
    assert!(verdict.warnings[0].contains("collapsed from 1,000 to 499"));
}

#[test]
fn what_cannot_be_checked_gets_no_verdict() {
    let (one, other) = ([("f", 5)], [("g", 5)]);
    assert!(refusal(judge("Ir=2%", &one, &[("f", 0)])).contains("the run is empty"));
    assert!(refusal(judge("Ir=2%", &[("f", 0)], &one)).contains("the baseline is empty"));
    assert!(refusal(judge("Ir=2%@f", &one, &other)).contains("in the baseline but not in the run"));
    assert!(refusal(judge("allocations=0%", &one, &one)).contains("needs calls"));
    assert!(refusal(gate_of("Ir=2%").judge(None, &profile(&one))).contains("needs a baseline"));
}
