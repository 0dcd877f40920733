//! Finds out which program reads this one's output in a shell pipeline.

use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::process::children;

/// How long a shell may take to start the next program of a pipeline.
const SHELL_DELAY: Duration = Duration::from_millis(25);
const POLL: Duration = Duration::from_millis(2);

/// Whether standard output is a pipe that `less -R` reads.
pub fn pipes_to_color_pager() -> bool {
    let Some(reader) = reader_of_output() else {
        return false;
    };
    let environment = read_list(&reader.join("environ"));
    let defaults = environment
        .iter()
        .find_map(|entry| entry.strip_prefix("LESS="));
    let command = command_line(&reader);
    let command: Vec<&str> = command.iter().map(String::as_str).collect();
    is_less_with_color(&command, defaults.unwrap_or(""))
}

/// The `/proc` folder of the process whose standard input is this one's standard output.
fn reader_of_output() -> Option<PathBuf> {
    let pipe = fs::read_link("/proc/self/fd/1").ok()?;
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
