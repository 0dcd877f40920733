//! Builds a program, runs it under valgrind, and explains a run that went wrong.

mod allocator;
pub mod bench;
mod cargo;
pub mod chains;
mod debug_info;
mod dumps;
mod environment;
mod error;
mod failure;
mod interrupts;
mod launch;
mod metadata;
mod neutral;
mod outputs;
mod project;
mod recorder;
mod revision;
mod roots;
mod run;
mod scope;
mod settings;
mod stdin;
mod supervise;
pub mod sweep;
mod target;
mod valgrind;

pub use cargo::{DESCRIBE_COMMAND, compiler_command, describe_launch, is_started_by_build};
pub use error::RecordError;
pub use interrupts::Interrupts;
pub use project::{NoProject, Project};
pub use recorder::{Invocation, Recorder};
pub use revision::Revision;
pub use settings::{
    Cache, DEFAULT_STACK_DEPTH, INSTRUCTIONS, Settings, Stacks, Tool, UNASKED_STACK_DEPTH,
};
pub use stdin::Stdin;
pub use supervise::{Relay, TETHER_COMMAND};
pub use target::{Kind, Selection, Target};
pub use valgrind::Valgrind;
