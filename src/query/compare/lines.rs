//! Pairs the lines of two profiles for a diff, across the edits between them.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Change, Changed};
use crate::analysis::code::edits::{Edits, Followed};
use crate::analysis::groups::stable::{self};
use crate::analysis::groups::{Group, Grouping, Key};
use crate::analysis::select::{Rename, renamed};
use crate::analysis::{Analysis, Costs, Place, Row};
use crate::profile::FileId;
use crate::source::label;

pub struct Paired {
    pub rows: Vec<Row<Changed, Change>>,
    /// Some lines of the user's could only be matched by their numbers.
    pub has_unfollowed: bool,
}

/// A row bears the line's new number, or its old one if it is gone.
pub fn pair(old: &Analysis, new: &Analysis, grouping: Grouping, renames: &[Rename]) -> Paired {
    let edits = Edits::new(old, new);
    let mut table = Table {
        renames,
        rows: IndexMap::default(),
    };
    let mut has_unfollowed = false;

    let texts = Texts::new(new);
    for group in stable::groups(new, grouping) {
        let row = table.row(&stable::name(new, &group.key), false);
        row.source = texts.of(&group);
        add(&mut row.change.new, &group, grouping);
    }
    let texts = Texts::new(old);
    for group in stable::groups(old, grouping) {
        let place = place_of(&group);
        let followed = edits.follow(place);
        let row = match followed {
            Followed::To(place) => table.row(&stable::line_name(new, place), false),
            _ => table.row(&stable::name(old, &group.key), followed == Followed::Gone),
        };
        if row.change.new.is_none() {
            row.source = texts.of(&group);
        }
        add(&mut row.change.old, &group, grouping);
        has_unfollowed |=
            followed == Followed::Unknown && place.has_line() && old.paths.is_users(place.file);
    }

    let rows = table
        .rows
        .into_iter()
        .map(|((name, is_removed), line)| Row {
            key: Changed {
                label: label::short(&name),
                name,
                source: line.source,
                is_removed,
                sibling: None,
            },
            figures: line.change,
        });
    Paired {
        rows: rows.collect(),
        has_unfollowed,
    }
}

fn place_of(group: &Group) -> Place {
    match group.key {
        Key::Line { place, .. } => place,
        _ => Place::default(),
    }
}

fn add(side: &mut Option<Costs>, group: &Group, grouping: Grouping) {
    // Rows of one name may call each other, and then their inclusive costs overlap.
    let may_overlap = side.is_some() && grouping.inclusive;
    let sum = side.get_or_insert_default();
    *sum += group.figures.cost(grouping.inclusive);
    sum.estimated |= may_overlap;
}

#[derive(Default)]
struct Line {
    source: Option<String>,
    change: Change,
}

struct Table<'a> {
    renames: &'a [Rename],
    /// By name, and whether the line is gone. Another line may have taken its number.
    rows: IndexMap<(String, bool), Line, RandomState>,
}

impl Table<'_> {
    fn row(&mut self, name: &str, is_gone: bool) -> &mut Line {
        let name = renamed(name, self.renames);
        self.rows.entry((name, is_gone)).or_default()
    }
}

/// The lines of the source that a run holds.
struct Texts<'a>(HashMap<FileId, Vec<&'a str>>);

impl<'a> Texts<'a> {
    fn new(analysis: &'a Analysis) -> Self {
        let sources = analysis.profile.inlining.sources.iter();
        Self(
            sources
                .map(|(&file, source)| (file, source.text.lines().collect()))
                .collect(),
        )
    }

    fn of(&self, group: &Group) -> Option<String> {
        let place = place_of(group);
        let index = (place.line as usize).checked_sub(1)?;
        Some(self.0.get(&place.file)?.get(index)?.trim().to_owned())
    }
}
