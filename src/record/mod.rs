//! Builds a program, runs it under valgrind, and explains a run that went wrong.

mod cargo;
mod debug_info;
mod dumps;
mod environment;
mod error;
mod failure;
mod interrupts;
mod launch;
mod metadata;
mod outputs;
mod project;
mod recorder;
mod roots;
mod run;
mod scope;
mod settings;
mod supervise;
pub mod sweep;
mod target;
mod valgrind;

pub use cargo::{DESCRIBE_COMMAND, compiler_command, describe_launch, is_started_by_build};
pub use error::RecordError;
pub use interrupts::Interrupts;
pub use project::Project;
pub use recorder::{Invocation, Recorded, Recorder};
pub use settings::{Cache, DEFAULT_STACK_DEPTH, Settings, Tool};
pub use supervise::{Relay, TETHER_COMMAND};
pub use target::{Kind, Target};
pub use valgrind::Valgrind;
