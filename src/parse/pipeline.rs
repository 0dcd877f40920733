//! Parses a file on several threads, with exactly the result that one thread would get.
//!
//! How a line is read depends a little on the lines before it: `+3 7` needs the previous position,
//! and the `positions:` header says how many of its numbers are positions. So a thread that takes
//! a block scans it on a [`Guess`]: that the headers are still those seen so far, and that nothing
//! carries over from the previous line. That is nearly always true.
//!
//! Scanned blocks wait in a queue, and whichever thread is free gives them to the [`Resolver`] in
//! file order. The resolver knows the true state, and scans a block again if its guess was wrong.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{panic, thread};

use super::blocks::Blocks;
use super::error::Fault;
use super::header::FileInfo;
use super::record::Batch;
use super::resolve::{Guess, Resolver};
use super::scan::State;

/// A block of this size and its records fit the CPU's second-level cache.
const BLOCK_BYTES: usize = 128 << 10;
/// Resolving is about a quarter of the work and cannot be shared, so more threads would only wait.
const MAX_THREADS: usize = 4;
/// This bounds how far scanning runs ahead of resolving, and so how much memory it takes.
const BUFFERS_PER_THREAD: usize = 3;

/// Settings that change the speed of parsing, and never its result.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    pub block_bytes: usize,
    pub threads: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            block_bytes: BLOCK_BYTES,
            threads: cores.min(MAX_THREADS),
        }
    }
}

/// Reads all of `input` into the resolver's builder, and returns what the file says about its run.
pub fn run(input: impl Read + Send, resolver: Resolver, tuning: Tuning) -> Result<FileInfo, Fault> {
    let pipeline = Pipeline::new(input, resolver, tuning);
    // The first block is done alone, because every later guess rests on its headers.
    if pipeline.process_block() {
        let is_small = lock(&pipeline.source).blocks.has_ended();
        let threads = if is_small { 1 } else { tuning.threads };
        thread::scope(|scope| {
            for _ in 1..threads {
                // If a thread cannot be started, the others take its share of the blocks.
                let _ = thread::Builder::new().spawn_scoped(scope, || pipeline.work());
            }
            pipeline.work();
        });
    }
    pipeline.finish()
}

struct Pipeline<'a, R> {
    source: Mutex<Source<R>>,
    queue: Mutex<Queue<'a>>,
    buffers_returned: Condvar,
}

struct Source<R> {
    blocks: Blocks<R>,
    next_number: u64,
}

struct Queue<'a> {
    /// The blocks that wait to be resolved, by their number in the file.
    scanned: BTreeMap<u64, Scanned>,
    next_to_resolve: u64,
    /// This is `None` while a thread is using it.
    resolver: Option<Box<Resolver<'a>>>,
    /// The guess for blocks that are scanned from now on.
    guess: Guess,
    spare_buffers: Vec<Buffers>,
    /// The first error in the file, which stops every thread.
    fault: Option<Fault>,
    /// A thread has panicked, which also stops the others.
    has_panicked: bool,
}

/// The memory for one block and its records, which is used again for later blocks.
#[derive(Default)]
struct Buffers {
    block: Vec<u8>,
    batch: Batch,
}

struct Scanned {
    buffers: Buffers,
    guess: Guess,
    state_after: State,
}

impl<'a, R: Read> Pipeline<'a, R> {
    fn new(input: R, resolver: Resolver<'a>, tuning: Tuning) -> Self {
        let mut spare_buffers = Vec::new();
        spare_buffers.resize_with(BUFFERS_PER_THREAD * tuning.threads, Buffers::default);
        Self {
            source: Mutex::new(Source {
                blocks: Blocks::new(input, tuning.block_bytes),
                next_number: 0,
            }),
            queue: Mutex::new(Queue {
                scanned: BTreeMap::new(),
                next_to_resolve: 0,
                guess: resolver.guess(),
                resolver: Some(Box::new(resolver)),
                spare_buffers,
                fault: None,
                has_panicked: false,
            }),
            buffers_returned: Condvar::new(),
        }
    }

    fn work(&self) {
        let outcome = panic::catch_unwind(|| while self.process_block() {});
        if let Err(payload) = outcome {
            // The block that this thread held will never be resolved, so the other threads would
            // wait for its buffers forever.
            lock(&self.queue).has_panicked = true;
            self.buffers_returned.notify_all();
            panic::resume_unwind(payload);
        }
    }

    /// Scans one block, and then resolves those whose turn has come. Returns false when there is
    /// nothing more to scan.
    fn process_block(&self) -> bool {
        let Some((mut buffers, guess)) = self.wait_for_buffers() else {
            return false;
        };
        let Some(number) = self.read_block(&mut buffers.block) else {
            return false;
        };
        let state_after = guess.scan(&buffers.block, &mut buffers.batch);
        let scanned = Scanned {
            buffers,
            guess,
            state_after,
        };
        lock(&self.queue).scanned.insert(number, scanned);
        self.resolve_ready_blocks();
        true
    }

    /// Returns free buffers with the latest guess, or `None` if parsing has failed.
    fn wait_for_buffers(&self) -> Option<(Buffers, Guess)> {
        let mut queue = lock(&self.queue);
        while queue.fault.is_none() && !queue.has_panicked {
            if let Some(buffers) = queue.spare_buffers.pop() {
                return Some((buffers, queue.guess));
            }
            queue = ignore_poison(self.buffers_returned.wait(queue));
        }
        None
    }

    /// Fills `block` with the next lines, and returns its number in the file.
    fn read_block(&self, block: &mut Vec<u8>) -> Option<u64> {
        let mut source = lock(&self.source);
        if !source.blocks.next(block) {
            return None;
        }
        let number = source.next_number;
        source.next_number += 1;
        Some(number)
    }

    /// Does nothing if another thread has the resolver, since that thread will look at the queue
    /// again when it is done.
    fn resolve_ready_blocks(&self) {
        let mut queue = lock(&self.queue);
        while let Some((mut resolver, mut scanned)) = queue.take_turn() {
            // The lock is released while resolving, so that the other threads can go on scanning.
            drop(queue);
            let Buffers { block, batch } = &mut scanned.buffers;
            let outcome = resolver.accept(block, batch, scanned.guess, scanned.state_after);

            queue = lock(&self.queue);
            queue.fault = outcome.err();
            queue.next_to_resolve += 1;
            queue.guess = resolver.guess();
            queue.resolver = Some(resolver);
            queue.spare_buffers.push(scanned.buffers);
            self.buffers_returned.notify_all();
        }
    }

    fn finish(self) -> Result<FileInfo, Fault> {
        let queue = ignore_poison(self.queue.into_inner());
        if let Some(fault) = queue.fault {
            return Err(fault);
        }
        let (last_line, end) = ignore_poison(self.source.into_inner()).blocks.finish();
        let resolver = queue.resolver.expect("every thread puts the resolver back");
        resolver.finish(last_line, end)
    }
}

impl<'a> Queue<'a> {
    /// Takes the resolver and the block that it needs next, if both are here.
    fn take_turn(&mut self) -> Option<(Box<Resolver<'a>>, Scanned)> {
        if self.fault.is_some() || self.resolver.is_none() {
            return None;
        }
        let scanned = self.scanned.remove(&self.next_to_resolve)?;
        Some((self.resolver.take()?, scanned))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    ignore_poison(mutex.lock())
}

/// A lock is poisoned only by a panic, and the scope of the threads passes that panic on anyway.
fn ignore_poison<T>(result: Result<T, PoisonError<T>>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}
