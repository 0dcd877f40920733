//! `--format github`: annotations, the job's summary, and a log in which nothing else is a command.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result};

use crate::layout::Layout;
use crate::query::Answer;
use crate::render::{self, github};
use crate::{platform, record};

const SUMMARY_VARIABLE: &str = "GITHUB_STEP_SUMMARY";
/// A daemon that a benchmark has started may keep the log open for ever.
const LAST_LINES_DELAY: Duration = Duration::from_millis(500);

/// The true standard error, and a channel that closes once all has been passed on to it.
static GUARDED_LOG: Mutex<Option<(File, Receiver<()>)>> = Mutex::new(None);

pub fn commands(report: &Answer<impl Layout>) -> String {
    let breaches = report.violations.as_deref().unwrap_or_default();
    github::commands(breaches, &report.warnings, |breach, culprit| {
        let file = Path::new(breach.root.as_deref().unwrap_or(".")).join(&culprit.file);
        record::path_in_repository(&file).unwrap_or_else(|| culprit.file.clone())
    })
}

pub fn add_to_summary(report: &Answer<impl Layout>) -> Result<()> {
    let Some(path) = env::var_os(SUMMARY_VARIABLE).filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let file = File::options().append(true).create(true).open(&path);
    file.and_then(|mut file| writeln!(file, "\n{}", render::comment(report)))
        .with_context(|| {
            format!(
                "cannot write {}, which {SUMMARY_VARIABLE} names",
                path.display()
            )
        })
}

/// From now on, all that this process and its children write to standard error is defused.
pub fn guard_log() -> io::Result<()> {
    let log = File::from(io::stderr().as_fd().try_clone_to_owned()?);
    let mut copy = log.try_clone()?;
    let (reader, writer) = io::pipe()?;
    let (sender, ended) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
            let line = github::defuse(&String::from_utf8_lossy(&line)) + "\n";
            // The pipe must be emptied even if nobody reads the log.
            let _ = copy.write_all(line.as_bytes());
        }
        drop(sender);
    })?;
    platform::redirect_stderr(writer)?;
    *GUARDED_LOG.lock().unwrap_or_else(PoisonError::into_inner) = Some((log, ended));
    Ok(())
}

/// Waits for the last lines, if the log is guarded.
pub fn finish_log() {
    let guarded = GUARDED_LOG
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .take();
    if let Some((log, ended)) = guarded
        && platform::redirect_stderr(log).is_ok()
    {
        let _ = ended.recv_timeout(LAST_LINES_DELAY);
    }
}
