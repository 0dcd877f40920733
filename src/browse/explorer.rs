//! Where the user is in one profile or suite: its tabs, the screens gone to in each, and the event.

use super::content::{GroupCache, Question};
use super::opened::{Compared, Opened};
use super::screen::Screen;
use super::visit::{Pane, Visit};
use crate::analysis::groups::{By, Grouping};
use crate::layout::Link;
use crate::profile::{EventError, Measure};
use crate::query::source::excerpt::Excerpts;
use crate::query::top::hot_lines;
use crate::session::Session;

pub struct Explorer {
    pub opened: Opened,
    pub tabs: Vec<Tab>,
    pub tab: usize,
    /// The events that the user can switch between. A suite has none.
    events: Vec<Measure>,
    event: usize,
    pub shows_source: bool,
    pub excerpts: Excerpts,
    cache: GroupCache,
}

pub struct Tab {
    pub title: &'static str,
    current: Visit,
    /// The screens to go back to, the latest last.
    earlier: Vec<Visit>,
}

impl Tab {
    fn new(title: &'static str, screen: Screen, grouping: Grouping) -> Self {
        Self {
            title,
            current: Visit::new(screen, grouping),
            earlier: Vec::new(),
        }
    }
}

impl Explorer {
    pub fn new(opened: Opened, event: Option<&str>) -> Result<Self, EventError> {
        let benchmarks = Tab::new("Benchmarks", Screen::Benchmarks, Grouping::default());
        let mut explorer = Self {
            opened,
            tabs: vec![benchmarks],
            tab: 0,
            events: Vec::new(),
            event: 0,
            shows_source: false,
            excerpts: Excerpts::default(),
            cache: GroupCache::default(),
        };
        let Opened::Profile(profiles) = &explorer.opened else {
            return Ok(explorer);
        };
        let (profile, analysis) = (profiles.new.profile(), profiles.new.analysis());

        let first = profile.measure_or_first(event)?;
        explorer.events = profile.measures_to_choose_from();
        match explorer.events.iter().position(|event| *event == first) {
            Some(index) => explorer.event = index,
            None => explorer.events.insert(0, first),
        }
        explorer.tabs = tabs(profiles);
        // Without lines of the user's, functions say more than lines do.
        if !hot_lines::can_be_found(analysis) {
            explorer.tab = 1;
        }
        explorer.shows_source = analysis.has_users_files();
        Ok(explorer)
    }

    pub fn session(&self) -> Option<&Session> {
        self.opened.session()
    }

    pub fn event(&self) -> Option<&Measure> {
        self.events.get(self.event)
    }

    pub fn visit(&self) -> &Visit {
        &self.tabs[self.tab].current
    }

    pub fn visit_mut(&mut self) -> &mut Visit {
        &mut self.tabs[self.tab].current
    }

    /// The current screen's pane. Its query is asked now if it has to be.
    pub fn pane(&mut self) -> &mut dyn Pane {
        let visit = &mut self.tabs[self.tab].current;
        let pane = visit.pane.take().unwrap_or_else(|| {
            let event = self.events.get(self.event).map(|event| event.name.as_str());
            let mut pane = Question { visit, event }.answer(&self.opened, &mut self.cache);
            if let Some(link) = visit.remembered.take() {
                pane.select(&link);
            }
            pane
        });
        visit.pane.insert(pane).as_mut()
    }

    /// What the selected row is about, or else what the whole screen is.
    pub fn link(&mut self) -> Option<Link> {
        self.pane().link().or_else(|| self.visit().screen.link())
    }

    pub fn go_to(&mut self, screen: Screen) {
        let tab = &mut self.tabs[self.tab];
        let mut visit = Visit::new(screen, Grouping::default());
        if matches!(visit.screen, Screen::Flame(_) | Screen::Within(_)) {
            visit.grouping = tab.current.grouping;
        }
        if matches!(visit.screen, Screen::Flame(_)) {
            visit.filter.clone_from(&tab.current.filter);
        }
        tab.earlier.push(std::mem::replace(&mut tab.current, visit));
    }

    /// Returns whether there was a screen to go back to.
    pub fn go_back(&mut self) -> bool {
        let tab = &mut self.tabs[self.tab];
        let Some(earlier) = tab.earlier.pop() else {
            return false;
        };
        tab.current = earlier;
        true
    }

    /// Returns whether there was another event to switch to.
    pub fn switch_event(&mut self, forwards: bool) -> bool {
        let count = self.events.len();
        if count < 2 {
            return false;
        }
        self.event = (self.event + if forwards { 1 } else { count - 1 }) % count;
        for tab in &mut self.tabs {
            tab.current.restart();
            tab.earlier.iter_mut().for_each(Visit::refresh);
        }
        true
    }
}

fn tabs(profiles: &Compared<Session>) -> Vec<Tab> {
    let mine = hot_lines::can_be_found(profiles.new.analysis());
    let lines = Grouping {
        by: By::Line,
        mine,
        inclusive: false,
    };
    let mut tabs = vec![
        Tab::new("Lines", Screen::Lines, lines),
        Tab::new("Functions", Screen::Groups, Grouping::default()),
    ];
    if profiles.new.profile().has_calls() {
        let stacks = Grouping {
            inclusive: true,
            ..Grouping::default()
        };
        tabs.push(Tab::new("Tree", Screen::Tree, stacks));
        tabs.push(Tab::new("Flame", Screen::Flame(Vec::new()), stacks));
    }
    if let Some(old) = &profiles.old {
        let by_line = mine && hot_lines::can_be_found(old.analysis());
        let grouping = if by_line { lines } else { Grouping::default() };
        tabs.push(Tab::new("Changes", Screen::Changes, grouping));
    }
    tabs
}
