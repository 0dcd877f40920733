//! Spreads scanning over threads while keeping the result that of one thread.
//!
//! Each thread reads a block and scans it on a guess of the state before it. Whichever thread is
//! free resolves the scanned blocks in order. If a guess was wrong, the resolver scans the block
//! again with the true state.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::blocks::Blocks;
use super::error::Fault;
use super::record::Batch;
use super::resolve::{Guess, Resolver};
use super::scan::State;
use crate::profile::Recording;

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    pub block_bytes: usize,
    pub threads: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            // A block and its records fit a second-level cache; see `benches/read`.
            block_bytes: 128 << 10,
            // Resolving is about a quarter of the work, so more threads would only wait.
            threads: thread::available_parallelism()
                .map_or(1, NonZero::get)
                .min(4),
        }
    }
}

struct Pipeline<'a, R> {
    /// With the number of blocks handed out.
    source: Mutex<(Blocks<R>, u64)>,
    queue: Mutex<Queue<'a>>,
    buffers_returned: Condvar,
}

struct Queue<'a> {
    /// By the number of the block.
    scanned: BTreeMap<u64, Scanned>,
    next: u64,
    /// `None` while a thread is using it.
    resolver: Option<Box<Resolver<'a>>>,
    guess: Guess,
    /// Their number bounds how far scanning runs ahead, and with that the memory.
    spare: Vec<Buffers>,
    fault: Option<Fault>,
}

#[derive(Default)]
struct Buffers {
    block: Vec<u8>,
    batch: Batch,
}

struct Scanned {
    buffers: Buffers,
    guess: Guess,
    after: State,
}

pub fn run(
    input: impl Read + Send,
    resolver: Resolver,
    tuning: Tuning,
) -> Result<Recording, Fault> {
    let spare = std::iter::repeat_with(Buffers::default)
        .take(3 * tuning.threads)
        .collect();
    let (guess, resolver) = (resolver.guess(), Some(Box::new(resolver)));
    let pipeline = Pipeline {
        source: Mutex::new((Blocks::new(input, tuning.block_bytes), 0)),
        queue: Mutex::new(Queue {
            scanned: BTreeMap::new(),
            next: 0,
            resolver,
            guess,
            spare,
            fault: None,
        }),
        buffers_returned: Condvar::new(),
    };
    // The first block holds the headers that every later guess rests on.
    if pipeline.step() {
        let helpers = if lock(&pipeline.source).0.has_ended() {
            0
        } else {
            tuning.threads - 1
        };
        thread::scope(|scope| {
            for _ in 0..helpers {
                // A thread that cannot start only leaves more blocks to the others.
                let _ = thread::Builder::new().spawn_scoped(scope, || while pipeline.step() {});
            }
            while pipeline.step() {}
        });
    }
    let (blocks, _) = pipeline
        .source
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    let queue = pipeline
        .queue
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    let (last_line, end) = blocks.finish();
    let resolver = queue.resolver.expect("every thread puts the resolver back");
    queue
        .fault
        .map_or_else(|| resolver.finish(last_line, end), Err)
}

impl<R: Read> Pipeline<'_, R> {
    /// Scans one block, and resolves those whose turn has come. False when there is no more to do.
    fn step(&self) -> bool {
        let waited = self
            .buffers_returned
            .wait_while(lock(&self.queue), |queue| {
                queue.spare.is_empty() && queue.fault.is_none()
            });
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        let Some(mut buffers) = queue.spare.pop().filter(|_| queue.fault.is_none()) else {
            return false;
        };
        let guess = queue.guess;
        drop(queue);

        let number = {
            let (blocks, handed_out) = &mut *lock(&self.source);
            if !blocks.next(&mut buffers.block) {
                return false;
            }
            std::mem::replace(handed_out, *handed_out + 1)
        };
        let after = guess.scan(&buffers.block, &mut buffers.batch);
        lock(&self.queue).scanned.insert(
            number,
            Scanned {
                buffers,
                guess,
                after,
            },
        );
        self.resolve_ready();
        true
    }

    /// If another thread has the resolver, that one will find what is ready.
    fn resolve_ready(&self) {
        let mut queue = lock(&self.queue);
        while let Queue {
            scanned,
            next,
            resolver,
            fault: None,
            ..
        } = &mut *queue
            && let Some(entry) = scanned.first_entry().filter(|entry| entry.key() == next)
            && let Some(mut resolver) = resolver.take()
        {
            let Scanned {
                mut buffers,
                guess,
                after,
            } = entry.remove();
            drop(queue);
            let fault = resolver
                .accept(&buffers.block, &mut buffers.batch, guess, after)
                .err();
            queue = lock(&self.queue);
            (queue.guess, queue.fault, queue.next) = (resolver.guess(), fault, queue.next + 1);
            queue.resolver = Some(resolver);
            queue.spare.push(buffers);
            self.buffers_returned.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
