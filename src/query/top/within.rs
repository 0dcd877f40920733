//! `--within`: the part of a profile that lies in one crate, module, type, file or object.

use foldhash::HashSet;

use super::TopOptions;
use crate::analysis::Analysis;
use crate::analysis::groups::{self, By, Group, Grouping, Key};
use crate::analysis::select::pattern::matching_either;
use crate::query::QueryError;

/// The kinds of group that a pattern is tried on. If it matches several kinds, the first wins.
const CONTAINERS: [By; 5] = [By::Crate, By::Module, By::Type, By::File, By::Object];
const ANY_CONTAINER: &str = "crate, module, type, file or object";

pub fn groups(
    analysis: &Analysis,
    options: &TopOptions,
    pattern: &str,
) -> Result<Vec<Group>, QueryError> {
    let (kinds, noun) = match options.grouping.by {
        By::Function => (CONTAINERS.to_vec(), ANY_CONTAINER),
        By::Line => ([&CONTAINERS[..], &[By::Function]].concat(), ANY_CONTAINER),
        by => (vec![by], by.noun()),
    };
    let mut containers: Vec<(By, Key)> = Vec::new();
    for by in kinds {
        let grouping = Grouping::new(by, options.grouping.mine);
        for group in groups::all(analysis, grouping) {
            containers.push((by, group.key));
        }
    }

    let keys = containers.iter().map(|(_, key)| key);
    let texts: Vec<_> = keys
        .map(|key| (key.name(analysis), key.label(analysis)))
        .collect();
    let (names, labels): (Vec<&str>, Vec<&str>) = texts
        .iter()
        .map(|(name, label)| (&**name, &**label))
        .unzip();
    let found = matching_either(pattern, &names, &labels, noun)?;

    let (kind, _) = containers[found[0]];
    let mut wanted: HashSet<&Key> = HashSet::default();
    for index in found {
        let (by, key) = &containers[index];
        if *by == kind {
            wanted.insert(key);
        }
    }
    let grouping = Grouping {
        by: options.rows_by(),
        ..options.grouping
    };
    Ok(groups::within(analysis, grouping, kind, |key| {
        wanted.contains(key)
    }))
}
