//! How each harness lists its benchmarks, and runs one of them once.

use std::process::{Command, Stdio};

use crate::record::scope::Timer;
use crate::record::{Invocation, RecordError, Recorder, Stdin};
use crate::store::Harness;

/// Criterion cuts a name off after this many bytes when it lists it, and adds `...`.
const CRITERION_NAME_BYTES: usize = 100;

/// Without this, criterion runs `cargo metadata` to find its folder. It writes nothing in a test.
const CRITERION_HOME: (&str, &str) = ("CRITERION_HOME", "/tmp/cargo-profiler-criterion");
/// Divan lists one name a line only for nextest.
const DIVAN_LIST: (&str, &str) = ("NEXTEST", "1");
/// With `threads = [1, 4]`, divan would run the benchmark five times.
const DIVAN_THREADS: (&str, &str) = ("DIVAN_THREADS", "1");

pub struct Listed {
    pub name: String,
    pub invocation: Invocation,
}

/// `None` for a harness that is not known.
pub fn detect(recorder: &Recorder) -> Option<Harness> {
    let functions = recorder.executable().functions();
    let names: Vec<&String> = functions.iter().flat_map(|(_, names)| names).collect();
    if recorder.has_libtest() {
        Some(Harness::Libtest)
    } else if has_crate(&names, "criterion") {
        Some(Harness::Criterion)
    } else if has_crate(&names, "divan") {
        Some(Harness::Divan)
    } else {
        None
    }
}

fn has_crate(names: &[&String], name: &str) -> bool {
    let prefix = format!("{name}::");
    names
        .iter()
        .any(|name| name.trim_start_matches('<').starts_with(&prefix))
}

/// Asks a program for its benchmarks. The harness applies `filter` itself, as under `cargo bench`.
pub struct Lister<'a> {
    pub recorder: &'a Recorder,
    pub filter: Option<&'a str>,
}

impl Lister<'_> {
    pub fn criterion(&self) -> Result<Vec<Listed>, RecordError> {
        let mut found = Vec::new();
        for (name, _) in self.list(&["--bench", "--list"], &[CRITERION_HOME])? {
            // Unlike `--exact`, a regular expression works in every version and for a cut name.
            let pattern = match name.strip_suffix("...") {
                Some(start) if name.len() >= CRITERION_NAME_BYTES => {
                    format!("^{}", regex::escape(start))
                }
                _ => format!("^{}$", regex::escape(&name)),
            };
            let arguments = ["--bench", "--test", &pattern];
            let invocation = invocation(&arguments, &[CRITERION_HOME], Some(Timer::Criterion));
            found.push(Listed { name, invocation });
        }
        Ok(found)
    }

    pub fn divan(&self) -> Result<Vec<Listed>, RecordError> {
        let mut found = Vec::new();
        for (name, _) in self.list(&["--list", "--format", "terse"], &[DIVAN_LIST])? {
            let arguments = ["--test", "--exact", &name];
            let invocation = invocation(&arguments, &[DIVAN_THREADS], Some(Timer::Divan));
            found.push(Listed { name, invocation });
        }
        Ok(found)
    }

    /// Without `--bench`, libtest runs a benchmark's `iter` once.
    pub fn libtest(&self, with_tests: bool) -> Result<Vec<Listed>, RecordError> {
        let ignored = self.list(&["--list", "--format", "terse", "--ignored"], &[])?;
        let mut found = Vec::new();
        for entry in self.list(&["--list", "--format", "terse"], &[])? {
            let (name, kind) = &entry;
            if ignored.contains(&entry) || (*kind == Entry::Test && !with_tests) {
                continue;
            }
            let timer = (*kind == Entry::Benchmark).then_some(Timer::Libtest);
            found.push(Listed {
                invocation: invocation(&["--exact", name], &[], timer),
                name: name.clone(),
            });
        }
        Ok(found)
    }

    fn list(
        &self,
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) -> Result<Vec<(String, Entry)>, RecordError> {
        let process = &self.recorder.launch().process;
        let output = Command::new(process.program())
            .args(arguments)
            .args(self.filter)
            .current_dir(&process.folder)
            .env_clear()
            .envs(process.environment.iter().cloned())
            .envs(variables.iter().copied())
            .stdin(Stdio::null())
            .output();
        let cause = match output {
            Ok(output) if output.status.success() => {
                let text = String::from_utf8_lossy(&output.stdout);
                return Ok(text.lines().filter_map(parse_entry).collect());
            }
            Ok(output) => {
                let complaint = String::from_utf8_lossy(&output.stderr);
                format!(
                    "it failed ({}) and said:\n{}",
                    output.status,
                    complaint.trim()
                )
            }
            Err(error) => error.to_string(),
        };
        Err(RecordError::CannotList {
            target: self.recorder.target().to_owned(),
            cause,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    Test,
    Benchmark,
}

/// Reads `NAME: KIND`. A benchmark's own set-up may print other lines.
fn parse_entry(line: &str) -> Option<(String, Entry)> {
    match line.rsplit_once(": ")? {
        (name, "test") => Some((name.to_owned(), Entry::Test)),
        (name, "bench" | "benchmark") => Some((name.to_owned(), Entry::Benchmark)),
        _ => None,
    }
}

pub fn invocation(
    arguments: &[&str],
    variables: &[(&str, &str)],
    timer: Option<Timer>,
) -> Invocation {
    let variables = variables.iter();
    Invocation {
        arguments: arguments.iter().map(Into::into).collect(),
        environment: variables
            .map(|&(key, value)| (key.to_owned(), value.to_owned()))
            .collect(),
        stdin: Stdin::Empty,
        timer,
        skips_memory_map: true,
        ..Invocation::default()
    }
}
