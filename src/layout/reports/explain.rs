//! `explain`: the parts of a line or a function, and what its instructions did.

use std::borrow::Cow;

use serde::Serialize;

use crate::analysis::breakdown::{CodeRegion, CostPart, Facts, Inside};
use crate::analysis::groups::Key;
use crate::analysis::heap::blocks::Blocks;
use crate::analysis::{Analysis, Figure, Location};
use crate::layout::json::{self, BlocksJson, HeadJson};
use crate::layout::subject::library;
use crate::layout::table::more_rows;
use crate::layout::{Block, Cell, Document, Layout, Link, NameAndPlace, Role, Table, Tone};
use crate::notation::{counted, percent};
use crate::profile::Measure;
use crate::query::advice::AdviceRow;
use crate::query::explain::{Explanation, PartRow};
use crate::query::ranked::Omitted;

#[derive(Serialize)]
struct ExplanationJson<'a> {
    #[serde(flatten)]
    head: HeadJson<'a>,
    event: &'a str,
    #[serde(flatten)]
    subject: NameAndPlace<'a>,
    source: Option<&'a str>,
    cost: i64,
    estimated: bool,
    facts: FactsJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<BlocksJson>,
    rows: Vec<RowJson<'a>>,
    omitted: OmittedJson,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inside: Vec<PieceJson<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    advice: &'a [AdviceRow],
}

#[derive(Serialize)]
struct PieceJson<'a> {
    label: Cow<'a, str>,
    within: Option<Cow<'a, str>>,
    cost: i64,
    estimated: bool,
}

#[derive(Serialize)]
struct FactsJson {
    bounds_checks: Option<i64>,
    divisions: Option<i64>,
    vector_instructions: Option<i64>,
    atomics: Option<i64>,
    allocations: Option<i64>,
}

#[derive(Serialize)]
struct RowJson<'a> {
    name: &'a str,
    label: Cow<'a, str>,
    kind: &'static str,
    cost: i64,
    calls: Option<i64>,
    inclusive: Option<i64>,
    estimated: bool,
}

#[derive(Serialize)]
struct OmittedJson {
    rows: usize,
    cost: i64,
}

impl Layout for Explanation<'_> {
    const NAME: &'static str = "explain";

    fn json(&self) -> impl Serialize {
        let event = &self.measures.sort;
        let mut rows: Vec<&PartRow> = self.parts.shown.iter().collect();
        let mut omitted = Omitted::default();
        if self.is_cut {
            omitted = self.sum_of_rest();
        } else {
            rows.extend(&self.parts.rest);
        }
        let label = |part| part_label(self.analysis, self.subject, part);
        let pieces = self.inside.iter().flat_map(|inside| &inside.pieces);
        let pieces = pieces.map(|piece| PieceJson {
            label: label(piece.part),
            within: piece.within.map(label),
            cost: piece.cost.value,
            estimated: piece.cost.estimated,
        });
        ExplanationJson {
            head: HeadJson::new(&self.measures),
            event: &event.name,
            subject: subject(self),
            source: self.source.as_deref(),
            cost: self.cost.of(event).value,
            estimated: self.cost.estimated,
            facts: facts_json(self.facts),
            blocks: self.facts.blocks.map(BlocksJson::new),
            rows: rows.into_iter().map(|row| row_json(self, row)).collect(),
            omitted: OmittedJson {
                rows: omitted.rows,
                cost: omitted.sum.cost.of(event).value,
            },
            inside: pieces.collect(),
            advice: &self.advice,
        }
    }

    fn lay_out(&self, document: &mut Document) {
        let subject = subject(self);
        let location = subject.place_text().unwrap_or_default();
        document.heading(match (self.subject, &self.source) {
            (CodeRegion::Line(_), Some(source)) => format!("{location}  {source}"),
            (CodeRegion::Line(_), None) => location,
            (CodeRegion::Instances(_), _) => format!("{}  wherever it was inlined", subject.label),
            _ => format!("{}  {location}", subject.label),
        });
        let event = &self.measures.sort;
        let cost = self.cost.of(event);
        let share = percent(cost.value, self.measures.sort_total()).unwrap_or(0.0);
        document.push(Block::Prose(format!(
            "{}, {share:.1}% of the run",
            cost.with_event(event)
        )));
        document.table(table(self));
        if let Some(inside) = &self.inside {
            document.table(inside_table(self, inside));
        }

        if let Some(sentences) = facts_in_words(self.facts) {
            document.push(Block::Prose(sentences));
        }
        if let Some(limit) = limit_of_facts(self.facts, &self.parts.shown) {
            document.note(limit);
        }
        if matches!(self.subject, CodeRegion::Instances(CostPart::InlinedStd(_))) {
            document.note("Code from outside std that was inlined into it is not counted.");
        }
        document
            .blocks
            .extend(self.advice.iter().map(super::advice::block));
    }
}

fn subject<'a>(explanation: &'a Explanation) -> NameAndPlace<'a> {
    let analysis = explanation.analysis;
    if let Some(key) = &explanation.key {
        return NameAndPlace::new(analysis, key);
    }
    let mut label = Cow::default();
    if let CodeRegion::Instances(part) = explanation.subject {
        label = part_label(analysis, explanation.subject, part);
    }
    NameAndPlace {
        name: label.clone(),
        label,
        location: Location::default(),
        object: None,
    }
}

fn facts_json(facts: Facts) -> FactsJson {
    let counts = facts.instructions;
    let exact_allocations = facts.allocations.filter(|count| !count.estimated);
    FactsJson {
        bounds_checks: counts.map(|counts| counts.bounds_checks),
        divisions: counts.map(|counts| counts.divisions),
        vector_instructions: counts.map(|counts| counts.vector_instructions),
        atomics: counts.map(|counts| counts.atomics),
        allocations: exact_allocations.map(|count| count.value),
    }
}

fn row_json<'a>(explanation: &'a Explanation, row: &PartRow) -> RowJson<'a> {
    let Explanation {
        analysis, subject, ..
    } = *explanation;
    let event = &explanation.measures.sort;
    let call = row.figures.call.as_ref();
    RowJson {
        name: row.key.name(analysis).unwrap_or(own_code(subject)),
        label: part_label(analysis, subject, row.key),
        kind: kind(row.key),
        cost: row.figures.cost.of(event).value,
        calls: call.and_then(|call| json::calls(analysis, call)),
        inclusive: call
            .filter(|call| !call.inclusive.estimated)
            .map(|call| call.inclusive.of(event).value),
        estimated: row.figures.cost.estimated,
    }
}

fn kind(part: CostPart) -> &'static str {
    match part {
        CostPart::Own => "own",
        CostPart::Inlined(_) | CostPart::InlinedStd(_) | CostPart::InlinedFrom(_) => "inlined",
        CostPart::Call(_) => "call",
    }
}

fn own_code(subject: CodeRegion) -> &'static str {
    match subject {
        CodeRegion::Line(_) => "the line's own code",
        _ => "the function's own code",
    }
}

pub fn part_label(analysis: &Analysis, subject: CodeRegion, part: CostPart) -> Cow<'_, str> {
    part.label(analysis).unwrap_or(own_code(subject).into())
}

/// How a part comes to run, such as `inlined` or `3 calls`.
pub fn how_it_runs(
    analysis: &Analysis,
    subject: CodeRegion,
    row: &PartRow,
    event: &Measure,
) -> String {
    let (callee, call) = match (row.key, &row.figures.call) {
        (CostPart::Call(callee), Some(call)) => (callee, call),
        (CostPart::Call(_), None) => return "entering and leaving it".to_owned(),
        (CostPart::Own, _) => return String::new(),
        _ => return "inlined".to_owned(),
    };
    let Some(calls) = json::calls(analysis, call) else {
        return "called".to_owned();
    };
    if calls == 0 {
        return "already under way when counting began".to_owned();
    }
    let calls = counted(calls, "call");
    let in_all = call.inclusive.of(event);
    match subject {
        CodeRegion::Line(place) if analysis.place(callee) == place => {
            format!("{calls}, not inlined; its body is in the other rows")
        }
        _ if in_all.estimated => format!("{calls}, recursive"),
        // Valgrind's own call costs are off by an instruction or two.
        CodeRegion::Line(_)
            if !row.figures.cost.estimated
                && in_all.value - 2 > row.figures.cost.of(event).value =>
        {
            format!("{calls}; {in_all} with the code of yours that it runs")
        }
        _ => format!("{calls}, not inlined"),
    }
}

fn table(explanation: &Explanation) -> Table {
    let Explanation {
        analysis, subject, ..
    } = *explanation;
    let measures = &explanation.measures;
    let rest = explanation.sum_of_rest();
    // `None` is the sum of the parts that are left out.
    let mut rows: Vec<Option<&PartRow>> = explanation.parts.shown.iter().map(Some).collect();
    if rest.rows > 0 {
        rows.push(None);
    }

    let mut table = Table::of(&rows);
    table.link(|&row| match row?.key {
        CostPart::Call(callee) => Some(Link::function(callee)),
        CostPart::Inlined(name) => Some(Link::Inlined(name)),
        CostPart::Own | CostPart::InlinedStd(_) | CostPart::InlinedFrom(_) => None,
    });
    for measure in measures.shown() {
        let whole = explanation.cost.of(measure).value;
        table.cost_and_share(measure, whole, "Share", |row| {
            row.map_or(&rest.sum, |row| &row.figures).cost.of(measure)
        });
    }
    table.column("Part", |row| match row {
        Some(row) => part_cell(analysis, subject, row.key),
        None => Cell::faint(more_rows(rest.rows, "part")),
    });
    table.for_people("", |row| {
        let how = row.map(|row| how_it_runs(analysis, subject, row, &measures.sort));
        how.map_or(Cell::Empty, |how| Cell::Code(how, Tone::Faint))
    });
    table.for_programs("Kind", |row| Cell::text(row.map(|row| kind(row.key))));
    table.for_programs("Calls", |row| {
        let call = row.map_or(&rest.sum, |row| &row.figures).call.as_ref();
        Cell::exact(call.and_then(|call| json::calls(analysis, call)))
    });
    table.finish()
}

/// Its shares are of the subject's cost, as are those of the main table.
fn inside_table(explanation: &Explanation, inside: &Inside) -> Table {
    let Explanation {
        analysis, subject, ..
    } = *explanation;
    let label = |part| part_label(analysis, subject, part);
    let mut table = Table::of(&inside.pieces);
    let event = &explanation.measures.sort;
    let whole = explanation.cost.of(event).value;
    table.cost_and_share(event, whole, "Share", |piece| piece.cost);
    table.column("Part", |piece| part_cell(analysis, subject, piece.part));
    table.for_people("", |piece| {
        let how = match piece.within {
            Some(outer) if matches!(piece.part, CostPart::Call(_)) => {
                format!("called by {}", label(outer))
            }
            Some(outer) => format!("inlined into {}", label(outer)),
            None => "its own code".to_owned(),
        };
        Cell::Code(how, Tone::Faint)
    });
    let opened: Vec<Cow<str>> = inside.opened.iter().map(|&part| label(part)).collect();
    table.finish_as(Role::Aside, format!("Inside {}", opened.join(" → ")))
}

fn part_cell(analysis: &Analysis, subject: CodeRegion, part: CostPart) -> Cell {
    let name = part.name(analysis).unwrap_or(own_code(subject));
    let library = match part {
        CostPart::Call(callee) => library(analysis, &Key::Function(callee)),
        _ => None,
    };
    Cell::labelled(name, &part_label(analysis, subject, part), library)
}

/// Such as `123,000 bounds checks. No divisions.` What did happen comes first.
pub fn facts_in_words(facts: Facts) -> Option<String> {
    if let Some(blocks) = facts.blocks {
        return blocks_in_words(blocks);
    }
    let mut counts = Vec::new();
    if let Some(kinds) = facts.instructions {
        counts.extend([
            (Figure::exact(kinds.bounds_checks), "bounds check"),
            (Figure::exact(kinds.divisions), "division"),
            (
                Figure::exact(kinds.vector_instructions),
                "vector instruction",
            ),
            (Figure::exact(kinds.atomics), "atomic operation"),
        ]);
    }
    counts.extend(facts.allocations.map(|count| (count, "allocation")));
    if counts.is_empty() {
        return None;
    }
    counts.sort_by_key(|&(count, _)| count == Figure::exact(0));

    let sentences = counts.into_iter().map(|(count, noun)| match count.value {
        value if count.estimated => format!("~{}, by estimate.", counted(value, noun)),
        0 => format!("No {noun}s."),
        value => format!("{}.", counted(value, noun)),
    });
    Some(Vec::from_iter(sentences).join(" "))
}

fn blocks_in_words(blocks: Blocks) -> Option<String> {
    let count = counted(blocks.count, "block");
    let mut text = format!("{count}, of {} on average", blocks.average_size?);
    match blocks.remarks().as_str() {
        "" => text += ".",
        remarks => text += &format!(": {remarks}."),
    }
    if let (Some(at_peak), Some(at_end)) = (blocks.at_peak, blocks.at_end) {
        text += &format!(" In use: {at_peak} at the heap's peak, and {at_end} at the end.");
    }
    Some(text)
}

pub fn limit_of_facts(facts: Facts, parts: &[PartRow]) -> Option<&'static str> {
    let has_calls = parts.iter().any(|row| row.figures.call.is_some());
    (has_calls && facts.instructions.is_some())
        .then_some("Only allocations are counted inside the calls too.")
}
