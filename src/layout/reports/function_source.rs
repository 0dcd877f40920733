//! The source of one function, as `report --source` appends it.

use std::borrow::Cow;

use serde::Serialize;

use super::listing::{self, LineJson};
use crate::analysis::{Analysis, Location};
use crate::layout::json::OmittedJson;
use crate::layout::{Document, NameAndPlace, Role};
use crate::query::measures::Measures;
use crate::query::source::functions::FunctionSource;
use crate::query::source::listing::Listing;

#[derive(Serialize)]
pub struct FunctionSourceJson<'a> {
    name: Cow<'a, str>,
    label: Cow<'a, str>,
    #[serde(flatten)]
    location: Location<'a>,
    listings: Vec<ListingJson<'a>>,
    listed_under: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
struct ListingJson<'a> {
    file: &'a str,
    found: bool,
    lines: Vec<LineJson<'a>>,
    omitted: OmittedJson<'a>,
}

impl<'a> FunctionSourceJson<'a> {
    pub fn new(analysis: &'a Analysis, measures: &'a Measures, source: &'a FunctionSource) -> Self {
        let listings = source.listings.iter().map(|listing| ListingJson {
            file: analysis.paths.short(listing.file),
            found: listing.is_found,
            lines: listing
                .lines
                .iter()
                .map(|line| LineJson::new(analysis, measures, line))
                .collect(),
            omitted: OmittedJson::new(measures, listing.omitted.rows, &listing.omitted.sum),
        });
        let subject = NameAndPlace::new(analysis, &source.function);
        let owner = source.listed_under.as_ref();
        Self {
            name: subject.name,
            label: subject.label,
            location: subject.location,
            listings: listings.collect(),
            listed_under: owner.map(|owner| owner.name(analysis)),
        }
    }
}

pub fn lay_out(
    analysis: &Analysis,
    measures: &Measures,
    source: &FunctionSource,
    document: &mut Document,
) {
    let NameAndPlace {
        label, location, ..
    } = NameAndPlace::new(analysis, &source.function);
    let (found, missing): (Vec<&Listing>, Vec<&Listing>) =
        source.listings.iter().partition(|listing| listing.is_found);

    document.heading(label);
    document.note(match &source.listed_under {
        Some(owner) => format!("{location}, listed above under {}", owner.label(analysis)),
        None if found.is_empty() => format!("{location} (source not found)"),
        None => location.to_string(),
    });

    for each in &found {
        let with_callees = each.lines.iter().any(|line| line.callees.is_some());
        let mut table = listing::table(analysis, measures, each, with_callees, None);
        table.role = Role::AsideListing;
        // The note above has named the function's own file already.
        if found.len() == 1 && location.file == Some(analysis.paths.short(each.file)) {
            table.caption = None;
        }
        document.table(table);
    }

    if !found.is_empty() && !missing.is_empty() {
        let files: Vec<&str> = missing
            .iter()
            .map(|each| analysis.paths.short(each.file))
            .collect();
        let cost = source.cost_without_source().of(&measures.sort);
        document.note(format!(
            "{} more in source that was not found: {}",
            cost.with_event(&measures.sort),
            files.join(", ")
        ));
    }
}
