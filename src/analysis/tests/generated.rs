//! Generates runs whose true stacks are known, and the profiles that a producer would write.
//!
//! A run has recursion, callbacks through std, several threads and, if asked for, inlining.

use std::fmt::Write;

use indexmap::IndexSet;
use proptest::prelude::*;

use crate::parse::notes::{self, Details};
use crate::parse::parse;
use crate::profile::{
    DebugInfo, Declaration, DeclarationId, Detail, FileId, Frame, FrameId, Id, Profile, Recording,
    StdFunctionId,
};

/// The first thread starts in the first of these, and the other threads in the second.
const NAMES: [&str; 8] = [
    "app::main",
    "std::start",
    "app::a::f",
    "app::a::g",
    "app::b::h",
    "core::sort",
    "core::wrap",
    "alloc::grow",
];
const FILES: [&str; 2] = ["/app/src/lib.rs", "/rustc/1/library/core/src/lib.rs"];

pub fn is_users(name: &str) -> bool {
    name.starts_with("app")
}

/// One function on a stack.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub name: &'static str,
    /// The line that it is at. No two functions share a line number.
    pub line: u32,
    pub is_inlined: bool,
}

impl Level {
    fn new(function: usize, line: u32, is_inlined: bool) -> Self {
        Self {
            name: NAMES[function],
            line: first_line(function) + line,
            is_inlined,
        }
    }

    fn function(self) -> usize {
        NAMES.iter().position(|&name| name == self.name).unwrap()
    }
}

fn first_line(function: usize) -> u32 {
    10 * (function as u32 + 1)
}

fn file_of(name: &str) -> usize {
    usize::from(!is_users(name))
}

/// One execution of a function, be it called or inlined.
#[derive(Clone, Debug)]
pub struct Activation {
    pub thread: u32,
    /// Outermost first. It ends with the function itself, at the line that spends `self_cost`.
    pub levels: Vec<Level>,
    pub self_cost: i64,
}

impl Activation {
    pub fn is_call(&self) -> bool {
        self.levels.len() > 1 && !self.levels.last().unwrap().is_inlined
    }

    /// The functions that valgrind sees, outermost first.
    pub fn stack(&self) -> Vec<&'static str> {
        called(&self.levels)
    }
}

fn called(levels: &[Level]) -> Vec<&'static str> {
    let called = levels.iter().filter(|level| !level.is_inlined);
    called.map(|level| level.name).collect()
}

#[derive(Clone, Debug)]
pub struct Run {
    /// In the order in which they start.
    pub activations: Vec<Activation>,
    /// The profile has debug info, as that of a run which this tool recorded does.
    pub has_frames: bool,
}

/// What happens between the start of one activation and the start of the next.
#[derive(Clone, Debug)]
struct Step {
    starts_thread: bool,
    returns: usize,
    calling_line: u32,
    function: usize,
    is_inlined: bool,
    spending_line: u32,
    self_cost: i64,
}

prop_compose! {
    fn steps()(
        starts_thread in prop::bool::weighted(0.05),
        returns in 0..3_usize,
        calling_line in 0..2_u32,
        function in 2..NAMES.len(),
        is_inlined in prop::bool::weighted(0.4),
        spending_line in 0..2_u32,
        self_cost in 1..100_i64,
    ) -> Step {
        Step { starts_thread, returns, calling_line, function, is_inlined, spending_line, self_cost }
    }
}

pub fn runs() -> impl Strategy<Value = Run> {
    let steps = prop::collection::vec(steps(), 1..25);
    (steps, prop::bool::weighted(0.7)).prop_map(|(steps, has_frames)| Run::new(&steps, has_frames))
}

/// How much of each stack a profile keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Producer {
    Plain,
    RecursionLevels,
    /// A node for each chain of calling functions, as after `--stacks`.
    Stacks,
    /// A node for each chain of calling lines, as in a heap profile. Nothing is left to guess.
    WholeStacks,
}

impl Producer {
    pub fn keeps_stacks(self) -> bool {
        matches!(self, Self::Stacks | Self::WholeStacks)
    }

    /// The name of the node that runs the innermost of the `levels`.
    fn symbol(self, levels: &[Level], thread: u32) -> String {
        let stack = called(levels);
        let (&name, callers) = stack.split_last().unwrap();
        let mut symbol = name.to_owned();
        if self != Self::Plain && callers.contains(&name) {
            symbol += "'2";
        }
        if self.keeps_stacks() {
            for caller in callers.iter().rev() {
                write!(symbol, "'{caller}").unwrap();
            }
        }
        if self == Self::WholeStacks {
            write!(symbol, "'thread{thread}").unwrap();
            for level in &levels[..host_index(levels)] {
                write!(symbol, "_{}{}", level.line, level.is_inlined).unwrap();
            }
        }
        symbol
    }
}

pub fn producers() -> impl Strategy<Value = Producer> {
    prop::sample::select(vec![
        Producer::Plain,
        Producer::RecursionLevels,
        Producer::Stacks,
        Producer::WholeStacks,
    ])
}

/// The innermost level that was really called. The later ones were inlined into it.
fn host_index(levels: &[Level]) -> usize {
    levels.iter().rposition(|level| !level.is_inlined).unwrap()
}

impl Run {
    fn new(steps: &[Step], has_frames: bool) -> Self {
        let root = |thread: u32| Activation {
            thread,
            levels: vec![Level::new(usize::from(thread > 1), 0, false)],
            self_cost: 1,
        };
        let mut current = root(1);
        let mut activations = vec![current.clone()];
        for step in steps {
            if step.starts_thread {
                current = root(current.thread + 1);
                activations.push(current.clone());
            }
            let levels = &mut current.levels;
            levels.truncate(levels.len().saturating_sub(step.returns).max(1));
            let caller = levels.last_mut().unwrap();
            caller.line = first_line(caller.function()) + step.calling_line;
            let is_inlined = step.is_inlined && has_frames;
            levels.push(Level::new(step.function, step.spending_line, is_inlined));
            current.self_cost = step.self_cost;
            activations.push(current.clone());
        }
        Self {
            activations,
            has_frames,
        }
    }

    /// The true cost of the activations that pass a test.
    pub fn cost_where(&self, test: impl Fn(&Activation) -> bool) -> i64 {
        let passing = self.activations.iter().filter(|each| test(each));
        passing.map(|activation| activation.self_cost).sum()
    }

    /// The cost of an activation and of all that run inside it.
    pub fn inclusive(&self, index: usize) -> i64 {
        let (outer, later) = self.activations[index..].split_first().unwrap();
        let inner = later
            .iter()
            .take_while(|inner| inner.levels.len() > outer.levels.len());
        outer.self_cost + inner.map(|inner| inner.self_cost).sum::<i64>()
    }

    pub fn record(&self, producer: Producer) -> Profile {
        parse("run", self.export(producer).as_bytes(), Detail::Lines).unwrap()
    }

    /// The profile with the notes that hold its debug info, as `export` would write it.
    pub fn export(&self, producer: Producer) -> String {
        let (body, frames) = self.write(producer);
        let details = Details {
            recording: Recording {
                recursion_levels: producer != Producer::Plain,
                roots: vec!["/app".to_owned()],
                ..Recording::default()
            },
            debug: debug_info(frames),
            parts: None,
        };
        let json = serde_json::to_string(&details).unwrap();
        let (opening, piece) = (notes::OPENING, notes::DETAILS);
        format!(
            "{opening}{}\n{piece} {json}\n{piece}\n{body}",
            notes::FORMAT
        )
    }

    /// The costs and calls in callgrind's format, and the inline frames that they refer to.
    pub fn write(&self, producer: Producer) -> (String, IndexSet<Frame>) {
        let mut writer = Writer {
            producer,
            has_frames: self.has_frames,
            text: String::new(),
            frames: IndexSet::new(),
        };
        for (index, activation) in self.activations.iter().enumerate() {
            writer.add(activation, self.inclusive(index));
        }
        (writer.text, writer.frames)
    }
}

struct Writer {
    producer: Producer,
    has_frames: bool,
    text: String,
    frames: IndexSet<Frame>,
}

impl Writer {
    fn add(&mut self, activation: &Activation, inclusive: i64) {
        let (levels, thread) = (&activation.levels[..], activation.thread);
        let (innermost, outer) = levels.split_last().unwrap();
        if outer.is_empty() {
            writeln!(self.text, "thread: {thread}\nevents: Ir").unwrap();
        }
        self.move_to(levels, thread);
        writeln!(self.text, "{} {}", innermost.line, activation.self_cost).unwrap();
        if activation.is_call() {
            self.move_to(outer, thread);
            let file = FILES[file_of(innermost.name)];
            let callee = self.producer.symbol(levels, thread);
            let line = outer.last().unwrap().line;
            writeln!(
                self.text,
                "cfi={file}\ncfn={callee}\ncalls=1 1\n{line} {inclusive}"
            )
            .unwrap();
        }
    }

    /// Valgrind names the function that was called, and the file of the innermost inlined one.
    fn move_to(&mut self, levels: &[Level], thread: u32) {
        let in_host = &levels[host_index(levels)..];
        let host_file = FILES[file_of(in_host[0].name)];
        let symbol = self.producer.symbol(levels, thread);
        let file = FILES[file_of(in_host.last().unwrap().name)];
        writeln!(self.text, "fl={host_file}\nfn={symbol}\nfi={file}").unwrap();
        if self.has_frames {
            let frame = self.innermost_frame(in_host);
            writeln!(self.text, "{}{}", notes::FRAME, frame.index()).unwrap();
        }
    }

    /// Std's inlined functions get no frames. The innermost frame names the one that it called.
    fn innermost_frame(&mut self, levels: &[Level]) -> FrameId {
        let has_frame = |level: &Level| !level.is_inlined || is_users(level.name);
        let last = levels.iter().rposition(has_frame).unwrap();
        let mut outer = None;
        for (index, level) in levels
            .iter()
            .enumerate()
            .filter(|(_, level)| has_frame(level))
        {
            let std_level = levels.get(last + 1).filter(|_| index == last);
            let (id, _) = self.frames.insert_full(Frame {
                function: DeclarationId::new(level.function()),
                file: FileId::new(file_of(level.name)),
                line: level.line,
                outer,
                std_function: std_level.map(|level| StdFunctionId::new(level.function())),
                std_chain: None,
            });
            outer = Some(FrameId::new(id));
        }
        outer.unwrap()
    }
}

fn debug_info(frames: IndexSet<Frame>) -> DebugInfo {
    let mut debug = DebugInfo::default();
    if frames.is_empty() {
        return debug;
    }
    debug.files = FILES.map(str::to_owned).into();
    let inlining = &mut debug.inlining;
    inlining.frames = frames.into_iter().collect();
    inlining.std_functions = NAMES.map(str::to_owned).into();
    for (function, name) in NAMES.into_iter().enumerate() {
        inlining.declarations.push(Declaration {
            name: name.to_owned(),
            file: FileId::new(file_of(name)),
            line: first_line(function),
            kind: Default::default(),
        });
        inlining
            .declared
            .insert(name.to_owned(), DeclarationId::new(function));
    }
    debug
}
