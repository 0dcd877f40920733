//! Finds out who read the clock, in a run that was cut after every reading.
//!
//! A dump that ends with a reading holds exactly one new call of each function on the way to it,
//! such as `WallTime::start → Instant::now → clock_gettime`. The outermost call into std's time
//! code was made by the reader. Its address and the debug info name the reader even if inlined.

use std::fs::File;
use std::io;

use foldhash::HashMap;

use crate::parse::parse;
use crate::profile::{CallInstruction, Detail, NodeId, Profile, UNKNOWN};
use crate::record::tool::dumps::Dump;
use crate::source::dwarf::{SourceFunction, Symbolizer};
use crate::source::executable::Executable;
use crate::source::paths::{Origin, classify};
use crate::source::symbol::{Symbol, elide_generics, normalise};

/// Every reading ends here, even where link-time optimisation has inlined all of std's code.
pub const CLOCK_PATTERN: &str = "*clock_gettime*";

/// One reading of an `Instant`.
#[derive(Clone, Debug)]
pub struct ClockReading {
    /// The index of the dump that it ended.
    pub dump: usize,
    /// It was `Instant::elapsed`, and not `Instant::now`.
    pub is_elapsed: bool,
    /// The function that read the clock, and then each that it was inlined into. There is at least
    /// one. Type arguments are left out, since they can spell any name.
    pub readers: Vec<String>,
    /// The first reader is the user's code.
    pub is_users: bool,
}

/// The program that ran, by which addresses are understood.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub executable: &'a Executable,
    pub symbolizer: &'a Symbolizer,
    pub roots: &'a [String],
}

pub fn find(dumps: &[Dump], program: Program) -> io::Result<Vec<ClockReading>> {
    let mut finder = Finder {
        program,
        functions_at: HashMap::default(),
    };
    let mut readings = Vec::new();
    for (index, dump) in dumps.iter().enumerate() {
        // The dump at the end of the process is not one of a reading.
        if dump.number.is_none() {
            continue;
        }
        let name = dump.path.to_string_lossy();
        let profile = parse(&name, File::open(&dump.path)?, Detail::Addresses);
        let profile = profile.map_err(io::Error::other)?;
        for call in &profile.call_instructions {
            readings.extend(finder.reading(&profile, call, index));
        }
    }
    Ok(readings)
}

/// Whether any code in a profile asked libc for the time.
pub fn reads_the_clock(profile: &Profile) -> bool {
    let mut names = profile
        .symbols
        .iter()
        .map(|symbol| Symbol::split(symbol).name);
    names.any(|name| {
        name.contains("clock_gettime")
            || name.contains("gettimeofday")
            || name.ends_with("time_syscall")
    })
}

struct Finder<'a> {
    program: Program<'a>,
    /// A loop reads the clock at the same address each time.
    functions_at: HashMap<u64, Vec<SourceFunction>>,
}

impl Finder<'_> {
    fn reading(
        &mut self,
        profile: &Profile,
        call: &CallInstruction,
        dump: usize,
    ) -> Option<ClockReading> {
        let callee = name_of(profile, call.callee);
        if !is_clock_function(&callee) {
            return None;
        }
        let callers = self.callers(profile, call);
        let first_reader = callers
            .iter()
            .position(|function| !is_time_code(&function.name))?;

        let mut way = vec![callee.as_str()];
        way.extend(
            callers[..first_reader]
                .iter()
                .map(|function| function.name.as_str()),
        );
        if !way.iter().any(|name| name.contains("Instant")) {
            return None;
        }
        let readers = &callers[first_reader..];
        Some(ClockReading {
            dump,
            is_elapsed: way.iter().any(|name| name.ends_with("::elapsed")),
            readers: readers
                .iter()
                .map(|function| elide_generics(&function.name))
                .collect(),
            is_users: classify(&readers[0].file, self.program.roots).0 == Origin::User,
        })
    }

    /// The function that made a call, and then each that it was inlined into.
    fn callers(&mut self, profile: &Profile, call: &CallInstruction) -> Vec<SourceFunction> {
        let object = profile.objects.get(profile.nodes[call.caller].object);
        let mut functions = Vec::new();
        if self.program.executable.path.as_os_str() == object {
            let known = self.functions_at.entry(call.address);
            let symbolizer = self.program.symbolizer;
            functions.clone_from(known.or_insert_with(|| symbolizer.functions_at(call.address)));
        }
        if functions.is_empty() {
            functions.push(SourceFunction {
                name: name_of(profile, call.caller),
                file: UNKNOWN.to_owned(),
            });
        }
        functions
    }
}

fn name_of(profile: &Profile, node: NodeId) -> String {
    let symbol = profile.symbols.get(profile.nodes[node].symbol);
    normalise(Symbol::split(symbol).name).into_owned()
}

fn is_clock_function(name: &str) -> bool {
    let is_reading = name.ends_with("::now") || name.ends_with("::elapsed");
    name.contains("clock_gettime") || (is_reading && is_time_code(name))
}

fn is_time_code(name: &str) -> bool {
    let path = name.trim_start_matches('<');
    path.starts_with("std::") && path.contains("::time::")
}
