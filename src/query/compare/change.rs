//! A cost before and after, and what it is the cost of.

use std::ops::AddAssign;

use crate::analysis::groups::stable::StableName;
use crate::analysis::{Costs, Figure};
use crate::profile::{Measure, Profile};
use crate::query::QueryError;
use crate::session::workloads::{Pair, Workload};

/// An event as each side measures it. The two may record it in different columns.
#[derive(Clone, Debug)]
pub struct SharedEvent {
    pub old: Measure,
    pub new: Measure,
}

impl SharedEvent {
    pub fn new(old: &Profile, new: Measure) -> Result<Self, QueryError> {
        let old = old.measure(&new.name).map_err(QueryError::BaselineEvent)?;
        Ok(Self { old, new })
    }

    pub fn name(&self) -> &str {
        &self.new.name
    }
}

/// A cost before and after. A side is `None` where it has no such row.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub old: Option<Costs>,
    pub new: Option<Costs>,
}

impl Change {
    pub fn of_totals(old: &Profile, new: &Profile) -> Self {
        Self {
            old: Some(Costs::exact(old.totals.view())),
            new: Some(Costs::exact(new.totals.view())),
        }
    }

    pub fn of_workload(pair: &Pair) -> Self {
        Self {
            old: pair.old.as_ref().map(Workload::totals),
            new: pair.new.as_ref().map(Workload::totals),
        }
    }

    pub fn before(&self, event: &SharedEvent) -> Option<Figure> {
        Some(self.old.as_ref()?.of(&event.old))
    }

    pub fn after(&self, event: &SharedEvent) -> Option<Figure> {
        Some(self.new.as_ref()?.of(&event.new))
    }

    /// After less before, in a type in which that cannot overflow.
    pub fn growth(&self, event: &SharedEvent) -> i128 {
        let before = self.before(event).unwrap_or_default();
        let after = self.after(event).unwrap_or_default();
        i128::from(after.value) - i128::from(before.value)
    }

    pub fn has_estimate(&self) -> bool {
        self.old
            .iter()
            .chain(&self.new)
            .any(|costs| costs.estimated)
    }
}

impl AddAssign<&Self> for Change {
    fn add_assign(&mut self, other: &Self) {
        if let Some(old) = &other.old {
            *self.old.get_or_insert_default() += old;
        }
        if let Some(new) = &other.new {
            *self.new.get_or_insert_default() += new;
        }
    }
}

/// What a row of a diff is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Changed {
    /// The name by which the two sides were matched.
    pub name: String,
    /// What people see in its place.
    pub label: String,
    /// The text of a line, if the runs hold it.
    pub source: Option<String>,
    /// It is a line that was removed, and its name has the number that it had.
    pub is_removed: bool,
    /// Tells a closure from the others of its name.
    pub sibling: Option<String>,
}

impl Changed {
    pub(super) fn new(StableName { name, sibling }: StableName, label: String) -> Self {
        Self {
            name,
            label,
            source: None,
            is_removed: false,
            sibling,
        }
    }
}
