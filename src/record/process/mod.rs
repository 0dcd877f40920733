//! Starts valgrind's process, gives it its environment and input, and sees it to its end.

pub mod environment;
pub mod interrupts;
pub mod last_output;
pub mod native;
pub mod neutral;
pub mod run;
pub mod seeds;
pub mod stdin;
pub mod supervise;
mod tunables;
