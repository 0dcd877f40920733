//! Sorts the files that valgrind left by process, and moves those that count into the run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::dumps::{self, Dump};
use crate::profile::Warning;
use crate::record::Tool;

const LOG: &str = "valgrind.log";

/// What one process left. A child has a log even if it was not traced.
#[derive(Default)]
pub struct ProcessFiles {
    id: u32,
    log: String,
    /// In the order of their writing. Empty files are left out.
    pub dumps: Vec<Dump>,
}

impl ProcessFiles {
    /// False if the process was killed, still runs, or became a program that is not traced.
    pub fn is_complete(&self) -> bool {
        self.dumps.last().is_some_and(|last| last.number.is_none())
    }

    /// The dumps of the program that the process ran last. One that a child wrote between `fork`
    /// and `exec` holds what its parent had counted until then.
    pub fn dumps_since_exec(&self) -> Vec<&Dump> {
        let command = self.dumps.last().and_then(|last| last.command().ok());
        let dumps = self.dumps.iter();
        dumps
            .filter(|dump| dump.command().ok() == command)
            .collect()
    }

    /// The log without the process id that starts each line.
    pub fn messages(&self) -> String {
        self.log.replace(&format!("=={}== ", self.id), "")
    }

    fn log_field(&self, label: &str) -> Option<&str> {
        let mut lines = self.log.lines();
        lines.find_map(|line| line.split_once("== ")?.1.strip_prefix(label))
    }
}

/// The dumps that count, and what the reader must know about the choice.
#[derive(Default)]
pub struct CountedDumps<'a> {
    pub launched: Vec<&'a Dump>,
    /// A list for each child that counts.
    pub children: Vec<Vec<&'a Dump>>,
    /// The dumps are pieces of a run that was cut, and are joined into one file for each process.
    pub is_cut: bool,
    pub warnings: Vec<Warning>,
}

pub struct Outputs {
    tool: Tool,
    pub launched: ProcessFiles,
    pub children: Vec<ProcessFiles>,
}

impl Outputs {
    /// Valgrind's names are `TOOL.out.PID[.NUMBER][-THREAD]` and `valgrind.log.PID`.
    pub fn read(folder: &Path, tool: Tool, launched: u32) -> io::Result<Self> {
        let log_prefix = format!("{LOG}.");
        let dump_prefix = format!("{}.out.", tool.name());
        let mut processes: BTreeMap<u32, ProcessFiles> = BTreeMap::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(Ok(id)) = name.strip_prefix(&log_prefix).map(str::parse) {
                let log = String::from_utf8_lossy(&fs::read(entry.path())?).into_owned();
                processes.entry(id).or_default().log = log;
            } else if let Some(numbers) = name.strip_prefix(&dump_prefix)
                && let Some((id, dump)) = parse_dump_name(numbers, entry.path())
                && entry.metadata()?.len() > 0
            {
                processes.entry(id).or_default().dumps.push(dump);
            }
        }

        for (&id, process) in &mut processes {
            process.id = id;
            let dumps = &mut process.dumps;
            dumps.sort_by_key(|dump| (dump.number.unwrap_or(u32::MAX), dump.thread));
        }
        Ok(Self {
            tool,
            launched: processes.remove(&launched).unwrap_or_default(),
            children: processes.into_values().collect(),
        })
    }

    /// Whether a child forked and never ran another program. Its log then repeats the command of
    /// its parent.
    pub fn is_fork(&self, child: &ProcessFiles) -> bool {
        let parent_id = child.log_field("Parent PID: ").map(str::parse::<u32>);
        let mut processes = self.children.iter().chain([&self.launched]);
        let Some(parent) = processes.find(|process| parent_id == Some(Ok(process.id))) else {
            return false;
        };
        child.log_field("Command: ") == parent.log_field("Command: ")
    }

    /// Puts the log and the dumps that count into `folder`, under names without process ids.
    /// Returns the names of the profiles, the launched process's first.
    pub fn keep(&self, counted: &CountedDumps, folder: &Path) -> io::Result<Vec<String>> {
        fs::write(folder.join(LOG), &self.launched.log)?;

        let stem = format!("{}.out", self.tool.name());
        let mut names = keep_process(&counted.launched, counted.is_cut, &stem, folder)?;
        if counted.launched.is_empty()
            && let Some(model) = self.launched.dumps.last()
        {
            dumps::write_empty(model, &folder.join(&stem))?;
        }
        for (index, child) in counted.children.iter().enumerate() {
            let stem = format!("{stem}.process{}", index + 2);
            names.extend(keep_process(child, counted.is_cut, &stem, folder)?);
        }
        Ok(names)
    }
}

/// Replaces some files in `folder` with gzipped ones, and returns their new names.
pub fn compress(folder: &Path, names: &[String]) -> io::Result<Vec<String>> {
    let mut new_names = Vec::new();
    for name in names {
        let new_name = format!("{name}.gz");
        // The fastest level packs these files only half as well.
        let mut packed = GzEncoder::new(File::create(folder.join(&new_name))?, Compression::new(2));
        io::copy(&mut File::open(folder.join(name))?, &mut packed)?;
        packed.finish()?;
        fs::remove_file(folder.join(name))?;
        new_names.push(new_name);
    }
    Ok(new_names)
}

/// `None` unless this is a dump from before the end of a process.
pub fn dump_number(path: &Path) -> Option<u32> {
    let numbers = path.file_name()?.to_str()?.strip_prefix("callgrind.out.")?;
    let (_, dump) = parse_dump_name(numbers, path.to_owned())?;
    dump.number
}

/// Reads `PID[.NUMBER][-THREAD]`, and returns the process id with the dump.
fn parse_dump_name(numbers: &str, path: PathBuf) -> Option<(u32, Dump)> {
    let (rest, thread) = split_number(numbers, '-');
    let (id, number) = split_number(rest, '.');
    let dump = Dump {
        path,
        number,
        thread,
    };
    Some((id.parse().ok()?, dump))
}

fn split_number(text: &str, separator: char) -> (&str, Option<u32>) {
    match text.split_once(separator) {
        Some((rest, number)) => (rest, number.parse().ok()),
        None => (text, None),
    }
}

fn keep_process(
    dumps: &[&Dump],
    is_cut: bool,
    stem: &str,
    folder: &Path,
) -> io::Result<Vec<String>> {
    if is_cut {
        dumps::join(dumps, &folder.join(stem))?;
        return Ok(vec![stem.to_owned()]);
    }

    let mut names = Vec::new();
    for dump in dumps {
        let mut name = stem.to_owned();
        if let Some(number) = dump.number {
            name += &format!(".{number}");
        }
        if let Some(thread) = dump.thread {
            name += &format!("-{thread:02}");
        }
        fs::rename(&dump.path, folder.join(&name))?;
        names.push(name);
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_sorted_by_process_and_the_last_dump_says_that_it_ended() {
        let folder = tempfile::TempDir::new().unwrap();
        for name in ["7", "7.10-02", "7.2", "8.1"] {
            fs::write(folder.path().join(format!("callgrind.out.{name}")), "x").unwrap();
        }
        let outputs = Outputs::read(folder.path(), Tool::Callgrind, 7).unwrap();
        let dumps = outputs.launched.dumps.iter();
        let order: Vec<_> = dumps.map(|dump| (dump.number, dump.thread)).collect();
        assert_eq!(order, [(Some(2), None), (Some(10), Some(2)), (None, None)]);
        assert!(outputs.launched.is_complete() && !outputs.children[0].is_complete());
    }
}
