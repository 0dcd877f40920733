//! Reads cost lines, and sums neighbouring ones into a single record.
//!
//! Most of a profile is cost lines, and most commands do not need them one by one. A report by
//! function, for instance, wants only the sum of all the lines under one `fn=`. So the scanner
//! keeps a *run* open and adds each line to it. The run is closed, and becomes one record, when a
//! line comes that belongs elsewhere. [`Summing`] says which lines belong together.

use fearless_simd::Simd;

use super::counters::LineCounters;
use super::layout::Positions;
use super::plain_lines::{COUNTER_BOUND, PlainLines};
use super::{Pending, Scanner, Summing};
use crate::parse::error::Problem;
use crate::parse::limits;
use crate::parse::numbers::{self, Step, tokens};
use crate::parse::record::{Position, Record, Span};

/// From a line number below this, the small steps in one window cannot lead past `u32::MAX`.
const FAR_FROM_OVERFLOW: u64 = 1 << 31;

/// A set of source lines: all of them, one, or none. It is kept as a mask and a value, so that
/// testing a line is one comparison whichever it is.
#[derive(Clone, Copy)]
pub struct LineFilter {
    mask: u64,
    value: u64,
}

impl LineFilter {
    pub const NONE: Self = Self { mask: 0, value: 1 };
    const ALL: Self = Self { mask: 0, value: 0 };

    fn only(line: u32) -> Self {
        Self {
            mask: u64::MAX,
            value: line.into(),
        }
    }

    #[inline(always)]
    fn accepts(self, line: u32) -> bool {
        u64::from(line) & self.mask == self.value
    }

    #[inline(always)]
    fn accepts_all(self) -> bool {
        self.value == 0 && self.mask == 0
    }
}

/// The fast path. `N` is the number of position columns, of which the first `IGNORED` are not needed.
impl Scanner<'_> {
    /// Scans plain lines for as long as there are any, and returns the bytes after them.
    #[inline(always)]
    pub(super) fn scan_plain_lines<'b>(
        &mut self,
        simd: impl Simd,
        rest: &'b [u8],
    ) -> Result<&'b [u8], Problem> {
        match (self.state.layout.positions, self.ignores_column(0)) {
            (1, false) => self.scan_windows::<1, 0>(simd, rest),
            (1, true) => self.scan_windows::<1, 1>(simd, rest),
            (2, false) => self.scan_windows::<2, 0>(simd, rest),
            (2, true) => self.scan_windows::<2, 1>(simd, rest),
            // Hardly any file has three columns, so the general grammar will do.
            _ => Ok(rest),
        }
    }

    #[inline(always)]
    fn scan_windows<'b, const N: usize, const IGNORED: usize>(
        &mut self,
        simd: impl Simd,
        mut rest: &'b [u8],
    ) -> Result<&'b [u8], Problem> {
        // The base is copied into a local array, which the compiler can keep in registers.
        let mut base: [u64; N] = std::array::from_fn(|column| self.state.base[column]);
        while let Some(window) = rest.first_chunk()
            && window[0] <= b'9'
            && let Some(lines) = PlainLines::<N, IGNORED>::parse(simd, window)
        {
            let bytes_taken = self.scan_window(lines, &mut base)?;
            if bytes_taken == 0 {
                break;
            }
            rest = &rest[bytes_taken..];
        }
        self.state.base[..N].copy_from_slice(&base);
        Ok(rest)
    }

    /// Takes lines one at a time until all the remaining ones belong to the open run, and then
    /// adds those at once. Returns how many bytes it took. It stops before a line with a bad
    /// position, which the general grammar then reports.
    #[inline(always)]
    fn scan_window<const N: usize, const IGNORED: usize>(
        &mut self,
        mut lines: PlainLines<N, IGNORED>,
        base: &mut [u64; N],
    ) -> Result<usize, Problem> {
        let layout = self.state.layout;
        let has_lines = layout.line_column < N;
        let has_addresses = IGNORED == 0 && layout.address_column < N;
        let mut may_add_at_once = !has_lines || base[N - 1] < FAR_FROM_OVERFLOW;
        let mut bytes_taken = 0;
        while let Some(end) = lines.end() {
            if may_add_at_once && self.run_takes_all(&lines, has_lines) {
                if let Some(positions) = lines.last_positions(*base)
                    && self.add_to_run(lines.counters, layout.events)
                {
                    self.batch.lines += lines.count();
                    *base = positions;
                    return Ok(end);
                }
                // One of the lines is wrong. They are taken singly, so that the error names it.
                may_add_at_once = false;
            }
            let Some(plain) = lines.pop(*base) else {
                break;
            };
            let address = if has_addresses { plain.positions[0] } else { 0 };
            let line = if has_lines { plain.positions[N - 1] } else { 0 };
            let Ok(line) = u32::try_from(line) else {
                break;
            };
            self.batch.lines += 1;
            bytes_taken = plain.end;
            if self.add_cost_line(Position { address, line }, plain.counters)? {
                *base = plain.positions;
            }
        }
        Ok(bytes_taken)
    }

    /// Whether it is plain, without reading their positions, that all `lines` join the open run.
    #[inline(always)]
    fn run_takes_all<const N: usize, const IGNORED: usize>(
        &self,
        lines: &PlainLines<N, IGNORED>,
        has_lines: bool,
    ) -> bool {
        if self.has_pending() || !self.run_lines.accepts(0) {
            return false;
        }
        self.run_lines.accepts_all() || !has_lines || lines.last_column_is_zero()
    }
}

/// The general grammar, which reads any cost line and reports what is wrong with it.
impl Scanner<'_> {
    pub(super) fn scan_any_cost_line(&mut self, line: &[u8]) -> Result<(), Problem> {
        let mut fields = tokens(line);
        let positions = self.parse_positions(&mut fields)?;
        // The buffer is moved out for a moment, so that `self` can be borrowed while it is read.
        let mut counters = std::mem::take(&mut self.line_counters);
        counters.clear();
        for field in fields.take(limits::MAX_EVENTS + 1) {
            counters.push(numbers::counter(field)?);
        }

        // A run is summed without checking for overflow, which is safe for small costs only. So a
        // large or negative self cost gets a record of its own.
        let is_small = counters
            .iter()
            .all(|counter| (0..COUNTER_BOUND).contains(counter));
        let stands_alone = !is_small && !matches!(self.state.pending, Pending::Call { .. });
        if stands_alone {
            let largest = counters.iter().map(|counter| counter.abs()).max();
            self.batch.cost_bound = self.batch.cost_bound.saturating_add(largest.unwrap_or(0));
            self.close_run();
        }
        let at = self.position(&positions)?;
        if self.add_cost_line(at, counters.as_slice())? {
            self.state.base = positions;
            self.state.base_is_unknown = false;
        }
        if stands_alone {
            self.close_run();
        }
        self.line_counters = counters;
        Ok(())
    }

    /// Takes one field for each position column, and makes relative positions absolute.
    pub(super) fn parse_positions<'t>(
        &self,
        fields: &mut impl Iterator<Item = &'t [u8]>,
    ) -> Result<Positions, Problem> {
        let mut positions = Positions::default();
        let columns = positions.iter_mut().zip(&self.state.base);
        for (column, (position, &base)) in columns.take(self.state.layout.positions).enumerate() {
            let Some(field) = fields.next() else {
                return Err(Problem::MissingPosition);
            };
            let step = Step::parse(field)?;
            if self.ignores_column(column) {
                continue;
            }
            if self.state.base_is_unknown && matches!(step, Step::Relative(_)) {
                return Err(Problem::PositionOutOfRange);
            }
            let Some(absolute) = step.after(base) else {
                return Err(Problem::PositionOutOfRange);
            };
            *position = absolute;
        }
        Ok(positions)
    }

    /// Whether a column holds addresses that nothing needs. They are checked for their form only,
    /// and all count as 0.
    #[inline(always)]
    fn ignores_column(&self, column: usize) -> bool {
        !self.options.addresses && column == self.state.layout.address_column
    }

    /// Picks the address and the source line out of a line's position columns.
    pub(super) fn position(&self, positions: &Positions) -> Result<Position, Problem> {
        let layout = &self.state.layout;
        let Ok(line) = u32::try_from(positions[layout.line_column]) else {
            return Err(Problem::PositionOutOfRange);
        };
        let address = positions[layout.address_column];
        Ok(Position { address, line })
    }
}

/// What both paths do with a line once it is read.
impl Scanner<'_> {
    /// Returns whether later relative positions count from this line.
    #[inline(always)]
    fn add_cost_line(
        &mut self,
        at: Position,
        counters: impl LineCounters,
    ) -> Result<bool, Problem> {
        if self.has_pending() {
            return self.complete_pending(at, counters);
        }
        self.add_self_cost(at, counters)?;
        Ok(true)
    }

    /// Takes the line after `calls=`, `jump=` or `jcnd=`. Returns what
    /// [`Self::add_cost_line`] does.
    #[inline(always)]
    fn complete_pending(
        &mut self,
        at: Position,
        counters: impl LineCounters,
    ) -> Result<bool, Problem> {
        let pending = self.state.pending;
        self.state.pending = Pending::Nothing;
        match pending {
            Pending::Call { count, target } => {
                self.add_call(at, count, target, counters)?;
                return Ok(!self.state.layout.by_callgrind);
            }
            Pending::Branch(jump) => self.push(Record::Branch { at, jump }),
            Pending::Jump | Pending::Nothing => {}
        }
        // Callgrind follows a jump with a line that holds only a position. The specification has
        // no such line, so another producer may go straight on with self cost.
        if counters.is_empty() {
            return Ok(!self.state.layout.by_callgrind);
        }
        self.add_self_cost(at, counters)?;
        Ok(true)
    }

    #[inline(always)]
    fn add_call(
        &mut self,
        at: Position,
        count: i64,
        target: u64,
        counters: impl LineCounters,
    ) -> Result<(), Problem> {
        let events = self.state.layout.events;
        let start = self.batch.counters.len();
        self.batch.counters.resize(start + events, 0);
        let slots = &mut self.batch.counters[start..];
        let mut used = 0;
        let fits = counters.all(|column, counter| {
            used = column + 1;
            slots.get_mut(column).map(|slot| *slot = counter).is_some()
        });
        if !fits {
            return Err(Problem::TooManyCounters(events));
        }
        self.batch.counters.truncate(start + used);
        self.push(Record::Call {
            at,
            count,
            target,
            counters: Span::new(start, start + used),
        });
        Ok(())
    }

    #[inline(always)]
    fn add_self_cost(&mut self, at: Position, counters: impl LineCounters) -> Result<(), Problem> {
        if !self.run_lines.accepts(at.line) {
            self.open_run(at);
        }
        let events = self.state.layout.events;
        if !self.add_to_run(counters, events) {
            return Err(Problem::TooManyCounters(events));
        }
        Ok(())
    }

    /// Returns false if there are more counters than `events`.
    #[inline(always)]
    fn add_to_run(&mut self, counters: impl LineCounters, events: usize) -> bool {
        let sums = &mut self.sums[..events];
        counters.all(|column, counter| sums.get_mut(column).map(|sum| *sum += counter).is_some())
    }

    #[inline(never)]
    fn open_run(&mut self, at: Position) {
        self.close_run();
        self.run = Some(self.batch.records.len());
        self.run_lines = match self.options.summing {
            // Reports show a function at its first known line. Line 0 means unknown, so a run that
            // starts there must not swallow the known line that follows.
            Summing::File if at.line != 0 => LineFilter::ALL,
            Summing::File | Summing::Line => LineFilter::only(at.line),
            Summing::Nothing => LineFilter::NONE,
        };
        // The counters are filled in when the run is closed.
        let counters = Span::default();
        self.push(Record::Cost { at, counters });
    }

    /// Moves the sums of the open run, if there is one, into its record.
    pub(super) fn close_run(&mut self) {
        let Some(index) = self.run.take() else {
            return;
        };
        self.run_lines = LineFilter::NONE;
        // Zeros at the end are left out, as they are in the file.
        let sums = &mut self.sums[..self.state.layout.events];
        let last_used = sums.iter().rposition(|&sum| sum != 0);
        let used = last_used.map_or(0, |last| last + 1);
        let start = self.batch.counters.len();
        // Taking each sum leaves a zero in its place for the next run.
        let taken = sums[..used].iter_mut().map(std::mem::take);
        self.batch.counters.extend(taken);
        if let (_, Record::Cost { counters, .. }) = &mut self.batch.records[index] {
            *counters = Span::new(start, start + used);
        }
    }
}
