//! What holds for every generated profile, however it is spelled.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::facts::Facts;
use super::generate::{entries, spelling, write};
use super::{read_all, read_by_line, seeded};
use crate::parse::{Tuning, parse};
use crate::profile::{Detail, Recording};
use crate::query::compare::diff::{self, DiffOptions};
use crate::render;
use crate::session::Session;

/// Bytes that mean something to the grammar, or a number that is too large.
const DAMAGE: &str = "[-+*0-9 x=(\n]{1,3}|9{19}";

const ONE_BLOCK: Tuning = Tuning {
    block_bytes: 1 << 20,
    threads: 1,
};

fn outcome(text: &[u8], detail: Detail, tuning: Tuning) -> Result<(Facts, Recording), String> {
    let profile = read_all(&[text], detail, tuning)?;
    Ok((Facts::of_profile(&profile), profile.provenance.recording))
}

fn changed_rows(old: &Session, new: &Session, inclusive: bool) -> Vec<String> {
    let mut options = DiffOptions::default();
    options.cut.threshold = Some(0.0);
    options.grouping.inclusive = inclusive;
    let rows = diff::query(old, new, &options).unwrap().data.changes.rows;
    rows.into_iter().map(|row| row.key.name).collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_spelling_gives_the_same_model(entries in entries(), spelling in spelling()) {
        let profile = read_by_line(&write(&entries, spelling));
        prop_assert_eq!(&profile.provenance.recording.warnings, &[]);
        prop_assert_eq!(Facts::of_profile(&profile), Facts::of_entries(&entries));
    }

    #[test]
    fn reading_by_function_only_drops_the_lines(entries in entries(), spelling in spelling()) {
        let text = write(&entries, spelling);
        let profile = parse("file", text.as_bytes(), Detail::Functions).unwrap();
        prop_assert_eq!(
            Facts::of_profile(&profile).without_lines(),
            Facts::of_entries(&entries).without_lines()
        );
    }

    #[test]
    fn merging_is_independent_of_order(
        one in entries(),
        other in entries(),
        spellings in [spelling(), spelling()],
    ) {
        let first = write(&one, spellings[0]).into_bytes();
        let second = write(&other, spellings[1]).into_bytes();
        let expected = Facts::of_entries(&[one, other].concat());
        for files in [[&first[..], &second[..]], [&second[..], &first[..]]] {
            let merged = read_all(&files, Detail::Lines, Tuning::default()).unwrap();
            prop_assert_eq!(&Facts::of_profile(&merged), &expected);
        }
    }

    #[test]
    fn an_export_reads_back_the_same(entries in entries(), spelling in spelling()) {
        let profile = read_by_line(&write(&entries, spelling));
        let again = read_by_line(&render::callgrind::render(&profile));
        prop_assert_eq!(Facts::of_profile(&again), Facts::of_profile(&profile));
        prop_assert_eq!(again.provenance.recording, profile.provenance.recording);
    }

    #[test]
    fn a_diff_with_itself_is_empty(
        entries in entries(),
        mut spellings in [spelling(), spelling()],
        inclusive: bool,
    ) {
        // What `f'2` means depends on the producer, so both sides must have the same one.
        for spelling in &mut spellings {
            spelling.by_callgrind = true;
        }
        let old = Session::new(read_by_line(&write(&entries, spellings[0])));
        let new = Session::new(read_by_line(&write(&entries, spellings[1])));
        let rows = changed_rows(&old, &new, inclusive && old.profile().has_calls());
        prop_assert_eq!(rows, Vec::<String>::new());
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn results_and_errors_ignore_threads_and_block_size(
        entries in entries(),
        spelling in spelling(),
        damage in prop::option::of((any::<Index>(), DAMAGE)),
        block_bytes in 1..400_usize,
        threads in 1..4_usize,
        detail in select(vec![Detail::Functions, Detail::Lines]),
    ) {
        let mut text = write(&entries, spelling).into_bytes();
        if let Some((place, bytes)) = damage {
            let at = place.index(text.len());
            text.splice(at..=at, bytes.into_bytes());
        }
        let tuning = Tuning { block_bytes, threads };
        prop_assert_eq!(outcome(&text, detail, tuning), outcome(&text, detail, ONE_BLOCK));
    }
}
