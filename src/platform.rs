//! All that differs between operating systems. It needs a Unix, and does most on Linux.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, setrlimit};

/// Valgrind fails to start under some container runtimes' limit of a billion.
const OPEN_FILES: u64 = 65_536;

/// Whether standard output is a pipe that `less -R` reads.
pub fn pipes_to_color_pager() -> bool {
    let Ok(pipe) = fs::read_link("/proc/self/fd/1") else {
        return false;
    };
    let command_line = |process: &Path| fs::read(process.join("cmdline")).unwrap_or_default();
    let shell = command_line(Path::new(&format!(
        "/proc/{}",
        std::os::unix::process::parent_id()
    )));
    let is_in_pipeline = pipe.to_string_lossy().starts_with("pipe:")
        && words(&shell)
            .next()
            .is_some_and(|name| name.ends_with("sh"));
    // A shell's child may not have become the reader yet.
    let deadline = Instant::now() + Duration::from_millis(if is_in_pipeline { 25 } else { 0 });
    while pipe.to_string_lossy().starts_with("pipe:") {
        let processes = fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut readers = processes
            .filter(|process| fs::read_link(process.join("fd/0")).is_ok_and(|input| input == pipe));
        if let Some(reader) =
            readers.find(|reader| ![&shell[..], b""].contains(&&command_line(reader)[..]))
        {
            let environment = fs::read(reader.join("environ")).unwrap_or_default();
            let defaults = words(&environment).find_map(|entry| entry.strip_prefix("LESS="));
            return is_less_with_color(
                &words(&command_line(&reader)).collect::<Vec<_>>(),
                defaults.unwrap_or(""),
            );
        }
        if Instant::now() >= deadline {
            break;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    false
}

fn words(list: &[u8]) -> impl Iterator<Item = &str> {
    list.split(|&byte| byte == 0)
        .filter_map(|word| str::from_utf8(word).ok())
}

fn is_less_with_color(command: &[&str], defaults: &str) -> bool {
    let is_raw = |option: &str| match option.strip_prefix("--") {
        Some(long) => long.to_lowercase().starts_with("raw"),
        None => option.contains(['R', 'r']),
    };
    let options = command
        .iter()
        .skip(1)
        .copied()
        .filter(|word| word.starts_with('-'));
    command
        .first()
        .is_some_and(|name| Path::new(name).ends_with("less"))
        && options.chain(defaults.split(' ')).any(is_raw)
}

/// A path to this program with no white space, which cargo would split a runner at.
pub fn own_executable() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    let has_space = path.to_string_lossy().contains(char::is_whitespace);
    Ok(if has_space {
        format!("/proc/{}/exe", std::process::id()).into()
    } else {
        path
    })
}

/// Becomes `command`, which then dies with its parent and dumps no core into the user's folder.
pub fn exec_tethered(mut command: Command) -> io::Error {
    // Each of these is a precaution; the run is worth having without it.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
    let _ = setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            ..getrlimit(Resource::Core)
        },
    );
    let files = getrlimit(Resource::Nofile);
    if files.current.is_none_or(|limit| limit > 16 * OPEN_FILES) {
        let _ = setrlimit(
            Resource::Nofile,
            Rlimit {
                current: Some(OPEN_FILES),
                ..files
            },
        );
    }
    command.exec()
}

/// Makes the processes that the program leaves behind children of this one.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// Ends this process's remaining children, and theirs.
pub fn kill_children() {
    loop {
        let tasks = fs::read_dir("/proc/self/task")
            .into_iter()
            .flatten()
            .flatten();
        let lists: String = tasks
            .filter_map(|task| fs::read_to_string(task.path().join("children")).ok())
            .collect();
        let children = lists
            .split_whitespace()
            .filter_map(|id| Pid::from_raw(id.parse().ok()?));
        let killed =
            children.filter(|&child| rustix::process::kill_process(child, Signal::KILL).is_ok());
        if killed
            .filter(|&child| {
                rustix::process::waitpid(Some(child), rustix::process::WaitOptions::empty()).is_ok()
            })
            .count()
            == 0
        {
            return;
        }
    }
}

pub fn send_signal(child: &std::process::Child, signal: i32) {
    if let Some(signal) = Signal::from_named_raw(signal) {
        // It fails only if the child has just ended.
        let _ = rustix::process::kill_process(Pid::from_child(child), signal);
    }
}

/// `SIGSEGV`, if that ended the process.
pub fn fatal_signal(status: ExitStatus) -> Option<String> {
    status.signal().map(signal_name)
}

pub fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), str::to_owned)
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path)
        .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// What `File::create` would give, before the umask. Temporary files are private by default.
pub fn ordinary_permissions(is_folder: bool) -> fs::Permissions {
    fs::Permissions::from_mode(if is_folder { 0o777 } else { 0o666 })
}

/// Replaces text in an argument that need not be UTF-8.
pub fn replace_in(argument: &OsString, from: &str, to: &str) -> OsString {
    let chunks = argument.as_encoded_bytes().utf8_chunks();
    OsString::from_vec(
        chunks
            .flat_map(|chunk| {
                [chunk.valid().replace(from, to).as_bytes(), chunk.invalid()].concat()
            })
            .collect(),
    )
}

pub fn cpu_model() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info
        .lines()
        .find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
    model.unwrap_or(std::env::consts::ARCH).to_owned()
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
