//! A report's layout, before it is spelled as text, Markdown or CSV.

#[derive(Debug, Default)]
pub struct Document {
    pub blocks: Vec<Block>,
}

impl Document {
    pub fn push(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.push(Block::Note(text.into()));
    }

    /// Adds a table, and explains its marks if it has any.
    pub fn table(&mut self, table: Table) {
        let is_estimated = table.rows.iter().flatten().any(Cell::is_estimate);
        self.push(Block::Table(table));
        if is_estimated
            && !self
                .blocks
                .iter()
                .any(|block| matches!(block, Block::Note(note) if note == ESTIMATES))
        {
            self.note(ESTIMATES);
        }
    }
}

const ESTIMATES: &str =
    "~ marks an estimate: the profile does not say exactly how this cost divides.";

#[derive(Debug)]
pub enum Block {
    /// Never shortened, so that a search for it finds it.
    Heading(String),
    /// Paragraphs of figures that line up with one another.
    Totals(Vec<Vec<Total>>),
    Note(String),
    /// A label, and names under it.
    Names(&'static str, Vec<String>),
    Warning(String),
    Breach(String),
    Table(Table),
}

#[derive(Debug)]
pub struct Total {
    pub label: String,
    pub value: Cell,
    pub remark: String,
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

#[derive(Debug, Default)]
pub struct Table {
    pub role: Role,
    pub caption: Option<String>,
    pub columns: Vec<Column>,
    /// Each as long as `columns`.
    pub rows: Vec<Vec<Cell>>,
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
    /// The title for programs, where it must stand alone.
    pub key: String,
    pub only_for: Option<Reader>,
}

impl Table {
    /// Starts a table that is filled a column at a time.
    pub fn of<T>(items: &[T]) -> Columns<'_, T> {
        Columns {
            items,
            table: Self {
                rows: items.iter().map(|_| Vec::new()).collect(),
                ..Self::default()
            },
        }
    }

    /// The indexes of the columns that `reader` gets.
    pub fn visible(&self, reader: Reader) -> Vec<usize> {
        (0..self.columns.len())
            .filter(|&column| {
                self.columns[column]
                    .only_for
                    .is_none_or(|only| only == reader)
            })
            .collect()
    }
}

pub struct Columns<'a, T> {
    items: &'a [T],
    table: Table,
}

impl<T> Columns<'_, T> {
    pub fn column(&mut self, title: impl Into<String>, cell: impl Fn(&T) -> Cell) -> &mut Column {
        let title = title.into();
        self.table
            .rows
            .iter_mut()
            .zip(self.items)
            .for_each(|(row, item)| row.push(cell(item)));
        self.table.columns.push_mut(Column {
            key: title.clone(),
            title,
            only_for: None,
        })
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

impl Column {
    pub fn key(&mut self, key: impl Into<String>) -> &mut Self {
        self.key = key.into();
        self
    }

    pub fn only_for(&mut self, reader: impl Into<Option<Reader>>) {
        self.only_for = reader.into();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Faint,
    Good,
    Warm,
    Bad,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Empty,
    Count {
        value: i64,
        estimated: bool,
    },
    /// `bare` drops the percent sign, where a caption already says it.
    Share {
        part: i64,
        whole: i64,
        estimated: bool,
        bare: bool,
    },
    Decimal {
        value: f64,
        estimated: bool,
    },
    Change {
        old: i64,
        new: i64,
        estimated: bool,
    },
    /// The change as a percentage of `old`; `None` is a row that does not exist on that side.
    Growth {
        old: Option<i64>,
        new: Option<i64>,
        estimated: bool,
    },
    /// `lead` draws a tree, and `remark` is an object or a mark.
    Name {
        lead: String,
        name: String,
        remark: String,
    },
    Location(String),
    LineNumber(u32),
    Code(String, Tone),
    Text(String, Tone),
}

impl Cell {
    pub fn count(value: impl Into<Option<i64>>, estimated: bool) -> Self {
        value
            .into()
            .map_or(Self::Empty, |value| Self::Count { value, estimated })
    }

    pub fn share(part: impl Into<Option<i64>>, whole: i64, estimated: bool) -> Self {
        part.into().map_or(Self::Empty, |part| Self::Share {
            part,
            whole,
            estimated,
            bare: false,
        })
    }

    /// Empty with nothing to divide by.
    pub fn ratio(value: i64, divisor: i64, estimated: bool) -> Self {
        if divisor == 0 {
            Self::Empty
        } else {
            Self::Decimal {
                value: value as f64 / divisor as f64,
                estimated,
            }
        }
    }

    pub fn name(name: &str, remark: Option<&str>) -> Self {
        Self::Name {
            lead: String::new(),
            name: name.to_owned(),
            remark: remark.unwrap_or_default().to_owned(),
        }
    }

    pub fn text(text: Option<impl ToString>) -> Self {
        text.map_or(Self::Empty, |text| {
            Self::Text(text.to_string(), Tone::Plain)
        })
    }

    pub fn faint(text: impl Into<String>) -> Self {
        Self::Text(text.into(), Tone::Faint)
    }

    pub fn is_estimate(&self) -> bool {
        match *self {
            Self::Count { estimated, .. }
            | Self::Share { estimated, .. }
            | Self::Decimal { estimated, .. }
            | Self::Change { estimated, .. }
            | Self::Growth { estimated, .. } => estimated,
            _ => false,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(
            self,
            Self::LineNumber(_)
                | Self::Count { .. }
                | Self::Share { .. }
                | Self::Decimal { .. }
                | Self::Change { .. }
                | Self::Growth { .. }
        )
    }
}

/// `1234567` as `1,234,567`.
pub fn separated(value: impl Into<i128>) -> String {
    let value: i128 = value.into();
    let digits = value.unsigned_abs().to_string();
    let mut text = String::from(if value < 0 { "-" } else { "" });
    for (at, digit) in digits.char_indices() {
        if at > 0 && (digits.len() - at).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// With one decimal, unless that would be noise.
pub fn decimal(value: f64) -> String {
    if value.abs() < 999.95 {
        format!("{value:.1}")
    } else {
        separated(value.round() as i128)
    }
}

/// `3 more functions`, with `adjective` before the noun.
pub fn counted(count: usize, adjective: &str, noun: &str) -> String {
    let words = [&separated(count as u64), adjective, noun].map(str::to_owned);
    let phrase = words
        .into_iter()
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    if count == 1 { phrase } else { phrase + "s" }
}

/// `None` with nothing to divide by.
pub fn percent(part: impl Into<i128>, whole: impl Into<i128>) -> Option<f64> {
    let (part, whole): (i128, i128) = (part.into(), whole.into());
    (whole != 0).then(|| part as f64 * 100.0 / whole as f64 + 0.0)
}

/// A change in percent, with as many decimals as it takes not to read as zero.
pub fn signed_percent(old: i64, new: i64) -> Option<String> {
    Some(
        match percent(i128::from(new) - i128::from(old), i128::from(old).abs())? {
            _ if old == new => "0.0%".to_owned(),
            change if change.abs() < 1.0 => format!(
                "{change:+.*}%",
                (-change.abs().log10()).ceil().max(2.0) as usize
            ),
            change => format!("{change:+.1}%"),
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_work_at_any_magnitude() {
        assert_eq!(
            [0, 999, -1000, i64::MAX].map(separated),
            ["0", "999", "-1,000", "9,223,372,036,854,775,807"]
        );
    }

    #[test]
    fn a_small_change_does_not_read_as_none() {
        let changes = [(1000, 657), (1000, 1001), (1_000_000, 1_000_003), (5, 5)];
        assert_eq!(
            changes.map(|(old, new)| signed_percent(old, new).unwrap()),
            ["-34.3%", "+0.10%", "+0.0003%", "0.0%"]
        );
    }
}
