//! Asks a program for its benchmarks. The harness applies each filter itself, as under `cargo bench`.

use std::process::{Command, Stdio};

use super::Request;
use super::harness::{self, CRITERION_HOME, DIVAN_THREADS};
use super::listing::{self, Entry};
use crate::record::{RecordError, Recorder};
use crate::store::Harness;

const TERSE: [&str; 3] = ["--list", "--format", "terse"];
/// Divan lists one name a line only for nextest.
const DIVAN_LIST: (&str, &str) = ("NEXTEST", "1");

pub struct Lister<'a> {
    pub recorder: &'a Recorder,
    pub harness: Harness,
    pub request: &'a Request,
}

impl Lister<'_> {
    /// Those that match any filter, and no pattern to skip.
    pub fn entries(&self) -> Result<Vec<Entry>, RecordError> {
        let mut entries = Vec::new();
        if self.request.filters.is_empty() {
            entries = self.matching(&[])?;
        }
        for filter in &self.request.filters {
            let mut matching = self.matching(&[filter])?;
            matching.retain(|entry| !entries.contains(entry));
            entries.extend(matching);
        }
        for pattern in &self.request.skipped {
            let skipped = self.matching(&[pattern])?;
            entries.retain(|entry| !skipped.contains(entry));
        }
        Ok(entries)
    }

    fn matching(&self, filter: &[&str]) -> Result<Vec<Entry>, RecordError> {
        match self.harness {
            Harness::Criterion => self.checked(&["--bench", "--list"], filter, CRITERION_HOME),
            Harness::Divan => self.checked(&TERSE, filter, DIVAN_LIST).or_else(|_| {
                // Older versions lack that format, and name a benchmark's arguments only as they run.
                let tree = self.output(&[&["--test"], filter], &[DIVAN_THREADS])?;
                Ok(listing::leaves(&tree)
                    .into_iter()
                    .map(Entry::benchmark)
                    .collect())
            }),
            Harness::Libtest | Harness::Workload => {
                let ignored = listing::read(&self.output(&[&TERSE, &["--ignored"], filter], &[])?);
                let mut entries = listing::read(&self.output(&[&TERSE, filter], &[])?);
                entries.retain(|entry| !ignored.contains(entry));
                Ok(entries)
            }
        }
    }

    fn checked(
        &self,
        list: &[&str],
        filter: &[&str],
        variable: (&str, &str),
    ) -> Result<Vec<Entry>, RecordError> {
        listing::read_checked(&self.output(&[list, filter], &[variable])?, |name| {
            let selecting = harness::selecting(self.harness, name);
            let selecting: Vec<&str> = selecting.iter().map(String::as_str).collect();
            self.output(&[list, &selecting], &[variable])
        })
    }

    fn output(
        &self,
        arguments: &[&[&str]],
        variables: &[(&str, &str)],
    ) -> Result<String, RecordError> {
        let process = &self.recorder.launch().process;
        let output = Command::new(process.program())
            .args(arguments.concat())
            .current_dir(&process.folder)
            .env_clear()
            .envs(process.environment.iter().cloned())
            .envs(variables.iter().copied())
            .envs(self.request.environment.iter().cloned())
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
