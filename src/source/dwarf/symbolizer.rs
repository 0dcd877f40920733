//! Reads an executable's DWARF once, and answers for any number of runs of it.
//!
//! The parsed DWARF borrows from its buffers and fills its caches without locks, so it cannot be
//! stored or shared. It lives on a thread of its own, which takes requests.

use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, thread};

use addr2line::Context;
use addr2line::gimli::AbbreviationsCacheStrategy;
use foldhash::HashMap;
use typed_arena::Arena;

use super::declarations::Declarations;
use super::frames::{Resolver, SourceFunction};
use super::sections::Loader;
use super::{Resolved, resolve};
use crate::profile::Profile;
use crate::source::debug_file;
use crate::source::executable::Executable;

/// Without usable debug info, its thread ends at once, and every answer is empty.
pub struct Symbolizer {
    requests: Sender<Request>,
    /// A benchmark reads the clock at the same few addresses again and again, and waits meanwhile.
    known: Mutex<HashMap<u64, Vec<SourceFunction>>>,
}

/// Runs on the thread, with the executable and the file that holds its symbols.
type Request = Box<dyn FnOnce(Resolver, &Executable, &Executable) + Send>;

impl Symbolizer {
    pub fn start(executable: Arc<Executable>) -> io::Result<Self> {
        let (requests, received) = mpsc::channel();
        thread::Builder::new().spawn(move || serve(&executable, &received))?;
        Ok(Self {
            requests,
            known: Mutex::default(),
        })
    }

    /// The inline frames of a profile that was read at [`crate::profile::Detail::Addresses`].
    ///
    /// With `code_lines`, it also notes every line that has code in a function that ran.
    pub fn resolve(&self, profile: &Arc<Profile>, code_lines: bool) -> Option<Resolved> {
        let profile = Arc::clone(profile);
        self.ask(move |resolver, executable, symbols| {
            resolve(executable, symbols, resolver, &profile, code_lines)
        })
    }

    /// The function at an address, and then each that it was inlined into.
    pub fn functions_at(&self, address: u64) -> Vec<SourceFunction> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let look_up = || self.ask(move |mut resolver, _, _| resolver.functions_at(address));
        known.entry(address).or_insert_with(look_up).clone()
    }

    /// The code whose innermost line is in a file whose path has one of these parts.
    pub fn code_in_files(&self, parts: Vec<&'static str>) -> Vec<Range<u64>> {
        self.ask(move |resolver, _, _| resolver.code_in_files(&parts))
    }

    fn ask<T: Default + Send + 'static>(
        &self,
        question: impl FnOnce(Resolver, &Executable, &Executable) -> T + Send + 'static,
    ) -> T {
        let (answer, answered) = mpsc::channel();
        let request: Request = Box::new(move |resolver, executable, symbols| {
            let _ = answer.send(question(resolver, executable, symbols));
        });
        let _ = self.requests.send(request);
        answered.recv().unwrap_or_default()
    }
}

fn serve(executable: &Executable, requests: &Receiver<Request>) -> Option<()> {
    // Nothing is read for an executable that is never asked about.
    let first = requests.recv().ok()?;
    let separate = debug_file::read(executable);
    let symbols = separate.as_ref().unwrap_or(executable);

    let arena = Arena::new();
    let mut loader = Loader::new(&arena, &symbols.path);
    let mut dwarf = loader.load(&symbols.object()?).ok()?;
    dwarf.populate_abbreviations_cache(AbbreviationsCacheStrategy::Duplicates);
    let dwarf = Arc::new(dwarf);
    let context = Context::from_arc_dwarf(Arc::clone(&dwarf)).ok()?;
    let mut declarations = Declarations::new(&dwarf);

    for request in [first].into_iter().chain(requests) {
        let resolver = Resolver::new(&context, &mut loader, &mut declarations);
        request(resolver, executable, symbols);
    }
    Some(())
}
