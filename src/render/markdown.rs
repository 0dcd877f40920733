//! A document as GitHub-flavoured Markdown.

use super::cell::spell;
use super::{printable, text};
use crate::layout::{Block, Cell, Document, Reader, Role, Table, Total};

/// Markdown drops ordinary spaces at the start of a cell, and a tree needs its indentation.
const EM_SPACE: &str = "\u{2003}";

/// GitHub refuses a comment of more than 65,536 characters. This leaves room to say what was cut.
const COMMENT_BYTES: usize = 65_000;

pub fn render(document: &Document) -> String {
    let mut blocks = Vec::from_iter(title(document));
    blocks.extend(document.blocks.iter().map(block));
    blocks.retain(|text| !text.is_empty());
    let whole = blocks.join("\n");
    if document.is_comment && whole.len() > COMMENT_BYTES {
        return render_shortened(document);
    }
    whole
}

/// Gives each kind of block a share of the room, so that no kind can crowd the others out.
fn render_shortened(document: &Document) -> String {
    let mut room_for_warnings = COMMENT_BYTES / 8;
    let mut room_for_breaches = COMMENT_BYTES / 8;
    let mut room_for_others = COMMENT_BYTES / 4;
    let mut room_for_tables = COMMENT_BYTES / 2;

    let mut blocks = Vec::from_iter(title(document));
    let mut is_after_cut = false;
    for each in &document.blocks {
        // Such a table explains the block before it.
        if is_after_cut
            && let Block::Table(table) = each
            && table.role == Role::Aside
            && table.caption.is_none()
        {
            continue;
        }
        let (text, room) = match each {
            Block::Table(table) if table.role == Role::Main => {
                (important_rows(table, room_for_tables), &mut room_for_tables)
            }
            Block::Warning(_) => (block(each), &mut room_for_warnings),
            Block::Breach(_) => (block(each), &mut room_for_breaches),
            _ => (block(each), &mut room_for_others),
        };
        is_after_cut = text.len() >= *room;
        if !is_after_cut {
            *room -= text.len() + 1;
            blocks.push(text);
        }
    }
    let note = "*Shortened to fit a comment: some rows and notes are left out, the least important \
                first. `--format text` shows everything.*\n";
    blocks.push(note.to_owned());
    blocks.join("\n")
}

/// As many of a table's most important rows as take less than `room`.
fn important_rows(table: &Table, room: usize) -> String {
    let whole = grid(table);
    let lines: Vec<&str> = whole.split_inclusive('\n').collect();
    let (head, rows) = lines.split_at(lines.len().min(2));
    let mut text = head.concat();
    for index in table.by_importance() {
        if let Some(row) = rows.get(index)
            && text.len() + row.len() < room
        {
            text += row;
        }
    }
    text
}

fn title(document: &Document) -> Option<String> {
    Some(format!("### {}\n", escape(document.title.as_ref()?)))
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) => format!("### {}\n", escape(text)),
        Block::Prose(text) | Block::Note(text) => format!("{}\n", escape(text)),
        Block::Names(label, names) => format!("{label}: {}\n", name_list(names)),
        Block::Verdict(text, _) => format!("**{}**\n", escape(text)),
        Block::Warning(text) => format!("> **Warning:** {}\n", escape(text)),
        Block::Breach(text) => format!("> **Limit exceeded:** {}\n", escape(text)),
        Block::Finding {
            share,
            kind,
            location,
            source,
            sentences,
        } => {
            let mut texts = vec![location.clone()];
            texts.extend((!source.is_empty()).then(|| source.clone()));
            format!(
                "- **{} {kind}** {}  \n  {}\n",
                escape(share),
                name_list(&texts),
                escape(sentences)
            )
        }
        Block::Totals(paragraphs) => totals(paragraphs),
        Block::Table(table) => captioned(table),
    }
}

fn name_list(names: &[String]) -> String {
    let spans: Vec<String> = names
        .iter()
        .map(|name| code(&printable::line(name)))
        .collect();
    spans.join(", ")
}

fn totals(paragraphs: &[Vec<Total>]) -> String {
    let totals: Vec<&Total> = paragraphs.iter().flatten().collect();
    let mut table = Table::of(&totals);
    table.column("", |total| Cell::text(Some(&total.label)));
    table.column("Count", |total| total.value.clone());
    if totals.iter().any(|total| !total.remark.is_empty()) {
        table.column("", |total| Cell::text(Some(&total.remark)));
    }
    grid(&table.finish())
}

fn captioned(table: &Table) -> String {
    let body = match table.role {
        Role::Main | Role::Aside => grid(table),
        Role::Listing | Role::AsideListing => code_block(table),
    };
    match &table.caption {
        Some(caption) => format!("**{}**\n\n{body}", escape(caption)),
        None => body,
    }
}

/// Source code keeps its spacing only in a code block.
fn code_block(table: &Table) -> String {
    let listing = text::plain_table(table);
    let fence = fence_for(&listing, 3);
    format!("{fence}text\n{listing}{fence}\n")
}

fn grid(table: &Table) -> String {
    let columns = table.visible(Reader::Person);
    if columns.is_empty() {
        return String::new();
    }
    let mut titles = Vec::new();
    let mut alignments = Vec::new();
    for &column in &columns {
        titles.push(escape(&table.columns[column].title));
        let has_numbers = table.rows.iter().any(|row| row[column].is_number());
        alignments.push(if has_numbers { "--:" } else { ":--" }.to_owned());
    }
    let mut text = grid_line(&titles) + &grid_line(&alignments);
    for row in &table.rows {
        let cells: Vec<String> = columns.iter().map(|&column| cell(&row[column])).collect();
        text += &grid_line(&cells);
    }
    text
}

fn grid_line(cells: &[String]) -> String {
    format!("| {} |\n", cells.join(" | "))
}

fn cell(cell: &Cell) -> String {
    let (text, _) = spell(cell);
    match cell {
        Cell::Name { lead, remark, .. } => {
            let lead = lead.replace(' ', EM_SPACE);
            let name = format!("{lead}{} {}", code(&text), escape(remark));
            name.trim_end_matches(' ').to_owned()
        }
        Cell::Location(_) | Cell::Code(..) => code(&text),
        _ if cell.is_number() => text.replace('~', "\\~").replace('<', "&lt;"),
        _ => escape(&text),
    }
}

/// At least `shortest` backticks, and more than any run of them in `text`.
fn fence_for(text: &str, shortest: usize) -> String {
    let runs = text.split(|character| character != '`');
    let longest_run = runs.map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest_run + 1))
}

/// `text` as a code span that is safe in a table.
fn code(text: &str) -> String {
    // A backslash cannot be escaped in a code span, and before a `|` it would end the cell.
    if text.trim().is_empty() || text.contains("\\|") {
        return escape(text);
    }
    let fence = fence_for(text, 1);
    let pad = if text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", text.replace('|', "\\|"))
}

/// Escapes Markdown, and also what GitHub would turn into a mention, a reference or a link.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let text = printable::line(text);
    for (offset, character) in text.char_indices() {
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' => escaped.push_str("@<!---->"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => {
                escaped.extend(['\\', character])
            }
            ':' if text[offset..].starts_with("://") => escaped.push_str("\\:"),
            '-' | '+' | '=' if offset == 0 => escaped.extend(['\\', character]),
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

    #[test]
    fn a_comment_keeps_its_most_important_rows_within_the_limit() {
        let numbers: Vec<usize> = (0..5000).collect();
        let mut table = Table::of(&numbers);
        table.column("Name", |number| {
            Cell::name(&format!("benchmark {number}"), None)
        });
        let mut table = table.finish();
        table.most_important = numbers.iter().rev().copied().collect();

        let mut document = Document {
            is_comment: true,
            ..Document::default()
        };
        document.table(table);
        for number in numbers {
            document.push(Block::Warning(format!("warning {number}")));
            document.push(Block::Breach(format!("breach {number}")));
            document.note(format!("note {number}"));
        }
        let text = render(&document);
        assert!(text.len() < 65_536, "{}", text.len());
        for kept in [
            "`benchmark 4999`",
            "warning 0",
            "breach 0",
            "note 0",
            "Shortened",
        ] {
            assert!(text.contains(kept), "{kept}");
        }
    }
}
