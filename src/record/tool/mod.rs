//! Valgrind's own side: its options, the files that it leaves, and what it says of a failure.

pub mod arm64;
pub mod chains;
pub mod dumps;
pub mod failure;
pub mod outputs;
pub mod settings;
pub mod syscalls;
pub mod valgrind;
