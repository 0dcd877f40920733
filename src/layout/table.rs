//! A table, and the way to fill one: a column at a time, from a list of items.

use super::{Cell, Link};
use crate::analysis::{Figure, Row};
use crate::notation::counted;
use crate::profile::Measure;
use crate::query::ranked::Ranked;

#[derive(Debug, Default)]
pub struct Table {
    pub role: Role,
    pub caption: Option<String>,
    pub columns: Vec<Column>,
    /// Each is as long as `columns`.
    pub rows: Vec<Vec<Cell>>,
    /// What each row is about. Rows past its end are about nothing.
    pub links: Vec<Option<Link>>,
    /// The indexes of the rows, in the order in which to keep them where not all have room.
    pub most_important: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Main,
    /// Left out of CSV, whose readers expect one table.
    Aside,
    /// Source, which keeps its spacing in every format.
    Listing,
    AsideListing,
}

/// Who reads a format: people see what fits, and programs get every figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Person,
    Program,
}

#[derive(Debug)]
pub struct Column {
    pub title: String,
    /// The title for programs, for which it must make sense without the columns beside it.
    pub key: String,
    pub only_for: Option<Reader>,
    /// Text leaves it out if the names would otherwise be too short to read.
    pub is_optional: bool,
}

impl Table {
    /// The indexes of all rows, the most important first.
    pub fn by_importance(&self) -> Vec<usize> {
        if self.most_important.is_empty() {
            return (0..self.rows.len()).collect();
        }
        self.most_important.clone()
    }

    /// Starts a table with one row for each item.
    pub fn of<T>(items: &[T]) -> TableBuilder<'_, T> {
        let table = Self {
            rows: vec![Vec::new(); items.len()],
            ..Self::default()
        };
        TableBuilder { items, table }
    }

    pub fn is_for_people(&self) -> bool {
        !self.visible(Reader::Person).is_empty()
    }

    /// The indexes of the columns that `reader` gets.
    pub fn visible(&self, reader: Reader) -> Vec<usize> {
        let is_visible = |column: &Column| column.only_for.is_none_or(|only| only == reader);
        (0..self.columns.len())
            .filter(|&index| is_visible(&self.columns[index]))
            .collect()
    }
}

impl Column {
    pub fn key(&mut self, key: impl Into<String>) -> &mut Self {
        self.key = key.into();
        self
    }

    pub fn optional_if(&mut self, is_optional: bool) -> &mut Self {
        self.is_optional = is_optional;
        self
    }

    pub fn only_for(&mut self, reader: Reader) {
        self.only_for = Some(reader);
    }
}

pub struct TableBuilder<'a, T> {
    items: &'a [T],
    table: Table,
}

impl<T> TableBuilder<'_, T> {
    pub fn column(&mut self, title: impl Into<String>, cell: impl Fn(&T) -> Cell) -> &mut Column {
        for (row, item) in self.table.rows.iter_mut().zip(self.items) {
            row.push(cell(item));
        }
        let title = title.into();
        self.table.columns.push_mut(Column {
            key: title.clone(),
            title,
            only_for: None,
            is_optional: false,
        })
    }

    pub fn for_people(&mut self, title: impl Into<String>, cell: impl Fn(&T) -> Cell) {
        self.column(title, cell).only_for(Reader::Person);
    }

    pub fn for_programs(&mut self, title: impl Into<String>, cell: impl Fn(&T) -> Cell) {
        self.column(title, cell).only_for(Reader::Program);
    }

    /// Adds a column that programs know by another title, `key`.
    pub fn keyed(&mut self, title: &str, key: &str, cell: impl Fn(&T) -> Cell) -> &mut Column {
        self.column(title, cell).key(key)
    }

    pub fn link(&mut self, link: impl Fn(&T) -> Option<Link>) {
        self.table.links = self.items.iter().map(link).collect();
    }

    /// Adds two columns: a cost, and its share of `total`.
    pub fn cost_and_share<F: Into<Option<Figure>>>(
        &mut self,
        measure: &Measure,
        total: i64,
        share_title: &str,
        cost: impl Fn(&T) -> F,
    ) -> &mut [Column] {
        let first = self.table.columns.len();
        self.column(&measure.name, |item| Cell::count(cost(item)));
        self.column(share_title, |item| Cell::share(cost(item), total))
            .key(format!("{} %", measure.name));
        &mut self.table.columns[first..]
    }

    pub fn finish(self) -> Table {
        self.table
    }

    pub fn finish_as(self, role: Role, caption: impl Into<String>) -> Table {
        Table {
            role,
            caption: Some(caption.into()),
            ..self.table
        }
    }
}

/// A row of a [`Ranked`] list as a table shows it.
pub struct Entry<'a, K, F> {
    /// `None` for the sum of the omitted rows.
    pub key: Option<&'a K>,
    pub figures: &'a F,
}

impl<'a, K, F> From<&'a Row<K, F>> for Entry<'a, K, F> {
    fn from(row: &'a Row<K, F>) -> Self {
        Self {
            key: Some(&row.key),
            figures: &row.figures,
        }
    }
}

/// The rows, and then the sum of the omitted ones if there are any.
pub fn entries<K, F>(ranked: &Ranked<K, F>) -> Vec<Entry<'_, K, F>> {
    let mut entries: Vec<_> = ranked.rows.iter().map(Entry::from).collect();
    if ranked.omitted.rows > 0 {
        entries.push(Entry {
            key: None,
            figures: &ranked.omitted.sum,
        });
    }
    entries
}

/// What stands in place of a name beside the sum of the omitted rows: `3 more functions`.
pub fn more_rows(count: usize, noun: &str) -> String {
    counted(count, &format!("more {noun}"))
}
