//! Every figure that a user gets for a generated run is the true one, or is marked as an estimate.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{EVERYTHING, annotated, explained, json, report, rows};
use crate::ErrorKind;
use crate::analysis::Selector;
use crate::analysis::breakdown::CodeRegion;
use crate::analysis::groups::By;
use crate::analysis::groups::stable::Side;
use crate::analysis::tests::generated::{Activation, Level, Producer, Run, is_users};
use crate::analysis::tests::knows_users_functions;
use crate::query::callers::CallersOptions;
use crate::query::{explain, function};
use crate::session::Session;

pub fn check(run: &Run, producer: Producer) {
    let views = Views {
        run,
        producer,
        session: Session::new(run.record(producer)),
    };
    assert_eq!(views.session.profile().has_frames(), run.has_frames);
    views.functions();
    for by in [By::Line, By::Module, By::Crate, By::Thread] {
        views.groups_as_recorded(by);
    }
    for by in [By::Function, By::Line, By::Module] {
        views.groups_of_the_users(by);
    }
    views.annotated_lines();
    views.explained_lines();
    views.explained_functions();
    views.call_sites();
    views.gate();
}

struct Views<'a> {
    run: &'a Run,
    producer: Producer,
    session: Session,
}

/// Splits a stack into the functions that were called, each with what was inlined into it.
fn hosts(levels: &[Level]) -> impl DoubleEndedIterator<Item = &[Level]> {
    levels.chunk_by(|_, inner| inner.is_inlined)
}

/// What valgrind records for a called function: its name, and the innermost inlined line.
fn as_recorded(host: &[Level]) -> Level {
    Level {
        line: host.last().unwrap().line,
        ..host[0]
    }
}

/// The line that listings show for a called function: the user's innermost, or else its own.
fn listed_line(host: &[Level]) -> u32 {
    innermost_users(host).unwrap_or(&host[0]).line
}

fn innermost_users(levels: &[Level]) -> Option<&Level> {
    levels.iter().rfind(|level| is_users(level.name))
}

fn is_in_row(by: By, row: &Value, level: &Level, activation: &Activation) -> bool {
    let name = &row["name"];
    match by {
        By::Line => name == level.name && row["line"] == level.line,
        By::Module => name == level.name.rsplit_once("::").unwrap().0,
        By::Crate => name == level.name.split_once("::").unwrap().0,
        By::Thread => *name == format!("thread {}", activation.thread),
        _ => name == level.name,
    }
}

impl Views<'_> {
    /// Holds a figure of `row` to the truth. Whole stacks leave no excuse for an estimate.
    #[track_caller]
    fn assert_true(&self, row: &Value, figure: &Value, truth: i64) {
        let figure = figure.as_i64().unwrap_or(0);
        if row["estimated"] == true {
            assert_ne!(self.producer, Producer::WholeStacks, "{row}");
            let total = self.run.cost_where(|_| true);
            assert!((0..=total).contains(&figure), "{row}");
        } else {
            assert_eq!(figure, truth, "{row}");
        }
    }

    #[track_caller]
    fn assert_inclusive(&self, row: &Value, truth: i64) {
        if self.session.profile().has_calls() {
            self.assert_true(row, &row["inclusive"]["Ir"], truth);
        }
    }

    fn functions(&self) {
        for row in rows(&report(&self.session, By::Function, false, true)) {
            let name = row["name"].as_str().unwrap();
            let is_running = |each: &Activation| each.stack().last() == Some(&name);
            assert_eq!(row["self"]["Ir"], self.run.cost_where(is_running));
            let inclusive = self.run.cost_where(|each| each.stack().contains(&name));
            self.assert_inclusive(row, inclusive);
            let activations = self.run.activations.iter();
            let calls = activations.filter(|each| each.is_call() && is_running(each));
            assert_eq!(row["calls"].as_u64().unwrap_or(0), calls.count() as u64);
        }
    }

    fn groups_as_recorded(&self, by: By) {
        for row in rows(&report(&self.session, by, false, true)) {
            let is_in =
                |host: &[Level], each: &Activation| is_in_row(by, row, &as_recorded(host), each);
            let run = self.run;
            let own = run.cost_where(|each| is_in(hosts(&each.levels).next_back().unwrap(), each));
            let inclusive =
                run.cost_where(|each| hosts(&each.levels).any(|host| is_in(host, each)));
            assert_eq!(row["self"]["Ir"], own, "{row}");
            self.assert_inclusive(row, inclusive);
        }
    }

    fn groups_of_the_users(&self, by: By) {
        let is_not_mine = |row: &Value| row["name"] == "(not caused by your code)";
        let mut sum = 0;
        for row in rows(&report(&self.session, by, true, false)) {
            let truth = self
                .run
                .cost_where(|each| match innermost_users(&each.levels) {
                    Some(level) => is_in_row(by, row, level, each),
                    None => is_not_mine(row),
                });
            self.assert_true(row, &row["self"]["Ir"], truth);
            if by == By::Function && knows_users_functions(self.run, self.producer) {
                assert_eq!(row["estimated"], false, "{row}");
            }
            sum += row["self"]["Ir"].as_i64().unwrap();
        }
        assert_eq!(sum, self.run.cost_where(|_| true));

        for row in rows(&report(&self.session, by, true, true)) {
            if !is_not_mine(row) {
                let truth = self.run.cost_where(|each| {
                    let is_in = |level| is_in_row(by, row, level, each);
                    each.levels.iter().any(is_in)
                });
                self.assert_inclusive(row, truth);
            }
        }
    }

    /// A line's self cost and its callees add up to the cost while it is on the stack.
    fn annotated_lines(&self) {
        for row in rows(&annotated(&self.session, false)) {
            let is_at_line = |host: &[Level]| row["line"] == listed_line(host);
            let run = self.run;
            let own =
                run.cost_where(|each| hosts(&each.levels).next_back().is_some_and(is_at_line));
            let inclusive = run.cost_where(|each| hosts(&each.levels).any(is_at_line));
            assert_eq!(row["self"]["Ir"], own, "{row}");
            self.assert_true(row, &row["callees"]["Ir"], inclusive - own);
            for call in row["calls"].as_array().unwrap() {
                self.assert_calls(call, is_at_line);
            }
        }
    }

    fn call_sites(&self) {
        let options = CallersOptions {
            cut: EVERYTHING,
            ..CallersOptions::default()
        };
        for id in self.session.analysis().functions.ids() {
            let function = json(function::query(&self.session, id, &options));
            for site in rows(&function) {
                self.assert_calls(site, |host| {
                    function["name"] == host[0].name && site["line"] == listed_line(host)
                });
            }
        }
    }

    /// Holds a row of calls to those that were made from the places that pass a test.
    fn assert_calls(&self, row: &Value, is_caller: impl Fn(&[Level]) -> bool) {
        let (mut calls, mut cost) = (0, 0);
        for (index, each) in self.run.activations.iter().enumerate() {
            let (callee, outer) = each.levels.split_last().unwrap();
            let is_from_caller = hosts(outer).next_back().is_some_and(&is_caller);
            if each.is_call() && is_from_caller && row["name"] == callee.name {
                calls += 1;
                cost += self.run.inclusive(index);
            }
        }
        assert_eq!(row["calls"], calls, "{row}");
        if row["recursive"] == false {
            assert_eq!(row["inclusive"]["Ir"], cost, "{row}");
        }
    }

    /// The JSON of an explanation, whose parts were checked to add up.
    fn explain(&self, subject: CodeRegion) -> Value {
        let explained = explained(&self.session, subject);
        let parts = rows(&explained)
            .iter()
            .map(|row| row["cost"].as_i64().unwrap());
        assert_eq!(explained["cost"], parts.sum::<i64>());
        explained
    }

    fn explained_lines(&self) {
        let activations = self.run.activations.iter();
        let levels = activations.filter_map(|each| innermost_users(&each.levels));
        for line in levels.map(|level| level.line).collect::<BTreeSet<u32>>() {
            let subject = explain::subject::line(self.session.analysis(), "/app/src/lib.rs", line);
            let explained = self.explain(subject.unwrap());
            let truth = self.run.cost_where(|each| {
                innermost_users(&each.levels).is_some_and(|level| level.line == line)
            });
            self.assert_true(&explained, &explained["cost"], truth);
        }
    }

    /// The functions that can be named: std's leave no frame where they are inlined.
    fn names(&self) -> BTreeSet<&'static str> {
        let levels = self.run.activations.iter().flat_map(|each| &each.levels);
        let visible = levels.filter(|level| is_users(level.name) || !level.is_inlined);
        visible.map(|level| level.name).collect()
    }

    fn explained_functions(&self) {
        for name in self.names() {
            let selector = Selector {
                pattern: name.to_owned(),
                ..Selector::default()
            };
            let found = explain::subject::function(self.session.analysis(), &selector).unwrap();
            // A function that was called somewhere is explained without its inlined copies.
            let is_inlined = matches!(found.subject, CodeRegion::Inlined(_));
            let is_subject = |level: &Level| level.name == name && level.is_inlined == is_inlined;
            let explained = self.explain(found.subject);
            let truth = self
                .run
                .cost_where(|each| each.levels.iter().any(is_subject));
            self.assert_true(&explained, &explained["cost"], truth);

            // A call that is not a guess is charged what ran in it with no other occurrence between.
            for row in rows(&explained).iter().filter(|row| row["kind"] == "call") {
                if row["estimated"] == false {
                    let truth = self.run.cost_where(|each| {
                        let mut hosts = hosts(&each.levels).collect::<Vec<_>>();
                        let last = hosts.iter().rposition(|host| host.iter().any(is_subject));
                        let below = hosts.split_off(last.map_or(hosts.len(), |last| last + 1));
                        below
                            .first()
                            .is_some_and(|host| row["name"] == host[0].name)
                    });
                    assert_eq!(row["cost"], truth, "{explained}");
                }
            }
        }
    }

    /// A limit counts a function's calls and its inlined copies together.
    fn gate(&self) {
        let text = self.run.export(self.producer);
        let profile = crate::Profile::read("run", text.as_bytes()).unwrap();
        if !self.session.profile().has_calls() {
            return;
        }
        let costs = Side::alone(self.session.analysis(), &[]).costs_through_inlining();
        for name in self.names() {
            let is_visible = |level: &Level| is_users(name) || !level.is_inlined;
            let is_subject = |level: &Level| level.name == name && is_visible(level);
            let truth = self
                .run
                .cost_where(|each| each.levels.iter().any(is_subject));
            let (_, cost) = costs.iter().find(|(key, _)| key.name == name).unwrap();
            if cost.value.estimated {
                assert_ne!(self.producer, Producer::WholeStacks, "{name}");
                continue;
            }
            let check = |most: i64| profile.check(&format!("Ir={most}@{name}"), None);
            check(truth).unwrap();
            assert_eq!(
                check(truth - 1).unwrap_err().kind(),
                ErrorKind::LimitExceeded
            );
        }
    }
}
