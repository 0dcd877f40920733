//! A file that is cut short gets a warning, and a whole one does not.

use std::fs;

use memchr::memmem;

use super::{read_all, read_by_line};
use crate::parse::{Tuning, parse};
use crate::profile::{Detail, Profile, Warning, WarningKind};

fn fails_gate(profile: &Profile) -> bool {
    let warnings = &profile.provenance.recording.warnings;
    warnings.iter().any(Warning::fails_gate)
}

/// Every length near the start and the end of the last part, and some in between.
fn lengths_to_try(whole: &[u8]) -> Vec<usize> {
    let last_part = memmem::rfind(whole, b"\npart:").map_or(0, |newline| newline + 2);
    let mut lengths: Vec<usize> = (last_part..whole.len()).step_by(211).collect();
    lengths.extend(last_part..last_part + 700);
    lengths.extend(whole.len() - 300..whole.len());
    lengths
}

#[test]
fn a_cut_at_any_byte_is_never_silent() {
    for sample in [
        "c-jumps.callgrind",
        "c-3.19.cachegrind",
        "c-combined-dumps.callgrind",
    ] {
        let whole = fs::read(format!("testdata/profiles/valgrind/{sample}")).unwrap();
        let totals = parse(sample, &whole[..], Detail::Functions).unwrap().totals;
        for length in lengths_to_try(&whole) {
            let Ok(cut) = parse(sample, &whole[..length], Detail::Functions) else {
                continue;
            };
            assert!(
                fails_gate(&cut) || cut.totals == totals,
                "{sample} cut to {length} bytes"
            );
        }
    }
}

const XDEBUG_2_START: &str = "version: 1\ncreator: xdebug 2.2.3\ncmd: /a.php\npart: 1\n\
                              events: Time\nfl=/a.php\nfn=f\n1 5\nfn={main}\n";

#[test]
fn the_last_line_of_an_xdebug_file_needs_no_line_end() {
    let whole = read_by_line(&format!("{XDEBUG_2_START}summary: 12\n0 7"));
    assert_eq!(whole.totals[0], 12);
    assert!(!fails_gate(&whole));

    let without_summary = read_by_line(&format!("{XDEBUG_2_START}0 7"));
    assert_eq!(without_summary.totals[0], 12);
    assert!(fails_gate(&without_summary));
}

#[test]
fn appended_xdebug_2_runs_are_whole() {
    let run = format!("==== NEW PROFILING FILE ====\n{XDEBUG_2_START}summary: 12\n0 7\n");
    let profile = read_by_line(&run.repeat(2));
    assert_eq!(profile.totals[0], 24);
    assert!(!fails_gate(&profile));
}

fn warning_kinds(files: &[&[u8]]) -> Vec<WarningKind> {
    let profile = read_all(files, Detail::Functions, Tuning::default()).unwrap();
    let warnings = profile.provenance.recording.warnings;
    warnings.iter().map(|warning| warning.kind).collect()
}

#[test]
fn a_combined_file_cut_between_its_dumps_is_partial() {
    let whole = fs::read("testdata/profiles/valgrind/c-combined-dumps.callgrind").unwrap();
    assert_eq!(warning_kinds(&[&whole]), []);
    for next_part in ["\npart: 2", "\npart: 3"] {
        let cut = &whole[..memmem::find(&whole, next_part.as_bytes()).unwrap()];
        assert_eq!(warning_kinds(&[cut]), [WarningKind::Partial]);
    }
}

fn dump_file(pid: u32, trigger: &str) -> Vec<u8> {
    let headers = format!("creator: callgrind-3.27.1\npid: {pid}\ndesc: Trigger: {trigger}");
    format!("# callgrind format\n{headers}\nevents: Ir\nfn=f\n1 5\ntotals: 5\n").into_bytes()
}

#[test]
fn the_last_dump_of_a_process_may_be_in_another_file() {
    let first = dump_file(7, "--dump-every-bb=100");
    let last = dump_file(7, "Program termination");
    assert_eq!(warning_kinds(&[&last, &first]), []);
    assert_eq!(warning_kinds(&[&[&last[..], &first[..]].concat()]), []);

    let of_another_process = dump_file(8, "Program termination");
    assert_eq!(
        warning_kinds(&[&of_another_process, &first]),
        [WarningKind::Partial]
    );
}

#[test]
fn one_requested_dump_gets_only_a_notice() {
    let requested = dump_file(7, "Client Request: setup");
    assert_eq!(warning_kinds(&[&requested]), [WarningKind::Notice]);
}
