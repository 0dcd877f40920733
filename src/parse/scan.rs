//! The line grammar. It turns a block into records, knowing nothing about names.

use memchr::memchr;

use super::error::{Problem, excerpt};
use super::layout::{Layout, Positions, Steps};
use super::limits;
use super::numbers::{self, Step, tokens};
use super::plain_line::{COUNTER_BOUND, PlainLine};
use super::record::{Batch, NameKey, Position, Record, Span};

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
    let mut scanner = Scanner { block, state, options, batch, run: None, sums };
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
    /// The index and source line of the record that `sums` is collected for.
    run: Option<(usize, u32)>,
    sums: [i64; limits::EVENTS],
}

impl Scanner<'_> {
    fn lines(&mut self) -> Result<(), Problem> {
        let mut rest = self.block;
        while let Some(&first) = rest.first() {
            self.batch.lines += 1;
            if first <= b'9'
                && self.state.layout.events > 0
                && let Some(window) = rest.first_chunk()
                && let Some(line) = PlainLine::parse(window, self.state.layout.positions)
            {
                self.cost_line(&line.steps, line.counters)?;
                rest = &rest[line.length..];
            } else {
                let (line, next) = rest.split_at(memchr(b'\n', rest).map_or(rest.len(), |at| at + 1));
                self.any_line(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii())?;
                rest = next;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn cost_line(&mut self, steps: &Steps, counters: impl Iterator<Item = i64>) -> Result<(), Problem> {
        let positions = self.positions(steps)?;
        let at = self.position(&positions)?;
        if self.state.pending != Pending::Nothing {
            return self.completing_line(positions, at, counters);
        }
        self.set_base(positions);
        self.self_cost(at, counters)
    }

    #[inline(always)]
    fn positions(&self, steps: &Steps) -> Result<Positions, Problem> {
        if self.state.base_is_unknown && steps.iter().any(|step| step.relative) {
            return Err(Problem::PositionOutOfRange);
        }
        let mut positions = Positions::default();
        for column in 0..self.state.layout.positions.min(steps.len()) {
            let Some(position) = steps[column].after(self.state.base[column]) else {
                return Err(Problem::PositionOutOfRange);
            };
            positions[column] = position;
        }
        Ok(positions)
    }

    #[inline(always)]
    fn position(&self, positions: &Positions) -> Result<Position, Problem> {
        let layout = &self.state.layout;
        let line = u32::try_from(positions[layout.line_column]).map_err(|_| Problem::PositionOutOfRange)?;
        Ok(Position { address: positions[layout.address_column], line })
    }

    #[inline(always)]
    fn set_base(&mut self, positions: Positions) {
        self.state.base = positions;
        self.state.base_is_unknown = false;
    }

    #[inline(always)]
    fn self_cost(&mut self, at: Position, counters: impl Iterator<Item = i64>) -> Result<(), Problem> {
        let continues_run = self.run.is_some_and(|(_, line)| match self.options.summing {
            // A function is located by its first known line, so that one must start a record.
            Summing::File => line != 0 || at.line == 0,
            Summing::Line => line == at.line,
            Summing::Nothing => false,
        });
        if !continues_run {
            self.open_run(at);
        }
        let events = self.state.layout.events;
        for (column, counter) in counters.enumerate() {
            match self.sums.get_mut(column) {
                Some(sum) if column < events => *sum += counter,
                _ => return Err(Problem::TooManyCounters(events)),
            }
        }
        Ok(())
    }

    fn open_run(&mut self, at: Position) {
        self.close_run();
        self.run = Some((self.batch.records.len(), at.line));
        self.push(Record::Cost { at, counters: Span::default() });
    }

    fn close_run(&mut self) {
        let Some((index, _)) = self.run.take() else { return };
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
    fn completing_line(
        &mut self,
        positions: Positions,
        at: Position,
        counters: impl Iterator<Item = i64>,
    ) -> Result<(), Problem> {
        if !self.state.layout.by_callgrind {
            self.set_base(positions);
        }
        match std::mem::take(&mut self.state.pending) {
            Pending::Call { count } => {
                let start = self.batch.counters.len();
                self.batch.counters.extend(counters);
                let end = self.batch.counters.len();
                if end - start > self.state.layout.events {
                    return Err(Problem::TooManyCounters(self.state.layout.events));
                }
                self.push(Record::Call { at, count, counters: Span::new(start, end) });
                return Ok(());
            }
            Pending::Branch { target_line, taken, executed } => {
                self.push(Record::Branch { at, target_line, taken, executed });
            }
            Pending::Jump | Pending::Nothing => {}
        }
        // The specification has no line after a jump, so a producer may go on with self cost.
        let mut counters = counters.peekable();
        if counters.peek().is_some() {
            self.set_base(positions);
            self.self_cost(at, counters)?;
        }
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
        let key_length = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte)).count();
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
        let steps = self.steps(&mut fields)?;
        let counters: Vec<i64> = fields.take(limits::EVENTS + 1).map(numbers::counter).collect::<Result<_, _>>()?;
        let is_small = counters.iter().all(|counter| (0..COUNTER_BOUND).contains(counter));
        if is_small || matches!(self.state.pending, Pending::Call { .. }) {
            return self.cost_line(&steps, counters.into_iter());
        }
        // Large and negative costs get a record to themselves, so that a run cannot overflow.
        let largest = counters.iter().map(|counter| counter.abs()).max().unwrap_or(0);
        self.batch.cost_bound = self.batch.cost_bound.saturating_add(largest);
        self.close_run();
        self.cost_line(&steps, counters.into_iter())?;
        self.close_run();
        Ok(())
    }

    fn steps<'t>(&self, fields: &mut impl Iterator<Item = &'t [u8]>) -> Result<Steps, Problem> {
        let mut steps = Steps::default();
        for step in steps.iter_mut().take(self.state.layout.positions) {
            *step = Step::parse(fields.next().ok_or(Problem::MissingPosition)?)?;
        }
        Ok(steps)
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
        let target = self.positions(&self.steps(&mut fields)?)?;
        Ok(Pending::Branch {
            target_line: self.position(&target)?.line,
            taken: numbers::count(taken)?,
            executed: numbers::count(executed)?,
        })
    }

    fn name(&mut self, key: NameKey, value: &[u8]) -> Result<(), Problem> {
        let (id, text) = match value {
            [b'(', b'0'..=b'9', ..] => {
                let close = value.iter().position(|&byte| byte == b')').ok_or(Problem::MalformedId)?;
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
