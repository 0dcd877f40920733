//! Finds valgrind, and puts its command line together.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::platform;
use crate::record::{RecordError, Tool};

/// Memcheck's options in `VALGRIND_OPTS` or a `.valgrindrc` would stop the profiling tools.
const IGNORE_USER_DEFAULTS: &str = "--command-line-only=yes";

/// The oldest that the tests run on.
const OLDEST_VERSION: [u32; 2] = [3, 19];
/// Valgrind's own default is 500. This many cost about 20 ms at start.
const MOST_THREADS: u32 = 4096;
/// Valgrind gives the main thread no more than this, whatever the limit of the shell.
const DEFAULT_STACK_BYTES: u64 = 16 << 20;
/// Stands in for a stack without a limit. Memory is used only as the stack grows.
const LARGEST_STACK_BYTES: u64 = 1 << 30;

#[derive(Clone)]
pub struct Valgrind {
    path: PathBuf,
    pub version: String,
}

impl Valgrind {
    /// Finds the valgrind that the user named, or else the one on `PATH`.
    pub fn find(named: Option<&Path>) -> Result<Self, RecordError> {
        let path = match named {
            Some(path) => {
                which::which(path).map_err(|_| unusable(path, "there is no such executable"))?
            }
            None => which::which("valgrind").map_err(|_| RecordError::NoValgrind)?,
        };
        let version = ask_version(&path)?;
        let numbers = version
            .split('.')
            .map_while(|number| number.parse::<u32>().ok());
        if numbers.lt(OLDEST_VERSION) {
            return Err(RecordError::OldValgrind(version));
        }
        Ok(Self {
            version,
            // The program may run in another folder than this one.
            path: std::path::absolute(&path).unwrap_or(path),
        })
    }

    /// The command up to the program's name. Every process writes its own files into `folder`.
    pub fn command(&self, tool: Tool, options: &[String], folder: &Path) -> Vec<OsString> {
        let tool = tool.name();
        let mut command: Vec<OsString> = vec![
            self.path.clone().into(),
            format!("--tool={tool}").into(),
            IGNORE_USER_DEFAULTS.into(),
            "--vgdb=no".into(),
            format!("--max-threads={MOST_THREADS}").into(),
        ];
        let stack_bytes = platform::stack_limit().unwrap_or(u64::MAX);
        if stack_bytes > DEFAULT_STACK_BYTES {
            let stack_bytes = stack_bytes.min(LARGEST_STACK_BYTES);
            command.push(format!("--main-stacksize={stack_bytes}").into());
        }
        command.extend(options.iter().map(OsString::from));
        command.push(file_option("log-file", folder, "valgrind.log"));
        let option = format!("{tool}-out-file");
        command.push(file_option(&option, folder, &format!("{tool}.out")));
        command
    }
}

fn ask_version(path: &Path) -> Result<String, RecordError> {
    let output = Command::new(path)
        .args([IGNORE_USER_DEFAULTS, "--version"])
        .output()
        .map_err(|error| unusable(path, &error.to_string()))?;
    let answer = String::from_utf8_lossy(&output.stdout);
    if let Some(version) = answer.trim().strip_prefix("valgrind-") {
        return Ok(version.to_owned());
    }

    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = format!("it does not state its version. {}", complaint.trim());
    Err(unusable(path, &cause))
}

fn unusable(path: &Path, cause: &str) -> RecordError {
    RecordError::BadValgrind {
        path: path.to_owned(),
        cause: cause.to_owned(),
    }
}

/// `--OPTION=FOLDER/NAME.%p`. Valgrind replaces `%p` with the process id, and `%%` with `%`.
fn file_option(option: &str, folder: &Path, name: &str) -> OsString {
    let mut argument = OsString::from(format!("--{option}="));
    argument.push(platform::replace_in(folder.as_os_str(), "%", "%%"));
    argument.push(format!("/{name}.%p"));
    argument
}
