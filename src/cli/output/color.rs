//! Decides what gets colour.
//!
//! anstream knows the terminal and the common variables: `NO_COLOR`, `CLICOLOR_FORCE` and
//! `CLICOLOR`. This module adds `--color`, cargo's `CARGO_TERM_COLOR`, and a pipe to `less -R`.

use std::env;
use std::io::{self, IsTerminal};

use anstream::{AutoStream, ColorChoice};

use crate::platform;

/// Tells anstream of the choices that it cannot see for itself. They hold for messages too.
pub fn set_up(flag: clap::ColorChoice) {
    let choice = match flag {
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Never => ColorChoice::Never,
        // These two variables outrank cargo's, and anstream obeys them by itself.
        clap::ColorChoice::Auto if anstyle_query::no_color() || is_forced() => ColorChoice::Auto,
        clap::ColorChoice::Auto => cargo_choice(),
    };
    choice.write_global();
}

fn cargo_choice() -> ColorChoice {
    match env::var("CARGO_TERM_COLOR").as_deref() {
        Ok("always") => ColorChoice::Always,
        Ok("never") => ColorChoice::Never,
        _ => ColorChoice::Auto,
    }
}

/// anstream takes `CLICOLOR_FORCE=0` for a yes, which would put escapes into a script's pipe.
fn is_forced() -> bool {
    env::var_os("CLICOLOR_FORCE").is_some_and(|value| !value.is_empty() && value != "0")
}

pub fn on_stdout() -> bool {
    let stdout = io::stdout();
    let is_chosen = ColorChoice::global() != ColorChoice::Auto || is_forced();
    if is_chosen || stdout.is_terminal() {
        return AutoStream::choice(&stdout) != ColorChoice::Never;
    }
    let is_refused = anstyle_query::no_color() || anstyle_query::clicolor() == Some(false);
    !is_refused && platform::pipes_to_color_pager()
}
