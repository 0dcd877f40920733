//! Builds a program, runs it under valgrind, and explains a run that went wrong.

mod cargo;
mod environment;
mod error;
mod failure;
mod launch;
mod metadata;
mod outputs;
mod project;
mod recorder;
mod supervise;
pub mod sweep;
mod target;
mod toggle;
mod valgrind;

pub use cargo::{DESCRIBE_COMMAND, describe_launch};
pub use error::RecordError;
pub use project::Project;
pub use recorder::{Invocation, Recorded, Recorder};
pub use supervise::{Interrupts, Relay, TETHER_COMMAND};
pub use target::{Kind, Target};
pub use valgrind::{Cache, DEFAULT_STACK_DEPTH, Settings, Tool, Valgrind};
