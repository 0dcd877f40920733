//! `report`: the totals, the costliest rows, and the user's hottest lines.

use serde::Serialize;

use super::function_source::{self, FunctionSourceJson};
use super::top_table::{self, line_text};
use crate::analysis::groups::{By, Group};
use crate::analysis::heap::blocks::Blocks;
use crate::layout::json::{BlocksJson, CostsJson, HeadJson, OmittedJson};
use crate::layout::{Document, Layout, NameAndPlace, totals};
use crate::query::top::Top;

#[derive(Serialize)]
struct TopJson<'a> {
    #[serde(flatten)]
    head: HeadJson<'a>,
    by: By,
    rows: Vec<RowJson<'a>>,
    omitted: OmittedJson<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hot_lines: Vec<RowJson<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sources: Vec<FunctionSourceJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    complete_stacks: Option<f64>,
}

#[derive(Serialize)]
struct RowJson<'a> {
    #[serde(flatten)]
    subject: NameAndPlace<'a>,
    #[serde(rename = "self")]
    own: CostsJson<'a>,
    inclusive: Option<CostsJson<'a>>,
    calls: Option<i64>,
    estimated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    #[serde(flatten)]
    blocks: Option<BlocksJson>,
}

impl Layout for Top<'_> {
    const NAME: &'static str = "report";

    fn json(&self) -> impl Serialize {
        let omitted = &self.groups.omitted;
        let sources = self.sources.iter();
        TopJson {
            head: HeadJson::new(&self.measures),
            by: self.options.rows_by(),
            rows: rows_json(self, &self.groups.rows),
            omitted: OmittedJson::new(&self.measures, omitted.rows, &omitted.sum.own),
            hot_lines: rows_json(self, &self.hot_lines),
            sources: sources
                .map(|source| FunctionSourceJson::new(self.analysis, &self.measures, source))
                .collect(),
            complete_stacks: self.complete_stacks,
        }
    }

    fn lay_out(&self, document: &mut Document) {
        let profile = &self.analysis.profile;
        totals::lay_out(profile, document);
        if let Some(share) = self.complete_stacks {
            let event = &self.measures.sort.name;
            document.note(format!("{share:.1}% of {event} has a complete stack."));
        }
        if let Some(caveat) = &self.calls_caveat {
            document.note(format!("The {caveat}."));
        }
        if profile.is_empty() {
            return;
        }

        document.table(top_table::groups(self));
        if !self.hot_lines.is_empty() {
            document.table(top_table::hot_lines(self));
            document.note(explain_hint(self));
        }
        if !self.sources.is_empty() {
            document.heading("Source");
        }
        for source in &self.sources {
            function_source::lay_out(self.analysis, &self.measures, source, document);
        }
    }
}

fn explain_hint(top: &Top) -> String {
    let place = top
        .analysis
        .location(top.hot_lines[0].key.place(top.analysis));
    let mut command = format!("cargo profiler explain {place}");
    if top.options.events.sort.is_some() {
        command += &format!(" --sort {}", top.measures.sort.name);
    }
    format!("`{command}` says why the first costs so much.")
}

fn rows_json<'a>(top: &'a Top, groups: &'a [Group]) -> Vec<RowJson<'a>> {
    let rows = groups.iter().map(|group| RowJson {
        subject: NameAndPlace::new(top.analysis, &group.key),
        own: CostsJson::new(&top.measures, &group.figures.own),
        inclusive: CostsJson::optional(&top.measures, &group.figures.inclusive),
        calls: group.figures.calls,
        estimated: group.figures.has_estimate(),
        source: line_text(top, &group.key),
        blocks: Blocks::of(&top.analysis.profile, &group.figures.own).map(BlocksJson::new),
    });
    rows.collect()
}
