//! The lines behind a breach or a step.

use super::{Cell, Role, Table};
use crate::analysis::code::ledger::Culprit;
use crate::notation::Unit;

pub fn table(culprits: &[Culprit], event: &str) -> Table {
    let mut table = Table::of(culprits);
    table.column(event, |culprit| {
        let [old, new] = [culprit.old, culprit.new].map(Option::unwrap_or_default);
        Cell::Change {
            old: old.value,
            new: new.value,
            unit: Unit::Count,
            estimated: culprit.is_estimate(),
        }
    });
    table.column("Line", |culprit| {
        Cell::name(
            &culprit.name(),
            culprit.new.is_none().then_some("(removed)"),
        )
    });
    table.column("Source", |culprit| Cell::source(culprit.source.as_deref()));
    Table {
        role: Role::Aside,
        ..table.finish()
    }
}
