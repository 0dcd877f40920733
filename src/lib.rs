//! Reads callgrind and cachegrind profiles, and gives the reports of `cargo profiler`.
//!
//! The same profile, options and source files always give the same text, so a report can be a
//! snapshot test:
//!
//! ```
//! use cargo_profiler::{Profile, ReportOptions};
//!
//! let profile = Profile::open("testdata/profiles/valgrind/shop.callgrind")?;
//! let mut options = ReportOptions::default();
//! options.rows = Some(1);
//! insta::assert_snapshot!(profile.report(&options)?, @r"
//! Total Instructions  165,056,191
//!
//!          Ir   Self  Incl.  Calls  Function
//!  36,556,995  22.1%  22.1%      1  app::words::stats
//! 128,499,196  77.9%                488 more functions
//! ");
//! # Ok::<(), cargo_profiler::Error>(())
//! ```
//!
//! A test can also hold a function to a cost, or look at the figures themselves:
//!
//! ```
//! use cargo_profiler::{ErrorKind, Profile, ReportOptions};
//!
//! let profile = Profile::open("testdata/profiles/valgrind/shop.callgrind")?;
//! profile.check("Ir=40_000_000@words::stats", None)?;
//!
//! let breach = profile.check("Ir=1000@words::stats", None).unwrap_err();
//! assert_eq!(breach.kind(), ErrorKind::LimitExceeded);
//!
//! let costliest = &profile.rows(&ReportOptions::default())?.rows[0];
//! assert_eq!(costliest.name, "app::words::stats");
//! assert_eq!(costliest.self_cost.value, 36_556_995);
//! # Ok::<(), cargo_profiler::Error>(())
//! ```
//!
//! [`Profile::open_run`] opens a run that `cargo profiler callgrind` saved.

mod analysis;
mod api;
mod browse;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod checks;
mod cli;
mod job;
mod layout;
mod notation;
mod parse;
mod platform;
mod profile;
mod query;
mod record;
mod render;
mod session;
mod source;
mod store;

pub use analysis::Figure;
pub use analysis::groups::By;
pub use api::{Change, Error, ErrorKind, Profile, ReportOptions, Row, Table};
/// The binary's entry point, and no part of the library's interface.
#[doc(hidden)]
pub use cli::run_command_line;
pub use render::Format;
