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
//! [`Profile::open_run`] opens a run that `cargo profiler callgrind` saved. None of this needs the
//! default feature `cli`.

#![cfg_attr(
    not(feature = "cli"),
    expect(
        dead_code,
        unused_imports,
        reason = "only the command line offers most views"
    )
)]

mod analysis;
mod api;
#[cfg(feature = "cli")]
mod browse;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
#[doc(hidden)]
pub mod checks;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod job;
mod layout;
mod notation;
mod parse;
#[cfg(feature = "cli")]
mod platform;
mod profile;
mod query;
#[cfg(feature = "cli")]
mod record;
mod render;
mod session;
mod source;
mod store;

pub use analysis::Figure;
pub use analysis::groups::By;
pub use api::{Change, Error, ErrorKind, Profile, ReportOptions, Row, Table};
/// The binary's entry point, and no part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run_command_line;
pub use render::Format;
