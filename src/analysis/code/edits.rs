//! Follows lines of source from one run to another, by the text that each run holds.
//!
//! A line's number changes with every line that is inserted above it. So lines are paired in three
//! rounds: those that an ordinary diff finds unchanged, those with equal text that have moved, and
//! within each changed stretch those that are much alike.

use std::collections::VecDeque;

use foldhash::HashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::analysis::{Analysis, Place};
use crate::profile::FileId;

/// An edited line counts as the same line if the two texts are more alike than this, from 0 to 1.
const LEAST_LIKENESS: f64 = 0.6;
/// Likeness takes quadratic time, so an edited line is looked for among this many.
const MOST_CANDIDATES: usize = 50;

/// What became of a line of the old run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Followed {
    To(Place),
    Gone,
    /// One of the runs does not hold the file, so only the line's number is known.
    Unknown,
}

#[derive(Default)]
pub struct Edits {
    /// For each file of the old run, what became of each of its lines.
    files: HashMap<FileId, Vec<Followed>>,
}

impl Edits {
    pub fn new(old: &Analysis, new: &Analysis) -> Self {
        let mut new_files = HashMap::default();
        for (&file, source) in &new.profile.inlining.sources {
            new_files.insert(new.paths.short(file), (file, source));
        }

        let mut files = HashMap::default();
        for (&file, source) in &old.profile.inlining.sources {
            // A stale file was edited after the build, so its lines are not those that ran.
            if let Some(&(new_file, new_source)) = new_files.get(old.paths.short(file))
                && !source.stale
                && !new_source.stale
            {
                let follow = |number| match number {
                    Some(line) => Followed::To(Place::new(new_file, line)),
                    None => Followed::Gone,
                };
                let numbers = new_numbers(&source.text, &new_source.text);
                files.insert(file, numbers.into_iter().map(follow).collect());
            }
        }
        Self { files }
    }

    pub fn follow(&self, old: Place) -> Followed {
        let Some(lines) = self.files.get(&old.file) else {
            return Followed::Unknown;
        };
        let index = (old.line as usize).checked_sub(1);
        let followed = index.and_then(|index| lines.get(index));
        followed.copied().unwrap_or(Followed::Unknown)
    }
}

/// For each line of `old`, its number in `new`. Indentation makes no difference.
fn new_numbers(old: &str, new: &str) -> Vec<Option<u32>> {
    let old: Vec<&str> = old.lines().map(str::trim).collect();
    let new: Vec<&str> = new.lines().map(str::trim).collect();
    let mut partners = pair_lines(&old, &new);
    // The compiler puts some instructions on line 1 for lack of a better line. Their cost stays on
    // line 1, wherever the text of that line has gone.
    if !new.is_empty() && old.first().is_some_and(|&first| holds_no_code(first)) {
        partners[0] = Some(0);
    }
    partners
        .into_iter()
        .map(|to| Some(to? as u32 + 1))
        .collect()
}

/// For each of `old`, the index of the same line in `new`.
pub fn pair_lines(old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    let mut pairing = Pairing {
        partner: vec![None; old.len()],
        is_taken: vec![false; new.len()],
    };

    let mut changed = Vec::new();
    for operation in capture_diff_slices(Algorithm::Patience, old, new) {
        let (tag, before, after) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            for (from, to) in before.zip(after) {
                pairing.pair(from, to);
            }
        } else {
            changed.push((before, after));
        }
    }
    pairing.pair_moved(old, new);
    for (before, after) in changed {
        for from in before {
            pairing.pair_with_likest(from, old[from], after.clone().map(|to| (to, new[to])));
        }
    }
    pairing.partner
}

fn holds_no_code(line: &str) -> bool {
    let starts = [
        "//",
        "/*",
        "#",
        "use ",
        "pub use ",
        "mod ",
        "pub mod ",
        "extern crate ",
    ];
    line.is_empty() || starts.iter().any(|start| line.starts_with(start))
}

struct Pairing {
    /// For each old line, the index of a new one.
    partner: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairing {
    fn pair(&mut self, from: usize, to: usize) {
        self.partner[from] = Some(to);
        self.is_taken[to] = true;
    }

    fn pair_moved(&mut self, old: &[&str], new: &[&str]) {
        let mut free: HashMap<&str, VecDeque<usize>> = HashMap::default();
        for (to, &text) in new.iter().enumerate() {
            if !self.is_taken[to] {
                free.entry(text).or_default().push_back(to);
            }
        }
        for (from, text) in old.iter().enumerate() {
            if self.partner[from].is_none()
                && let Some(to) = free.get_mut(text).and_then(VecDeque::pop_front)
            {
                self.pair(from, to);
            }
        }
    }

    fn pair_with_likest<'a>(
        &mut self,
        from: usize,
        text: &str,
        candidates: impl Iterator<Item = (usize, &'a str)>,
    ) {
        if self.partner[from].is_some() {
            return;
        }
        let mut best = None;
        let mut best_likeness = LEAST_LIKENESS;
        let free = candidates.filter(|&(to, _)| !self.is_taken[to]);
        for (to, other) in free.take(MOST_CANDIDATES) {
            // A statement that was commented out is gone, however alike the two look.
            let likeness = strsim::sorensen_dice(text, other);
            if likeness > best_likeness && text.starts_with("//") == other.starts_with("//") {
                (best, best_likeness) = (Some(to), likeness);
            }
        }
        if let Some(to) = best {
            self.pair(from, to);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_followed_when_they_shift_move_or_are_edited() {
        let old = "let first = 1;\nhot(loop);\nlet text = &source[start..end];\nremoved();\nend";
        let new = "// comment\n    hot(loop);\nlet text = source[start..end].to_string();\n\
                   // removed();\nend\nlet first = 1;";
        assert_eq!(
            new_numbers(old, new),
            [Some(6), Some(2), Some(3), None, Some(5)]
        );
    }
}
