//! Which runs are saved?

use super::Answer;
use crate::store::{Run, Runs};

pub struct RunList {
    /// Newest first.
    pub runs: Vec<Run>,
}

/// Lists the newest runs. Each that cannot be read gets a warning.
pub fn query(saved: Runs, most_rows: Option<usize>) -> Answer<RunList> {
    let mut runs = saved.runs;
    runs.reverse();
    runs.truncate(most_rows.unwrap_or(usize::MAX));
    let warnings = saved.unreadable.iter().map(|(_, error)| error.to_string());
    Answer::new(RunList { runs }, warnings.collect())
}
