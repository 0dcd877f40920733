//! Does what its first argument says, for the tests of running a program.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs, hint, io, process, thread, time};

#[global_allocator]
static ALLOCATOR: std::alloc::System = std::alloc::System;

#[inline(never)]
fn work(steps: u64) {
    (0..steps).for_each(|step| _ = hint::black_box(step));
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    work(hint::black_box(1000));
    match arguments.first().map_or("", String::as_str) {
        "panic" => panic!("as asked"),
        "abort" => process::abort(),
        "exec" => panic!("{}", Command::new("true").exec()),
        "child" => assert!(Command::new("true").status().unwrap().success()),
        "fork" => assert!(Command::new("/no/such/program").current_dir(".").uid(0).spawn().is_err()),
        "thread" => thread::spawn(|| hint::black_box(vec![0; 100]).len()).join().map(drop).unwrap(),
        "wait" => {
            let mut child = Command::new("sleep").arg("60").spawn().unwrap();
            println!("waiting as {} for {}", process::id(), child.id());
            child.wait().unwrap();
        }
        "chatter" => (0..6).for_each(|line| {
            print!("line {line}, ");
            io::stdout().flush().unwrap();
            thread::sleep(time::Duration::from_millis(300));
            println!("ended");
            thread::sleep(time::Duration::from_millis(300));
        }),
        "declare" => fs::write(env::var("CARGO_PROFILER_META").unwrap(), "rows=7\r\nkind = wide\n").unwrap(),
        _ => {
            println!("arguments: {arguments:?}");
            println!("package: {:?}, extra: {:?}", env::var("CARGO_PKG_NAME").ok(), env::var("EXTRA").ok());
            println!("input: {:?}", io::read_to_string(io::stdin()).unwrap());
        }
    }
}
