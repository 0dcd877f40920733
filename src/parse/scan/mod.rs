//! The grammar of a profile's lines. It turns a block into records, without looking names up.
//!
//! This file reads the `key=value` lines, the headers and the comments. `costs` reads the cost
//! lines, and `plain_lines` is its fast path.

mod chains;
mod costs;
mod counters;
mod layout;
mod plain_lines;

use bstr::ByteSlice;
use fearless_simd::{Level, Simd, dispatch};
use memchr::memchr;

use super::error::{Problem, excerpt};
use super::limits;
use super::numbers::{self, tokens};
use super::record::{Batch, ConditionalJump, NameKey, Record, Span};
use crate::profile::Chain;
use costs::LineFilter;
pub use layout::Layout;
use layout::Positions;
use plain_lines::{COUNTER_BOUND, first_line_length};

pub const MARKER: &[u8] = b"# callgrind format";
const XDEBUG_MARKER: &[u8] = b"==== NEW PROFILING FILE";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The headers that can come between `cmd:` and the first cost.
const HEADERS_AFTER_COMMAND: [&[u8]; 8] = [
    b"events:",
    b"event:",
    b"positions:",
    b"desc:",
    b"part:",
    b"thread:",
    b"creator:",
    b"version:",
];

/// Which consecutive cost lines may be summed into one record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summing {
    /// Those of one function in one source file.
    File,
    /// Those of one source line.
    Line,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub summing: Summing,
    /// Whether conditional jumps are wanted. If not, they are skipped without being parsed.
    pub branches: bool,
    /// Whether the addresses of instructions are wanted.
    pub addresses: bool,
    /// Whether the chains of callers in callgrind's symbols are wanted.
    pub chains: bool,
    /// Whether the address that a call leads to is wanted.
    pub call_targets: bool,
}

/// A call or a jump takes two lines, of which the second looks like a cost line. This is what the
/// first one said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pending {
    #[default]
    Nothing,
    Call {
        count: i64,
        target: u64,
    },
    /// A jump that no report needs.
    Jump,
    Branch(ConditionalJump),
}

/// All that the lines so far mean for how the next one is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    pub layout: Layout,
    pub pending: Pending,
    /// The positions that relative ones count from.
    pub base: Positions,
    /// The block is being scanned ahead of its turn, and none of its lines has set `base` yet.
    pub base_is_unknown: bool,
}

/// Scans `block`, which must end with a line end, into `batch`. Returns the state after it.
///
/// The scan stops at the first problem. A relative position with an unknown base counts as one.
pub fn scan(block: &[u8], state: State, options: Options, batch: &mut Batch) -> State {
    batch.clear();
    let mut scanner = Scanner {
        block,
        state,
        options,
        batch,
        run: None,
        run_lines: LineFilter::NONE,
        sums: [0; limits::MAX_EVENTS],
        line_counters: Vec::new(),
    };
    // The loop is compiled for several generations of CPU, and this picks the best that runs here.
    let outcome = dispatch!(Level::new(), simd => scanner.scan_lines(simd));
    scanner.close_run();
    let state_after = scanner.state;

    batch.problem = outcome.err();
    // Only large counters were added to the bound one by one, so the rest are allowed for here.
    let small_counters = COUNTER_BOUND * i64::from(batch.lines);
    batch.cost_bound = batch.cost_bound.saturating_add(small_counters);
    state_after
}

/// A *run* is a series of cost lines that are summed into one record; see `costs`.
struct Scanner<'a> {
    block: &'a [u8],
    state: State,
    options: Options,
    batch: &'a mut Batch,
    /// The index of the open run's record.
    run: Option<usize>,
    /// The source lines whose costs may join the open run.
    run_lines: LineFilter,
    /// The cost of the open run so far, by event.
    sums: [i64; limits::MAX_EVENTS],
    /// Holds the counters of one line. It is kept only to save allocating for each line.
    line_counters: Vec<i64>,
}

impl Scanner<'_> {
    #[inline(always)]
    fn scan_lines(&mut self, simd: impl Simd) -> Result<(), Problem> {
        let mut rest = self.block;
        while let Some(&first) = rest.first() {
            // Digits and signs sort before all letters, and so before every key.
            if first <= b'9' && self.state.layout.events > 0 && !self.state.base_is_unknown {
                rest = self.scan_plain_lines(simd, rest)?;
            }
            let Some(end) = line_length(simd, rest) else {
                break;
            };
            self.batch.lines += 1;
            self.scan_line(&rest[..end])?;
            rest = &rest[end + 1..];
        }
        Ok(())
    }

    /// Takes a shortcut for the commonest keys, with the same effect as [`Self::scan_any_line`].
    #[inline(always)]
    fn scan_line(&mut self, line: &[u8]) -> Result<(), Problem> {
        if self.state.layout.in_command || self.has_pending() {
            return self.scan_any_line(line);
        }
        let (key, value) = match line {
            [] => return Ok(()),
            [b'j', b'u', b'm', b'p', b'=', ..] => return self.skip_jump(),
            [b'j', b'c', b'n', b'd', b'=', ..] if !self.options.branches => {
                return self.skip_jump();
            }
            [b'c', b'a', b'l', b'l', b's', b'=', value @ ..] => return self.scan_calls(value),
            [b'c', b'f', b'n', b'=', value @ ..] => (NameKey::Callee, value),
            [b'c', b'f', b'i', b'=', value @ ..] => (NameKey::CalleeFile, value),
            [b'c', b'o', b'b', b'=', value @ ..] => (NameKey::CalleeObject, value),
            [b'f', b'n', b'=', value @ ..] => (NameKey::Function, value),
            [b'f', b'i' | b'e', b'=', value @ ..] => (NameKey::InlinedFile, value),
            _ => return self.scan_any_line(line),
        };
        self.scan_name(key, value.trim_ascii())
    }

    #[inline(always)]
    fn skip_jump(&mut self) -> Result<(), Problem> {
        self.state.pending = Pending::Jump;
        Ok(())
    }

    #[inline(always)]
    fn has_pending(&self) -> bool {
        !matches!(self.state.pending, Pending::Nothing)
    }

    #[inline(never)]
    fn scan_any_line(&mut self, line: &[u8]) -> Result<(), Problem> {
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        let line = line.trim_ascii();
        if self.state.layout.in_command && !is_header_after_command(line) {
            return Ok(());
        }
        match line.first() {
            None => Ok(()),
            Some(b'0'..=b'9' | b'+' | b'-' | b'*') if self.state.layout.events > 0 => {
                self.scan_any_cost_line(line)
            }
            Some(b'#') if line != MARKER => {
                self.close_run();
                self.push(Record::Comment(self.span(line)));
                Ok(())
            }
            Some(_) => self.scan_keyed_line(line),
        }
    }

    /// Scans a line that is neither blank, a comment nor a cost line.
    fn scan_keyed_line(&mut self, line: &[u8]) -> Result<(), Problem> {
        if let Pending::Call { .. } = self.state.pending {
            return Err(Problem::CallWithoutCost);
        }
        self.state.pending = Pending::Nothing;

        let (key, rest) = split_key(line);
        let is_key = key.first().is_some_and(u8::is_ascii_alphabetic);
        match rest {
            [b'=', value @ ..] if is_key => self.scan_assignment(key, value.trim_ascii_start()),
            [b':', value @ ..] if is_key => self.scan_header(key, value.trim_ascii_start()),
            // Old files have a header `timeframe (BB):`, whose key holds a space.
            _ if key == b"timeframe" => Ok(()),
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

    fn scan_assignment(&mut self, key: &[u8], value: &[u8]) -> Result<(), Problem> {
        if let Some(key) = NameKey::parse(key) {
            return self.scan_name(key, value);
        }
        match key {
            b"calls" | b"rcalls" => self.scan_calls(value)?,
            b"jcnd" if self.options.branches => self.scan_conditional_jump(value)?,
            b"jump" | b"jcnd" => self.skip_jump()?,
            b"rec" | b"frfn" => return Err(Problem::UnsupportedOption("--mangle-names=no")),
            b"bb" | b"ln" => return Err(Problem::UnsupportedOption("--dump-bbs=yes")),
            _ => self.push(Record::UnknownKey(self.span(key))),
        }
        Ok(())
    }

    /// Reads `calls=COUNT TARGET`. Several producers write the target wrongly, so it is read only
    /// in our own runs.
    #[inline(always)]
    fn scan_calls(&mut self, value: &[u8]) -> Result<(), Problem> {
        if let Some((count, [b' ', ..])) = numbers::leading_decimal(value)
            && !self.options.call_targets
        {
            let count = count.cast_signed();
            self.state.pending = Pending::Call { count, target: 0 };
            return Ok(());
        }
        self.scan_any_calls(value)
    }

    fn scan_any_calls(&mut self, value: &[u8]) -> Result<(), Problem> {
        let mut fields = tokens(value);
        let count = numbers::count(fields.next().unwrap_or_default())?;
        let mut target = 0;
        if self.options.call_targets {
            target = self.position(&self.parse_positions(&mut fields)?)?.address;
        }
        self.state.pending = Pending::Call { count, target };
        Ok(())
    }

    /// Valgrind writes `TAKEN/EXECUTED TARGET`, though its specification says
    /// `EXECUTED TAKEN TARGET`. Both are read.
    fn scan_conditional_jump(&mut self, value: &[u8]) -> Result<(), Problem> {
        let mut fields = tokens(value);
        let first = fields.next().unwrap_or_default();
        let (taken, executed) = match memchr(b'/', first) {
            Some(slash) => (&first[..slash], &first[slash + 1..]),
            None => (fields.next().unwrap_or_default(), first),
        };
        let target = self.parse_positions(&mut fields)?;
        self.state.pending = Pending::Branch(ConditionalJump {
            target_line: self.position(&target)?.line,
            taken: numbers::count(taken)?,
            executed: numbers::count(executed)?,
        });
        Ok(())
    }

    #[inline(always)]
    fn scan_name(&mut self, key: NameKey, value: &[u8]) -> Result<(), Problem> {
        let (id, text) = split_id(value)?;
        if key.moves_cost() {
            self.close_run();
        }
        if !text.is_empty() {
            return self.scan_spelled_name(key, id, text);
        }
        self.push(Record::Name {
            key,
            id,
            text: Span::default(),
            chain: None,
        });
        Ok(())
    }

    fn scan_spelled_name(
        &mut self,
        key: NameKey,
        id: Option<u64>,
        mut text: &[u8],
    ) -> Result<(), Problem> {
        let mut chain = None;
        if key.names_function() {
            // This option builds names out of other ids, as in `fn=(30) (28)'(12)`.
            if id.is_some() && matches!(text, [b'(', b'0'..=b'9', .., b')']) {
                return Err(Problem::UnsupportedOption("--compress-mangled=yes"));
            }
            (text, chain) = match (self.state.layout.by_callgrind, self.options.chains) {
                (true, true) => chains::hash(text),
                (true, false) => chains::discard(text),
                // Only callgrind's apostrophes are known to start a chain.
                (false, _) => Chain::split_written(text),
            };
        }
        let start = self.batch.names.len();
        self.batch.names.push_str(&text.to_str_lossy());
        let text = Span::new(start, self.batch.names.len());
        self.push(Record::Name {
            key,
            id,
            text,
            chain,
        });
        Ok(())
    }

    fn scan_header(&mut self, key: &[u8], value: &[u8]) -> Result<(), Problem> {
        self.close_run();
        self.state.layout.follow_header(key, value)?;
        limits::EVENTS.check(self.state.layout.events)?;
        self.push(Record::Header {
            key: self.span(key),
            value: self.span(value),
        });
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, record: Record) {
        self.batch.records.push((self.batch.lines, record));
    }

    /// Where `part`, which is a slice of the block, lies in the block.
    #[inline(always)]
    fn span(&self, part: &[u8]) -> Span {
        if let Some(first) = part.first()
            && let Some(start) = self.block.element_offset(first)
        {
            return Span::new(start, start + part.len());
        }
        Span::default()
    }
}

#[inline(always)]
fn line_length(simd: impl Simd, text: &[u8]) -> Option<usize> {
    if let Some(window) = text.first_chunk()
        && let Some(length) = first_line_length(simd, window)
    {
        return Some(length);
    }
    memchr(b'\n', text)
}

fn is_header_after_command(line: &[u8]) -> bool {
    HEADERS_AFTER_COMMAND
        .iter()
        .any(|header| line.starts_with(header))
}

/// Splits `fn=main` into `fn` and `=main`.
fn split_key(line: &[u8]) -> (&[u8], &[u8]) {
    let key_length = line
        .iter()
        .take_while(|byte| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-'))
        .count();
    line.split_at(key_length)
}

/// Splits `(12) main` into its id and its text. An id starts with a digit, so `(below main)` is
/// a name without one.
#[inline(always)]
fn split_id(value: &[u8]) -> Result<(Option<u64>, &[u8]), Problem> {
    if !matches!(value, [b'(', b'0'..=b'9', ..]) {
        return Ok((None, value));
    }
    if let Some((id, [b')', text @ ..])) = numbers::leading_decimal(&value[1..]) {
        return Ok((Some(id), text.trim_ascii_start()));
    }
    let Some(close) = value.iter().position(|&byte| byte == b')') else {
        return Err(Problem::MalformedId);
    };
    let id = numbers::unsigned(&value[1..close], value).map_err(|_| Problem::MalformedId)?;
    Ok((Some(id), value[close + 1..].trim_ascii_start()))
}
