//! The public library, as a dependent crate sees it.

use std::panic::{RefUnwindSafe, UnwindSafe};

use cargo_profiler::{By, Error, ErrorKind, Profile, ReportOptions};

use crate::harness::*;

fn read(text: &str) -> Profile {
    Profile::read("input", text.as_bytes()).unwrap()
}

fn kind<T>(result: Result<T, Error>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

/// Dependent crates may rely on these, so losing one must not compile.
const _: fn(Profile, Error, ReportOptions) = |profile, error, options| {
    fn require(_: impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe) {}
    require((profile, error, options));
};

#[test]
fn a_saved_run_gives_the_rows_of_the_command_line() {
    let profile = Profile::open_run("before", Some(&testdata("store-v1"))).unwrap();
    let mut options = ReportOptions::default();
    options.mine = true;
    options.by = By::Line;
    let table = profile.rows(&options).unwrap();

    let report = Profiler::new().json("report before --store ../store-v1 --mine --by line");
    assert_eq!(table.rows.len(), rows(&report).len());
    for (row, expected) in table.rows.iter().zip(rows(&report)) {
        assert_eq!(expected["name"], row.name);
        assert_eq!(expected["line"].as_u64(), row.line.map(u64::from));
        assert_eq!(expected["self"]["Ir"], row.self_cost.value);
        assert_eq!(expected["estimated"], row.self_cost.estimated);
    }
}

#[test]
fn a_diff_has_rows_that_came_went_and_changed() {
    let old = read("events: Ir\nfn=f\n1 900\nfn=gone\n1 100\n");
    let new = read("events: Ir\nfn=f\n1 890\nfn=fresh\n1 130\n");
    let table = new.diff(&old, &ReportOptions::default()).unwrap();
    let mut changes = Vec::new();
    for row in &table.rows {
        let values = [row.old, row.new].map(|side| side.map(|cost| cost.value));
        changes.push((row.name.as_str(), values));
    }
    let expected = [
        ("fresh", [None, Some(130)]),
        ("gone", [Some(100), None]),
        ("f", [Some(900), Some(890)]),
    ];
    assert_eq!(changes, expected);

    assert_eq!(kind(new.check("Ir=2%", Some(&old))), None);
    let breach = new.check("Ir=1%", Some(&old));
    assert_eq!(kind(breach), Some(ErrorKind::LimitExceeded));
    assert_eq!(kind(new.check("Ir=2%", None)), Some(ErrorKind::Unchecked));
}

#[test]
fn a_cut_profile_warns_in_its_rows_and_passes_no_check() {
    let cut = Profile::open(testdata("profiles/broken/cut.callgrind")).unwrap();
    let table = cut.rows(&ReportOptions::default()).unwrap();
    assert!(table.warnings[0].contains("cut short"));
    let checked = cut.check("Ir=999999999999", None);
    assert_eq!(kind(checked), Some(ErrorKind::Unchecked));
}

#[test]
fn errors_have_kinds() {
    let store = testdata("store-v1");
    let profile = read("events: Ir\nfn=f\n1 9\n");
    let damaged = testdata("profiles/broken/undefined-id.callgrind");
    let cases = [
        (kind(Profile::open("missing")), ErrorKind::NotFound),
        (
            kind(Profile::open_run("missing", Some(&store))),
            ErrorKind::NotFound,
        ),
        (kind(Profile::open(damaged)), ErrorKind::InvalidProfile),
        (kind(profile.check("Ir", None)), ErrorKind::InvalidOption),
        (kind(profile.check("Dr=5", None)), ErrorKind::InvalidOption),
    ];
    for (found, expected) in cases {
        assert_eq!(found, Some(expected));
    }
}
