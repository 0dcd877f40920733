//! Suggests a `--rename` where the new and the removed benchmarks look like the same ones.

use indexmap::IndexSet;

use crate::analysis::select::{Rename, renamed};
use crate::store::Benchmark;

const MOST_SUGGESTED: usize = 3;
/// How alike two names must be, from 0 to 1, unless as many benchmarks are new as were removed.
const LEAST_LIKENESS: f64 = 0.5;

pub fn suggest(removed: &[&Benchmark], new: &[&Benchmark]) -> Option<String> {
    let mut changes = IndexSet::new();
    for (old, new) in likely_pairs(removed, new) {
        changes.insert((old.name.as_str(), new.name.as_str()));
        changes.insert((old.target.name.as_str(), new.target.name.as_str()));
    }
    changes.retain(|(old, new)| old != new);
    let &(old, new) = changes.first()?;

    let rules = rules(&changes);
    let mut flags = Vec::new();
    for rule in rules.iter().take(MOST_SUGGESTED) {
        flags.push(format!("--rename '{}'", rule.replace('\'', r"'\''")));
    }
    let rest = if rules.len() > MOST_SUGGESTED {
        " and the like"
    } else {
        ""
    };
    Some(format!(
        "new benchmarks are not compared with removed ones; if `{old}` became `{new}`, add `{}`{rest}",
        flags.join(" ")
    ))
}

fn likely_pairs<'a>(
    removed: &[&'a Benchmark],
    new: &[&'a Benchmark],
) -> Vec<(&'a Benchmark, &'a Benchmark)> {
    let mut candidates = Vec::new();
    for (old_index, old) in removed.iter().enumerate() {
        for (new_index, other) in new.iter().enumerate() {
            let likeness = strsim::normalized_levenshtein(&old.name, &other.name);
            if old.package == other.package
                && (likeness >= LEAST_LIKENESS || removed.len() == new.len())
            {
                candidates.push((likeness, old_index, new_index));
            }
        }
    }
    candidates.sort_by(|one, other| other.0.total_cmp(&one.0));

    let (mut removed, mut new): (Vec<_>, Vec<_>) = (
        removed.iter().copied().map(Some).collect(),
        new.iter().copied().map(Some).collect(),
    );
    let mut pairs = Vec::new();
    for (_, old_index, new_index) in candidates {
        if let (Some(old), Some(other)) = (removed[old_index], new[new_index]) {
            pairs.push((old, other));
            (removed[old_index], new[new_index]) = (None, None);
        }
    }
    pairs
}

/// The rules that turn each old name into its new one. One rule serves a whole group that moved.
fn rules(changes: &IndexSet<(&str, &str)>) -> Vec<String> {
    let count = |rule: &str| {
        changes
            .iter()
            .filter(|&&change| explains(rule, change))
            .count()
    };
    let mut rules: Vec<String> = Vec::new();
    for &(old, new) in changes {
        if rules.iter().any(|rule| explains(rule, (old, new))) {
            continue;
        }
        let for_group = rule_for_start(old, new);
        rules.push(if count(&for_group) > 1 {
            for_group
        } else {
            rule(old, "$", new)
        });
    }
    rules
}

/// Replaces the start of a name, up to the last place where the two names differ.
fn rule_for_start(old: &str, new: &str) -> String {
    if let Some(start) = old.strip_suffix(new) {
        return rule(start, "", "");
    }
    if let Some(start) = new.strip_suffix(old) {
        return rule("", "", start);
    }
    let mut ends = old
        .match_indices(['/', ':'])
        .map(|(index, _)| &old[index..]);
    match ends.find(|end| new.ends_with(end)) {
        Some(end) => {
            let start = |name: &str| name[..=name.len() - end.len()].to_owned();
            rule(&start(old), "", &start(new))
        }
        None => rule(old, "$", new),
    }
}

fn rule(old: &str, anchor: &str, new: &str) -> String {
    let pattern = regex::escape(old).replace(',', "\\,");
    let replacement = new.replace('$', "$$").replace(',', "\\,");
    format!("s,^{pattern}{anchor},{replacement},")
}

fn explains(rule: &str, (old, new): (&str, &str)) -> bool {
    rule.parse::<Rename>()
        .is_ok_and(|rename| renamed(old, &[rename]) == new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_that_moved_gets_one_rule_and_any_other_name_its_own() {
        let changes = IndexSet::from([
            ("lex/small", "scan/small"),
            ("lex/large", "scan/large"),
            ("f(a, b)", "g(a, b)"),
        ]);
        let rules = rules(&changes);
        assert_eq!(rules, ["s,^lex/,scan/,", r"s,^f\(a\, b\)$,g(a\, b),"]);
        assert!(explains(&rules[1], changes[2]));

        let out_of_a_module = IndexSet::from([("all::a", "a"), ("all::b", "b")]);
        assert_eq!(super::rules(&out_of_a_module), ["s,^all::,,"]);
    }
}
