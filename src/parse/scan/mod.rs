//! The line grammar. It turns a block into records, knowing nothing about names.

mod costs;

use memchr::memchr;

use super::error::{Problem, excerpt};
use super::layout::{Layout, Positions};
use super::limits;
use super::numbers::{self, tokens};
use super::plain_lines::COUNTER_BOUND;
use super::record::{Batch, NameKey, Record, Span};
use costs::LineTest;

pub const MARKER: &[u8] = b"# callgrind format";
const XDEBUG_MARKER: &[u8] = b"==== NEW PROFILING FILE";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Which consecutive cost lines may be summed into one record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summing {
    File,
    Line,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub summing: Summing,
    pub branches: bool,
}

/// What the next cost line completes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pending {
    #[default]
    Nothing,
    Call {
        count: i64,
    },
    Jump,
    Branch {
        target_line: u32,
        taken: i64,
        executed: i64,
    },
}

/// All that one line tells the next.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    pub layout: Layout,
    pub pending: Pending,
    /// What relative positions count from.
    pub base: Positions,
    /// The block is scanned ahead of its turn, and no line of it has set `base` yet.
    pub base_is_unknown: bool,
}

/// Scans `block`, which ends with a line end, and returns the state after it.
///
/// A relative position with an unknown base stops the scan like any other problem.
pub fn scan(block: &[u8], state: State, options: Options, batch: &mut Batch) -> State {
    batch.clear();
    let sums = [0; limits::EVENTS];
    let mut scanner = Scanner {
        block,
        state,
        options,
        batch,
        run: None,
        run_lines: LineTest::NONE,
        sums,
        spare: Vec::new(),
    };
    scanner.batch.problem = scanner.lines().err();
    scanner.close_run();
    let small_counters = COUNTER_BOUND * i64::from(scanner.batch.lines);
    scanner.batch.cost_bound = scanner.batch.cost_bound.saturating_add(small_counters);
    scanner.state
}

struct Scanner<'a> {
    block: &'a [u8],
    state: State,
    options: Options,
    batch: &'a mut Batch,
    /// The index of the record that `sums` is collected for.
    run: Option<usize>,
    run_lines: LineTest,
    sums: [i64; limits::EVENTS],
    /// For the counters of one line, to save allocating.
    spare: Vec<i64>,
}

impl Scanner<'_> {
    fn lines(&mut self) -> Result<(), Problem> {
        let mut rest = self.block;
        while let Some(&first) = rest.first() {
            if first <= b'9' && self.state.layout.events > 0 && !self.state.base_is_unknown {
                rest = match self.state.layout.positions {
                    1 => self.plain_lines::<1>(rest)?,
                    2 => self.plain_lines::<2>(rest)?,
                    _ => self.plain_lines::<3>(rest)?,
                };
            }
            let Some(end) = memchr(b'\n', rest) else {
                break;
            };
            let line = &rest[..end];
            self.batch.lines += 1;
            match line {
                _ if self.state.layout.in_command
                    || !matches!(self.state.pending, Pending::Nothing) =>
                {
                    self.any_line(line)?
                }
                // These make up most of the other lines, and need not wait for `any_line` to find their key.
                [b'j', b'u', b'm', b'p', b'=', ..] => self.state.pending = Pending::Jump,
                [b'j', b'c', b'n', b'd', b'=', ..] if !self.options.branches => {
                    self.state.pending = Pending::Jump
                }
                [b'c', b'f', b'n', b'=', value @ ..] => {
                    self.name(NameKey::Callee, value.trim_ascii())?
                }
                [b'c', b'a', b'l', b'l', b's', b'=', value @ ..] => self.calls(value)?,
                _ => self.any_line(line)?,
            }
            rest = &rest[end + 1..];
        }
        Ok(())
    }

    #[inline(never)]
    fn any_line(&mut self, line: &[u8]) -> Result<(), Problem> {
        let line = line
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(line)
            .trim_ascii();
        if self.state.layout.in_command
            && !line.starts_with(b"events:")
            && !is_preamble_header(line)
        {
            return Ok(());
        }
        match line.first() {
            None => return Ok(()),
            Some(b'0'..=b'9' | b'+' | b'-' | b'*') if self.state.layout.events > 0 => {
                return self.any_cost_line(line);
            }
            Some(b'#') if line != MARKER => {
                self.close_run();
                self.push(Record::Comment(self.span(line)));
                return Ok(());
            }
            Some(_) => {}
        }
        if let Pending::Call { .. } = std::mem::take(&mut self.state.pending) {
            return Err(Problem::CallWithoutCost);
        }
        let key_length = line
            .iter()
            .take_while(
                |byte| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-'),
            )
            .count();
        match line.split_at(key_length) {
            (key @ [b'a'..=b'z' | b'A'..=b'Z', ..], [b'=', value @ ..]) => {
                self.assignment(key, value.trim_ascii_start())
            }
            (key @ [b'a'..=b'z' | b'A'..=b'Z', ..], [b':', value @ ..]) => {
                self.header(key, value.trim_ascii_start())
            }
            (b"timeframe", _) => Ok(()),
            _ if line == MARKER || line.starts_with(XDEBUG_MARKER) => {
                self.close_run();
                self.state.layout.restart();
                self.push(Record::Marker);
                Ok(())
            }
            _ if self.state.layout.events == 0 => Err(Problem::NotAProfile(
                "no `events:` line comes before this line",
            )),
            _ => Err(Problem::Unrecognised(excerpt(line))),
        }
    }

    fn assignment(&mut self, key: &[u8], value: &[u8]) -> Result<(), Problem> {
        if let Some(key) = NameKey::parse(key) {
            return self.name(key, value);
        }
        match key {
            b"calls" | b"rcalls" => return self.calls(value),
            b"jump" => self.state.pending = Pending::Jump,
            b"jcnd" if self.options.branches => self.state.pending = self.branch(value)?,
            b"jcnd" => self.state.pending = Pending::Jump,
            b"rec" | b"frfn" => return Err(Problem::UnsupportedOption("--mangle-names=no")),
            b"bb" | b"ln" => return Err(Problem::UnsupportedOption("--dump-bbs=yes")),
            _ => self.push(Record::UnknownKey(self.span(key))),
        }
        Ok(())
    }

    /// The target is ignored: several producers write it wrongly, and no report needs it.
    fn calls(&mut self, value: &[u8]) -> Result<(), Problem> {
        self.state.pending = Pending::Call {
            count: numbers::count(tokens(value).next().unwrap_or_default())?,
        };
        Ok(())
    }

    /// Valgrind writes `taken/executed target`; its specification says `executed taken target`.
    fn branch(&self, value: &[u8]) -> Result<Pending, Problem> {
        let mut fields = tokens(value);
        let first = fields.next().unwrap_or_default();
        let (taken, executed) = match memchr(b'/', first) {
            Some(slash) => (&first[..slash], &first[slash + 1..]),
            None => (fields.next().unwrap_or_default(), first),
        };
        let target = self.positions(&mut fields)?;
        Ok(Pending::Branch {
            target_line: self.position(&target)?.line,
            taken: numbers::count(taken)?,
            executed: numbers::count(executed)?,
        })
    }

    fn name(&mut self, key: NameKey, value: &[u8]) -> Result<(), Problem> {
        let (id, text) = match value {
            [b'(', b'0'..=b'9', ..] => {
                let Some(close) = value.iter().position(|&byte| byte == b')') else {
                    return Err(Problem::MalformedId);
                };
                let id =
                    numbers::unsigned(&value[1..close], value).map_err(|_| Problem::MalformedId)?;
                (Some(id), value[close + 1..].trim_ascii_start())
            }
            _ => (None, value),
        };
        if key.moves_cost() {
            self.close_run();
        }
        self.push(Record::Name {
            key,
            id,
            text: self.span(text),
        });
        Ok(())
    }

    fn header(&mut self, key: &[u8], value: &[u8]) -> Result<(), Problem> {
        self.close_run();
        self.state.layout.follow_header(key, value)?;
        if self.state.layout.events > limits::EVENTS {
            return Err(Problem::Limit(limits::EVENTS, "events"));
        }
        self.push(Record::Header {
            key: self.span(key),
            value: self.span(value),
        });
        Ok(())
    }

    fn push(&mut self, record: Record) {
        self.batch.records.push((self.batch.lines, record));
    }

    /// Where `part`, a slice of the block, lies in it.
    fn span(&self, part: &[u8]) -> Span {
        let start = part
            .first()
            .and_then(|first| self.block.element_offset(first));
        start.map_or_else(Span::default, |start| Span::new(start, start + part.len()))
    }
}

fn is_preamble_header(line: &[u8]) -> bool {
    let keys = [
        "event:",
        "positions:",
        "desc:",
        "part:",
        "thread:",
        "creator:",
        "version:",
    ];
    keys.iter().any(|key| line.starts_with(key.as_bytes()))
}
