//! Breaches and warnings as GitHub's workflow commands, which become annotations.

use indexmap::IndexMap;

use super::printable;
use crate::analysis::code::ledger::Culprit;
use crate::notation::{Unit, counted};
use crate::query::gate::Violation;

/// GitHub shows no more annotations of one kind for a step.
const MOST_OF_A_KIND: usize = 10;
/// It cuts a message off after this many characters.
const MOST_CHARACTERS: usize = 4096;
const MOST_LINES_FOR_A_BREACH: usize = 3;

/// A file from the repository's root, and a line.
type Place = (String, u32);

/// `locate` gives the path of a culprit's file from the root of the repository.
pub fn commands(
    breaches: &[Violation],
    warnings: &[String],
    locate: impl Fn(&Violation, &Culprit) -> String,
) -> String {
    let mut worst_first: Vec<&Violation> = breaches.iter().collect();
    worst_first.sort_by(|one, other| other.gravity().total_cmp(&one.gravity()));

    // Every breach gets its first line before any gets its second. One line may break many limits.
    let mut errors: IndexMap<Option<Place>, Vec<String>> = IndexMap::new();
    for rank in 0..MOST_LINES_FOR_A_BREACH {
        for breach in &worst_first {
            let (place, message) = match guilty_lines(breach).get(rank) {
                Some((culprit, part)) => {
                    let message = format!("{}. {part}", breach.message);
                    (Some((locate(breach, culprit), culprit.line)), message)
                }
                None if rank == 0 => (None, breach.message.clone()),
                None => continue,
            };
            errors.entry(place).or_default().push(message);
        }
    }

    let errors = errors
        .into_iter()
        .map(|(place, lines)| (properties(place), lines));
    let warnings = warnings
        .iter()
        .map(|text| (String::new(), vec![text.clone()]));
    of_one_kind("error", errors.collect()) + &of_one_kind("warning", warnings.collect())
}

/// The lines that grew and still exist, each with its part in the breach. One that was edited goes
/// first, as it is in the diff.
fn guilty_lines(breach: &Violation) -> Vec<(&Culprit, String)> {
    let mut grown: Vec<&Culprit> = breach.culprits.iter().collect();
    grown.retain(|culprit| culprit.growth() > 0 && culprit.line > 0);
    grown.sort_by_key(|culprit| !culprit.is_edited);

    let mut lines = Vec::new();
    if let (Some(caller), Some(callee)) = (&breach.edited_caller, grown.first()) {
        lines.push((
            caller,
            format!("This line leads to {}, which grew.", callee.name()),
        ));
    }
    for culprit in grown {
        let growth = Unit::Count.signed(culprit.growth().into());
        let about = if culprit.is_estimate() { "about " } else { "" };
        lines.push((culprit, format!("This line: {about}{growth}")));
    }
    lines
}

fn properties(place: Option<Place>) -> String {
    let Some((file, line)) = place else {
        return " title=Limit exceeded".to_owned();
    };
    let file = escape(&file).replace(':', "%3A").replace(',', "%2C");
    format!(" file={file},line={line},title=Limit exceeded")
}

/// Each annotation is its properties and the lines of its message.
fn of_one_kind(kind: &str, mut annotations: Vec<(String, Vec<String>)>) -> String {
    if annotations.len() > MOST_OF_A_KIND {
        let rest = annotations.split_off(MOST_OF_A_KIND - 1);
        let mut lines = vec![format!("{}:", counted(rest.len(), &format!("more {kind}")))];
        lines.extend(rest.into_iter().flat_map(|(_, lines)| lines));
        annotations.push((String::new(), lines));
    }
    let mut text = String::new();
    for (properties, lines) in annotations {
        let lines: Vec<_> = lines.iter().map(|line| printable::line(line)).collect();
        let message: String = lines.join("\n").chars().take(MOST_CHARACTERS).collect();
        text += &format!("::{kind}{properties}::{}\n", escape(&message));
    }
    text
}

fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// One line of a log, changed just enough that the runner cannot take it for a command. The runner
/// knows two forms: `::` at the start of a line, and `##[` anywhere in it.
pub fn defuse(line: &str) -> String {
    let mut pieces = Vec::new();
    // It also ends a line at a carriage return.
    for piece in line.replace("##[", "## [").split('\r') {
        let is_command = piece.trim_start().starts_with("::");
        pieces.push(format!("{}{piece}", if is_command { "> " } else { "" }));
    }
    pieces.join("\r")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Figure;

    fn breach(message: &str, line: u32) -> Violation {
        let culprit = Culprit {
            file: "a,b:%.rs".to_owned(),
            line,
            source: None,
            function: String::new(),
            is_edited: true,
            old: None,
            new: Some(Figure::exact(1200)),
        };
        Violation {
            message: message.to_owned(),
            culprits: vec![culprit],
            ..Violation::default()
        }
    }

    fn render(breaches: &[Violation]) -> String {
        commands(breaches, &[], |_, culprit| culprit.file.clone())
    }

    #[test]
    fn names_and_paths_stay_text() {
        assert_eq!(
            render(&[breach("50%\n::stop-commands::x", 7)]),
            "::error file=a%2Cb%3A%25.rs,line=7,title=Limit exceeded::\
             50%25\\n::stop-commands::x. This line: +1,200\n"
        );
        assert_eq!(
            defuse(" ::a::b\r::c ##[d] e::f"),
            ">  ::a::b\r> ::c ## [d] e::f"
        );
    }

    #[test]
    fn no_more_annotations_are_made_than_github_shows() {
        let breaches: Vec<Violation> = (1..=30).map(|line| breach("slow", line % 15 + 1)).collect();
        let text = render(&breaches);
        assert_eq!(text.lines().count(), MOST_OF_A_KIND);
        assert!(text.contains("::error::6 more errors:%0Aslow"), "{text}");
    }
}
