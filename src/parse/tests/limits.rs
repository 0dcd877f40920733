//! A profile at a limit is read, and one past it is refused.

use std::fmt::Write;

use super::read_all;
use crate::parse::Tuning;
use crate::parse::limits::{self, Limit};
use crate::profile::Detail;

const MEBIBYTE: usize = 1 << 20;

fn refusal(text: &str) -> Option<String> {
    read_all(&[text.as_bytes()], Detail::Lines, Tuning::default()).err()
}

#[track_caller]
fn assert_refused(text: &str, limit: Limit) {
    let message = refusal(text).expect("the profile is past a limit");
    let expected = format!("the limit of {} {};", limit.most, limit.what);
    assert!(message.contains(&expected), "{message}");
}

/// Checks that `text` is read, but not with `one_more` after it.
#[track_caller]
fn assert_at_limit(text: &str, one_more: &str, limit: Limit) {
    assert_eq!(refusal(text), None);
    assert_refused(&format!("{text}{one_more}"), limit);
}

/// Repeats `template`, with the numbers from 1 to `count` in place of its `#`.
fn numbered(template: &str, count: usize) -> String {
    let (before, after) = template.split_once('#').unwrap();
    let mut text = String::new();
    for number in 1..=count {
        write!(text, "{before}{number}{after}").unwrap();
    }
    text
}

#[test]
fn names_are_counted_without_the_unknown_one() {
    let names = numbered("fl=#\n", limits::NAMES.most);
    let text = format!("events: Ir\n{names}fl=???\nfl=1\n");
    assert_at_limit(&text, "fl=another\n", limits::NAMES);
}

#[test]
fn absent_counters_count() {
    let events = numbered(" e#", 125);
    let lines = numbered("# 1\n", limits::COUNTERS.most / 125 - 1);
    let text = format!("events:{events}\nfn=f\n{lines}");
    assert_at_limit(&text, "0 1\n", limits::COUNTERS);
}

#[test]
fn events_that_come_late_count_for_the_earlier_rows() {
    let text = format!(
        "events: e1\nfn=f\n{}events:{}\n",
        numbered("# 1\n", 400_000),
        numbered(" e#", 128)
    );
    assert_refused(&text, limits::COUNTERS);
}

#[test]
fn a_long_name_counts_wherever_it_is_repeated() {
    let long = "x".repeat(MEBIBYTE);
    let functions = numbered("fn=f#\n1 1\n", 600);
    let lines = numbered("# 1\n", 600);
    let calls = numbered("calls=1 1\n# 1\n", 600);
    for body in [
        format!("fl={long}\n{functions}"),
        format!("ob={long}\n{functions}"),
        format!("fn={long}\n{lines}"),
        format!("fn=f\nfi={long}\n{lines}"),
        format!("fn=f\ncfn={long}\n{calls}"),
        format!("fn=f<'a, {long}>\n{lines}"),
    ] {
        assert_refused(&format!("events: Ir\n{body}"), limits::REPEATED_BYTES);
    }
}

#[test]
fn a_long_name_counts_in_an_inline_frame() {
    let details = serde_json::json!({
        "recording": crate::profile::Recording::default(),
        "debug": {
            "object": "", "files": ["a.rs"], "addresses": [],
            "inlining": {
                "declarations": [{"name": "x".repeat(MEBIBYTE), "file": 0, "line": 1}],
                "frames": [{"function": 0, "file": 0, "line": 1, "outer": null}],
                "declared": {}, "code_lines": [], "sources": {},
            },
        },
    });
    let lines = numbered("# 1\n", 600);
    let text = format!("# cargo-profiler export 1\n#: {details}\n#:\nevents: Ir\nfn=f\n#@0\n");
    assert_refused(&(text + &lines), limits::REPEATED_BYTES);
}

#[test]
fn a_caller_chain_counts_only_where_views_would_print_it() {
    let chain = "x".repeat(MEBIBYTE);
    let text = format!("events: Ir\nfn=f'{chain}\n{}", numbered("# 1\n", 600));
    assert_at_limit(&text, "creator: yappi\n", limits::REPEATED_BYTES);
}

#[test]
fn a_symbol_counts_for_each_function_that_has_it() {
    let chain = "x".repeat(MEBIBYTE);
    let namesakes = numbered("fl=#\nfn=(1)\n1 1\n", 600);
    let text = format!("events: Ir\nfn=(1) f'{chain}\n{namesakes}");
    assert_refused(&text, limits::NAME_BYTES);
}

#[test]
fn events_and_threads_are_limited() {
    let name = "e".repeat(limits::EVENT_NAME_BYTES.most);
    assert_at_limit(&format!("events: {name}"), "e\n", limits::EVENT_NAME_BYTES);

    let events = format!("events:{}\n", numbered(" e#", limits::EVENTS.most));
    assert_at_limit(&events, "events: Ir\n", limits::EVENTS);

    let threads = "events: Ir\n".to_owned() + &numbered("thread: #\n", limits::THREADS.most);
    assert_at_limit(&threads, "thread: 0\n", limits::THREADS);
}
