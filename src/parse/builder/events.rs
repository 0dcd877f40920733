//! Collects the events of all the parts and files that are summed, matching them by name.

use std::collections::BTreeSet;

use super::Builder;
use crate::parse::error::Problem;
use crate::parse::limits;
use crate::profile::Warning;

impl Builder {
    /// Takes the value of an `events:` line, and returns the column of each event that it names.
    pub fn add_events(&mut self, line: &str) -> Result<Vec<usize>, Problem> {
        let names: Vec<&str> = line.split_ascii_whitespace().collect();
        let distinct: BTreeSet<&str> = names.iter().copied().collect();
        if names.is_empty() || distinct.len() != names.len() {
            return Err(Problem::BadEvents);
        }

        let old_width = self.events.len();
        let mut columns = Vec::new();
        for name in names {
            limits::EVENT_NAME_BYTES.check(name.len())?;
            // An event that was not seen before gets a new column.
            columns.push(self.events.position(name).unwrap_or_else(|| {
                self.events.names.push(name.to_owned());
                self.events.len() - 1
            }));
        }
        let width = self.events.len();
        limits::EVENTS.check(width)?;
        self.budget.set_events(&self.events.names)?;
        if old_width > 0 && (width != old_width || width != columns.len()) {
            self.notices.warn(Warning::notice(
                "the summed profiles record different events; \
                 an event counts only those that record it",
            ));
        }

        self.magnitudes.resize(width, 0);
        self.totals.resize(width, 0);
        self.sites.widen(width)?;
        self.calls.widen(width)?;
        Ok(columns)
    }

    /// Takes the value of an `event:` line, which is `NAME [= FORMULA] [: DESCRIPTION]`.
    pub fn describe_event(&mut self, line: &str) -> Result<(), Problem> {
        limits::EVENT_LINE_BYTES.check(line.len())?;
        let (definition, description) = split_trimmed(line, ':');
        let (name, formula) = split_trimmed(definition, '=');
        if !formula.is_empty() {
            let formulas = &mut self.events.formulas;
            formulas.insert(name.to_owned(), formula.to_owned());
        }
        if !description.is_empty() {
            self.add_description(name, description);
        }
        limits::EVENT_LINES.check(self.events.formulas.len())?;
        limits::EVENT_LINES.check(self.events.descriptions.len())
    }

    fn add_description(&mut self, name: &str, description: &str) {
        let descriptions = &mut self.events.descriptions;
        let earlier = descriptions.insert(name.to_owned(), description.to_owned());
        // Only the description says whether `sysTime` counts milliseconds or nanoseconds.
        if earlier.is_some_and(|earlier| earlier != description) {
            self.notices.warn(Warning::notice(format!(
                "the summed profiles describe {name} differently, so its units may be mixed"
            )));
        }
    }
}

/// Splits at the first `separator`. Without one, the second half is empty.
fn split_trimmed(text: &str, separator: char) -> (&str, &str) {
    let (before, after) = text.split_once(separator).unwrap_or((text, ""));
    (before.trim(), after.trim())
}
