//! What each input brought to a session's sum, and whether that is in doubt.

use ndarray::ArrayView1;

use super::{Input, OpenError, Reader};
use crate::analysis::Costs;
use crate::notation::separated;
use crate::parse::{FileFacts, Parser};
use crate::profile::{Profile, Warning, WarningKind};
use crate::store::Run;

pub struct Summand {
    pub input: Input,
    pub facts: FileFacts,
    /// In the events of the whole sum.
    pub totals: Costs,
}

impl Summand {
    /// Adds `input` to what `parser` has read.
    pub fn read(
        input: &Input,
        parser: &mut Parser,
        watch: impl Fn(Reader) -> Reader,
    ) -> Result<Self, OpenError> {
        let before = parser.totals().to_vec();
        input.read_into(parser, watch)?;
        let mut added = parser.totals().to_vec();
        for (total, before) in added.iter_mut().zip(before) {
            *total -= before;
        }

        let facts = match input {
            Input::EmptyFile(_) => None,
            _ => parser.last_file(),
        };
        Ok(Self {
            input: input.clone(),
            facts: facts.unwrap_or_default(),
            totals: Costs::exact(ArrayView1::from(&added)),
        })
    }

    /// For a saved run: how it was picked, and whether its files still hold what was saved.
    pub fn warnings(&self, sum: &Profile) -> Vec<Warning> {
        let Input::Run(found) = &self.input else {
            return Vec::new();
        };
        let mut warnings = found.warnings.clone();
        warnings.extend(self.disagreement_with_record(&found.run, sum));
        warnings
    }

    fn disagreement_with_record(&self, run: &Run, sum: &Profile) -> Option<Warning> {
        for (event, &recorded) in &run.record.totals {
            let found = match sum.events.position(event) {
                Some(column) => self.totals.of(&sum.events.column(column)).value,
                None => 0,
            };
            if found != recorded {
                return Some(Warning {
                    kind: WarningKind::Totals,
                    message: format!(
                        "saved run {} has changed since it was saved: its record says {} {event}, \
                         but its profile holds {}; record it again",
                        run.folder.file_name().unwrap_or_default().display(),
                        separated(recorded),
                        separated(found)
                    ),
                });
            }
        }
        None
    }
}
