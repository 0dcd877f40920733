//! The gate. It starts from a list of [`Case`]s that it owes a verdict on, and passes only if each of
//! them ends in an [`Outcome`] that passes.
//!
//! `runs` and `suites` make the cases, each side of which is a [`Measurement`]. `judge` holds
//! them against their limits, and does nothing else: it neither measures nor reads a file.

mod case;
mod costs;
mod fairness;
mod functions;
mod judge;
mod limit;
mod measurement;
mod runs;
mod suite_limits;
mod suites;
#[cfg(test)]
mod tests;
mod trailers;
mod verdict;
mod violation;

pub use case::{Case, FAILED_IN_BASELINE, Side};
pub use judge::{BreachDetail, outweighs_spread};
pub use limit::{Limit, TIME, TimeOutcome};
pub use measurement::{Doubt, Measurement};
pub use runs::Gate;
pub use suite_limits::{LimitTable, SuiteLimits};
pub use suites::{Results, SuiteCases};
pub use trailers::Acceptance;
pub use verdict::{Judged, Judgement, Outcome, Status, Verdict};
pub use violation::Violation;
