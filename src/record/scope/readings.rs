//! Finds out who read the clock, in a run that was cut after every reading.
//!
//! A dump that ends with a reading holds exactly one new call of each function on the way to it,
//! such as `WallTime::start → Instant::now → clock_gettime`. The outermost call into std's time
//! code was made by the reader. Its address and the debug info name the reader even if inlined.

use std::fs::File;
use std::io;

use crate::analysis::syscalls;
use crate::parse::parse;
use crate::profile::{CallInstruction, Detail, NodeId, Profile, UNKNOWN};
use crate::record::build::layouts::Layout;
use crate::record::tool::dumps::Dump;
use crate::source::dwarf::{SourceFunction, Symbolizer};
use crate::source::executable::Executable;
use crate::source::paths::{Origin, classify};
use crate::source::symbol::{Symbol, elide_generics, normalise, without_generics};

/// Every reading ends here, even where link-time optimisation has inlined all of std's code.
pub const CLOCK_PATTERN: &str = "*clock_gettime*";

/// One reading of an `Instant`.
#[derive(Clone, Debug)]
pub struct ClockReading {
    /// Where it is in its run. If that was cut at each reading, this is the dump that it ended.
    pub place: usize,
    /// It was `Instant::elapsed`, and not `Instant::now`.
    pub is_elapsed: bool,
    /// The function that read the clock, and then each that it was inlined into. There is at least
    /// one. Type arguments are left out, since they can spell any name.
    pub readers: Vec<String>,
    /// The first reader is the user's code.
    pub is_users: bool,
}

impl ClockReading {
    /// `functions` lead from the clock outwards. `None` if all of them are std's time code.
    pub fn by(functions: &[SourceFunction], place: usize, roots: &[String]) -> Option<Self> {
        let first_reader = functions
            .iter()
            .position(|each| !is_time_code(&each.name))?;
        let (way, readers) = functions.split_at(first_reader);
        Some(Self {
            place,
            is_elapsed: way.iter().any(|each| each.name.ends_with("::elapsed")),
            readers: readers
                .iter()
                .map(|each| elide_generics(&each.name))
                .collect(),
            is_users: classify(&readers[0].file, roots).0 == Origin::User,
        })
    }

    pub fn ends_libtests_samples(&self) -> bool {
        self.is_elapsed && without_generics(&self.readers[0]) == "test::bench::iter"
    }

    pub fn is_criterions_bencher(&self) -> bool {
        let reader = &self.readers[0];
        reader.contains("criterion") && reader.contains("::bencher::")
    }
}

/// The program that ran, by which addresses are understood.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub executable: &'a Executable,
    pub symbolizer: &'a Symbolizer,
    pub roots: &'a [String],
    /// What ran in the executable's place.
    pub layout: Option<&'a Layout>,
}

pub fn find(dumps: &[Dump], program: Program) -> io::Result<Vec<ClockReading>> {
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
            readings.extend(program.reading(&profile, call, index));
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
    names.any(syscalls::is_clock)
}

impl Program<'_> {
    fn reading(
        self,
        profile: &Profile,
        call: &CallInstruction,
        dump: usize,
    ) -> Option<ClockReading> {
        let callee = name_of(profile, call.callee);
        if !is_clock_function(&callee) {
            return None;
        }
        let mut functions = self.callers(profile, call);
        if !callee.contains("clock_gettime") {
            let file = UNKNOWN.to_owned();
            functions.insert(0, SourceFunction { name: callee, file });
        }
        let mut way = functions.iter().take_while(|each| is_time_code(&each.name));
        if !way.any(|each| each.name.contains("Instant")) {
            return None;
        }
        ClockReading::by(&functions, dump, self.roots)
    }

    /// The function that made a call, and then each that it was inlined into.
    fn callers(self, profile: &Profile, call: &CallInstruction) -> Vec<SourceFunction> {
        let object = profile.objects.get(profile.nodes[call.caller].object);
        let mut functions = Vec::new();
        if self.executable.path.as_os_str() == object {
            functions = self.symbolizer.functions_at(call.address);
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

pub fn is_clock_function(name: &str) -> bool {
    let is_reading = name.ends_with("::now") || name.ends_with("::elapsed");
    name.contains("clock_gettime") || (is_reading && is_time_code(name))
}

pub fn is_time_code(name: &str) -> bool {
    let path = name.trim_start_matches('<');
    path.starts_with("std::") && path.contains("::time::")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libtests_loop_is_known_in_both_manglings() {
        for name in [
            "test::bench::iter",
            "test::bench::iter::<(), app::one::{closure#0}>",
        ] {
            let functions = ["<std::time::Instant>::elapsed", name].map(|name| SourceFunction {
                name: name.to_owned(),
                file: UNKNOWN.to_owned(),
            });
            assert!(
                ClockReading::by(&functions, 0, &[])
                    .unwrap()
                    .ends_libtests_samples()
            );
        }
    }
}
