//! The tables of `report`, and which columns they have.

use crate::analysis::Figure;
use crate::analysis::groups::{By, GroupCosts, Key};
use crate::analysis::heap::blocks::Blocks;
use crate::layout::subject::{column_title, name_cell};
use crate::layout::table::{Entry, TableBuilder, entries, more_rows};
use crate::layout::{Cell, Link, Reader, Role, Table, Tone};
use crate::profile::{Measure, dhat_event};
use crate::query::top::Top;

/// Up to this many other events get a column of shares beside the one that ranks.
const MOST_OTHER_EVENTS: usize = 3;

type GroupEntry<'a> = Entry<'a, Key, GroupCosts>;
type Builder<'a> = TableBuilder<'a, GroupEntry<'a>>;

pub fn groups(top: &Top) -> Table {
    let entries = entries(&top.groups);
    let mut table = Table::of(&entries);
    let mut captions = Vec::new();
    if let Some(name) = &top.options.within {
        captions.push(format!("Within {name}"));
    }

    if shows_every_counter(top) {
        captions.push(format!(
            "Share of each counter (%), by {}",
            top.measures.sort.name
        ));
        add_every_counter(top, &mut table);
    } else if top.analysis.profile.capabilities().counts_amounts && top.measures.chosen.is_empty() {
        add_amounts(top, &mut table);
        add_inclusive_cost_and_calls(top, &mut table);
        add_remarks_on_blocks(top, &mut table);
    } else {
        add_self_costs(top, &mut table);
        add_inclusive_cost_and_calls(top, &mut table);
    }
    add_subject(top, &mut table, top.options.rows_by());

    if captions.is_empty() {
        return table.finish();
    }
    table.finish_as(Role::Main, captions.join(". "))
}

pub fn hot_lines(top: &Top) -> Table {
    let entries: Vec<GroupEntry> = top.hot_lines.iter().map(Entry::from).collect();
    let mut table = Table::of(&entries);
    add_self_cost(top, &mut table, &top.measures.sort, "Share");
    add_subject(top, &mut table, By::Line);
    table.finish_as(
        Role::Aside,
        "Hottest lines of your code, with the library code that they call",
    )
}

/// A cachegrind profile has no calls to show, which leaves room for all its counters.
fn shows_every_counter(top: &Top) -> bool {
    let profile = &top.analysis.profile;
    !profile.has_calls()
        && profile.events.has_cache()
        && top.measures.chosen.is_empty()
        && top.options.rows_by() != By::Line
}

fn add_every_counter(top: &Top, table: &mut Builder) {
    for measure in &top.measures.all {
        add_self_cost_for_programs(top, table, measure);
        let whole = top.measures.total(measure);
        table.for_people(&measure.name, |entry| Cell::Share {
            part: entry.figures.own.of(measure),
            whole,
            bare: true,
        });
    }
}

fn add_self_cost(top: &Top, table: &mut Builder, measure: &Measure, share_title: &str) {
    let total = top.measures.total(measure);
    table.cost_and_share(measure, total, share_title, |entry| {
        entry.figures.own.of(measure)
    });
}

fn add_self_cost_for_programs(top: &Top, table: &mut Builder, measure: &Measure) {
    let total = top.measures.total(measure);
    for column in table.cost_and_share(measure, total, "", |entry| entry.figures.own.of(measure)) {
        column.only_for(Reader::Program);
    }
}

fn add_self_costs(top: &Top, table: &mut Builder) {
    let measures = &top.measures;
    let are_called =
        top.options.rows_by() == By::Function && row_costs(top).all(|costs| costs.calls.is_some());
    let share_title = if has_inclusive(top) || are_called {
        "Self"
    } else {
        "Share"
    };
    for measure in measures.shown() {
        add_self_cost(top, table, measure, share_title);
    }
    if !measures.chosen.is_empty() {
        return;
    }

    // Unless `--show` chose the columns, people get a few other events, and programs get them all.
    let others = other_events(top);
    for measure in events_at_a_glance(top, &others) {
        let total = measures.total(&measure);
        table.for_people(&measure.name, |entry| {
            Cell::share(entry.figures.own.of(&measure), total)
        });
    }
    for measure in &others {
        add_self_cost_for_programs(top, table, measure);
    }
}

/// People get the event that ranks, the bytes, blocks and peak, and leaks where there are any.
fn add_amounts(top: &Top, table: &mut Builder) {
    let measures = &top.measures;
    add_self_cost(top, table, &measures.sort, "Share");
    for measure in &other_events(top) {
        let is_shown = match measure.name.as_str() {
            dhat_event::READ | dhat_event::WRITTEN => false,
            dhat_event::LEAKED => row_costs(top).any(|costs| costs.own.of(measure).value != 0),
            _ => true,
        };
        if is_shown {
            table
                .column(&measure.name, |entry| {
                    Cell::count(entry.figures.own.of(measure))
                })
                .optional_if(measure.name == dhat_event::LEAKED)
                .only_for(Reader::Person);
        }
        add_self_cost_for_programs(top, table, measure);
    }
    if Blocks::of(&top.analysis.profile, &measures.totals).is_some() {
        table
            .column("Average", |entry| {
                Cell::count(blocks(top, entry).and_then(|blocks| blocks.average_size))
            })
            .optional_if(true);
    }
}

fn blocks(top: &Top, entry: &GroupEntry) -> Option<Blocks> {
    entry.key?;
    Blocks::of(&top.analysis.profile, &entry.figures.own)
}

fn add_remarks_on_blocks(top: &Top, table: &mut Builder) {
    let profile = &top.analysis.profile;
    let all_blocks = row_costs(top).filter_map(|costs| Blocks::of(profile, &costs.own));
    let mut remarks = all_blocks.map(Blocks::remarks);
    if remarks.any(|remark| !remark.is_empty()) {
        table
            .column("Remark", |entry| match blocks(top, entry) {
                Some(blocks) => Cell::Text(blocks.remarks(), Tone::Warm),
                None => Cell::Empty,
            })
            .optional_if(true);
    }
}

/// The misses at each level of the cache, or else all the other events if they are few.
fn events_at_a_glance(top: &Top, others: &[Measure]) -> Vec<Measure> {
    // A line needs the room for its source.
    if top.options.rows_by() == By::Line {
        return Vec::new();
    }
    let profile = &top.analysis.profile;
    let mut misses: Vec<Measure> = ["L1m", "LLm"]
        .iter()
        .filter_map(|name| profile.measure(name).ok())
        .collect();
    if misses.is_empty() && others.len() <= MOST_OTHER_EVENTS {
        return others.to_vec();
    }
    misses.retain(|measure| *measure != top.measures.sort);
    misses
}

/// The recorded events, without the one that ranks.
fn other_events(top: &Top) -> Vec<Measure> {
    let mut others = top.measures.recorded().to_vec();
    others.retain(|measure| *measure != top.measures.sort);
    others
}

fn row_costs<'a>(top: &'a Top) -> impl Iterator<Item = &'a GroupCosts> {
    top.groups.rows.iter().map(|row| &row.figures)
}

fn has_inclusive(top: &Top) -> bool {
    row_costs(top).any(|costs| costs.inclusive.is_some())
}

fn inclusive_cost(entry: &GroupEntry, measure: &Measure) -> Option<Figure> {
    Some(entry.figures.inclusive.as_ref()?.of(measure))
}

fn add_inclusive_cost_and_calls(top: &Top, table: &mut Builder) {
    let sort = &top.measures.sort;
    let name = &sort.name;
    let ranks_by_inclusive = top.options.grouping.inclusive;

    if has_inclusive(top) {
        let count = table.keyed(
            &format!("Incl. {name}"),
            &format!("Inclusive {name}"),
            |entry| Cell::count(inclusive_cost(entry, sort)),
        );
        if !ranks_by_inclusive {
            count.only_for(Reader::Program);
        }

        let event_is_clear =
            ranks_by_inclusive || top.measures.shown() == std::slice::from_ref(sort);
        let title = if event_is_clear {
            "Incl.".to_owned()
        } else {
            format!("Incl. {name}")
        };
        let total = top.measures.sort_total();
        table.keyed(&title, &format!("Inclusive {name} %"), |entry| {
            Cell::share(inclusive_cost(entry, sort), total)
        });
    }
    if row_costs(top).any(|costs| costs.calls.is_some()) {
        table.column("Calls", |entry| Cell::exact(entry.figures.calls));
    }
    if top.options.order.per_call {
        table.column(format!("{name}/call"), |entry| {
            let cost = entry.figures.cost(ranks_by_inclusive).of(sort);
            Cell::ratio(cost, entry.figures.calls.unwrap_or(0))
        });
    }
}

/// Adds the columns that say what each row is about.
fn add_subject(top: &Top, table: &mut Builder, by: By) {
    let analysis = top.analysis;
    let rest = Cell::faint(more_rows(top.groups.omitted.rows, by.noun()));
    let empty = Cell::Empty;
    let name = |key: &Key| name_cell(analysis, key);
    table.link(|entry| entry.key.cloned().map(Link::Group));

    if by == By::Line {
        // People look for the place first, and programs get it in columns of its own.
        table.for_people("Line", of_key(&rest, |key| line_cell(top, key)));
        if has_room_for_functions(top) {
            table.for_people("Function", of_key(&empty, name));
        }
        table.for_programs("Function", of_key(&rest, name));
    } else {
        table.column(column_title(by), of_key(&rest, name));
    }

    if matches!(by, By::Function | By::Line | By::Cycle) {
        let file = |key: &Key| Cell::text(analysis.paths.known(key.place(analysis).file));
        let line = |key: &Key| Cell::text(key.place(analysis).known_line());
        let object = |key: &Key| Cell::text(analysis.object_name(key.object(analysis)));
        table.for_programs("File", of_key(&empty, file));
        table.for_programs("Line", of_key(&empty, line));
        table.for_programs("Object", of_key(&empty, object));
    }

    if by == By::Line && !top.line_texts.is_empty() {
        let source = |key: &Key| Cell::source(line_text(top, key));
        table.column("Source", of_key(&empty, source));
    }
}

/// The heap's columns leave room for the function or for the source, but not for both.
fn has_room_for_functions(top: &Top) -> bool {
    top.line_texts.is_empty() || !top.analysis.profile.capabilities().counts_amounts
}

/// A column that has `cell` in each row, and `rest` beside the sum of the omitted rows.
fn of_key(rest: &Cell, cell: impl Fn(&Key) -> Cell) -> impl Fn(&GroupEntry) -> Cell {
    move |entry| entry.key.map_or_else(|| rest.clone(), &cell)
}

fn line_cell(top: &Top, key: &Key) -> Cell {
    let analysis = top.analysis;
    // Where there is no column of functions, nothing else would say what this row is.
    if *key == Key::NotMine && !has_room_for_functions(top) {
        return Cell::Code(key.label(analysis).into_owned(), Tone::Faint);
    }
    Cell::location(analysis.location(key.place(analysis)))
}

pub fn line_text<'a>(top: &'a Top, key: &Key) -> Option<&'a str> {
    let Key::Line { place, .. } = key else {
        return None;
    };
    top.line_texts.get(place).map(String::as_str)
}
