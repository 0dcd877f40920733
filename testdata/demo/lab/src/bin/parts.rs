//! Functions that are hard to measure on their own. The arguments are a scene and a count.

use std::hint::black_box;
use std::process::Command;
use std::sync::{Barrier, mpsc};
use std::{env, io, thread};

/// Costs at least three instructions a step.
#[inline(never)]
fn spin(steps: u64) {
    (0..steps).for_each(|step| _ = black_box(step));
}

#[inline(never)]
fn add_up<T>(items: &[T], value: impl Fn(&T) -> u64) -> u64 {
    items.iter().map(value).sum()
}

#[inline(never)]
fn on_new_threads(count: u64) {
    let barrier = Barrier::new(count as usize);
    thread::scope(|scope| {
        for _ in 0..count {
            scope.spawn(|| {
                barrier.wait();
                spin(black_box(10_000));
            });
        }
    });
}

#[inline(never)]
fn on_a_worker(jobs: &mpsc::Sender<u64>, done: &mpsc::Receiver<()>) {
    jobs.send(10_000).unwrap();
    done.recv().unwrap();
}

#[inline(never)]
fn start_a_thread(go: mpsc::Receiver<u64>) -> thread::JoinHandle<()> {
    thread::spawn(move || spin(go.recv().unwrap()))
}

#[inline(never)]
fn through_a_helper() {
    helper();
    black_box("not a tail call");
}

#[inline(never)]
fn helper() {
    spin(black_box(10));
    black_box("not one either");
}

#[inline(never)]
fn in_a_child() {
    let child = Command::new(env::current_exe().unwrap()).args(["spin", "100000"]).status();
    assert!(child.unwrap().success());
}

#[inline(never)]
fn left_twin(steps: u64) -> u64 {
    (0..steps).fold(7, |hash, step| black_box(hash ^ step))
}

#[inline(never)]
fn right_twin(steps: u64) -> u64 {
    (0..steps).fold(7, |hash, step| black_box(hash ^ step))
}

#[inline(never)]
fn descend(depth: u64) {
    let page = black_box([0_u8; 4096]);
    if depth > 0 {
        descend(depth - 1);
    }
    black_box(&page);
}

fn main() {
    let scene = env::args().nth(1).unwrap();
    let count: u64 = env::args().nth(2).map_or(1, |count| count.parse().unwrap());
    match scene.as_str() {
        "spin" => spin(count),
        "nested" => {
            let table = vec![vec![1_u64; black_box(1000)]; count as usize];
            black_box(add_up(&table, |row| add_up(row, |cell| *cell)));
        }
        "threads" => on_new_threads(count),
        "worker" => {
            let (jobs, queue) = mpsc::channel();
            let (finish, done) = mpsc::channel();
            thread::spawn(move || {
                for steps in queue {
                    spin(steps);
                    finish.send(()).unwrap();
                }
            });
            jobs.send(1_000_000).unwrap();
            done.recv().unwrap();
            (0..count).for_each(|_| on_a_worker(&jobs, &done));
        }
        "outliving" => {
            let (go, wait) = mpsc::channel();
            let thread = start_a_thread(wait);
            go.send(count).unwrap();
            thread.join().unwrap();
        }
        "calls" => {
            let input = io::read_to_string(io::stdin()).unwrap();
            (0..50).for_each(|_| helper());
            (0..count).for_each(|_| through_a_helper());
            println!("read {} bytes", input.len());
        }
        "child" => {
            in_a_child();
            through_a_helper();
        }
        "killed-child" => {
            let mut child = Command::new("sleep").arg("60").spawn().unwrap();
            child.kill().unwrap();
            child.wait().unwrap();
        }
        "twins" => _ = black_box(left_twin(black_box(1000)) + right_twin(black_box(9000))),
        "deep" => descend(count),
        _ => panic!("no such scene"),
    }
}

#[test]
fn spins() {
    spin(black_box(1000));
}
