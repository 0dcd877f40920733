//! Tests that take all the views together.

mod agreement;
mod truth;

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use serde_json::Value;

use crate::analysis::breakdown::CodeRegion;
use crate::analysis::groups::{By, Grouping};
use crate::analysis::tests::generated::{producers, runs};
use crate::checks::every_view::render_all;
use crate::layout::{self, Layout};
use crate::parse::tests::seeded;
use crate::profile::Detail;
use crate::query::explain::{self, ExplainOptions};
use crate::query::options::Cut;
use crate::query::source::annotate::{self, AnnotateOptions};
use crate::query::top::{self, TopOptions};
use crate::query::{Answer, QueryError};
use crate::session::{Input, Session};

const EVERYTHING: Cut = Cut {
    threshold: Some(0.0),
    most_rows: None,
};

fn json(answer: Result<Answer<impl Layout>, QueryError>) -> Value {
    serde_json::to_value(layout::json(&answer.unwrap())).unwrap()
}

/// Every row of `report`. Inclusive cost is asked for only if the profile has calls.
fn report(session: &Session, by: By, mine: bool, inclusive: bool) -> Value {
    let options = TopOptions {
        cut: EVERYTHING,
        grouping: Grouping {
            by,
            mine,
            inclusive: inclusive && session.profile().has_calls(),
        },
        ..TopOptions::default()
    };
    json(top::query(session, &options))
}

/// Every row of `annotate`.
fn annotated(session: &Session, mine: bool) -> Value {
    let options = AnnotateOptions {
        cut: EVERYTHING,
        mine,
        ..AnnotateOptions::default()
    };
    json(annotate::query(session, None, &options))
}

fn explained(session: &Session, subject: CodeRegion) -> Value {
    json(explain::query(session, subject, &ExplainOptions::default()))
}

fn rows(report: &Value) -> &[Value] {
    report["rows"].as_array().unwrap()
}

/// Every sample profile that can be read.
fn samples() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for folder in ["small", "other", "valgrind", "broken", "heap"] {
        for entry in fs::read_dir(format!("testdata/profiles/{folder}")).unwrap() {
            paths.push(entry.unwrap().path());
        }
    }
    paths.retain(|path| !path.ends_with("undefined-id.callgrind"));
    paths.sort();
    paths
}

fn is_unprintable(character: char) -> bool {
    character.is_control() && character != '\n' && character != '\t'
}

#[test]
fn every_view_of_every_function_of_every_sample_renders_as_printable_text() {
    for path in samples() {
        let mut views = 0;
        render_all(&fs::read(&path).unwrap(), usize::MAX, &mut |text| {
            assert!(!text.contains(is_unprintable), "{path:?}");
            views += 1;
        });
        assert!(views > 40, "{path:?} has {views} views");
    }
}

#[test]
fn the_views_of_every_sample_and_saved_run_agree() {
    let mut paths = samples();
    for store in ["store-v1", "store-v3"] {
        for entry in fs::read_dir(format!("testdata/{store}/runs")).unwrap() {
            paths.push(entry.unwrap().path());
        }
    }
    for path in paths {
        // The test's output then ends with the sample that failed.
        println!("{}", path.display());
        let inputs = Input::at(&path).unwrap();
        agreement::check(&Session::open(&inputs, Detail::Lines, |file| file).unwrap());
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_views_of_a_generated_run_agree(run in runs(), producer in producers()) {
        agreement::check(&Session::new(run.record(producer)));
    }

    #[test]
    fn the_views_of_a_generated_run_are_true_or_marked(run in runs(), producer in producers()) {
        truth::check(&run, producer);
    }
}
