//! The costliest lines of the user's code, with the library code that they call.

use std::cmp::Reverse;

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::analysis::groups::{self, By, Group, Grouping, Key};
use crate::analysis::{Analysis, Place};
use crate::profile::Measure;
use crate::source::finder::Sources;

/// Without inline frames, inlined library code cannot be charged to the user's line, so the lines
/// that really cost most would look cheap.
pub fn can_be_found(analysis: &Analysis) -> bool {
    analysis.profile.sees_through_inlining() && analysis.has_users_files()
}

/// The `count` hottest lines by each of the measures in turn. No line comes twice.
pub fn find(analysis: &Analysis, measures: &[Measure], count: usize) -> Vec<Group> {
    if !analysis.has_users_files() {
        return Vec::new();
    }
    let lines = groups::all(
        analysis,
        Grouping {
            by: By::Line,
            mine: true,
            inclusive: false,
        },
    );

    let mut hottest = IndexSet::new();
    for measure in measures {
        let mut candidates = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let place = line.key.place(analysis);
            let cost = line.figures.own.of(measure).value;
            if place.has_line() && cost > 0 {
                candidates.push((Reverse(cost), analysis.location(place), index));
            }
        }
        candidates.sort_unstable();
        hottest.extend(candidates.into_iter().take(count).map(|(.., index)| index));
    }
    hottest
        .into_iter()
        .map(|index| lines[index].clone())
        .collect()
}

/// The source text of those groups that are lines, without its indentation.
pub fn texts<'a>(
    files: &Sources,
    groups: impl IntoIterator<Item = &'a Group>,
) -> HashMap<Place, String> {
    let mut texts = HashMap::default();
    for group in groups {
        if let Key::Line { place, .. } = group.key
            && place.has_line()
            && let Some(file) = files.get(place.file)
            && let Some(text) = file.line(place.line)
        {
            texts.insert(place, text.trim().to_owned());
        }
    }
    texts
}
