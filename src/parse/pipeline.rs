//! Spreads scanning over threads while keeping the result that of one thread.
//!
//! Each thread reads a block, scans it on a guess of the state before it, and then waits for its
//! turn to resolve it. The block stays in that core's cache throughout. If the guess was wrong,
//! the resolver scans the block again with the true state.

use std::io::Read;
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::blocks::Blocks;
use super::error::Fault;
use super::record::Batch;
use super::resolve::{Guess, Resolver};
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
            threads: thread::available_parallelism().map_or(1, NonZero::get).min(4),
        }
    }
}

struct Pipeline<'a, R> {
    /// With the number of blocks handed out.
    source: Mutex<(Blocks<R>, u64)>,
    turn: Mutex<Turn<'a>>,
    turn_passed: Condvar,
}

struct Turn<'a> {
    block: u64,
    resolver: Resolver<'a>,
    fault: Option<Fault>,
}

pub fn run(input: impl Read + Send, resolver: Resolver, tuning: Tuning) -> Result<Recording, Fault> {
    let mut worker = Worker { guess: resolver.guess(), block: Vec::new(), batch: Batch::default() };
    let pipeline = Pipeline {
        source: Mutex::new((Blocks::new(input, tuning.block_bytes), 0)),
        turn: Mutex::new(Turn { block: 0, resolver, fault: None }),
        turn_passed: Condvar::new(),
    };
    // The first block holds the headers that every later guess rests on.
    if worker.step(&pipeline) {
        let helpers = if lock(&pipeline.source).0.has_ended() { 0 } else { tuning.threads - 1 };
        thread::scope(|scope| {
            for _ in 0..helpers {
                let mut helper = Worker { guess: worker.guess, block: Vec::new(), batch: Batch::default() };
                let pipeline = &pipeline;
                // A thread that cannot start only leaves more blocks to the others.
                let _ = thread::Builder::new().spawn_scoped(scope, move || while helper.step(pipeline) {});
            }
            while worker.step(&pipeline) {}
        });
    }
    let (blocks, _) = pipeline.source.into_inner().unwrap_or_else(PoisonError::into_inner);
    let turn = pipeline.turn.into_inner().unwrap_or_else(PoisonError::into_inner);
    let (last_line, end) = blocks.finish();
    turn.fault.map_or_else(|| turn.resolver.finish(last_line, end), Err)
}

struct Worker {
    guess: Guess,
    block: Vec<u8>,
    batch: Batch,
}

impl Worker {
    /// Takes one block through the pipeline; false when there is no more to do.
    fn step(&mut self, pipeline: &Pipeline<impl Read>) -> bool {
        let number = {
            let (blocks, handed_out) = &mut *lock(&pipeline.source);
            if !blocks.next(&mut self.block) {
                return false;
            }
            std::mem::replace(handed_out, *handed_out + 1)
        };
        let state = self.guess.scan(&self.block, &mut self.batch);

        let waited = pipeline.turn_passed.wait_while(lock(&pipeline.turn), |turn| turn.block != number);
        let mut turn = waited.unwrap_or_else(PoisonError::into_inner);
        if turn.fault.is_none() {
            turn.fault = turn.resolver.accept(&self.block, &mut self.batch, self.guess, state).err();
        }
        self.guess = turn.resolver.guess();
        turn.block += 1;
        pipeline.turn_passed.notify_all();
        turn.fault.is_none()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
