//! What a line calls when several functions hold it, as with inlined code and closures.

use super::*;
use crate::analysis::code::{attribution, lines};

/// What the calls on line 7 add to its self cost.
fn callees_of_shared_line(functions: &[&str]) -> Figure {
    let text = format!("events: Ir\nfl=a.rs\n{}", functions.concat());
    let (analysis, ir) = analyse(parse("run", text.as_bytes(), Detail::Lines).unwrap());
    let attribution = attribution::Attribution::as_recorded(&analysis);
    let lines = lines::collect(&analysis, &attribution, 1, |_, _| Some(0)).remove(0);
    let (_, line) = lines.iter().find(|(place, _)| place.line == 7).unwrap();
    line.callees.of(&ir)
}

fn call(caller: &str, line: u32, callee: &str, cost: i64) -> String {
    format!("fn={caller}\n{line} 1\ncfn={callee}\ncalls=1 1\n{line} {cost}\n")
}

fn leaf(name: &str, cost: i64) -> String {
    format!("fn={name}\n1 {cost}\n")
}

#[test]
fn a_cheap_caller_does_not_lower_what_others_call() {
    let through_drop = |name: &str, cost: i64| {
        format!(
            "fn={name}\n7 1\ncfn=drop\ncalls=1 1\n7 {cost}\n\
             fn=drop\ncfn={name}'2\ncalls=1 9\n1 {cost}\n\
             fn={name}'2\n9 {cost}\n"
        )
    };
    let (big, small) = (&through_drop("big", 900), &through_drop("small", 10));
    assert_eq!(callees_of_shared_line(&[big, small]), Figure::exact(910));
    assert_eq!(callees_of_shared_line(&[small, big]), Figure::exact(910));
}

#[test]
fn calls_that_do_not_lead_to_each_other_are_summed_exactly() {
    let one = &(call("a", 7, "x", 30) + &leaf("x", 30));
    let other = &(call("b", 7, "y", 12) + &leaf("y", 12));
    assert_eq!(callees_of_shared_line(&[one, other]), Figure::exact(42));
    assert_eq!(callees_of_shared_line(&[other, one]), Figure::exact(42));
}

#[test]
fn a_function_called_both_beside_and_inside_another_call_counts_once() {
    let functions: [&str; 5] = [
        &call("main", 7, "compare", 5),
        &call("main", 7, "sort", 102),
        &call("sort", 2, "closure", 101),
        &call("closure", 7, "compare", 100),
        &leaf("compare", 105),
    ];
    // The closure's one instruction is in the line's self cost.
    assert_eq!(callees_of_shared_line(&functions), Figure::exact(106));
}

#[test]
fn a_call_far_inside_another_counts_once() {
    const DEPTH: i64 = 5000;
    let mut text = call("main", 7, "f0", 101 + DEPTH);
    for level in 0..DEPTH {
        let (caller, callee) = (format!("f{level}"), format!("f{}", level + 1));
        text += &call(&caller, 2, &callee, 100 + DEPTH - level);
    }
    text += &call(&format!("f{DEPTH}"), 7, "compare", 100);
    assert_eq!(
        callees_of_shared_line(&[&text, &leaf("compare", 100)]),
        Figure::exact(100 + DEPTH)
    );
}

#[test]
fn a_function_that_runs_both_inside_and_outside_the_line_is_divided_by_its_callers() {
    // A quarter of `host`, and so of its 80 on the line, runs outside `main`'s call on the line.
    let functions: [&str; 4] = [
        &call("main", 7, "host", 75),
        &call("main", 8, "host", 25),
        &(leaf("host", 20) + &call("host", 7, "work", 79)),
        &leaf("work", 79),
    ];
    let (with_callees, own) = (1 + 75 + 20, 2);
    assert_eq!(
        callees_of_shared_line(&functions),
        Figure::new(with_callees - own, true)
    );
}
