//! Asks a program for its benchmarks. The harness applies each filter itself, as under `cargo bench`.

use super::Request;
use super::harness::{self, CRITERION_HOME, DIVAN_THREADS};
use super::listing::{self, Entry};
use crate::record::process::native::NativeProcess;
use crate::record::process::supervise::Supervisor;
use crate::record::{RecordError, Recorder};
use crate::store::Harness;

const TERSE: [&str; 3] = ["--list", "--format", "terse"];
/// Divan lists one name a line only for nextest.
const DIVAN_LIST: (&str, &str) = ("NEXTEST", "1");

pub struct Lister<'a> {
    pub recorder: &'a Recorder,
    pub harness: Harness,
    pub request: &'a Request,
    pub supervisor: Supervisor<'a>,
}

impl Lister<'_> {
    pub fn all(&self) -> Result<Vec<Entry>, RecordError> {
        // Finding that out by asking would run them all, for seconds each.
        if self.harness == Harness::Criterion && !self.can_read_arguments() {
            return Err(self.cannot_list(harness::IGNORES_ARGUMENTS.to_owned()));
        }
        self.matching(&[])
    }

    /// Criterion reads them with clap, which the linker drops if no code asks for that.
    fn can_read_arguments(&self) -> bool {
        let names = self.recorder.executable().function_names();
        let has = |part| names.iter().any(|name| name.contains(part));
        has("clap") || !has("bench_function")
    }

    /// Those of `all` that match any filter, and no pattern to skip.
    pub fn selected(&self, all: &[Entry]) -> Result<Vec<Entry>, RecordError> {
        let mut entries = Vec::new();
        if self.request.filters.is_empty() {
            entries = all.to_vec();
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
        let mut process = self.recorder.launch().process.clone();
        process
            .command
            .extend(arguments.concat().into_iter().map(Into::into));
        let users = self
            .request
            .environment
            .iter()
            .map(|(key, value)| (&**key, &**value));
        for (key, value) in variables.iter().copied().chain(users) {
            process.environment.push((key.into(), value.into()));
        }
        let output = NativeProcess::output(&process, &self.supervisor)
            .map_err(|error| self.cannot_list(error.to_string()))?;
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        let complaint = String::from_utf8_lossy(&output.stderr);
        if let Some(cause) = harness::why_it_ran(self.harness, &format!("{printed}{complaint}")) {
            return Err(self.cannot_list(cause.to_owned()));
        }
        if !output.status.success() {
            return Err(self.cannot_list(format!(
                "it failed ({}) and said:\n{}\nCheck that `cargo bench` works",
                output.status,
                complaint.trim()
            )));
        }
        Ok(printed)
    }

    fn cannot_list(&self, cause: String) -> RecordError {
        let target = self.recorder.target().to_string();
        RecordError::CannotList { target, cause }
    }
}
