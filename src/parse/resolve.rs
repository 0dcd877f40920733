//! Takes scanned records in file order, and adds each to the place in the profile where it belongs.

use std::borrow::Cow;

use memchr::memmem;

use super::arm64;
use super::blocks::End;
use super::builder::Builder;
use super::debug_info::FrameIndex;
use super::error::{Fault, Problem};
use super::header::{FileInfo, Headers};
use super::names::Names;
use super::notes::{Note, Notes};
use super::record::{Batch, Name, Position, Record};
use super::scan::{self, Layout, Options, Pending, State, Summing};
use crate::profile::{Detail, FrameId, Instruction, Site, SiteId};

/// Records are prefetched this many at a time. With more, the first ones' data would be pushed out
/// of the CPU's fastest cache before it is used.
const PREFETCHED_RECORDS: usize = 256;

/// What a thread assumes in order to scan a block before the earlier ones are resolved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Guess {
    layout: Layout,
    options: Options,
}

impl Guess {
    pub fn scan(self, block: &[u8], batch: &mut Batch) -> State {
        let state = State {
            layout: self.layout,
            base_is_unknown: true,
            ..State::default()
        };
        scan::scan(block, state, self.options, batch)
    }
}

/// Reads one file into a [`Builder`].
pub struct Resolver<'a> {
    builder: &'a mut Builder,
    /// A saved run's inline frames are borrowed, while an export brings its own.
    frames: Cow<'a, FrameIndex>,
    /// The inline frame of the next costs. An export names it, in place of giving addresses.
    named_frame: Option<FrameId>,
    /// Whether addresses are read. An address is written relative to the one before, so this cannot
    /// be turned on in the middle of a file.
    needs_addresses: bool,
    /// The true state of the scanner after the blocks so far.
    state: State,
    /// How many lines those blocks had.
    lines: u64,
    headers: Headers,
    notes: Notes,
    names: Names,
}

impl<'a> Resolver<'a> {
    pub fn new(builder: &'a mut Builder, frames: &'a FrameIndex) -> Self {
        Self {
            needs_addresses: builder.detail > Detail::Lines
                || frames.has_addresses()
                || frames.has_closures(),
            builder,
            frames: Cow::Borrowed(frames),
            named_frame: None,
            state: State::default(),
            lines: 0,
            headers: Headers::default(),
            notes: Notes::default(),
            names: Names::default(),
        }
    }

    pub fn guess(&self) -> Guess {
        Guess {
            layout: self.state.layout,
            options: self.scan_options(),
        }
    }

    fn scan_options(&self) -> Options {
        let detail = self.builder.detail;
        let summing = match detail {
            // Two addresses in one of valgrind's functions can be in different closures.
            _ if self.frames.has_closures() => Summing::Nothing,
            Detail::Overview | Detail::Functions => Summing::File,
            Detail::Addresses => Summing::Nothing,
            // Two addresses on one source line can be in different inline frames.
            _ if self.frames.has_addresses() => Summing::Nothing,
            Detail::Lines | Detail::Branches | Detail::Instructions => Summing::Line,
        };
        Options {
            summing,
            branches: detail == Detail::Branches,
            addresses: self.needs_addresses,
            chains: self.builder.keeps_chains,
            call_targets: self.frames.has_closures(),
        }
    }

    /// Takes the next block, which was scanned into `batch` on `guess` and ended in `state_after`.
    pub fn accept(
        &mut self,
        block: &[u8],
        batch: &mut Batch,
        guess: Guess,
        mut state_after: State,
    ) -> Result<(), Fault> {
        // A problem may itself come from the guess, as when the block starts with `+3`.
        let guessed_right = guess == self.guess()
            && self.state.pending == Pending::Nothing
            && batch.problem.is_none();
        if !guessed_right {
            state_after = scan::scan(block, self.state, self.scan_options(), batch);
        } else if state_after.base_is_unknown {
            // The block has no cost line, so the base is still that from before it.
            state_after.base = self.state.base;
            state_after.base_is_unknown = false;
        }
        self.apply_batch(block, batch, state_after)
    }

    fn apply_batch(
        &mut self,
        block: &[u8],
        batch: &mut Batch,
        state_after: State,
    ) -> Result<(), Fault> {
        if !self.builder.has_room_for(batch.cost_bound) {
            // A total may overflow. With a record for each line, the error can name the right one.
            let options = Options {
                summing: Summing::Nothing,
                ..self.scan_options()
            };
            scan::scan(block, self.state, options, batch);
        }
        for records in batch.records.chunks(PREFETCHED_RECORDS) {
            self.prefetch(records, &batch.names);
            for (line, record) in records {
                if let Err(problem) = self.apply(record, block, batch) {
                    return Err(problem.on_line(self.lines + u64::from(*line)));
                }
            }
        }
        self.state = state_after;
        self.lines += u64::from(batch.lines);
        match batch.problem.take() {
            Some(problem) => Err(problem.on_line(self.lines)),
            None => Ok(()),
        }
    }

    /// A large profile's tables do not fit the CPU's cache, and each call leads to another part of
    /// them. In a loop as short as this, the CPU waits for many of those parts at once.
    fn prefetch(&self, records: &[(u32, Record)], names: &str) {
        let mut spelled_out = Vec::new();
        for (_, record) in records {
            if let Record::Name { key, id, text, .. } = *record
                && key.names_function()
            {
                match id {
                    Some(id) => self.names.prefetch(id, self.builder),
                    None => spelled_out.push(text.of_text(names)),
                }
            }
        }
        self.builder.prefetch_symbols(&spelled_out);
    }

    /// Ends the file, and returns what it says about its run. `last_line` is what followed its
    /// last line end.
    pub fn finish(mut self, last_line: Vec<u8>, end: End) -> Result<FileInfo, Fault> {
        if let End::Failed(problem) = end {
            return Err(problem.on_line(self.lines + 1));
        }
        if self.lines == 0 && memmem::find(&last_line, b"\revents:").is_some() {
            return Err(Problem::CarriageReturns.on_line(1));
        }
        let is_whole = match end {
            End::Complete => self.accept_last_line(last_line)?,
            _ => false,
        };
        let lacks_call_cost = matches!(self.state.pending, Pending::Call { .. });
        let lacks_parts = self.headers.closed_parts < self.notes.promised_parts;
        let is_cut = !is_whole || lacks_call_cost || lacks_parts;
        let has_false_calls = self.names.is_arm64 && self.headers.is_plain_callgrind();
        let mut info = self.headers.finish(is_cut, self.lines)?;
        if has_false_calls {
            arm64::mark_as_unrepaired(&mut info.recording);
        }
        info.recording = self.notes.complete(info.recording);
        Ok(info)
    }

    /// Takes a last line that has no line end. Returns false if it is the start of a longer one.
    fn accept_last_line(&mut self, mut line: Vec<u8>) -> Result<bool, Fault> {
        if line.is_empty() {
            return Ok(true);
        }
        if self.headers.is_cut_line(&line) {
            return Ok(false);
        }
        line.push(b'\n');
        let mut batch = Batch::default();
        let state_after = scan::scan(&line, self.state, self.scan_options(), &mut batch);
        match self.apply_batch(&line, &mut batch, state_after) {
            Ok(()) => Ok(true),
            Err(fault) if fault.problem.may_be_a_cut() => Ok(false),
            Err(fault) => Err(fault),
        }
    }

    /// The record's spans point into `block` and `batch`.
    #[inline(always)]
    fn apply(&mut self, record: &Record, block: &[u8], batch: &Batch) -> Result<(), Problem> {
        match *record {
            Record::Cost { at, counters } => self.add_cost(at, counters.of(&batch.counters))?,
            Record::Call {
                at,
                count,
                target,
                counters,
            } => self.add_call(at, count, target, counters.of(&batch.counters))?,
            Record::Branch { at, jump } => {
                let site = self.site(at)?;
                self.builder.branches.add(site, at.address, jump)?;
            }
            Record::Name {
                key,
                id,
                text,
                chain,
            } => {
                let text = text.of_text(&batch.names);
                self.names
                    .read(key, Name { id, text, chain }, self.builder)?;
            }
            Record::Header { key, value } => {
                let value = String::from_utf8_lossy(value.of(block));
                self.headers.read(key.of(block), &value, self.builder)?;
            }
            Record::Marker => {
                self.headers.restart();
                self.names.restart();
                self.named_frame = None;
            }
            Record::Comment(text) => self.read_comment(text.of(block))?,
            Record::UnknownKey(key) => self.headers.skip(key.of(block)),
        }
        Ok(())
    }

    fn add_cost(&mut self, at: Position, counters: &[i64]) -> Result<(), Problem> {
        let weighted = &*self.weighted(counters);
        let site = self.site(at)?;
        let columns = &self.headers.columns;
        self.builder.add_cost(site, at.address, columns, weighted)?;
        self.headers.add_cost(counters);
        if let Some(instruction) = self.instruction(site, at) {
            let instructions = &mut self.builder.instructions;
            instructions.add_cost(instruction, &self.headers.columns, weighted)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn weighted<'c>(&self, counters: &'c [i64]) -> Cow<'c, [i64]> {
        match self.builder.weight {
            None => Cow::Borrowed(counters),
            Some(weight) => counters
                .iter()
                .map(|count| count.saturating_mul(weight).max(-i64::MAX))
                .collect(),
        }
    }

    fn add_call(
        &mut self,
        at: Position,
        count: i64,
        target: u64,
        counters: &[i64],
    ) -> Result<(), Problem> {
        let count = count.saturating_mul(self.builder.weight.unwrap_or(1));
        let counters = &*self.weighted(counters);
        let site = self.site(at)?;
        let producer = self.headers.producer;
        let closure = self.frames.closure_at(self.names.callee_object(), target);
        let callee = self.names.take_callee(producer, closure, self.builder)?;
        self.builder.add_address(site, at.address);
        if count > 0 {
            self.builder.add_call_instruction(site, at.address, callee);
        }
        let columns = &self.headers.columns;
        let call = self
            .builder
            .add_call(site, callee, count, columns, counters)?;
        if let Some(instruction) = self.instruction(site, at) {
            let instructions = &mut self.builder.instructions;
            instructions.add_call(instruction, call, count, columns, counters)?;
        }
        Ok(())
    }

    /// The instruction at `at`, if its machine code was read.
    #[inline(always)]
    fn instruction(&self, site: SiteId, at: Position) -> Option<Instruction> {
        Some(Instruction {
            code: self.frames.code_of(self.names.current.object)?,
            address: at.address,
            site,
        })
    }

    fn read_comment(&mut self, comment: &[u8]) -> Result<(), Problem> {
        match self.notes.read(comment)? {
            Some(Note::DebugInfo(debug)) => {
                self.frames = Cow::Owned(FrameIndex::import(*debug, self.builder)?);
            }
            Some(Note::Frame(Some(id))) => self.named_frame = Some(self.frames.imported(id)?),
            Some(Note::Frame(None)) => self.named_frame = None,
            Some(Note::Closure(stored)) => {
                self.names.current.closure = Some(self.frames.imported_declaration(stored)?);
            }
            Some(Note::CalledClosure(stored)) => {
                self.names.current.callee_closure = Some(self.frames.imported_declaration(stored)?);
            }
            None => {}
        }
        Ok(())
    }

    /// The site of a cost, call or jump at `at`, under the names that are in effect.
    #[inline(always)]
    fn site(&mut self, at: Position) -> Result<SiteId, Problem> {
        let object = self.names.current.object;
        let closure = self.frames.closure_at(object, at.address);
        let node = self
            .names
            .node(self.headers.producer, closure, self.builder)?;
        self.builder.site(Site {
            node,
            file: self.names.current.file,
            line: at.line,
            thread: self.headers.thread,
            frame: self.frame(at.address),
        })
    }

    fn frame(&self, address: u64) -> Option<FrameId> {
        if self.builder.detail == Detail::Functions {
            return None;
        }
        self.named_frame
            .or_else(|| self.frames.at(self.names.current.object, address))
    }
}
