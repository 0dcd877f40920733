//! Gives records their context, in file order: which function, file and object they belong to.

use std::borrow::Cow;

use super::blocks::End;
use super::builder::Builder;
use super::debug_info::FrameIndex;
use super::error::{Fault, Problem};
use super::header::Headers;
use super::id_table::IdTable;
use super::layout::Layout;
use super::limits;
use super::notes::{Note, Notes};
use super::record::{Batch, NameKey, Position, Record};
use super::scan::{self, Options, Pending, State, Summing};
use crate::profile::{
    Detail, FileId, FrameId, Id, Node, NodeId, ObjectId, Recording, Site, SiteId, Strings, SymbolId,
};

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

/// What a function's compression id stands for.
#[derive(Clone, Copy)]
struct FunctionName {
    symbol: SymbolId,
    /// In callgrind's own files an id means one node: the one that its `fn=` line names, and
    /// until then the one that a call to it seemed to name.
    node: Option<NodeId>,
}

/// The effect of the `ob=`, `fl=`, `fn=` and similar lines so far.
#[derive(Default)]
struct Context {
    object: ObjectId,
    home_file: Option<FileId>,
    file: FileId,
    /// With its id. It becomes a node at its first cost: yappi writes `fn=` only to define ids.
    function: Option<(Option<u64>, SymbolId)>,
    node: Option<NodeId>,
    callee: Option<(Option<u64>, FunctionName)>,
    callee_object: Option<ObjectId>,
    callee_file: Option<FileId>,
    /// Set by an export's notes, which take the place of addresses.
    frame: Option<FrameId>,
}

pub struct Resolver<'a> {
    builder: &'a mut Builder,
    frames: Cow<'a, FrameIndex>,
    state: State,
    lines: u64,
    headers: Headers,
    notes: Notes,
    context: Context,
    objects: IdTable<ObjectId>,
    files: IdTable<FileId>,
    functions: IdTable<FunctionName>,
}

impl<'a> Resolver<'a> {
    pub fn new(builder: &'a mut Builder, frames: &'a FrameIndex) -> Self {
        Self {
            builder,
            frames: Cow::Borrowed(frames),
            state: State::default(),
            lines: 0,
            headers: Headers::default(),
            notes: Notes::default(),
            context: Context::default(),
            objects: IdTable::default(),
            files: IdTable::default(),
            functions: IdTable::default(),
        }
    }

    pub fn guess(&self) -> Guess {
        let detail = self.builder.detail;
        let summing = match detail {
            Detail::Functions => Summing::File,
            Detail::Addresses => Summing::Nothing,
            _ if self.frames.has_addresses() => Summing::Nothing,
            _ => Summing::Line,
        };
        Guess {
            layout: self.state.layout,
            options: Options {
                summing,
                branches: detail == Detail::Branches,
            },
        }
    }

    /// Takes the next block, which was scanned into `batch` on `guess` and ended in `after`.
    pub fn accept(
        &mut self,
        block: &[u8],
        batch: &mut Batch,
        guess: Guess,
        mut after: State,
    ) -> Result<(), Fault> {
        let guessed_right = guess == self.guess()
            && self.state.pending == Pending::Nothing
            && batch.problem.is_none();
        if !guessed_right {
            after = scan::scan(block, self.state, self.guess().options, batch);
        } else if after.base_is_unknown {
            (after.base, after.base_is_unknown) = (self.state.base, false);
        }
        if !self.builder.has_room_for(batch.cost_bound) {
            // Line by line, so that an overflow is reported on its own line.
            let options = Options {
                summing: Summing::Nothing,
                ..self.guess().options
            };
            scan::scan(block, self.state, options, batch);
        }
        for &(line, record) in &batch.records {
            let applied = self.apply(record, block, &batch.counters);
            applied.map_err(|problem| problem.at(self.lines + u64::from(line)))?;
        }
        self.state = after;
        self.lines += u64::from(batch.lines);
        batch
            .problem
            .take()
            .map_or(Ok(()), |problem| Err(problem.at(self.lines)))
    }

    /// Ends the file. `last_line` is what followed its last line end.
    pub fn finish(mut self, mut last_line: Vec<u8>, end: End) -> Result<Recording, Fault> {
        let mut is_cut = match end {
            End::Complete => false,
            End::Cut => true,
            End::Failed(problem) => return Err(problem.at(self.lines + 1)),
        };
        if self.lines == 0 && memchr::memmem::find(&last_line, b"\revents:").is_some() {
            return Err(Problem::CarriageReturns.at(1));
        }
        if self.headers.is_cut_line(&last_line) || is_cut {
            is_cut = true;
        } else if !last_line.is_empty() {
            last_line.push(b'\n');
            let (guess, mut batch) = (self.guess(), Batch::default());
            let after = guess.scan(&last_line, &mut batch);
            match self.accept(&last_line, &mut batch, guess, after) {
                Err(fault) if fault.problem.may_be_a_cut() => is_cut = true,
                outcome => outcome?,
            }
        }
        is_cut |= matches!(self.state.pending, Pending::Call { .. });
        let recording = self.headers.finish(is_cut, self.lines)?;
        Ok(self.notes.complete(recording))
    }

    fn apply(&mut self, record: Record, block: &[u8], all_counters: &[i64]) -> Result<(), Problem> {
        match record {
            Record::Cost { at, counters } => {
                let (site, counters) = (self.site(at)?, counters.of(all_counters));
                self.builder
                    .add_cost(site, at.address, &self.headers.columns, counters)?;
                self.headers.count(counters);
            }
            Record::Call {
                at,
                count,
                counters,
            } => {
                let (site, callee) = (self.site(at)?, self.callee()?);
                self.builder.note_address(site, at.address);
                self.builder.add_call(
                    site,
                    callee,
                    count,
                    &self.headers.columns,
                    counters.of(all_counters),
                )?;
            }
            Record::Branch {
                at,
                target_line,
                taken,
                executed,
            } => {
                let site = self.site(at)?;
                self.builder
                    .add_branch(site, at.address, target_line, taken, executed);
            }
            Record::Name { key, id, text } => self.name(key, id, text.of(block))?,
            Record::Header { key, value } => {
                let value = String::from_utf8_lossy(value.of(block));
                self.headers.read(key.of(block), &value, self.builder)?;
            }
            Record::Marker => {
                self.headers.restart();
                self.context = Context::default();
            }
            Record::Comment(text) => match self.notes.read(text.of(block))? {
                Some(Note::DebugInfo(debug)) => {
                    self.frames = Cow::Owned(FrameIndex::import(*debug, self.builder)?)
                }
                Some(Note::Frame(frame)) => {
                    self.context.frame = frame.map(|id| self.frames.imported(id)).transpose()?
                }
                None => {}
            },
            Record::UnknownKey(key) => self.headers.skip(key.of(block)),
        }
        Ok(())
    }

    fn name(&mut self, key: NameKey, id: Option<u64>, text: &[u8]) -> Result<(), Problem> {
        let (context, builder) = (&mut self.context, &mut *self.builder);
        let mut object = || {
            self.objects
                .expand(id, text, |name| intern(&mut builder.objects, name))
        };
        let mut file = || {
            self.files
                .expand(id, text, |name| intern(&mut builder.files, name))
        };
        let mut function = || {
            if id.is_some() && matches!(text, [b'(', b'0'..=b'9', .., b')']) {
                return Err(Problem::UnsupportedOption("--compress-mangled=yes"));
            }
            let named = |name: &str| {
                Ok(FunctionName {
                    symbol: intern(&mut builder.symbols, name)?,
                    node: None,
                })
            };
            self.functions.expand(id, text, named)
        };
        match key {
            NameKey::Object => context.object = object()?,
            NameKey::File => {
                context.file = file()?;
                context.home_file = Some(context.file);
            }
            NameKey::InlinedFile => context.file = file()?,
            NameKey::Function => {
                context.function = Some((id, function()?.symbol));
                context.node = None;
                context.file = context.home_file.unwrap_or(context.file);
            }
            NameKey::CalleeObject => context.callee_object = Some(object()?),
            NameKey::CalleeFile => context.callee_file = Some(file()?),
            NameKey::Callee => context.callee = Some((id, function()?)),
            // No report needs a jump's target, but these lines can define ids.
            NameKey::JumpFile => _ = file()?,
            NameKey::JumpFunction => _ = function()?,
        }
        Ok(())
    }

    fn site(&mut self, at: Position) -> Result<SiteId, Problem> {
        let node = match self.context.node {
            Some(node) => node,
            None => self.enter_function()?,
        };
        let Context {
            object,
            file,
            frame,
            ..
        } = self.context;
        let frame = match self.builder.detail {
            Detail::Functions => None,
            _ => frame.or_else(|| self.frames.at(object, at.address)),
        };
        self.builder.site(Site {
            node,
            file,
            line: at.line,
            thread: self.headers.thread,
            frame,
        })
    }

    fn enter_function(&mut self) -> Result<NodeId, Problem> {
        let context = &mut self.context;
        let (id, symbol) = context.function.ok_or(Problem::NoFunction)?;
        // Cachegrind repeats a function under every file that was inlined into it, and lsprof
        // writes `fi=` in place of `fl=`.
        let file = if self.headers.is_cachegrind() {
            FileId::UNKNOWN
        } else {
            context.home_file.unwrap_or(context.file)
        };
        let node = self.builder.node(Node {
            object: context.object,
            file,
            symbol,
        })?;
        self.builder.enter(node)?;
        if self.headers.is_callgrind()
            && let Some(name) = id.and_then(|id| self.functions.get_mut(id))
            && let Some(guessed) = name.node.replace(node)
        {
            self.builder.callees.correct(guessed, node);
        }
        context.node = Some(node);
        Ok(node)
    }

    fn callee(&mut self) -> Result<NodeId, Problem> {
        let context = &mut self.context;
        let Some((id, name)) = context.callee else {
            return Err(Problem::NoCallee);
        };
        let object = context.callee_object.take().unwrap_or(context.object);
        let file = context.callee_file.take().unwrap_or(context.file);
        if let Some(node) = name.node {
            return Ok(node);
        }
        let node = self.builder.node(Node {
            object,
            file,
            symbol: name.symbol,
        })?;
        if self.headers.is_callgrind()
            && let Some(name) = id.and_then(|id| self.functions.get_mut(id))
        {
            name.node = Some(node);
        }
        Ok(node)
    }
}

pub fn intern<I: Id>(names: &mut Strings<I>, name: &str) -> Result<I, Problem> {
    let id = names.intern(name)?;
    if names.len() > limits::NAMES {
        Err(Problem::Limit(limits::NAMES, "distinct names"))
    } else if names.bytes() > limits::NAME_BYTES {
        Err(Problem::Limit(limits::NAME_BYTES, "bytes of names"))
    } else {
        Ok(id)
    }
}
