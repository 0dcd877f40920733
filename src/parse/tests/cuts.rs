//! A file that is cut short gets a warning, and a whole one does not.

use std::fs;

use memchr::memmem;

use crate::parse::parse;
use crate::profile::{Detail, Profile, Warning};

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
