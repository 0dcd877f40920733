//! Starting processes so that none of them outlives this one.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;
use std::{fs, io};

use rustix::process::{
    Pid, Resource, Signal, WaitId, WaitIdOptions, WaitOptions, getrlimit, kill_process, setrlimit,
    waitid, waitpid,
};

/// Valgrind fails to start under some container runtimes' limit of a billion open files. A limit
/// above the first of these is lowered to the second.
const HUGE_OPEN_FILE_LIMIT: u64 = 1 << 20;
const SAFE_OPEN_FILE_LIMIT: u64 = 1 << 16;

/// A path to this program without white space, because cargo splits a runner's path there.
pub fn own_executable() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    if path.to_string_lossy().contains(char::is_whitespace) {
        return Ok(format!("/proc/{}/exe", std::process::id()).into());
    }
    Ok(path)
}

/// Becomes `command`, which then dies with its parent and dumps no core into the user's folder.
///
/// These are precautions, and the run is worth having without them, so their errors are ignored.
pub fn exec_tethered(mut command: Command) -> io::Error {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));

    set_soft_limit(Resource::Core, 0);
    let open_files = getrlimit(Resource::Nofile).current;
    if open_files.is_none_or(|limit| limit > HUGE_OPEN_FILE_LIMIT) {
        set_soft_limit(Resource::Nofile, SAFE_OPEN_FILE_LIMIT);
    }
    command.exec()
}

/// How large the stack of a program's main thread may grow. `None` is without limit.
pub fn stack_limit() -> Option<u64> {
    getrlimit(Resource::Stack).current
}

fn set_soft_limit(resource: Resource, value: u64) {
    let mut limit = getrlimit(resource);
    limit.current = Some(value);
    let _ = setrlimit(resource, limit);
}

/// Waits until a child has ended, and leaves it to be asked about.
pub fn await_exit(child: &Child) -> io::Result<()> {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    rustix::io::retry_on_intr(|| waitid(WaitId::Pid(Pid::from_child(child)), options))?;
    Ok(())
}

/// How long a child's main thread was ready to run, and had no core. Zero where that is not known.
pub fn time_waiting_for_a_core(child: &Child) -> Duration {
    let times = fs::read_to_string(format!("/proc/{}/schedstat", child.id())).unwrap_or_default();
    let nanoseconds = times.split(' ').nth(1).and_then(|text| text.parse().ok());
    Duration::from_nanos(nanoseconds.unwrap_or(0))
}

/// Makes the processes that the program leaves behind children of this one.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// Ends this process's remaining children, and theirs.
pub fn kill_children() {
    // The children of a killed child are adopted, and are found in the next round.
    loop {
        let mut has_killed = false;
        for child in children("self") {
            if kill_process(child, Signal::KILL).is_ok() {
                has_killed |= waitpid(Some(child), WaitOptions::empty()).is_ok();
            }
        }
        if !has_killed {
            return;
        }
    }
}

/// Kills a child, and the processes that it has started.
pub fn kill_with_descendants(child: &Child) {
    let mut doomed = descendants(&child.id().to_string());
    doomed.insert(0, Pid::from_child(child));
    for process in doomed {
        // It fails only if the process has just ended.
        let _ = kill_process(process, Signal::KILL);
    }
}

pub(super) fn descendants(process: &str) -> Vec<Pid> {
    let mut found = children(process);
    let mut next = 0;
    while let Some(descendant) = found.get(next) {
        found.extend(children(&descendant.to_string()));
        next += 1;
    }
    found
}

/// `process` is the name of a folder in `/proc`.
pub(super) fn children(process: &str) -> Vec<Pid> {
    let mut children = Vec::new();
    for thread in thread_folders(process) {
        let list = fs::read_to_string(thread.join("children")).unwrap_or_default();
        let ids = list.split_whitespace().filter_map(|id| id.parse().ok());
        children.extend(ids.filter_map(Pid::from_raw));
    }
    children
}

pub(super) fn thread_folders(process: &str) -> Vec<PathBuf> {
    let Ok(threads) = fs::read_dir(format!("/proc/{process}/task")) else {
        return Vec::new();
    };
    threads.flatten().map(|thread| thread.path()).collect()
}
