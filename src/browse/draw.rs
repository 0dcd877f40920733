//! Arranges the terminal: tabs, the choices, the pane with its source, and the footer.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Widget};

use super::browser::Browser;
use super::explorer::Explorer;
use super::keys;
use super::list::List;
use super::palette::Palette;
use super::screen::Screen;
use super::visit::Pane;
use crate::analysis::Figure;
use crate::layout::{self, Link, Tone};
use crate::render::text::Ink;
use crate::render::{fit, printable};

/// From this width on, the source is beside the pane and not under it.
const SIDE_BY_SIDE: u16 = 130;
/// A lower pane has no room to share with the source. One with several tables needs twice this.
const LOWEST_SHARED: u16 = 14;

pub fn draw(browser: &mut Browser, palette: Palette, frame: &mut Frame) {
    let one_line = Constraint::Length(1);
    let [tabs, choices, body, footer] =
        Layout::vertical([one_line, one_line, Constraint::Fill(1), one_line]).areas(frame.area());
    let buffer = frame.buffer_mut();

    browser.tab_areas = draw_tabs(&browser.explorer, tabs, palette, buffer);
    draw_body(&mut browser.explorer, body, palette, buffer);
    let described = format!(" {}", describe_choices(&mut browser.explorer).join(" · "));
    let described = fit::code(&printable::line(&described), choices.width.into());
    Line::styled(described, palette.tone(Tone::Faint)).render(choices, buffer);
    footer_line(browser, footer.width, palette).render(footer, buffer);
}

/// Returns where each tab is. The name of what is open gets the room that they leave.
fn draw_tabs(explorer: &Explorer, area: Rect, palette: Palette, buffer: &mut Buffer) -> Vec<Rect> {
    let mut areas = Vec::new();
    let mut rest = area;
    for (index, tab) in explorer.tabs.iter().enumerate() {
        let title = if index == explorer.tab {
            Span::styled(
                format!("[{} {}]", index + 1, tab.title),
                Palette::selection(),
            )
        } else {
            Span::raw(format!(" {} {} ", index + 1, tab.title))
        };
        let width = Constraint::Length(title.width() as u16);
        let [tab_area, after] = Layout::horizontal([width, Constraint::Fill(1)]).areas(rest);
        title.render(tab_area, buffer);
        areas.push(tab_area);
        rest = after;
    }
    let room = usize::from(rest.width.saturating_sub(2));
    let name = fit::path(&printable::line(&explorer.opened.name()), room);
    Line::styled(name, palette.tone(Tone::Faint))
        .right_aligned()
        .render(rest, buffer);
    areas
}

/// Such as `1,200 Ir`, `self` and `mine`. The least important come last, since a narrow terminal
/// cuts the end off.
fn describe_choices(explorer: &mut Explorer) -> Vec<String> {
    let has_estimate = explorer.pane().has_estimate();
    let visit = explorer.visit();
    let grouping = visit.grouping;
    let total = explorer.session().zip(explorer.event());

    let mut parts = Vec::new();
    if let Some((session, event)) = total {
        let total = Figure::exact(session.profile().total(event)).in_unit(event.unit);
        parts.push(format!("Total {}", total.with_event(event)));
    }
    match (visit.screen.has_inclusive(), grouping.inclusive) {
        (true, true) => parts.push("inclusive".to_owned()),
        (true, false) => parts.push("self".to_owned()),
        (false, _) => {}
    }
    if !visit.screen.groupings().is_empty() {
        parts.push(format!("by {}", grouping.by.noun()));
    }
    if grouping.mine {
        parts.push("mine".to_owned());
    }
    if !visit.filter.is_empty() {
        parts.push(format!("/{}", visit.filter));
    }
    if has_estimate {
        parts.push("~ marks an estimate".to_owned());
    }
    if let Some((session, event)) = total
        && let Some(words) = session.profile().events.describe(&event.name)
    {
        parts.push(format!("{}: {words}", event.name));
    }
    parts
}

fn draw_body(explorer: &mut Explorer, area: Rect, palette: Palette, buffer: &mut Buffer) {
    let Some((pane, source, border)) = share_with_source(explorer, area) else {
        explorer.pane().draw(area, palette, buffer);
        return;
    };
    explorer.pane().draw(pane, palette, buffer);
    let block = Block::new()
        .borders(border)
        .border_style(palette.tone(Tone::Faint));
    let inside = block.inner(source);
    block.render(source, buffer);
    draw_source(explorer, inside, palette, buffer);
}

/// The areas of the pane and of the source, and the source's border. `None` if it is not shown.
fn share_with_source(explorer: &Explorer, area: Rect) -> Option<(Rect, Rect, Borders)> {
    let screen = &explorer.visit().screen;
    if !explorer.shows_source || !screen.has_source() {
        return None;
    }
    let shares = [Constraint::Fill(6), Constraint::Fill(5)];
    if area.width >= SIDE_BY_SIDE {
        let [pane, source] = Layout::horizontal(shares).areas(area);
        return Some((pane, source, Borders::LEFT));
    }
    let has_several_tables = matches!(
        screen,
        Screen::Explanation(_) | Screen::Function(_) | Screen::Changes
    );
    if area.height < LOWEST_SHARED || (has_several_tables && area.height < 2 * LOWEST_SHARED) {
        return None;
    }
    let [pane, source] = Layout::vertical(shares).areas(area);
    Some((pane, source, Borders::TOP))
}

fn draw_source(explorer: &mut Explorer, area: Rect, palette: Palette, buffer: &mut Buffer) {
    let (Some(link), Some(event)) = (explorer.link(), explorer.event().cloned()) else {
        return;
    };
    let Some(session) = explorer.opened.session() else {
        return;
    };
    let place = link.place(session.analysis());
    // The caption and the titles take a line each.
    let lines = area.height.saturating_sub(2).into();
    let excerpt = explorer.excerpts.around(session, place, lines);
    let mut list = List::new(layout::excerpt(session.analysis(), &excerpt, &event));
    list.select(&Link::Line(place));
    list.draw(area, palette, buffer);
}

fn footer_line(browser: &Browser, width: u16, palette: Palette) -> Line<'static> {
    if let Some(message) = &browser.message {
        let text = fit::code(&format!(" {}", printable::line(message)), width.into());
        return Line::styled(text, palette.ink(Ink::Bold(Tone::Warm)));
    }
    if browser.is_typing {
        let filter = printable::line(&browser.explorer.visit().filter);
        return Line::from(vec![
            Span::raw(format!(" /{filter}")),
            Span::styled(" ", Palette::selection()),
            Span::styled("  Enter keeps it, Esc clears it", palette.tone(Tone::Faint)),
        ]);
    }
    let mut line = Line::default();
    for (key, effect) in keys::FOOTER {
        let (key, effect) = (format!(" {key}"), format!(" {effect}"));
        if line.width() + key.len() + effect.len() > width.into() {
            break;
        }
        line.push_span(Span::styled(key, palette.ink(Ink::Title)));
        line.push_span(Span::raw(effect));
    }
    line
}
