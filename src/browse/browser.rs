//! Turns keys and clicks into changes of what is shown.

use std::path::PathBuf;

use ratatui::crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Rect};

use super::explorer::Explorer;
use super::keys::{self, Action, Motion};
use super::opened::Opened;
use super::screen::Screen;
use crate::analysis::Analysis;
use crate::layout::Link;
use crate::profile::EventError;

pub struct Browser {
    pub explorer: Explorer,
    /// The suite to go back to from one of its benchmarks.
    suite: Option<Explorer>,
    /// The event that a benchmark opens with.
    first_event: Option<String>,
    /// Keys go into the filter.
    pub is_typing: bool,
    /// A message that is shown in place of the footer until the next key is pressed.
    pub message: Option<String>,
    /// Where the tabs were last drawn.
    pub tab_areas: Vec<Rect>,
}

/// What only the owner of the terminal can do.
#[derive(Debug, PartialEq, Eq)]
pub enum Request {
    Quit,
    Suspend,
    Edit(PathBuf, u32),
}

/// What to tell the user if a key can do nothing here.
type Refusal = String;

impl Browser {
    pub fn new(opened: Opened, event: Option<String>) -> Result<Self, EventError> {
        Ok(Self {
            explorer: Explorer::new(opened, event.as_deref())?,
            suite: None,
            first_event: event,
            is_typing: false,
            message: None,
            tab_areas: Vec::new(),
        })
    }

    pub fn handle(&mut self, event: &Event) -> Option<Request> {
        let action = match *event {
            Event::Key(key) => {
                self.message = None;
                self.action_of_key(key)?
            }
            Event::Mouse(mouse) => self.action_of_mouse(mouse)?,
            _ => return None,
        };
        self.act(action).unwrap_or_else(|refusal| {
            self.message = Some(refusal);
            None
        })
    }

    fn action_of_key(&mut self, key: KeyEvent) -> Option<Action> {
        if !self.is_typing || key.modifiers.contains(KeyModifiers::CONTROL) {
            return keys::action(key);
        }
        let visit = self.explorer.visit_mut();
        match key.code {
            KeyCode::Char(character) => visit.filter.push(character),
            KeyCode::Backspace => self.is_typing = visit.filter.pop().is_some(),
            KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown => {
                return keys::action(key);
            }
            KeyCode::Esc if !visit.filter.is_empty() => return Some(Action::GoBack),
            _ => {
                self.is_typing = false;
                return None;
            }
        }
        visit.restart();
        None
    }

    fn action_of_mouse(&mut self, mouse: MouseEvent) -> Option<Action> {
        match mouse.kind {
            MouseEventKind::ScrollUp => Some(Action::Move(Motion::Up)),
            MouseEventKind::ScrollDown => Some(Action::Move(Motion::Down)),
            MouseEventKind::Down(MouseButton::Left) => {
                let position = Position::new(mouse.column, mouse.row);
                if let Some(tab) = self.tab_areas.iter().position(|tab| tab.contains(position)) {
                    return Some(Action::Tab(tab));
                }
                let was_selected = self.explorer.pane().click(position);
                was_selected.then_some(Action::GoIn)
            }
            _ => None,
        }
    }

    fn act(&mut self, action: Action) -> Result<Option<Request>, Refusal> {
        if !matches!(action, Action::Move(_)) {
            self.is_typing = false;
        }
        let explorer = &mut self.explorer;
        let tabs = explorer.tabs.len();
        let moves_sideways = matches!(explorer.visit().screen, Screen::Flame(_));
        match action {
            Action::Quit => return Ok(Some(Request::Quit)),
            Action::Suspend => return Ok(Some(Request::Suspend)),
            Action::Edit => return self.edit().map(Some),
            Action::Move(Motion::Right) if !moves_sideways => self.go_in()?,
            Action::Move(Motion::Left) if !moves_sideways => self.go_back(),
            Action::Move(motion) => explorer.pane().step(motion),
            Action::GoIn => self.go_in()?,
            Action::GoBack => self.go_back(),
            Action::ShowFunction => self.follow(Screen::of_function, "This is no function.")?,
            Action::Explain => self.follow(Screen::explaining, "This is no line or function.")?,
            Action::Tab(tab) if tab < tabs => explorer.tab = tab,
            Action::Tab(_) => {}
            Action::NextTab => explorer.tab = (explorer.tab + 1) % tabs,
            Action::PreviousTab => explorer.tab = (explorer.tab + tabs - 1) % tabs,
            Action::NextEvent | Action::PreviousEvent => {
                if !explorer.switch_event(action == Action::NextEvent) {
                    return Err("There is no other event; `--cache-sim` records more.".into());
                }
            }
            Action::SwitchInclusive | Action::NextGrouping | Action::SwitchMine => {
                self.regroup(action)?;
            }
            Action::SwitchSource => explorer.shows_source = !explorer.shows_source,
            Action::Filter if explorer.visit().screen.has_filter() => self.is_typing = true,
            Action::Filter => return Err("This pane has no filter.".into()),
            Action::Help if matches!(explorer.visit().screen, Screen::Help) => self.go_back(),
            Action::Help => explorer.go_to(Screen::Help),
        }
        Ok(None)
    }

    fn go_in(&mut self) -> Result<(), Refusal> {
        const DEAD_END: &str = "This row leads nowhere.";
        let pane = self.explorer.pane();
        if let Some(zoom) = pane.zoom() {
            self.explorer.go_to(Screen::Flame(zoom));
            return Ok(());
        }
        match pane.link() {
            Some(Link::Benchmark(index)) => self.open_benchmark(index),
            Some(_) => self.follow(Screen::behind, DEAD_END),
            None => Err(DEAD_END.to_owned()),
        }
    }

    fn follow(
        &mut self,
        screen_of: fn(&Link, &Analysis) -> Option<Screen>,
        refusal: &str,
    ) -> Result<(), Refusal> {
        let link = self.explorer.link().ok_or(refusal)?;
        let session = self.explorer.session().ok_or(refusal)?;
        let screen = screen_of(&link, session.analysis()).ok_or(refusal)?;
        if screen != self.explorer.visit().screen {
            self.explorer.go_to(screen);
        }
        Ok(())
    }

    fn open_benchmark(&mut self, index: usize) -> Result<(), Refusal> {
        let opened = self.explorer.opened.benchmark(index);
        let opened = opened.map_err(|error| format!("{error:#}"))?;
        let benchmark = Explorer::new(opened, self.first_event.as_deref());
        let benchmark = benchmark.map_err(|error| error.to_string())?;
        self.suite = Some(std::mem::replace(&mut self.explorer, benchmark));
        Ok(())
    }

    fn go_back(&mut self) {
        let visit = self.explorer.visit_mut();
        if !visit.filter.is_empty() {
            visit.filter.clear();
            visit.refresh();
        } else if !self.explorer.go_back()
            && let Some(suite) = self.suite.take()
        {
            self.explorer = suite;
        }
    }

    fn regroup(&mut self, action: Action) -> Result<(), Refusal> {
        const NOT_HERE: &str = "That key does not apply to this pane.";
        let session = self.explorer.session();
        let has_calls = session.is_some_and(|session| session.profile().has_calls());
        let visit = self.explorer.visit_mut();
        let grouping = &mut visit.grouping;
        match action {
            Action::SwitchInclusive if !visit.screen.has_inclusive() => return Err(NOT_HERE.into()),
            Action::SwitchInclusive if !has_calls => {
                return Err("Inclusive cost needs calls, and this profile has none.".into());
            }
            Action::SwitchInclusive => grouping.inclusive = !grouping.inclusive,
            Action::SwitchMine if !visit.screen.has_mine() => return Err(NOT_HERE.into()),
            Action::SwitchMine => grouping.mine = !grouping.mine,
            _ => {
                let all = visit.screen.groupings();
                let current = all.iter().position(|&by| by == grouping.by);
                grouping.by = all[(current.ok_or(NOT_HERE)? + 1) % all.len()];
            }
        }
        visit.restart();
        Ok(())
    }

    fn edit(&mut self) -> Result<Request, Refusal> {
        const NO_LINE: &str = "This has no line to open.";
        let link = self.explorer.link().ok_or(NO_LINE)?;
        let session = self.explorer.session().ok_or(NO_LINE)?;
        let place = link.place(session.analysis());
        let path = session.analysis().paths.known(place.file).ok_or(NO_LINE)?;
        match session.sources().path_on_disk(place.file) {
            Some(found) => Ok(Request::Edit(found, place.line.max(1))),
            None => Err(format!(
                "{path} was not found; name its folder with `-I DIR`."
            )),
        }
    }
}
