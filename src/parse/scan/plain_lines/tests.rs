use fearless_simd::{Level, dispatch};
use proptest::prelude::*;

use super::{Counters, PlainLines, WINDOW, Window};
use crate::parse::numbers::{Step, counter, tokens};
use crate::parse::scan::counters::LineCounters;
use crate::parse::tests::seeded;

/// Up to six lines, each either a cost line with two positions or a jumble of the same bytes.
const LINES: &str =
    "((([-+]?[0-9]{1,3}|\\*) ){2}(0 |[0-9]{1,9} ){0,5}[0-9]?\n|[-+*x0-9 ]{0,9}\n){1,6}";

/// Pads with digits, which would show up in a number that was read past its end.
fn window(text: &str) -> Window {
    let mut window = [b'7'; WINDOW];
    for (slot, byte) in window.iter_mut().zip(text.bytes()) {
        *slot = byte;
    }
    window
}

/// Parses with the vector instructions that every such CPU has, and with the best that this one has.
fn parse<const IGNORED: usize>(window: &Window) -> [Option<PlainLines<'_, 2, IGNORED>>; 2] {
    [Level::baseline(), Level::new()]
        .map(|level| dispatch!(level, simd => PlainLines::parse(simd, window)))
}

fn list(counters: Counters) -> Vec<(usize, i64)> {
    let mut list = Vec::new();
    counters.all(|column, value| {
        list.push((column, value));
        true
    });
    list
}

/// Puts back the zeros that the fast path leaves out.
fn with_zeros(counters: Counters) -> Vec<i64> {
    let mut values = Vec::new();
    for (column, value) in list(counters) {
        values.resize(column, 0);
        values.push(value);
    }
    values
}

/// The positions and the counters of `line`, as the general grammar reads them.
fn read_slowly(line: &str, base: [u64; 2]) -> ([u64; 2], Vec<i64>) {
    let mut fields = tokens(line.as_bytes());
    let positions = base.map(|base| {
        let step = Step::parse(fields.next().unwrap()).unwrap();
        step.after(base).unwrap()
    });
    let counters = fields.map(|field| counter(field).unwrap()).collect();
    (positions, counters)
}

#[test]
fn takes_lines_up_to_the_first_that_is_not_plain() {
    let window = window("+4 0 16 0 99999999\n* * \n-12 1234 5\ncfn=(3)\n+1 0 1\n");
    for lines in parse::<0>(&window).map(Option::unwrap) {
        assert_eq!(lines.count(), 3);
        assert_eq!(lines.end(), Some(35));
        assert_eq!(lines.last_positions([100, 100]), Some([92, 1234]));
        assert_eq!(list(lines.counters), [(0, 16), (2, 99_999_999), (0, 5)]);
    }
}

#[test]
fn an_ignored_column_may_be_long_but_not_malformed() {
    let window = window("-123456 +2 7\n*1 3 9\n");
    for lines in parse::<1>(&window).map(Option::unwrap) {
        assert_eq!(lines.count(), 1);
        assert_eq!(lines.last_positions([0, 100]), Some([0, 102]));
    }
}

fn assert_agrees_with_the_general_grammar(text: &str, mut plain: PlainLines<2, 0>) {
    let mut base = [5000, 500];
    let positions_at_once = plain.last_positions(base);
    let counters_at_once = list(plain.counters);

    let mut lines = text.lines();
    let mut counters_by_line = Vec::new();
    while plain.end().is_some() {
        let Some(line) = plain.pop(base) else {
            assert_eq!(positions_at_once, None);
            return;
        };
        let (positions, counters) = read_slowly(lines.next().unwrap(), base);
        assert_eq!(line.positions, positions);
        assert_eq!(with_zeros(line.counters), counters);
        counters_by_line.extend(list(line.counters));
        base = positions;
    }
    assert_eq!(positions_at_once, Some(base));
    assert_eq!(counters_at_once, counters_by_line);
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn agrees_with_the_general_grammar(text in LINES) {
        for plain in parse(&window(&text)).into_iter().flatten() {
            assert_agrees_with_the_general_grammar(&text, plain);
        }
    }
}
