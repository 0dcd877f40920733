//! What each key does, and how the footer and the help say so.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::layout::{Cell, Document, Table, Tone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    First,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    GoIn,
    GoBack,
    ShowFunction,
    Explain,
    Tab(usize),
    NextTab,
    PreviousTab,
    Filter,
    NextEvent,
    PreviousEvent,
    SwitchInclusive,
    NextGrouping,
    SwitchMine,
    SwitchSource,
    Edit,
    Help,
    Suspend,
    Quit,
}

/// The footer drops these from the end where it is narrow.
pub const FOOTER: [(&str, &str); 11] = [
    ("q", "quit"),
    ("?", "keys"),
    ("Enter", "in"),
    ("Esc", "back"),
    ("/", "filter"),
    ("e", "event"),
    ("i", "incl."),
    ("b", "by"),
    ("m", "mine"),
    ("o", "edit"),
    ("x", "explain"),
];

const HELP: [(&str, &str); 17] = [
    ("↑ ↓  k j", "move; the mouse scrolls and selects too"),
    ("PgUp PgDn  ^U ^D", "move by a page"),
    ("Home End  g G", "go to the first or the last row"),
    (
        "Enter  → l",
        "go into the row; in the flame graph, Enter zooms",
    ),
    ("Esc  ← h", "clear the filter, or go back"),
    ("1-5  Tab", "switch to another pane"),
    ("f", "show the function's callers and callees"),
    ("x", "explain the line or function, with its assembly"),
    ("/", "filter by name as you type"),
    ("e E", "switch to the next or the previous event"),
    ("i", "switch between self and inclusive cost"),
    ("b", "group by function, file, type, module, crate and more"),
    ("m", "charge libraries to your code, as --mine does"),
    ("s", "show or hide the source"),
    ("o", "open $EDITOR at the line"),
    ("?", "show this list"),
    ("q  ^C", "quit; ^Z suspends"),
];

pub fn action(key: KeyEvent) -> Option<Action> {
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        return match key.code {
            KeyCode::Char('c') => Some(Action::Quit),
            KeyCode::Char('z') => Some(Action::Suspend),
            KeyCode::Char('u' | 'b') => Some(Action::Move(Motion::PageUp)),
            KeyCode::Char('d' | 'f') => Some(Action::Move(Motion::PageDown)),
            _ => None,
        };
    }
    Some(match key.code {
        KeyCode::Up | KeyCode::Char('k') => Action::Move(Motion::Up),
        KeyCode::Down | KeyCode::Char('j') => Action::Move(Motion::Down),
        KeyCode::Left | KeyCode::Char('h') => Action::Move(Motion::Left),
        KeyCode::Right | KeyCode::Char('l') => Action::Move(Motion::Right),
        KeyCode::PageUp => Action::Move(Motion::PageUp),
        KeyCode::PageDown | KeyCode::Char(' ') => Action::Move(Motion::PageDown),
        KeyCode::Home | KeyCode::Char('g') => Action::Move(Motion::First),
        KeyCode::End | KeyCode::Char('G') => Action::Move(Motion::Last),
        KeyCode::Enter => Action::GoIn,
        KeyCode::Esc | KeyCode::Backspace => Action::GoBack,
        KeyCode::Tab => Action::NextTab,
        KeyCode::BackTab => Action::PreviousTab,
        KeyCode::Char(digit @ '1'..='9') => Action::Tab(digit as usize - '1' as usize),
        KeyCode::Char('f') => Action::ShowFunction,
        KeyCode::Char('x') => Action::Explain,
        KeyCode::Char('/') => Action::Filter,
        KeyCode::Char('e') => Action::NextEvent,
        KeyCode::Char('E') => Action::PreviousEvent,
        KeyCode::Char('i') => Action::SwitchInclusive,
        KeyCode::Char('b') => Action::NextGrouping,
        KeyCode::Char('m') => Action::SwitchMine,
        KeyCode::Char('s') => Action::SwitchSource,
        KeyCode::Char('o') => Action::Edit,
        KeyCode::Char('?') => Action::Help,
        KeyCode::Char('q') => Action::Quit,
        _ => return None,
    })
}

pub fn help() -> Document {
    let mut table = Table::of(&HELP);
    table.column("Key", |(keys, _)| Cell::text(Some(keys)));
    table.column("What it does", |(_, effect)| {
        Cell::Code((*effect).to_owned(), Tone::Plain)
    });
    let mut document = Document::default();
    document.table(table.finish());
    document
}
