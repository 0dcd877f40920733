//! How `report` is laid out: counts and shares, or a share of every counter.

use super::Body;
use super::columns::Costs;
use super::document::{Block, Cell, Columns, Document, Reader, Role, Table, Tone, counted};
use super::flat::{Flat, Row};
use crate::analysis::groups::By;

/// A row, or the sum of those that were cut.
struct Line<'a> {
    row: Option<&'a Row>,
    own: &'a Costs,
    estimated: bool,
}

impl<'a> Line<'a> {
    fn new(row: &'a Row) -> Self {
        Self {
            row: Some(row),
            own: &row.own,
            estimated: row.own_estimated,
        }
    }

    fn inclusive(&self, measure: usize) -> (Option<i64>, bool) {
        let cost = self
            .row
            .and_then(|row| row.inclusive.as_ref())
            .map(|costs| costs[measure]);
        (cost, self.row.is_some_and(|row| row.inclusive_estimated))
    }

    fn of_row(&self, cell: impl Fn(&Row) -> Cell) -> Cell {
        self.row.map_or(Cell::Empty, cell)
    }
}

impl Body for Flat {
    const NAME: &'static str = "report";

    fn lay_out(&self, document: &mut Document) {
        self.layout.totals.lay_out(document);
        if let Some(share) = self.complete_stacks {
            document.note(format!(
                "{share:.1}% of {} has a complete stack.",
                self.measures.ranking().name
            ));
        }
        self.layout
            .calls_caveat
            .iter()
            .for_each(|caveat| document.note(format!("The {caveat}.")));
        if self.layout.is_empty {
            return;
        }
        let rest = Line {
            row: None,
            own: &self.omitted.own,
            estimated: self.omitted.estimated,
        };
        let lines: Vec<Line> = self
            .rows
            .iter()
            .map(Line::new)
            .chain((self.omitted.rows > 0).then_some(rest))
            .collect();
        let mut table = Table::of(&lines);
        let mut caption = self.layout.caption.clone();
        if self.layout.all_shares {
            self.share_columns(&mut table);
            let shares = format!(
                "Share of each counter (%), by {}",
                self.measures.ranking().name
            );
            caption = Some(caption.map_or(shares.clone(), |within| format!("{within}. {shares}")));
        } else {
            self.cost_columns(&mut table);
        }
        self.subject_columns(&mut table, self.by);
        document.table(Table {
            caption,
            ..table.finish()
        });

        if !self.hot_lines.is_empty() {
            let lines: Vec<Line> = self.hot_lines.iter().map(Line::new).collect();
            let mut table = Table::of(&lines);
            self.own_columns(&mut table, self.measures.sort, "Share", None);
            self.subject_columns(&mut table, By::Line);
            document.table(table.finish_as(
                Role::Aside,
                "Hottest lines of your code, with the library code that they call",
            ));
        }
        if !self.sources.is_empty() {
            document.push(Block::Heading("Source".to_owned()));
            self.sources
                .iter()
                .for_each(|source| source.lay_out(document, &self.measures));
        }
    }
}

impl Flat {
    fn own_columns(
        &self,
        table: &mut Columns<Line>,
        measure: usize,
        share_title: &str,
        only_for: Option<Reader>,
    ) {
        let (name, total) = (self.measures.name(measure), self.measures.totals[measure]);
        table
            .column(name, |line| Cell::count(line.own[measure], line.estimated))
            .only_for(only_for);
        let share = |line: &Line| Cell::share(line.own[measure], total, line.estimated);
        table
            .column(share_title, share)
            .key(format!("{name} %"))
            .only_for(only_for);
    }

    fn share_columns(&self, table: &mut Columns<Line>) {
        let Self { measures, .. } = self;
        for measure in measures
            .recorded()
            .chain(Some(measures.sort).filter(|sort| !measures.recorded().contains(sort)))
        {
            self.own_columns(table, measure, "", Some(Reader::Program));
            let whole = measures.totals[measure];
            let share = |line: &Line| Cell::Share {
                part: line.own[measure],
                whole,
                estimated: line.estimated,
                bare: true,
            };
            table
                .column(measures.name(measure), share)
                .only_for(Reader::Person);
        }
    }

    fn cost_columns(&self, table: &mut Columns<Line>) {
        let Self {
            measures, layout, ..
        } = self;
        let (shown, sort) = (measures.shown(), measures.sort);
        let has_inclusive = self.rows.iter().any(|row| row.inclusive.is_some());
        let share_title = if has_inclusive
            || self.by == By::Function && self.rows.iter().all(|row| row.calls.is_some())
        {
            "Self"
        } else {
            "Share"
        };
        shown
            .iter()
            .for_each(|&measure| self.own_columns(table, measure, share_title, None));
        if measures.chosen.is_empty() {
            // People get the other events in few columns, and programs get them all.
            let others: Vec<usize> = measures
                .recorded()
                .filter(|&measure| measure != sort)
                .collect();
            let few = if layout.misses.is_empty() && others.len() <= 3 {
                &others
            } else {
                &layout.misses
            };
            for &measure in few
                .iter()
                .filter(|&&measure| measure != sort && self.by != By::Line)
            {
                let share = |line: &Line| {
                    Cell::share(line.own[measure], measures.totals[measure], line.estimated)
                };
                table
                    .column(measures.name(measure), share)
                    .only_for(Reader::Person);
            }
            others
                .into_iter()
                .for_each(|measure| self.own_columns(table, measure, "", Some(Reader::Program)));
        }
        let name = measures.name(sort);
        if has_inclusive {
            let count = |line: &Line| Cell::count(line.inclusive(sort).0, line.inclusive(sort).1);
            let reader = (!layout.inclusive).then_some(Reader::Program);
            table
                .column(format!("Incl. {name}"), count)
                .key(format!("Inclusive {name}"))
                .only_for(reader);
            let share = |line: &Line| {
                Cell::share(
                    line.inclusive(sort).0,
                    measures.total(),
                    line.inclusive(sort).1,
                )
            };
            let title = if shown == [sort] || layout.inclusive {
                "Incl.".to_owned()
            } else {
                format!("Incl. {name}")
            };
            table
                .column(title, share)
                .key(format!("Inclusive {name} %"));
        }
        if self.rows.iter().any(|row| row.calls.is_some()) {
            table.column("Calls", |line| {
                Cell::count(line.row.and_then(|row| row.calls), false)
            });
        }
        if layout.per_call {
            table.column(format!("{name}/call"), |line| {
                let (cost, estimated) = if layout.inclusive {
                    line.inclusive(sort)
                } else {
                    (Some(line.own[sort]), line.estimated)
                };
                Cell::ratio(
                    cost.unwrap_or(0),
                    line.row.and_then(|row| row.calls).unwrap_or(0),
                    estimated,
                )
            });
        }
    }

    fn subject_columns(&self, table: &mut Columns<Line>, by: By) {
        let rest = || Cell::faint(counted(self.omitted.rows, "more", by.noun()));
        let name = |line: &Line| line.row.map_or_else(rest, |row| row.subject.cell());
        if by == By::Line {
            table
                .column("Line", |line| {
                    line.row
                        .map_or_else(rest, |row| row.subject.location.cell())
                })
                .only_for(Reader::Person);
            table
                .column("Function", |line| line.of_row(|row| row.subject.cell()))
                .only_for(Reader::Person);
            table.column("Function", name).only_for(Reader::Program);
        } else {
            table.column(by.title(), name);
        }
        if matches!(by, By::Function | By::Line | By::Cycle) {
            table
                .column("File", |line| {
                    line.of_row(|row| Cell::text(row.subject.location.file.as_ref()))
                })
                .only_for(Reader::Program);
            table
                .column("Line", |line| {
                    line.of_row(|row| Cell::text(row.subject.location.line))
                })
                .only_for(Reader::Program);
            table
                .column("Object", |line| {
                    line.of_row(|row| Cell::text(row.subject.object.as_ref()))
                })
                .only_for(Reader::Program);
        }
        if by == By::Line
            && self
                .rows
                .iter()
                .chain(&self.hot_lines)
                .any(|row| row.source.is_some())
        {
            let code = |row: &Row| {
                row.source
                    .clone()
                    .map_or(Cell::Empty, |text| Cell::Code(text, Tone::Plain))
            };
            table.column("Source", |line| line.of_row(code));
        }
    }
}
