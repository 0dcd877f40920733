//! The overlap rule: a cost counts once, however often the thing that causes it is on the stack.
//!
//! A profile gives the cost of a call with everything that ran below it. Adding up a thing's own
//! cost and its calls therefore counts twice whatever part of it runs inside one of those calls.
//! Recursion does that, and so do callbacks and inlining, which put one line in several functions.
//!
//! So only the outermost occurrence counts. Where the profile cannot tell that from the inner ones,
//! the figure is marked as an estimate, and kept between the bounds that are known.
//!
//! | The thing | Module |
//! |---|---|
//! | A function that was called, or a cycle of them | `functions` |
//! | Any set of sites: a line, a module, the inlined copies of a function | `site_sets` |
//! | Some of a function's calls, or the calls to several functions | `calls` |

mod calls;
mod functions;
mod search;
mod site_sets;

pub use calls::{add_calls, cost_of_entering, divide_among_calls, leading_to};
pub use site_sets::SiteSets;
