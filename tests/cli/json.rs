//! Reads a report's JSON. Each function panics if what it looks for is not there.

use serde_json::Value;

/// Checks the fields that the expected JSON has, at any depth, and no others.
macro_rules! assert_has {
    ($value:expr, $($expected:tt)+) => {{
        let (value, expected) = (&$value, serde_json::json!($($expected)+));
        assert!(has(value, &expected), "expected {expected} in {value:#}");
    }};
}

pub fn has(value: &Value, expected: &Value) -> bool {
    match expected.as_object() {
        Some(fields) => fields.iter().all(|(key, field)| has(&value[key], field)),
        None => value == expected,
    }
}

pub trait Json {
    fn int(&self) -> i64;
    fn text(&self) -> &str;
    fn list(&self) -> &[Value];
    /// The instructions of a cost.
    fn ir(&self) -> i64;
}

impl Json for Value {
    fn int(&self) -> i64 {
        self.as_i64().unwrap()
    }

    fn text(&self) -> &str {
        self.as_str().unwrap()
    }

    fn list(&self) -> &[Value] {
        self.as_array().unwrap()
    }

    fn ir(&self) -> i64 {
        self["Ir"].int()
    }
}

pub fn rows(report: &Value) -> &[Value] {
    report["rows"].list()
}

#[track_caller]
pub fn row_where(report: &Value, is_wanted: impl Fn(&Value) -> bool) -> &Value {
    let found = rows(report).iter().find(|row| is_wanted(row));
    found.unwrap_or_else(|| panic!("no such row in {report:#}"))
}

#[track_caller]
pub fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    row_where(report, |row| row["name"] == name)
}

#[track_caller]
pub fn labelled<'a>(report: &'a Value, label: &str) -> &'a Value {
    row_where(report, |row| row["label"] == label)
}

/// One field of each item of a list.
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.list().iter().map(|item| &item[field]).collect()
}

pub fn names(report: &Value) -> Vec<&str> {
    rows(report).iter().map(|row| row["name"].text()).collect()
}

pub fn sum(list: &Value, count: impl Fn(&Value) -> &Value) -> i64 {
    list.list().iter().map(|item| count(item).int()).sum()
}

#[track_caller]
pub fn assert_warns(report: &Value, text: &str) {
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains(text), "no `{text}` in {warnings}");
}

#[track_caller]
pub fn assert_adds_up(report: &Value) {
    for (event, total) in report["totals"].as_object().unwrap() {
        let all = rows(report).iter().chain([&report["omitted"]]);
        let costs = all.map(|row| row["self"][event].as_i64().unwrap_or(0));
        assert_eq!(costs.sum::<i64>(), *total, "{event}");
    }
}
