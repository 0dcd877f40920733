//! The program behind a profile: its names, its source files and its debug info.

pub mod debug_file;
pub mod dwarf;
pub mod executable;
pub mod finder;
pub mod label;
pub mod libc;
pub mod paths;
pub mod rust_path;
pub mod symbol;
mod toolchain;
pub mod x86;
