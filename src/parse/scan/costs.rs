//! Cost lines: their positions, and the runs of them that are summed into one record.

use super::{Pending, Scanner, Summing};
use crate::parse::error::Problem;
use crate::parse::layout::{Layout, Positions};
use crate::parse::limits;
use crate::parse::numbers::{self, Step, tokens};
use crate::parse::plain_lines::{COUNTER_BOUND, PlainLines};
use crate::parse::record::{Position, Record, Span};

/// From a line below this, the steps of one window cannot pass `u32::MAX`.
const FAR_FROM_OVERFLOW: u64 = 1 << 31;

/// Which source lines continue a run, as one comparison for every kind of [`Summing`].
#[derive(Clone, Copy)]
pub struct LineTest {
    mask: u64,
    value: u64,
}

impl LineTest {
    pub const NONE: Self = Self { mask: 0, value: 1 };
    const ANY: Self = Self { mask: 0, value: 0 };
}

impl Scanner<'_> {
    /// Takes plain lines while there are any, and returns what follows them.
    #[inline(never)]
    pub(super) fn plain_lines<'b, const N: usize>(
        &mut self,
        mut rest: &'b [u8],
    ) -> Result<&'b [u8], Problem> {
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
    fn window<const N: usize>(
        &mut self,
        mut lines: PlainLines<N>,
        base: &mut [u64; N],
    ) -> Result<usize, Problem> {
        let Layout {
            line_column,
            address_column,
            events,
            ..
        } = self.state.layout;
        let line_of = |positions: [u64; N]| if line_column < N { positions[N - 1] } else { 0 };
        let (mut taken, mut may_sum) = (0, line_of(*base) < FAR_FROM_OVERFLOW);
        while let Some(end) = lines.end() {
            let LineTest { mask, value } = self.run_lines;
            if may_sum
                && matches!(self.state.pending, Pending::Nothing)
                && value == 0
                && (mask == 0 || line_column >= N || lines.has_no_lines())
            {
                if let Some(positions) = lines.last_positions(*base)
                    && self.add(lines.counters, events)
                {
                    self.batch.lines += lines.count();
                    *base = positions;
                    return Ok(end);
                }
                // One of the lines is wrong, and the error must name it.
                may_sum = false;
            }
            let Some((end, positions, counters)) = lines.pop(*base) else {
                break;
            };
            let Ok(line) = u32::try_from(line_of(positions)) else {
                break;
            };
            self.batch.lines += 1;
            taken = end;
            if self.cost_line(
                Position {
                    address: if address_column < N { positions[0] } else { 0 },
                    line,
                },
                counters,
            )? {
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
    fn cost_line(
        &mut self,
        at: Position,
        counters: impl Iterator<Item = (usize, i64)>,
    ) -> Result<bool, Problem> {
        if !matches!(self.state.pending, Pending::Nothing) {
            return self.completing_line(at, counters);
        }
        self.self_cost(at, counters).map(|()| true)
    }

    #[inline(always)]
    fn self_cost(
        &mut self,
        at: Position,
        counters: impl Iterator<Item = (usize, i64)>,
    ) -> Result<(), Problem> {
        if u64::from(at.line) & self.run_lines.mask != self.run_lines.value {
            self.open_run(at);
        }
        let events = self.state.layout.events;
        if self.add(counters, events) {
            Ok(())
        } else {
            Err(Problem::TooManyCounters(events))
        }
    }

    #[inline(never)]
    fn open_run(&mut self, at: Position) {
        self.close_run();
        self.run = Some(self.batch.records.len());
        self.run_lines = match self.options.summing {
            // A function is located by its first known line, so that one must start a record.
            Summing::File if at.line != 0 => LineTest::ANY,
            Summing::File | Summing::Line => LineTest {
                mask: !0,
                value: at.line.into(),
            },
            Summing::Nothing => LineTest::NONE,
        };
        self.push(Record::Cost {
            at,
            counters: Span::default(),
        });
    }

    pub(super) fn close_run(&mut self) {
        let Some(index) = self.run.take() else { return };
        self.run_lines = LineTest::NONE;
        let sums = &mut self.sums[..self.state.layout.events];
        let used = sums
            .iter()
            .rposition(|&sum| sum != 0)
            .map_or(0, |last| last + 1);
        let start = self.batch.counters.len();
        self.batch
            .counters
            .extend(sums[..used].iter_mut().map(std::mem::take));
        if let (_, Record::Cost { counters, .. }) = &mut self.batch.records[index] {
            *counters = Span::new(start, start + used);
        }
    }

    /// The line after `calls=`, `jump=` or `jcnd=`.
    #[inline(always)]
    fn completing_line(
        &mut self,
        at: Position,
        counters: impl Iterator<Item = (usize, i64)>,
    ) -> Result<bool, Problem> {
        match std::mem::take(&mut self.state.pending) {
            Pending::Call { count } => {
                return self
                    .call(at, count, counters)
                    .map(|()| !self.state.layout.by_callgrind);
            }
            Pending::Branch {
                target_line,
                taken,
                executed,
            } => self.push(Record::Branch {
                at,
                target_line,
                taken,
                executed,
            }),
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
    fn call(
        &mut self,
        at: Position,
        count: i64,
        counters: impl Iterator<Item = (usize, i64)>,
    ) -> Result<(), Problem> {
        let (start, events) = (self.batch.counters.len(), self.state.layout.events);
        self.batch.counters.resize(start + events, 0);
        for (column, counter) in counters {
            let Some(slot) = self.batch.counters.get_mut(start + column) else {
                return Err(Problem::TooManyCounters(events));
            };
            *slot = counter;
        }
        self.push(Record::Call {
            at,
            count,
            counters: Span::new(start, start + events),
        });
        Ok(())
    }

    pub(super) fn any_cost_line(&mut self, line: &[u8]) -> Result<(), Problem> {
        let mut fields = tokens(line);
        let positions = self.positions(&mut fields)?;
        let mut counters = std::mem::take(&mut self.spare);
        counters.clear();
        for field in fields.take(limits::EVENTS + 1) {
            counters.push(numbers::counter(field)?);
        }
        // Large and negative costs get a record to themselves, so that a run cannot overflow.
        let is_small = counters
            .iter()
            .all(|counter| (0..COUNTER_BOUND).contains(counter));
        let stands_alone = !is_small && !matches!(self.state.pending, Pending::Call { .. });
        if stands_alone {
            let largest = counters
                .iter()
                .map(|counter| counter.abs())
                .max()
                .unwrap_or(0);
            self.batch.cost_bound = self.batch.cost_bound.saturating_add(largest);
            self.close_run();
        }
        if self.cost_line(
            self.position(&positions)?,
            counters.iter().copied().enumerate(),
        )? {
            (self.state.base, self.state.base_is_unknown) = (positions, false);
        }
        if stands_alone {
            self.close_run();
        }
        self.spare = counters;
        Ok(())
    }

    pub(super) fn positions<'t>(
        &self,
        fields: &mut impl Iterator<Item = &'t [u8]>,
    ) -> Result<Positions, Problem> {
        let mut positions = Positions::default();
        for (position, &base) in positions
            .iter_mut()
            .zip(&self.state.base)
            .take(self.state.layout.positions)
        {
            let Some(field) = fields.next() else {
                return Err(Problem::MissingPosition);
            };
            let step = Step::parse(field)?;
            match step
                .after(base)
                .filter(|_| !(step.relative && self.state.base_is_unknown))
            {
                Some(moved) => *position = moved,
                None => return Err(Problem::PositionOutOfRange),
            }
        }
        Ok(positions)
    }

    pub(super) fn position(&self, positions: &Positions) -> Result<Position, Problem> {
        let layout = &self.state.layout;
        let line = u32::try_from(positions[layout.line_column])
            .map_err(|_| Problem::PositionOutOfRange)?;
        Ok(Position {
            address: positions[layout.address_column],
            line,
        })
    }
}
