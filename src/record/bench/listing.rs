//! Reads the list of benchmarks that a harness prints.
//!
//! Each has a line `NAME: KIND`. But the project's own set-up prints among those lines, and a name
//! may hold line breaks. So a line in doubt is checked by asking the harness for that name alone.

use crate::record::RecordError;

/// A name is taken to have at most this many lines.
const MOST_LINES: usize = 5;
const REPEATED: &str = "another benchmark of its target has the same name, so neither can be run \
    alone; rename one. Criterion lists only the first 100 bytes of a name";
const GARBLED: &str = "its harness knows no such name, perhaps because the set-up printed into the \
    list of benchmarks; end that output with a line break, or print it to standard error";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub is_test: bool,
    /// Why it cannot be run.
    pub fault: Option<&'static str>,
}

impl Entry {
    pub fn benchmark(name: String) -> Self {
        Self {
            name,
            is_test: false,
            fault: None,
        }
    }

    fn read(text: &str) -> Option<Self> {
        let (name, kind @ ("test" | "bench" | "benchmark")) = text.rsplit_once(": ")? else {
            return None;
        };
        Some(Self {
            is_test: kind == "test",
            ..Self::benchmark(name.to_owned())
        })
    }
}

/// Takes every line that looks like an entry for one.
pub fn read(text: &str) -> Vec<Entry> {
    text.split('\n').filter_map(Entry::read).collect()
}

/// `list_only` gives what the harness prints when it is asked for one name.
pub fn read_checked(
    text: &str,
    list_only: impl Fn(&str) -> Result<String, RecordError>,
) -> Result<Vec<Entry>, RecordError> {
    let printed = list_only("no benchmark is called this")?;
    let noise = read(&printed);
    let exists = |name: &str| Ok::<_, RecordError>(read(&list_only(name)?).len() > noise.len());

    let mut entries = Vec::new();
    let mut lines_before: Vec<&str> = Vec::new();
    for line in text.split('\n') {
        let Some(mut entry) = Entry::read(line) else {
            lines_before.push(line);
            continue;
        };
        let is_in_doubt = !printed.trim().is_empty()
            || !lines_before.is_empty()
            || numbered(&entry.name).is_some();
        if is_in_doubt {
            match whole_name(&entry.name, &lines_before, exists)? {
                Some(name) => entry.name = name,
                None => entry.fault = Some(GARBLED),
            }
        }
        entries.push(entry);
        lines_before.clear();
    }

    undo_numbering(&mut entries);
    remove_noise(&mut entries, &noise);
    mark_repeats(&mut entries);
    Ok(entries)
}

/// The shortest name that the harness knows, of those that end in `last_line`.
fn whole_name(
    last_line: &str,
    lines_before: &[&str],
    exists: impl Fn(&str) -> Result<bool, RecordError>,
) -> Result<Option<String>, RecordError> {
    let mut name = last_line.to_owned();
    let mut earlier = lines_before.iter().rev().take(MOST_LINES - 1);
    while !exists(&name)? {
        let Some(line) = earlier.next() else {
            return Ok(None);
        };
        name = format!("{line}\n{name}");
    }
    Ok(Some(name))
}

/// Criterion lists a name that it has seen before as `NAME #2`. This gives the `NAME`.
fn numbered(name: &str) -> Option<&str> {
    let (start, number) = name.rsplit_once(" #")?;
    number.parse::<u32>().is_ok().then_some(start)
}

fn undo_numbering(entries: &mut [Entry]) {
    for entry in entries.iter_mut().filter(|entry| entry.fault.is_some()) {
        if let Some(name) = numbered(&entry.name) {
            *entry = Entry::benchmark(name.to_owned());
        }
    }
}

/// A printed line may differ each time, so the lines are also told by their number.
fn remove_noise(entries: &mut Vec<Entry>, noise: &[Entry]) {
    let is_all_noise = entries.iter().filter(|entry| entry.fault.is_some()).count() <= noise.len();
    entries.retain(|entry| {
        let is_noise = is_all_noise || noise.iter().any(|line| line.name == entry.name);
        entry.fault.is_none() || !is_noise
    });
}

fn mark_repeats(entries: &mut [Entry]) {
    let names: Vec<String> = entries.iter().map(|entry| entry.name.clone()).collect();
    for entry in entries {
        if names.iter().filter(|&name| *name == entry.name).count() > 1 {
            entry.fault = Some(REPEATED);
        }
    }
}

/// The path of each benchmark in the tree that divan draws, apart from the ignored ones.
pub fn leaves(tree: &str) -> Vec<String> {
    const INDENT: usize = 3;
    let mut paths: Vec<String> = Vec::new();
    let mut path = vec![""];
    for line in tree.lines() {
        let Some((lead, name)) = line.split_once("─ ") else {
            // The root comes before any branch. Later, such a line is a benchmark's own output.
            if paths.is_empty() {
                path = vec![line.trim()];
            }
            continue;
        };
        path.truncate(1 + lead.chars().count() / INDENT);
        if paths.last() == Some(&path.join("::")) {
            paths.pop();
        }
        path.push(name.trim());
        paths.push(path.join("::"));
    }
    paths.retain(|path| !path.contains("(ignored)"));
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_leaves_of_divans_tree_are_its_benchmarks() {
        let tree = "app\n├─ fold\n│  ├─ 0\nnoise\n│  ╰─ 10\n├─ old (ignored)\n╰─ simple\n\n";
        assert_eq!(
            leaves(tree),
            ["app::fold::0", "app::fold::10", "app::simple"]
        );
    }

    /// Lists as a harness with these benchmarks would, after its set-up has printed `printed`.
    fn entries(
        printed: &str,
        names: &[&str],
        titles: &[&str],
    ) -> Vec<(String, Option<&'static str>)> {
        let list = |wanted: Option<&str>| {
            let mut text = printed.to_owned();
            for (name, title) in names.iter().zip(titles) {
                if wanted.is_none_or(|wanted| wanted == *name) {
                    text += &format!("{title}: benchmark\n");
                }
            }
            text
        };
        let entries = read_checked(&list(None), |name| Ok(list(Some(name)))).unwrap();
        entries
            .into_iter()
            .map(|entry| (entry.name, entry.fault))
            .collect()
    }

    #[test]
    fn printed_lines_are_no_benchmarks_and_a_name_keeps_its_line_breaks() {
        let names = ["one", "two\nlines", "room #2"];
        let found = entries("loading: benchmark\nready\n", &names, &names);
        assert_eq!(found, names.map(|name| (name.to_owned(), None)));
    }

    #[test]
    fn a_repeated_name_is_a_fault_of_both() {
        let found = entries("", &["twice", "twice"], &["twice", "twice #2"]);
        assert_eq!(found, vec![("twice".to_owned(), Some(REPEATED)); 2]);
    }

    #[test]
    fn a_name_that_output_has_garbled_is_not_dropped() {
        let found = entries("loading...", &["one"], &["one"]);
        assert_eq!(found, [("loading...one".to_owned(), Some(GARBLED))]);
    }
}
