//! Names rows so that they match between builds, and lines two profiles up by those names.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use ndarray::{Array2, Axis};
use regex::Regex;

use super::Analysis;
use super::groups::{By, Grouping, Groups, Label};
use super::pattern::{PatternError, regex};
use crate::profile::{Measure, ObjectId, scatter_add};
use crate::source::symbol::is_address;

/// A `s/RE/TEXT/` that is applied to the names on both sides.
#[derive(Clone, Debug)]
pub struct Rename {
    pattern: Regex,
    replacement: String,
    everywhere: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RenameError {
    #[error("write it as 's/RE/TEXT/', with `g` at the end to replace every match")]
    Shape,
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

impl std::str::FromStr for Rename {
    type Err = RenameError;

    fn from_str(text: &str) -> Result<Self, RenameError> {
        let mut characters = text.strip_prefix('s').ok_or(RenameError::Shape)?.chars();
        let delimiter = characters
            .next()
            .filter(char::is_ascii_punctuation)
            .ok_or(RenameError::Shape)?;
        let protected = characters.as_str().replace(&format!("\\{delimiter}"), "\0");
        let [pattern, replacement, flags @ ("" | "g")] =
            protected.split(delimiter).collect::<Vec<_>>()[..]
        else {
            return Err(RenameError::Shape);
        };
        let pattern = regex(&pattern.replace('\0', &regex::escape(&delimiter.to_string())))?;
        // Both sed's `\1` and the regex crate's `$1` name a group.
        let replacement = regex(r"[\\$]([0-9])")?
            .replace_all(replacement, "$${$1}")
            .replace('\0', &delimiter.to_string());
        Ok(Self {
            pattern,
            replacement,
            everywhere: flags == "g",
        })
    }
}

/// Costs under names that do not depend on the build: one row a name, one column a measure.
pub struct Keyed {
    pub names: IndexSet<String, RandomState>,
    pub costs: Array2<i64>,
    pub estimated: Vec<bool>,
}

impl Keyed {
    pub fn new(
        analysis: &Analysis,
        grouping: Grouping,
        measures: &[Measure],
        renames: &[Rename],
    ) -> Self {
        let groups = Groups::new(analysis, grouping);
        let (costs, is_estimate) = groups.ranked(grouping.inclusive);
        let mut names = IndexSet::default();
        let mut row = |label: &Label| {
            let renamed = renames
                .iter()
                .fold(key(analysis, label, grouping.by), |name, rename| {
                    rename
                        .pattern
                        .replacen(&name, usize::from(!rename.everywhere), &rename.replacement)
                        .into_owned()
                });
            names.insert_full(renamed).0
        };
        let rows: Vec<usize> = groups.labels.iter().map(&mut row).collect();
        let mut sums = scatter_add(costs, names.len(), rows.iter().copied().map(Some));
        sums.rows_mut()
            .into_iter()
            .for_each(|row| super::inclusive::cap(row, analysis.profile));

        let (mut estimated, mut seen) = (vec![false; names.len()], vec![false; names.len()]);
        for (&row, &is_estimate) in rows.iter().zip(is_estimate) {
            // Namesakes may call each other, and then their inclusive costs overlap.
            estimated[row] |=
                is_estimate || (std::mem::replace(&mut seen[row], true) && grouping.inclusive);
        }
        let costs = Array2::from_shape_fn((names.len(), measures.len()), |(row, column)| {
            measures[column].of(sums.row(row))
        });
        Self {
            names,
            costs,
            estimated,
        }
    }
}

fn key(analysis: &Analysis, label: &Label, by: By) -> String {
    let is_executable = label.object != ObjectId::UNKNOWN && !analysis.is_library(label.object);
    match label.place {
        Some(place) if by == By::Line && place.line > 0 => {
            format!("{}:{}", analysis.paths.short(place.file), place.line)
        }
        _ if is_address(&label.name) => "(no symbol)".to_owned(),
        None if is_executable && label.function.is_none() => "(executable)".to_owned(),
        _ => label.name.clone().into_owned(),
    }
}

/// Two [`Keyed`] tables with the same rows.
pub struct Aligned {
    pub names: Vec<String>,
    pub old: Array2<i64>,
    pub new: Array2<i64>,
    /// Whether each row is in the old and in the new table.
    pub presence: Vec<(bool, bool)>,
    pub estimated: Vec<bool>,
}

impl Aligned {
    pub fn new(old: &Keyed, new: &Keyed) -> Self {
        let names: Vec<String> = old.names.union(&new.names).cloned().collect();
        let rows = |side: &Keyed| -> Vec<Option<usize>> {
            names
                .iter()
                .map(|name| side.names.get_index_of(name))
                .collect()
        };
        let (old_rows, new_rows) = (rows(old), rows(new));
        let spread = |side: &Keyed, rows: &[Option<usize>]| {
            let mut costs = Array2::zeros((rows.len(), side.costs.ncols()));
            for (mut costs, row) in costs.axis_iter_mut(Axis(0)).zip(rows) {
                row.inspect(|&row| costs.assign(&side.costs.row(row)));
            }
            costs
        };
        let pairs = || old_rows.iter().zip(&new_rows);
        let is_estimate =
            |side: &Keyed, row: &Option<usize>| row.is_some_and(|row| side.estimated[row]);
        Self {
            old: spread(old, &old_rows),
            new: spread(new, &new_rows),
            presence: pairs()
                .map(|(old, new)| (old.is_some(), new.is_some()))
                .collect(),
            estimated: pairs()
                .map(|(was, is)| is_estimate(old, was) || is_estimate(new, is))
                .collect(),
            names,
        }
    }

    /// New minus old, in a type in which that cannot overflow.
    pub fn change(&self) -> Array2<i128> {
        self.new.mapv(i128::from) - self.old.mapv(i128::from)
    }
}
