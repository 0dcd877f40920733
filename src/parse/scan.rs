//! The line grammar. It turns a block into records, knowing nothing about names.

use memchr::memchr;

use super::error::{Problem, excerpt};
use super::layout::{Layout, Positions};
use super::limits;
use super::numbers::{self, Step, tokens};
use super::plain_lines::{COUNTER_BOUND, PlainLines};
use super::record::{Batch, NameKey, Position, Record, Span};

pub const MARKER: &[u8] = b"# callgrind format";
const XDEBUG_MARKER: &[u8] = b"==== NEW PROFILING FILE";
/// From a line below this, the steps of one window cannot pass `u32::MAX`.
const FAR_FROM_OVERFLOW: u64 = 1 << 31;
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
    let mut scanner =
        Scanner { block, state, options, batch, run: None, run_lines: LineTest::NONE, sums, spare: Vec::new() };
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

/// Which source lines continue a run, as one comparison for every kind of [`Summing`].
#[derive(Clone, Copy)]
struct LineTest {
    mask: u64,
    value: u64,
}

impl LineTest {
    const NONE: Self = Self { mask: 0, value: 1 };
    const ANY: Self = Self { mask: 0, value: 0 };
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
            let Some(end) = memchr(b'\n', rest) else { break };
            let line = &rest[..end];
            self.batch.lines += 1;
            self.any_line(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii())?;
            rest = &rest[end + 1..];
        }
        Ok(())
    }

    /// Takes plain lines while there are any, and returns what follows them.
    #[inline(never)]
    fn plain_lines<'b, const N: usize>(&mut self, mut rest: &'b [u8]) -> Result<&'b [u8], Problem> {
        let mut base: [u64; N] = std::array::from_fn(|column| self.state.base[column]);
        while let Some(window) = rest.first_chunk()
            && window[0] <= b'9'
            && let Some(lines) = PlainLines::parse(window)
            && let taken @ 1.. = self.window(lines, &mut base)?
        {
            rest = &rest[taken..];
        }
        self.state.base[..N].copy_from_slice(&base);
        Ok(rest)
    }

    /// Takes lines one by one until the rest can be summed at once. Returns how many bytes it took.
    #[inline(always)]
    fn window<const N: usize>(&mut self, mut lines: PlainLines<N>, base: &mut [u64; N]) -> Result<usize, Problem> {
        let Layout { line_column, address_column, events, .. } = self.state.layout;
        let line_of = |positions: [u64; N]| if line_column < N { positions[N - 1] } else { 0 };
        let (mut taken, mut may_sum) = (0, line_of(*base) < FAR_FROM_OVERFLOW);
        while let Some((count, end)) = lines.extent() {
            let LineTest { mask, value } = self.run_lines;
            if may_sum
                && matches!(self.state.pending, Pending::Nothing)
                && value == 0
                && (mask == 0 || line_column >= N || lines.has_no_lines())
            {
                if let Some(positions) = lines.last_positions(*base)
                    && self.add(lines.counters, events)
                {
                    self.batch.lines += count;
                    *base = positions;
                    return Ok(end);
                }
                // One of the lines is wrong, and the error must name it.
                may_sum = false;
            }
            let Some((end, positions, counters)) = lines.pop(*base) else { break };
            let Ok(line) = u32::try_from(line_of(positions)) else { break };
            self.batch.lines += 1;
            taken = end;
            if self
                .cost_line(Position { address: if address_column < N { positions[0] } else { 0 }, line }, counters)?
            {
                *base = positions;
            }
        }
        Ok(taken)
    }

    /// Adds to the open run. False if there are more counters than `events`.
    #[inline(always)]
    fn add(&mut self, mut counters: impl Iterator<Item = (usize, i64)>, events: usize) -> bool {
        let sums = &mut self.sums[..events];
        counters.all(|(column, counter)| sums.get_mut(column).map(|sum| *sum += counter).is_some())
    }

    /// Takes counters with their columns. Returns whether the line is the base for the next.
    #[inline(always)]
    fn cost_line(&mut self, at: Position, counters: impl Iterator<Item = (usize, i64)>) -> Result<bool, Problem> {
        if !matches!(self.state.pending, Pending::Nothing) {
            return self.completing_line(at, counters);
        }
        self.self_cost(at, counters).map(|()| true)
    }

    #[inline(always)]
    fn self_cost(&mut self, at: Position, counters: impl Iterator<Item = (usize, i64)>) -> Result<(), Problem> {
        if u64::from(at.line) & self.run_lines.mask != self.run_lines.value {
            self.open_run(at);
        }
        let events = self.state.layout.events;
        if self.add(counters, events) { Ok(()) } else { Err(Problem::TooManyCounters(events)) }
    }

    #[inline(never)]
    fn open_run(&mut self, at: Position) {
        self.close_run();
        self.run = Some(self.batch.records.len());
        self.run_lines = match self.options.summing {
            // A function is located by its first known line, so that one must start a record.
            Summing::File if at.line != 0 => LineTest::ANY,
            Summing::File | Summing::Line => LineTest { mask: !0, value: at.line.into() },
            Summing::Nothing => LineTest::NONE,
        };
        self.push(Record::Cost { at, counters: Span::default() });
    }

    fn close_run(&mut self) {
        let Some(index) = self.run.take() else { return };
        self.run_lines = LineTest::NONE;
        let sums = &mut self.sums[..self.state.layout.events];
        let used = sums.iter().rposition(|&sum| sum != 0).map_or(0, |last| last + 1);
        let start = self.batch.counters.len();
        self.batch.counters.extend(sums[..used].iter_mut().map(std::mem::take));
        if let (_, Record::Cost { counters, .. }) = &mut self.batch.records[index] {
            *counters = Span::new(start, start + used);
        }
    }

    /// The line after `calls=`, `jump=` or `jcnd=`.
    #[inline(always)]
    fn completing_line(&mut self, at: Position, counters: impl Iterator<Item = (usize, i64)>) -> Result<bool, Problem> {
        match std::mem::take(&mut self.state.pending) {
            Pending::Call { count } => return self.call(at, count, counters).map(|()| !self.state.layout.by_callgrind),
            Pending::Branch { target_line, taken, executed } => {
                self.push(Record::Branch { at, target_line, taken, executed })
            }
            Pending::Jump | Pending::Nothing => {}
        }
        // The specification has no line after a jump, so a producer may go on with self cost.
        let mut counters = counters.peekable();
        if counters.peek().is_none() {
            return Ok(!self.state.layout.by_callgrind);
        }
        self.self_cost(at, counters).map(|()| true)
    }

    #[inline(never)]
    fn call(&mut self, at: Position, count: i64, counters: impl Iterator<Item = (usize, i64)>) -> Result<(), Problem> {
        let (start, events) = (self.batch.counters.len(), self.state.layout.events);
        self.batch.counters.resize(start + events, 0);
        for (column, counter) in counters {
            let Some(slot) = self.batch.counters.get_mut(start + column) else {
                return Err(Problem::TooManyCounters(events));
            };
            *slot = counter;
        }
        self.push(Record::Call { at, count, counters: Span::new(start, start + events) });
        Ok(())
    }

    #[inline(never)]
    fn any_line(&mut self, line: &[u8]) -> Result<(), Problem> {
        if self.state.layout.in_command && !line.starts_with(b"events:") && !is_preamble_header(line) {
            return Ok(());
        }
        match line.first() {
            None => return Ok(()),
            Some(b'0'..=b'9' | b'+' | b'-' | b'*') if self.state.layout.events > 0 => return self.any_cost_line(line),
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
            .take_while(|byte| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-'))
            .count();
        match line.split_at(key_length) {
            (key @ [b'a'..=b'z' | b'A'..=b'Z', ..], [b'=', value @ ..]) => {
                self.assignment(key, value.trim_ascii_start())
            }
            (key @ [b'a'..=b'z' | b'A'..=b'Z', ..], [b':', value @ ..]) => self.header(key, value.trim_ascii_start()),
            (b"timeframe", _) => Ok(()),
            _ if line == MARKER || line.starts_with(XDEBUG_MARKER) => {
                self.close_run();
                self.state.layout.restart();
                self.push(Record::Marker);
                Ok(())
            }
            _ if self.state.layout.events == 0 => Err(Problem::NotAProfile("no `events:` line comes before this line")),
            _ => Err(Problem::Unrecognised(excerpt(line))),
        }
    }

    fn any_cost_line(&mut self, line: &[u8]) -> Result<(), Problem> {
        let mut fields = tokens(line);
        let positions = self.positions(&mut fields)?;
        let mut counters = std::mem::take(&mut self.spare);
        counters.clear();
        for field in fields.take(limits::EVENTS + 1) {
            counters.push(numbers::counter(field)?);
        }
        // Large and negative costs get a record to themselves, so that a run cannot overflow.
        let is_small = counters.iter().all(|counter| (0..COUNTER_BOUND).contains(counter));
        let stands_alone = !is_small && !matches!(self.state.pending, Pending::Call { .. });
        if stands_alone {
            let largest = counters.iter().map(|counter| counter.abs()).max().unwrap_or(0);
            self.batch.cost_bound = self.batch.cost_bound.saturating_add(largest);
            self.close_run();
        }
        if self.cost_line(self.position(&positions)?, counters.iter().copied().enumerate())? {
            (self.state.base, self.state.base_is_unknown) = (positions, false);
        }
        if stands_alone {
            self.close_run();
        }
        self.spare = counters;
        Ok(())
    }

    fn positions<'t>(&self, fields: &mut impl Iterator<Item = &'t [u8]>) -> Result<Positions, Problem> {
        let mut positions = Positions::default();
        for (position, &base) in positions.iter_mut().zip(&self.state.base).take(self.state.layout.positions) {
            let Some(field) = fields.next() else { return Err(Problem::MissingPosition) };
            let step = Step::parse(field)?;
            match step.after(base).filter(|_| !(step.relative && self.state.base_is_unknown)) {
                Some(moved) => *position = moved,
                None => return Err(Problem::PositionOutOfRange),
            }
        }
        Ok(positions)
    }

    fn position(&self, positions: &Positions) -> Result<Position, Problem> {
        let layout = &self.state.layout;
        let line = u32::try_from(positions[layout.line_column]).map_err(|_| Problem::PositionOutOfRange)?;
        Ok(Position { address: positions[layout.address_column], line })
    }

    fn assignment(&mut self, key: &[u8], value: &[u8]) -> Result<(), Problem> {
        if let Some(key) = NameKey::parse(key) {
            return self.name(key, value);
        }
        match key {
            // The target is ignored: several producers write it wrongly, and no report needs it.
            b"calls" | b"rcalls" => {
                let count = numbers::count(tokens(value).next().unwrap_or_default())?;
                self.state.pending = Pending::Call { count };
            }
            b"jump" => self.state.pending = Pending::Jump,
            b"jcnd" if self.options.branches => self.state.pending = self.branch(value)?,
            b"jcnd" => self.state.pending = Pending::Jump,
            b"rec" | b"frfn" => return Err(Problem::UnsupportedOption("--mangle-names=no")),
            b"bb" | b"ln" => return Err(Problem::UnsupportedOption("--dump-bbs=yes")),
            _ => self.push(Record::UnknownKey(self.span(key))),
        }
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
                let Some(close) = value.iter().position(|&byte| byte == b')') else { return Err(Problem::MalformedId) };
                let id = numbers::unsigned(&value[1..close], value).map_err(|_| Problem::MalformedId)?;
                (Some(id), value[close + 1..].trim_ascii_start())
            }
            _ => (None, value),
        };
        if key.moves_cost() {
            self.close_run();
        }
        self.push(Record::Name { key, id, text: self.span(text) });
        Ok(())
    }

    fn header(&mut self, key: &[u8], value: &[u8]) -> Result<(), Problem> {
        self.close_run();
        self.state.layout.follow_header(key, value)?;
        if self.state.layout.events > limits::EVENTS {
            return Err(Problem::Limit(limits::EVENTS, "events"));
        }
        self.push(Record::Header { key: self.span(key), value: self.span(value) });
        Ok(())
    }

    fn push(&mut self, record: Record) {
        self.batch.records.push((self.batch.lines, record));
    }

    /// Where `part`, a slice of the block, lies in it.
    fn span(&self, part: &[u8]) -> Span {
        let start = part.first().and_then(|first| self.block.element_offset(first));
        start.map_or_else(Span::default, |start| Span::new(start, start + part.len()))
    }
}

fn is_preamble_header(line: &[u8]) -> bool {
    let keys = ["event:", "positions:", "desc:", "part:", "thread:", "creator:", "version:"];
    keys.iter().any(|key| line.starts_with(key.as_bytes()))
}
