//! Finds out which program reads this one's output in a shell pipeline.

use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, iter, thread};

use super::process::children;

/// How long a shell on a busy machine may take to start the next program of a pipeline.
const SHELL_DELAY: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_millis(2);

/// The programs that show a text on the whole screen, and wait for keys.
const PAGERS: [&str; 13] = [
    "less", "more", "most", "pager", "pg", "lv", "ov", "moar", "moor", "bat", "batcat", "vim",
    "nvim",
];
const LONGEST_PIPELINE: usize = 16;

/// The `/proc` folder of the process whose standard input is this one's standard output.
static READER: LazyLock<Option<PathBuf>> = LazyLock::new(|| reader_of(Path::new("/proc/self")));

/// Where in the pipeline a pager is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PagerPlace {
    /// It reads this program's output.
    Next,
    /// A filter such as `jq` comes between.
    Later,
}

pub fn find_pager() -> Option<PagerPlace> {
    let readers = iter::successors(READER.clone(), |process| reader_of(process));
    let place = readers
        .take(LONGEST_PIPELINE)
        .position(|reader| is_pager(&reader))?;
    Some(if place == 0 {
        PagerPlace::Next
    } else {
        PagerPlace::Later
    })
}

fn is_pager(process: &Path) -> bool {
    // A script's command line starts with its interpreter, but it still has its own name here.
    let name = fs::read_to_string(process.join("comm")).unwrap_or_default();
    PAGERS.contains(&name.trim_end())
}

/// Whether standard output is a pipe that `less -R` reads.
pub fn pipes_to_color_pager() -> bool {
    let Some(reader) = &*READER else {
        return false;
    };
    let environment = read_list(&reader.join("environ"));
    let defaults = environment
        .iter()
        .find_map(|entry| entry.strip_prefix("LESS="));
    let command = command_line(reader);
    let command: Vec<&str> = command.iter().map(String::as_str).collect();
    is_less_with_color(&command, defaults.unwrap_or(""))
}

/// Both processes are given by their folders in `/proc`.
fn reader_of(writer: &Path) -> Option<PathBuf> {
    let pipe = fs::read_link(writer.join("fd/1")).ok()?;
    if !pipe.to_string_lossy().starts_with("pipe:") {
        return None;
    }

    let parent_id = parent_id().to_string();
    let parent = command_line(&Path::new("/proc").join(&parent_id));
    let parent_is_shell = parent.first().is_some_and(|name| name.ends_with("sh"));
    let started = Instant::now();
    loop {
        // It is asked first, since the reader may start between the two questions.
        let may_yet_start = parent_is_shell && is_starting_programs(&parent_id, &parent);
        if let Some(reader) = find_reader(&pipe, &parent) {
            return Some(reader);
        }
        if !may_yet_start || started.elapsed() >= SHELL_DELAY {
            return None;
        }
        thread::sleep(POLL);
    }
}

/// Whether the shell is awake, or has a child that has not yet become another program.
fn is_starting_programs(shell_id: &str, shell: &[String]) -> bool {
    let status = fs::read_to_string(format!("/proc/{shell_id}/status")).unwrap_or_default();
    if !status.contains("\nState:\tS") {
        return true;
    }
    children(shell_id).iter().any(|child| {
        let command = command_line(Path::new(&format!("/proc/{child}")));
        command.is_empty() || command == shell
    })
}

fn find_reader(pipe: &Path, shell: &[String]) -> Option<PathBuf> {
    for entry in fs::read_dir("/proc").ok()?.flatten() {
        let process = entry.path();
        if fs::read_link(process.join("fd/0")).is_ok_and(|input| input == pipe) {
            // Until the shell's child has become the reader, it has the shell's command or none.
            let command = command_line(&process);
            if !command.is_empty() && command != shell {
                return Some(process);
            }
        }
    }
    None
}

fn command_line(process: &Path) -> Vec<String> {
    read_list(&process.join("cmdline"))
}

/// Reads a file of strings that each end in a zero byte.
fn read_list(file: &Path) -> Vec<String> {
    let bytes = fs::read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    text.split_terminator('\0').map(str::to_owned).collect()
}

/// `defaults` is the value of `LESS`, where options need no dash.
fn is_less_with_color(command: &[&str], defaults: &str) -> bool {
    let Some((program, arguments)) = command.split_first() else {
        return false;
    };
    let options = arguments.iter().filter(|word| word.starts_with('-'));
    let mut options = options.copied().chain(defaults.split(' '));
    Path::new(program).ends_with("less") && options.any(passes_color)
}

fn passes_color(option: &str) -> bool {
    match option.strip_prefix("--") {
        Some(long) => long.to_lowercase().starts_with("raw"),
        None => option.contains(['R', 'r']),
    }
}

#[cfg(test)]
mod tests {
    use super::is_less_with_color;

    #[test]
    fn only_less_with_raw_control_characters_takes_color() {
        assert!(is_less_with_color(&["/usr/bin/less", "-SR"], ""));
        assert!(is_less_with_color(&["less"], "FRX"));
        assert!(is_less_with_color(&["less", "--RAW-CONTROL-CHARS"], ""));
        assert!(!is_less_with_color(&["less", "--ignore-case"], ""));
        assert!(!is_less_with_color(&["grep", "-R"], "FRX"));
    }
}
