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
    /// The user's variables, on which the names may depend.
    pub environment: &'a [(String, String)],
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
        let names = match self.list(&["--list", "--format", "terse"], &[DIVAN_LIST]) {
            Ok(entries) => entries.into_iter().map(|(name, _)| name).collect(),
            // Older versions lack that format, and name a benchmark's arguments only as they run.
            Err(_) => leaves(&self.output(&["--test"], &[DIVAN_THREADS])?),
        };
        let mut found = Vec::new();
        for name in names {
            let arguments = ["--test", "--exact", &name];
            let invocation = invocation(&arguments, &[DIVAN_THREADS], Some(Timer::Divan));
            found.push(Listed { name, invocation });
        }
        Ok(found)
    }

    /// Its tests have no timer. Without `--bench`, libtest runs a benchmark's `iter` once.
    pub fn libtest(&self) -> Result<Vec<Listed>, RecordError> {
        let ignored = self.list(&["--list", "--format", "terse", "--ignored"], &[])?;
        let mut found = Vec::new();
        for entry in self.list(&["--list", "--format", "terse"], &[])? {
            let (name, kind) = &entry;
            if ignored.contains(&entry) {
                continue;
            }
            let timer = (*kind == Entry::Benchmark).then_some(Timer::Libtest);
            found.push(Listed {
                invocation: Invocation {
                    on_main_thread: true,
                    ..invocation(&["--exact", name], &[], timer)
                },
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
        let text = self.output(arguments, variables)?;
        Ok(text.lines().filter_map(parse_entry).collect())
    }

    fn output(
        &self,
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) -> Result<String, RecordError> {
        let process = &self.recorder.launch().process;
        let output = Command::new(process.program())
            .args(arguments)
            .args(self.filter)
            .current_dir(&process.folder)
            .env_clear()
            .envs(process.environment.iter().cloned())
            .envs(variables.iter().copied())
            .envs(self.environment.iter().cloned())
            .stdin(Stdio::null())
            .output();
        let cause = match output {
            Ok(output) if output.status.success() => {
                return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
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
            target: self.recorder.target().to_string(),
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

/// The path of each benchmark in the tree that divan draws, apart from the ignored ones.
fn leaves(tree: &str) -> Vec<String> {
    const INDENT: usize = 3;
    let mut paths: Vec<String> = Vec::new();
    let mut path = vec![""];
    for line in tree.lines() {
        let Some((lead, name)) = line.split_once("─ ") else {
            // The root comes before any branch. Later, such a line is a benchmark's own output.
            if paths.is_empty() {
                path = vec![line.trim()];
            }
            continue;
        };
        path.truncate(1 + lead.chars().count() / INDENT);
        if paths.last() == Some(&path.join("::")) {
            paths.pop();
        }
        path.push(name.trim());
        paths.push(path.join("::"));
    }
    paths.retain(|path| !path.contains("(ignored)"));
    paths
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_leaves_of_divans_tree_are_its_benchmarks() {
        let tree = "app\n├─ fold\n│  ├─ 0\nnoise\n│  ╰─ 10\n├─ old (ignored)\n╰─ simple\n\n";
        assert_eq!(
            leaves(tree),
            ["app::fold::0", "app::fold::10", "app::simple"]
        );
    }
}
