//! Tests of the parser as a whole.

mod cuts;
mod facts;
mod generate;
mod limits;
mod properties;

use std::io::{self, Read};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Parser, Tuning, parse};
use crate::profile::{Detail, Profile};

/// Settings for a property test that tries the same cases on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn read_all(files: &[&[u8]], detail: Detail, tuning: Tuning) -> Result<Profile, String> {
    let mut parser = Parser::new(detail);
    parser.tuning = tuning;
    for &file in files {
        parser
            .read("file", file)
            .map_err(|error| error.to_string())?;
    }
    Ok(parser.finish())
}

fn read_by_line(text: &str) -> Profile {
    parse("file", text.as_bytes(), Detail::Lines).unwrap()
}

fn site_lines(text: &str) -> Vec<u32> {
    let sites = read_by_line(text).sites;
    sites.iter().map(|site| site.line).collect()
}

#[test]
fn callgrind_counts_positions_from_self_cost_lines_only() {
    let body = "events: Ir\nfl=a.c\nfn=f\n9 1\n\
                cfn=g\ncalls=1 0\n+5 1\n\
                cfn=g\ncalls=1 0\n-7 1\n\
                -6 1\n+14 1\n";
    let by_callgrind = format!("creator: callgrind-3.27.1\n{body}");
    assert_eq!(site_lines(&by_callgrind), [9, 14, 2, 3, 17]);
    let by_another = format!("creator: other\n{body}");
    assert_eq!(site_lines(&by_another), [9, 14, 7, 1, 15]);
}

#[test]
fn an_address_out_of_range_is_refused_only_where_addresses_are_used() {
    let read = |address: &str, detail| {
        let text = format!("positions: instr line\nevents: Ir\nfn=f\n0x10 1 5\n{address} 2 7\n");
        parse("file", text.as_bytes(), detail).map(|profile| profile.totals[0])
    };
    assert_eq!(read("-99", Detail::Lines).unwrap(), 12);
    assert!(read("-99", Detail::Addresses).is_err());
    assert!(read("-9x", Detail::Lines).is_err());
}

/// Blank lines without end, apart from one read that panics.
struct PanicsOnce {
    reads: usize,
}

impl Read for PanicsOnce {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reads += 1;
        assert_ne!(self.reads, 100, "the planned panic");
        buffer.fill(b'\n');
        Ok(buffer.len())
    }
}

#[test]
#[should_panic(expected = "panic")]
fn a_panic_in_one_thread_stops_the_others() {
    let mut parser = Parser::new(Detail::Functions);
    parser.tuning = Tuning {
        block_bytes: 64,
        threads: 4,
    };
    parser.read("file", PanicsOnce { reads: 0 }).ok();
}
