//! A document as GitHub-flavoured Markdown.

use super::cell::spell;
use super::{printable, text};
use crate::report::document::{Block, Cell, Document, Reader, Role, Table, Total};

pub fn render(document: &Document) -> String {
    let block = |block: &Block| match block {
        Block::Heading(text) => format!("### {}\n", escape(text)),
        Block::Note(text) => format!("{}\n", escape(text)),
        Block::Names(label, names) => format!(
            "{label}: {}\n",
            names
                .iter()
                .map(|name| code(&printable::line(name)))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        Block::Warning(text) => format!("> **Warning:** {}\n", escape(text)),
        Block::Breach(text) => format!("> **Limit exceeded:** {}\n", escape(text)),
        Block::Totals(paragraphs) => totals(&paragraphs.iter().flatten().collect::<Vec<_>>()),
        Block::Table(table) => captioned(table),
    };
    let blocks: Vec<String> = document
        .blocks
        .iter()
        .map(block)
        .filter(|text| !text.is_empty())
        .collect();
    blocks.join("\n")
}

fn totals(totals: &[&Total]) -> String {
    let mut table = Table::of(totals);
    table.column("", |total| Cell::text(Some(&total.label)));
    table.column("Count", |total| total.value.clone());
    if totals.iter().any(|total| !total.remark.is_empty()) {
        table.column("", |total| Cell::text(Some(&total.remark)));
    }
    grid(&table.finish())
}

fn captioned(table: &Table) -> String {
    let caption = table
        .caption
        .as_ref()
        .map(|caption| format!("**{}**\n\n", escape(caption)))
        .unwrap_or_default();
    if matches!(table.role, Role::Listing | Role::AsideListing) {
        let listing = text::plain_table(table);
        let fence = backticks(&listing, 3);
        format!("{caption}{fence}text\n{listing}{fence}\n")
    } else {
        caption + &grid(table)
    }
}

fn grid(table: &Table) -> String {
    let columns = table.visible(Reader::Person);
    let line = |cell: &dyn Fn(usize) -> String| {
        format!(
            "| {} |\n",
            columns
                .iter()
                .map(|&column| cell(column))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    let alignment = |column: usize| {
        if table.rows.iter().any(|row| row[column].is_number()) {
            "--:"
        } else {
            ":--"
        }
        .to_owned()
    };
    let head = [
        line(&|column| escape(&table.columns[column].title)),
        line(&alignment),
    ];
    let rows = table
        .rows
        .iter()
        .map(|row| line(&|column| cell(&row[column])));
    head.into_iter()
        .chain(rows)
        .filter(|_| !columns.is_empty())
        .collect()
}

fn cell(cell: &Cell) -> String {
    let (text, _) = spell(cell);
    match cell {
        Cell::Name { lead, remark, .. } => format!(
            "{}{} {}",
            lead.replace(' ', "\u{2003}"),
            code(&text),
            escape(remark)
        )
        .trim_end_matches(' ')
        .to_owned(),
        Cell::Location(_) | Cell::Code(..) => code(&text),
        _ if cell.is_number() => text.replace('~', "\\~").replace('<', "&lt;"),
        _ => escape(&text),
    }
}

/// Longer than any run of backticks in `text`.
fn backticks(text: &str, least: usize) -> String {
    let longest = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    // A backslash cannot be escaped in a code span, and before a `|` it would end the cell.
    if text.trim().is_empty() || text.contains("\\|") {
        return escape(text);
    }
    let (fence, pad) = (
        backticks(text, 1),
        if text.contains('`') { " " } else { "" },
    );
    format!("{fence}{pad}{}{pad}{fence}", text.replace('|', "\\|"))
}

/// Also disarms what a forge would turn into a mention, a reference or a link.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let text = printable::line(text);
    for (at, character) in text.char_indices() {
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' => escaped.push_str("@<!---->"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => {
                escaped.extend(['\\', character])
            }
            ':' if text[at..].starts_with("://") => escaped.push_str("\\:"),
            '-' | '+' | '=' if at == 0 => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        assert_eq!(code("a|`b`"), "`` a\\|`b` ``");
        assert_eq!(code("a\\|<b>"), "a\\\\\\|&lt;b&gt;");
        assert_eq!(escape("[x](http://y)"), "\\[x\\](http\\://y)");
    }
}
