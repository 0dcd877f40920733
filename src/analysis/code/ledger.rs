//! Makes the [`Ledger`] of a profile, and finds the lines whose cost differs between two.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::edits;
use crate::analysis::groups::{self, Key};
use crate::analysis::{Analysis, Figure};
use crate::notation::Mean;
use crate::profile::{ALLOCATIONS, FileId, Ledger, LedgerLine, Measure};

const MOST_CULPRITS: usize = 5;
/// A line is a culprit if it moved by at least one part in this many of the line that moved most.
const LEAST_SHARE: i64 = 20;

/// A line whose cost has changed.
#[derive(Clone, Debug)]
pub struct Culprit {
    /// From the workspace's root.
    pub file: String,
    /// Its new number, or its old one if it was removed.
    pub line: u32,
    pub source: Option<String>,
    pub function: String,
    /// It is new, or its text has changed.
    pub is_edited: bool,
    /// `None` if the line is new.
    pub old: Option<Figure>,
    /// `None` if the line was removed.
    pub new: Option<Figure>,
}

impl Culprit {
    fn of(file: &str, (old, new): Pair, event: &str) -> Option<Self> {
        let shown = new.or(old)?;
        Some(Self {
            file: file.to_owned(),
            line: shown.line,
            source: shown.source.clone(),
            function: shown.function.clone(),
            is_edited: is_edited((old, new)),
            old: old.map(|line| line.cost(event)),
            new: new.map(|line| line.cost(event)),
        })
    }

    pub fn growth(&self) -> i64 {
        let value = |side: Option<Figure>| side.map_or(0, |figure| figure.value);
        value(self.new).saturating_sub(value(self.old))
    }

    pub fn is_estimate(&self) -> bool {
        self.old.iter().chain(&self.new).any(|cost| cost.estimated)
    }

    pub fn name(&self) -> String {
        match self.line {
            0 => self.file.clone(),
            line => format!("{}:{line}", self.file),
        }
    }
}

impl Ledger {
    /// The profile must have been read with its lines. Its costs are divided by `batch`.
    pub fn of(analysis: &Analysis, events: &[Measure], batch: u32) -> Self {
        let mean = |sum| Mean { sum, batch }.rounded();
        let sources = analysis.profile.inlining.sources.iter();
        let texts: HashMap<FileId, Vec<&str>> = sources
            .map(|(&file, source)| (file, source.text.lines().collect()))
            .collect();

        let mut files: BTreeMap<String, Vec<LedgerLine>> = BTreeMap::new();
        for (group, allocations) in groups::users_lines(analysis) {
            let Key::Line { place, .. } = group.key else {
                continue;
            };
            let own = &group.figures.own;
            let costs = events
                .iter()
                .map(|it| (it.name.clone(), mean(own.of(it).value)));
            let mut costs: IndexMap<String, i64> = costs.collect();
            costs.extend(allocations.map(|count| (ALLOCATIONS.to_owned(), mean(count.value))));
            costs.retain(|_, cost| *cost != 0);

            let index = (place.line as usize).checked_sub(1);
            let text = index.and_then(|index| texts.get(&place.file)?.get(index));
            let file = analysis.paths.short(place.file).to_owned();
            files.entry(file).or_default().push(LedgerLine {
                line: place.line,
                source: text.map(|text| text.trim().to_owned()),
                costs,
                estimated: own.estimated || allocations.is_some_and(|count| count.estimated),
                function: group.key.name(analysis).into_owned(),
                inclusive: events
                    .first()
                    .map_or(0, |it| mean(group.figures.cost(true).of(it).value)),
            });
        }
        for lines in files.values_mut() {
            lines.sort_by_key(|line| line.line);
        }
        Self(files)
    }

    /// Every line whose cost in `event` differs from what it was in `old`.
    pub fn changes_since(&self, old: &Self, event: &str) -> Vec<Culprit> {
        let pairs = self.pairs_with(old).into_iter();
        let culprits = pairs.filter_map(|(file, pair)| Culprit::of(file, pair, event));
        culprits.filter(|culprit| culprit.growth() != 0).collect()
    }

    /// The innermost line that was edited, and whose calls cost at least `least` in the first event.
    /// An edit to an argument costs nothing itself, and shows only in the code that it is passed to.
    pub fn edited_caller(&self, old: &Self, event: &str, least: i64) -> Option<Culprit> {
        let inclusive = |(_, new): &Pair| new.map_or(0, |line| line.inclusive);
        let mut pairs = self.pairs_with(old);
        pairs.retain(|(_, pair)| is_edited(*pair) && inclusive(pair) >= least);
        let (file, pair) = pairs.into_iter().min_by_key(|(_, pair)| inclusive(pair))?;
        Culprit::of(file, pair, event).filter(|culprit| culprit.source.is_some())
    }

    fn pairs_with<'a>(&'a self, old: &'a Self) -> Vec<(&'a str, Pair<'a>)> {
        let gone = old.0.keys().filter(|file| !self.0.contains_key(*file));
        let mut pairs = Vec::new();
        for file in self.0.keys().chain(gone) {
            let [old, new] =
                [old, self].map(|side| side.0.get(file).map_or(&[][..], Vec::as_slice));
            pairs.extend(
                pair_up(old, new)
                    .into_iter()
                    .map(|pair| (file.as_str(), pair)),
            );
        }
        pairs
    }
}

/// The few lines that moved most, the largest first.
pub fn largest(mut culprits: Vec<Culprit>) -> Vec<Culprit> {
    let size = |culprit: &Culprit| culprit.growth().saturating_abs();
    culprits.sort_by_key(|culprit| Reverse(size(culprit)));
    let least = culprits.first().map_or(0, size) / LEAST_SHARE;
    culprits.retain(|culprit| size(culprit) >= least);
    culprits.truncate(MOST_CULPRITS);
    culprits
}

impl LedgerLine {
    fn cost(&self, event: &str) -> Figure {
        Figure::new(self.costs.get(event).copied().unwrap_or(0), self.estimated)
    }
}

type Pair<'a> = (Option<&'a LedgerLine>, Option<&'a LedgerLine>);

fn is_edited(pair: Pair) -> bool {
    match pair {
        (Some(old), Some(new)) => {
            old.source.is_some() && new.source.is_some() && old.source != new.source
        }
        (None, Some(_)) => true,
        (_, None) => false,
    }
}

/// Lines are paired by their text, so that one that has only moved is no change.
fn pair_up<'a>(old: &'a [LedgerLine], new: &'a [LedgerLine]) -> Vec<Pair<'a>> {
    let has_text = |side: &[LedgerLine]| side.iter().any(|line| line.source.is_some());
    let texts = |side: &'a [LedgerLine]| -> Vec<&str> {
        side.iter()
            .map(|line| line.source.as_deref().unwrap_or_default())
            .collect()
    };
    let partners = if has_text(old) && has_text(new) {
        edits::pair_lines(&texts(old), &texts(new))
    } else {
        let with_number = |line: &LedgerLine| new.iter().position(|other| other.line == line.line);
        old.iter().map(with_number).collect()
    };

    let mut pairs: Vec<Pair> = new.iter().map(|line| (None, Some(line))).collect();
    for (line, partner) in old.iter().zip(partners) {
        match partner {
            Some(index) => pairs[index].0 = Some(line),
            None => pairs.push((Some(line), None)),
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ledger(lines: &[(u32, &str, i64)]) -> Ledger {
        let lines = lines.iter().map(|&(line, source, cost)| LedgerLine {
            line,
            source: Some(source.to_owned()),
            costs: [("Ir".to_owned(), cost)].into(),
            estimated: false,
            function: String::new(),
            inclusive: 0,
        });
        Ledger([("a.rs".to_owned(), lines.collect())].into())
    }

    #[test]
    fn of_two_lines_with_one_text_the_one_that_grew_is_named() {
        let old = ledger(&[(1, "moved", 70), (2, "n += 1;", 900), (5, "n += 1;", 10)]);
        let new = ledger(&[(4, "n += 1;", 900), (7, "n += 1;", 50), (9, "moved", 70)]);
        let culprits = largest(new.changes_since(&old, "Ir"));
        let found: Vec<_> = culprits.iter().map(|it| (it.name(), it.growth())).collect();
        assert_eq!(found, [("a.rs:7".to_owned(), 40)]);
    }

    #[test]
    fn an_edited_line_is_held_against_what_it_was() {
        let old = ledger(&[(1, "fill(&mut table, 10);", 100), (2, "gone();", 5)]);
        let new = ledger(&[(3, "fill(&mut table, 30);", 300)]);
        let culprits = largest(new.changes_since(&old, "Ir"));
        assert!(matches!(&culprits[..], [only] if only.growth() == 200 && only.is_edited));
    }
}
