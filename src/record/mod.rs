//! Builds a program, runs it under valgrind, and explains a run that went wrong.
//!
//! A [`Recorder`] ties the folders together for one build. `bench` makes many runs with it.

pub mod bench;
mod build;
mod error;
mod git;
mod notes;
mod pace;
mod process;
mod recorder;
mod scope;

mod tool;

pub use build::cargo::{DESCRIBE_COMMAND, compiler_command, describe_launch, is_started_by_build};
pub use build::manifest::{Manifest, Table};
pub use build::project::{NoProject, Project};
pub use build::target::{Kind, Selection, Target};
pub use error::RecordError;
pub use git::{Checkout, CommitRange, Revision, SharedFiles, changed_files, path_in_repository};
pub use process::interrupts::Interrupts;
pub use process::stdin::Stdin;
pub use process::supervise::{Relay, TETHER_COMMAND};
pub use recorder::{Invocation, Recorder, Worker};
pub use tool::chains::kept_file;
pub use tool::settings::{Cache, DEFAULT_STACK_DEPTH, Settings, Stacks, Tool, UNASKED_STACK_DEPTH};
pub use tool::valgrind::Valgrind;
