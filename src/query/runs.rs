//! Which runs are saved?

use super::Answer;
use crate::store::{Run, Runs};

pub struct RunList {
    /// Newest first.
    pub runs: Vec<Run>,
}

/// Lists the newest runs. Each that cannot be read gets a warning.
pub fn query(saved: Runs, most_rows: Option<usize>) -> Answer<RunList> {
    let warnings = saved
        .unreadable
        .iter()
        .map(|(_, error)| error.to_string())
        .collect();
    let runs = saved
        .runs
        .into_iter()
        .rev()
        .take(most_rows.unwrap_or(usize::MAX))
        .collect();
    Answer::new(RunList { runs }, warnings)
}
