//! Prints errors, warnings and progress to standard error, in cargo's manner.

use std::io::Write;

use owo_colors::Style;

use crate::render::printable;

fn print(label: &str, style: Style, text: &str) {
    let lines: Vec<_> = text.lines().map(printable::line).collect();
    let label = style.bold().style(label);
    // If standard error cannot be written, there is nowhere left to say so.
    let _ = writeln!(anstream::stderr(), "{label} {}", lines.join("\n"));
}

/// Unlike the other messages, an error may have several lines.
pub fn error(text: &str) {
    print("error:", Style::new().red(), text);
}

pub fn warning(text: &str) {
    print("warning:", Style::new().yellow(), &printable::line(text));
}

/// Says that `flag` has no effect on `view`. Refusing it would break command lines that work.
pub fn ignored(flag: &str, view: &str) {
    warning(&format!(
        "`{flag}` does not apply to {view}, and is ignored"
    ));
}

/// Takes flags that `view` has no use for, each with whether it was given.
pub fn ignored_if_given(flags: &[(&str, bool)], view: &str) {
    for &(flag, is_given) in flags {
        if is_given {
            ignored(flag, view);
        }
    }
}

pub fn hint(text: &str) {
    print("hint:", Style::new().cyan(), &printable::line(text));
}

/// A line such as cargo's `   Compiling app`.
pub fn status(verb: &str, text: &str) {
    let label = format!("{verb:>12}");
    print(&label, Style::new().green(), &printable::line(text));
}
