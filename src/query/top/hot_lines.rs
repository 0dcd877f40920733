//! The costliest lines of the user's code, with the library code that they call.

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::analysis::groups::{self, By, Group, Grouping, Key};
use crate::analysis::{Analysis, Place};
use crate::profile::Measure;
use crate::query::ranked::{Weight, heaviest};
use crate::query::source::listing::trimmed_text;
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
    let lines = groups::all(analysis, Grouping::new(By::Line, true));

    let place = |&line: &usize| lines[line].key.place(analysis);
    let location = |line: &usize| analysis.location(place(line));
    let mut hottest = IndexSet::new();
    for measure in measures {
        let weigh = |line: &usize| {
            let cost = lines[*line].figures.own.of(measure).value;
            if !place(line).has_line() || cost <= 0 {
                return None;
            }
            Some(Weight::new(cost))
        };
        let by_location = |one: &usize, other: &usize| location(one).cmp(&location(other));
        hottest.extend(heaviest(0..lines.len(), count, weigh, by_location));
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
            && let Some(text) = trimmed_text(files, place)
        {
            texts.insert(place, text);
        }
    }
    texts
}
