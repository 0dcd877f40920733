//! Parses a file on several threads, with exactly the result that one thread would get.
//!
//! How a line is read depends a little on the lines before it: `+3 7` needs the previous position,
//! and the `positions:` header says how many of its numbers are positions. So a thread that takes
//! a block scans it on a [`Guess`]: that the headers are still those seen so far, and that nothing
//! carries over from the previous line. That is nearly always true.
//!
//! Scanned blocks wait in a queue, from which the calling thread gives them to the [`Resolver`] in
//! file order. The resolver knows the true state, and scans a block again if its guess was wrong.
//! It stays on that one thread, so that its tables stay in one core's cache. While the next block
//! is not ready, that thread scans too.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::blocks::{Block, Blocks};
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
pub fn run(
    input: impl Read + Send,
    mut resolver: Resolver,
    tuning: Tuning,
) -> Result<FileInfo, Fault> {
    let pipeline = Pipeline::new(input, resolver.guess(), tuning);
    // The first block is done alone, because every later guess rests on its headers.
    if pipeline.resolve_next(&mut resolver)? {
        let is_small = lock(&pipeline.source).blocks.has_ended();
        let threads = if is_small { 1 } else { tuning.threads };
        thread::scope(|scope| {
            let _stop = StopOnDrop(&pipeline);
            for _ in 1..threads {
                // If a thread cannot be started, the others take its share of the blocks.
                let _ = thread::Builder::new().spawn_scoped(scope, || pipeline.scan_ahead());
            }
            while pipeline.resolve_next(&mut resolver)? {}
            Ok::<(), Fault>(())
        })?;
    }
    let (last_line, end) = ignore_poison(pipeline.source.into_inner()).blocks.finish();
    resolver.finish(last_line, end)
}

struct Pipeline<R> {
    source: Mutex<Source<R>>,
    queue: Mutex<Queue>,
    queue_changed: Condvar,
}

struct Source<R> {
    blocks: Blocks<R>,
    next_number: u64,
}

struct Queue {
    /// The blocks that wait to be resolved, by their number in the file.
    scanned: BTreeMap<u64, Scanned>,
    next_to_resolve: u64,
    /// How many blocks the file has, once its end was met.
    block_count: Option<u64>,
    /// The guess for blocks that are scanned from now on.
    guess: Guess,
    spare_buffers: Vec<Buffers>,
    /// The file is done or has a fault, or a thread has panicked.
    is_stopped: bool,
}

/// The memory for one block and its records, which is used again for later blocks.
#[derive(Default)]
struct Buffers {
    block: Block,
    batch: Batch,
}

struct Scanned {
    buffers: Buffers,
    guess: Guess,
    state_after: State,
}

impl<R: Read> Pipeline<R> {
    fn new(input: R, guess: Guess, tuning: Tuning) -> Self {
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
                block_count: None,
                guess,
                spare_buffers,
                is_stopped: false,
            }),
            queue_changed: Condvar::new(),
        }
    }

    /// Resolves the block whose turn has come. Returns false when there is none.
    fn resolve_next(&self, resolver: &mut Resolver) -> Result<bool, Fault> {
        let Some(mut scanned) = self.next_in_order() else {
            return Ok(false);
        };
        let Buffers { block, batch } = &mut scanned.buffers;
        resolver.accept(block.lines(), batch, scanned.guess, scanned.state_after)?;

        let mut queue = lock(&self.queue);
        queue.next_to_resolve += 1;
        queue.guess = resolver.guess();
        queue.spare_buffers.push(scanned.buffers);
        self.queue_changed.notify_all();
        Ok(true)
    }

    fn next_in_order(&self) -> Option<Scanned> {
        let mut queue = lock(&self.queue);
        while !queue.is_stopped && queue.block_count != Some(queue.next_to_resolve) {
            let next = queue.next_to_resolve;
            if let Some(scanned) = queue.scanned.remove(&next) {
                return Some(scanned);
            }
            queue = self.scan_or_wait(queue);
        }
        None
    }

    /// The work of each thread but the caller's.
    fn scan_ahead(&self) {
        // After a panic, the block that this thread held never comes, and must not be waited for.
        let _stop = StopOnDrop(self);
        let mut queue = lock(&self.queue);
        while !queue.is_stopped {
            queue = self.scan_or_wait(queue);
        }
    }

    /// Scans one more block if it can, and else waits for the queue to change.
    fn scan_or_wait<'q>(&'q self, mut queue: MutexGuard<'q, Queue>) -> MutexGuard<'q, Queue> {
        if queue.block_count.is_none()
            && let Some(buffers) = queue.spare_buffers.pop()
        {
            let guess = queue.guess;
            drop(queue);
            self.scan_block(buffers, guess);
            self.queue_changed.notify_all();
            return lock(&self.queue);
        }
        ignore_poison(self.queue_changed.wait(queue))
    }

    fn scan_block(&self, mut buffers: Buffers, guess: Guess) {
        let mut source = lock(&self.source);
        let number = source.next_number;
        if !source.blocks.next(&mut buffers.block) {
            lock(&self.queue).block_count = Some(number);
            return;
        }
        source.next_number += 1;
        drop(source);

        let state_after = guess.scan(buffers.block.lines(), &mut buffers.batch);
        let scanned = Scanned {
            buffers,
            guess,
            state_after,
        };
        lock(&self.queue).scanned.insert(number, scanned);
    }
}

/// Stops all threads when one ends, however it does.
struct StopOnDrop<'a, R>(&'a Pipeline<R>);

impl<R> Drop for StopOnDrop<'_, R> {
    fn drop(&mut self) {
        lock(&self.0.queue).is_stopped = true;
        self.0.queue_changed.notify_all();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    ignore_poison(mutex.lock())
}

/// A lock is poisoned only by a panic, and the scope of the threads passes that panic on anyway.
fn ignore_poison<T>(result: Result<T, PoisonError<T>>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}
