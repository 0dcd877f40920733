//! Sorts out the files that valgrind left, and gives them names without process ids.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;

use super::Settings;

pub struct Outputs {
    /// The launched process's files come first.
    pub files: Vec<String>,
    /// The launched process's log, without valgrind's prefixes.
    pub log: String,
    /// How many of the children forked and never ran another program.
    pub forks: usize,
}

impl Outputs {
    /// Valgrind's names are `TOOL.out.PID[.PART][-THREAD]` and `valgrind.log.PID`.
    pub fn collect(folder: &Path, settings: &Settings, launched: u32) -> io::Result<Self> {
        let stem = format!("{}.out", settings.tool.name());
        let mut by_process: BTreeMap<(bool, u32), Vec<String>> = BTreeMap::new();
        let mut outputs = Self {
            files: Vec::new(),
            log: String::new(),
            forks: 0,
        };
        let mut logs: BTreeMap<u32, String> = BTreeMap::new();
        for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(process) = name
                .strip_prefix("valgrind.log.")
                .and_then(|id| id.parse().ok())
            {
                logs.insert(
                    process,
                    String::from_utf8_lossy(&fs::read(entry.path())?).into_owned(),
                );
                fs::remove_file(entry.path())?;
            } else if let Some(rest) = name.strip_prefix(&format!("{stem}.")) {
                let (process, suffix) = rest.split_at(rest.find(['.', '-']).unwrap_or(rest.len()));
                let process: u32 = process.parse().unwrap_or(0);
                if entry.metadata()?.len() > 0 && (process == launched || settings.trace_children) {
                    by_process
                        .entry((process != launched, process))
                        .or_default()
                        .push(suffix.to_owned());
                } else {
                    fs::remove_file(entry.path())?;
                }
            }
        }

        let command = |process: u32| logs.get(&process).and_then(|log| field(log, "Command: "));
        for (child, ((is_child, process), mut suffixes)) in (1..).zip(by_process) {
            // A fork's log repeats its parent's command; one that ran a program has its own.
            let parent = logs
                .get(&process)
                .and_then(|log| field(log, "Parent PID: ")?.parse().ok());
            outputs.forks +=
                usize::from(is_child && command(process) == command(parent.unwrap_or(launched)));
            suffixes.sort();
            for suffix in suffixes {
                let name = if is_child {
                    format!("{stem}.process{child}{suffix}")
                } else {
                    format!("{stem}{suffix}")
                };
                fs::rename(
                    folder.join(format!("{stem}.{process}{suffix}")),
                    folder.join(&name),
                )?;
                outputs.files.push(name);
            }
        }
        let log = logs.remove(&launched).unwrap_or_default();
        fs::write(folder.join("valgrind.log"), &log)?;
        outputs.log = log
            .lines()
            .map(|line| line.replacen(&format!("=={launched}== "), "", 1) + "\n")
            .collect();
        Ok(outputs)
    }
}

fn field<'a>(log: &'a str, label: &str) -> Option<&'a str> {
    log.lines()
        .find_map(|line| line.split_once("== ")?.1.strip_prefix(label))
}
