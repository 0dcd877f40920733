//! What each of the user's lines costs, in a form that is small and needs no profile.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The lines of each file, in order. It is stored in the index of `history`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger(pub BTreeMap<String, Vec<LedgerLine>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LedgerLine {
    /// Zero for the cost in a file that has no line.
    pub line: u32,
    pub source: Option<String>,
    /// By event, with `allocations` among them. A cost of zero is left out.
    pub costs: IndexMap<String, i64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
    #[serde(skip)]
    pub function: String,
    /// In the first event, with all that the line calls.
    #[serde(skip)]
    pub inclusive: i64,
}
