//! `annotate`: a listing for each file.

use serde::Serialize;

use super::diff::ChangeJson;
use super::listing::{self, LineJson};
use crate::layout::json::{HeadJson, OmittedJson};
use crate::layout::{Document, Layout, totals};
use crate::notation::{counted, percent};
use crate::query::source::annotate::Annotated;

#[derive(Serialize)]
struct AnnotatedJson<'a> {
    #[serde(flatten)]
    head: HeadJson<'a>,
    rows: Vec<RowJson<'a>>,
    omitted: OmittedJson<'a>,
}

#[derive(Serialize)]
struct RowJson<'a> {
    file: &'a str,
    #[serde(flatten)]
    line: LineJson<'a>,
    /// With a baseline: the line's cost with its callees, before and after.
    #[serde(flatten)]
    change: Option<ChangeJson<'a>>,
}

impl Layout for Annotated<'_> {
    const NAME: &'static str = "annotate";

    fn json(&self) -> impl Serialize {
        let lines = self.listings.iter().flat_map(|listing| &listing.lines);
        let rows = lines.map(|line| RowJson {
            file: self.analysis.paths.short(line.place.file),
            line: LineJson::new(self.analysis, &self.measures, line),
            change: self.changes.as_ref().map(|changes| {
                let change = changes.by_place.get(&line.place).cloned();
                ChangeJson::new(&changes.events, &change.unwrap_or_default())
            }),
        });
        AnnotatedJson {
            head: HeadJson::new(&self.measures),
            rows: rows.collect(),
            omitted: OmittedJson::new(&self.measures, self.omitted.rows, &self.omitted.sum),
        }
    }

    fn lay_out(&self, document: &mut Document) {
        let Self {
            analysis, measures, ..
        } = self;
        totals::lay_out(&analysis.profile, document);
        let has_calls = analysis.profile.has_calls();
        let changes = self.changes.as_ref();
        for each in &self.listings {
            document.table(listing::table(analysis, measures, each, has_calls, changes));
        }

        if let Some(changes) = changes {
            document.note("A change is that of the line with its callees.");
            if changes.gone.rows > 0 {
                let cost = changes.gone.sum.of(&changes.events[0].old);
                document.note(format!(
                    "{} were on {} that the baseline alone has.",
                    cost.with_event(&measures.sort),
                    counted(changes.gone.rows, "line")
                ));
            }
        }
        if self.in_other_files.rows > 0 {
            let cost = self.in_other_files.sum.of(&measures.sort);
            document.note(format!(
                "{} ({:.1}%) on {} of other files.",
                cost.with_event(&measures.sort),
                percent(cost.value, measures.sort_total()).unwrap_or(0.0),
                counted(self.in_other_files.rows, "line")
            ));
        }
        if self.listings.iter().any(|listing| !listing.is_found) {
            document.note(
                "For source that was not found, name its folder with `-I DIR`; \
                 `rustup component add rust-src` brings std's.",
            );
        }
    }
}
