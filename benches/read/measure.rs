//! Measures the wall time and the peak memory of whole processes.

use std::ffi::{OsStr, OsString};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;

const ROUNDS: usize = 11;
/// A command that has taken this long in all is not run again.
const BUDGET: Duration = Duration::from_secs(8);

/// A command to measure, and the times of its successful runs.
pub struct Case {
    name: String,
    program: String,
    arguments: Vec<OsString>,
    times: Vec<Duration>,
}

impl Case {
    pub fn new(name: &str, program: &str) -> Self {
        Self {
            name: name.to_owned(),
            program: program.to_owned(),
            arguments: Vec::new(),
            times: Vec::new(),
        }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().to_owned());
        self
    }

    pub fn args(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    /// Whether it succeeded.
    pub fn run_once(&mut self) -> Result<bool> {
        let start = Instant::now();
        let status = Command::new(&self.program)
            .args(&self.arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        if status.success() {
            self.times.push(start.elapsed());
        }
        Ok(status.success())
    }

    /// Returns `None` if no run succeeded.
    fn median_seconds(&self) -> Option<f64> {
        let mut times = self.times.clone();
        times.sort();
        times.get(times.len() / 2).map(Duration::as_secs_f64)
    }

    /// Runs the command once more, under GNU time. Returns `None` if that is not installed.
    fn peak_megabytes(&self) -> Option<u64> {
        let output = Command::new("time")
            .arg("--format=%M")
            .arg(&self.program)
            .args(&self.arguments)
            .stdout(Stdio::null())
            .output()
            .ok()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let kibibytes: u64 = stderr.lines().last()?.parse().ok()?;
        Some(kibibytes * 1024 / 1_000_000)
    }

    fn print(&self, reference: &Self) {
        print!("  {:40}", self.name);
        if let Some(seconds) = self.median_seconds()
            && let Some(reference_seconds) = reference.median_seconds()
        {
            print!(
                "{:9.1} ms {:8.2}x",
                seconds * 1000.0,
                seconds / reference_seconds
            );
            if let Some(megabytes) = self.peak_megabytes() {
                print!(" {megabytes:6} MB");
            }
            println!();
        } else {
            println!("failed");
        }
    }
}

/// Prints each case's median time, and its ratio to that of the first case.
pub fn compare(title: &str, mut cases: Vec<Case>) -> Result<()> {
    // The cases take turns, so that a change in the machine's speed affects them all alike.
    for _ in 0..ROUNDS {
        for case in &mut cases {
            if case.times.iter().sum::<Duration>() < BUDGET {
                case.run_once()?;
            }
        }
    }
    println!("\n{title}");
    for case in &cases {
        case.print(&cases[0]);
    }
    Ok(())
}
