//! `annotate --asm`: for each function, its instructions under the lines that they came from.

use std::borrow::Cow;

use serde::Serialize;

use crate::analysis::code::assembly::{Disassembled, label_name};
use crate::analysis::{Analysis, Costs, Place};
use crate::layout::json::{CostsJson, HeadJson, OmittedJson};
use crate::layout::{
    Cell, Document, Layout, Link, NameAndPlace, Reader, Role, Table, Tone, totals,
};
use crate::notation::counted;
use crate::query::measures::Measures;
use crate::query::source::assembly::{BodyListing, Disassembly, Entry, Fold};
use crate::source::paths::file_name;

/// A fold names this many of the labels in it.
const MOST_FOLDED_LABELS: usize = 4;
/// Instructions stand this far in from the source and from their labels.
const INDENT: usize = 7;

#[derive(Serialize)]
struct DisassemblyJson<'a> {
    #[serde(flatten)]
    head: HeadJson<'a>,
    rows: Vec<BodyJson<'a>>,
    omitted: OmittedJson<'a>,
}

#[derive(Serialize)]
struct BodyJson<'a> {
    #[serde(flatten)]
    subject: NameAndPlace<'a>,
    instructions: Vec<InstructionJson<'a>>,
    omitted: OmittedJson<'a>,
}

#[derive(Serialize)]
struct InstructionJson<'a> {
    address: u64,
    label: Option<String>,
    text: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    inlined: Option<Cow<'a, str>>,
    #[serde(rename = "self")]
    own: CostsJson<'a>,
    callees: Option<CostsJson<'a>>,
    estimated: bool,
}

impl Layout for Disassembly<'_> {
    const NAME: &'static str = "assembly";

    fn json(&self) -> impl Serialize {
        let rows = self.listings.iter().map(|listing| body_json(self, listing));
        DisassemblyJson {
            head: HeadJson::new(&self.measures),
            rows: rows.collect(),
            omitted: OmittedJson::new(&self.measures, self.omitted.rows, &self.omitted.sum),
        }
    }

    fn lay_out(&self, document: &mut Document) {
        totals::lay_out(&self.analysis.profile, document);
        for listing in &self.listings {
            document.table(table(self.analysis, &self.measures, listing));
        }
        if self.omitted.rows > 0 {
            document.note(format!(
                "{} {} in {} of the executable.",
                self.omitted.sum.of(&self.measures.sort),
                self.measures.sort.name,
                counted(self.omitted.rows, "more function")
            ));
        }
        if self.listings.iter().any(|listing| listing.folded.rows > 0) {
            document.note("`--threshold 0` unfolds cold instructions.");
        }
    }
}

fn body_json<'a>(disassembly: &'a Disassembly, listing: &'a BodyListing) -> BodyJson<'a> {
    let Disassembly {
        analysis, measures, ..
    } = disassembly;
    let mut instructions = Vec::new();
    for entry in &listing.entries {
        let Entry::Instruction(instruction) = entry else {
            continue;
        };
        let callees = instruction.callees.as_ref();
        instructions.push(InstructionJson {
            address: instruction.address,
            label: instruction.label.map(label_name),
            text: &instruction.text,
            file: analysis.paths.known(instruction.place.file),
            line: instruction.place.known_line(),
            inlined: instruction.inlined.and_then(|part| part.label(analysis)),
            own: CostsJson::new(measures, &instruction.own),
            callees: CostsJson::optional(measures, &instruction.callees),
            estimated: callees.is_some_and(|costs| costs.estimated),
        });
    }
    BodyJson {
        subject: NameAndPlace::of_function(analysis, listing.function),
        instructions,
        omitted: OmittedJson::new(measures, listing.folded.rows, &listing.folded.sum),
    }
}

/// An entry of a listing as people read it.
pub struct Spelled<'a> {
    pub place: Option<Place>,
    pub own: Option<&'a Costs>,
    pub callees: Option<&'a Costs>,
    pub code: String,
    pub tone: Tone,
    /// The inlined function that it came from, and what else there is to say.
    pub remark: String,
}

pub fn spell<'a>(analysis: &Analysis, entry: &'a Entry) -> Spelled<'a> {
    let mut spelled = Spelled {
        place: None,
        own: None,
        callees: None,
        code: String::new(),
        tone: Tone::Faint,
        remark: String::new(),
    };
    match entry {
        Entry::Source(place, text) => {
            let file = file_name(analysis.paths.short(place.file));
            let text = text.as_deref().unwrap_or_default();
            spelled.code = format!("{file}:{}  {text}", place.line);
            spelled.place = Some(*place);
            spelled.tone = Tone::Warm;
        }
        Entry::Instruction(instruction) => {
            let label = instruction.label.map(|number| label_name(number) + ":");
            spelled.code = format!("{:INDENT$}{}", label.unwrap_or_default(), instruction.text);
            spelled.place = instruction.place.has_line().then_some(instruction.place);
            spelled.own = Some(&instruction.own);
            spelled.callees = instruction.callees.as_ref();
            spelled.tone = Tone::Plain;
            spelled.remark = remark(analysis, instruction);
        }
        Entry::Folded(fold) => {
            spelled.code = format!("{:INDENT$}⋮ {}", "", describe_fold(fold));
            spelled.own = Some(&fold.instructions.sum);
        }
        Entry::NeverRan => spelled.code = format!("{:INDENT$}⋮ never ran", ""),
    }
    spelled
}

fn remark(analysis: &Analysis, instruction: &Disassembled) -> String {
    let mut remarks = Vec::new();
    remarks.extend(instruction.inlined.and_then(|part| part.label(analysis)));
    if instruction.is_bounds_check {
        remarks.push("bounds check".into());
    } else if instruction.is_never_taken {
        remarks.push("never taken".into());
    }
    remarks.join(", ")
}

fn describe_fold(fold: &Fold) -> String {
    let noun = if fold.has_others {
        "other instruction"
    } else {
        "cold instruction"
    };
    let mut text = counted(fold.instructions.rows, noun);
    if !fold.labels.is_empty() {
        let labels: Vec<String> = fold.labels.iter().copied().map(label_name).collect();
        text += &match &labels[..] {
            [first, .., last] if labels.len() > MOST_FOLDED_LABELS => {
                format!(", with {first} to {last}")
            }
            _ => format!(", with {}", labels.join(" ")),
        };
    }
    text
}

pub fn table(analysis: &Analysis, measures: &Measures, listing: &BodyListing) -> Table {
    let subject = NameAndPlace::of_function(analysis, listing.function);
    let entries = listing.entries.iter();
    let rows: Vec<Spelled> = entries.map(|entry| spell(analysis, entry)).collect();
    let mut table = Table::of(&rows);
    table.link(|row| row.place.map(Link::Line));
    table.for_programs("Function", |_| Cell::text(Some(&subject.name)));
    for measure in measures.shown() {
        table.cost_and_share(measure, measures.total(measure), "Self", |row| {
            row.own.map(|costs| costs.of(measure))
        });
        let callees = table.keyed("Callees", &format!("Callees {}", measure.name), |row| {
            Cell::count(row.callees.map(|costs| costs.of(measure)))
        });
        if rows.iter().all(|row| row.callees.is_none()) {
            callees.only_for(Reader::Program);
        }
    }
    table.column("Code", |row| Cell::Code(row.code.clone(), row.tone));
    table.column("Inlined from", |row| {
        Cell::Code(row.remark.clone(), Tone::Faint)
    });
    table.finish_as(Role::Listing, subject.label.clone())
}
