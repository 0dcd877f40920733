//! What goes to standard error, in cargo's manner.

use std::io::Write;

use owo_colors::Style;

use crate::render::printable;

fn print(label: &str, style: Style, text: &str) {
    let lines: Vec<_> = text.lines().map(printable::line).collect();
    // There is nowhere left to report a failure to report.
    let _ = writeln!(
        anstream::stderr(),
        "{} {}",
        style.bold().style(label),
        lines.join("\n")
    );
}

pub fn error(text: &str) {
    print("error:", Style::new().red(), text);
}

pub fn warning(text: &str) {
    print("warning:", Style::new().yellow(), &printable::line(text));
}

pub fn hint(text: &str) {
    print("hint:", Style::new().cyan(), &printable::line(text));
}

pub fn status(verb: &str, text: &str) {
    print(
        &format!("{verb:>12}"),
        Style::new().green(),
        &printable::line(text),
    );
}
