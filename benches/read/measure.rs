//! Wall time and peak memory of whole processes.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;

const ROUNDS: usize = 11;
/// A command that has taken this long in all is not run again.
const BUDGET: Duration = Duration::from_secs(8);

pub struct Case {
    name: String,
    command: Vec<String>,
}

impl Case {
    pub fn new<'a>(name: &str, command: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            name: name.to_owned(),
            command: command.into_iter().map(str::to_owned).collect(),
        }
    }

    pub fn named(self, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..self
        }
    }

    /// `None` if it fails.
    fn time(&self) -> Result<Option<Duration>> {
        let start = Instant::now();
        let status = Command::new(&self.command[0])
            .args(&self.command[1..])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        Ok(status.success().then(|| start.elapsed()))
    }

    /// In megabytes, where GNU time is installed.
    fn peak_memory(&self) -> Option<u64> {
        let output = Command::new("time")
            .arg("--format=%M")
            .args(&self.command)
            .stdout(Stdio::null())
            .output()
            .ok()?;
        let kibibytes: u64 = String::from_utf8_lossy(&output.stderr)
            .lines()
            .last()?
            .parse()
            .ok()?;
        Some(kibibytes * 1024 / 1_000_000)
    }
}

/// Runs the cases in turn, so that a change in the machine's speed affects them all alike.
pub fn compare(title: &str, cases: &[Case]) -> Result<()> {
    let mut times: Vec<Vec<Duration>> = vec![Vec::new(); cases.len()];
    for _ in 0..ROUNDS {
        for (case, times) in cases
            .iter()
            .zip(&mut times)
            .filter(|(_, times)| times.iter().sum::<Duration>() < BUDGET)
        {
            times.extend(case.time()?);
        }
    }
    let median = |mut times: Vec<Duration>| {
        times.sort();
        times.get(times.len() / 2).map(Duration::as_secs_f64)
    };
    let medians: Vec<Option<f64>> = times.into_iter().map(median).collect();
    println!("\n{title}");
    for (case, &seconds) in cases.iter().zip(&medians) {
        let figures = seconds
            .zip(medians[0])
            .map_or("failed".to_owned(), |(seconds, first)| {
                let memory = case
                    .peak_memory()
                    .map(|megabytes| format!("{megabytes:6} MB"))
                    .unwrap_or_default();
                format!(
                    "{:9.1} ms {:8.2}x {memory}",
                    seconds * 1000.0,
                    seconds / first
                )
            });
        println!("  {:40}{figures}", case.name);
    }
    Ok(())
}
