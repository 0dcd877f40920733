//! The listing of each function in a table.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::columns::Measures;
use super::document::{Block, Document, Role, Table, separated};
use super::listing::{Lister, Listing};
use super::location::Location;
use crate::analysis::attribution::{Code, Viewpoint};
use crate::analysis::groups::Label;
use crate::analysis::line_costs::{self, Lines};
use crate::analysis::{Analysis, FunctionId, Place};
use crate::source::finder::Sources;

/// A line is shown from this share of its function's cost.
const FUNCTION_LINE_PERCENT: i128 = 1;
const FUNCTION_CONTEXT: u32 = 2;

/// The source of one row of a report.
#[derive(Serialize)]
pub struct FunctionSource {
    name: String,
    #[serde(flatten)]
    location: Location,
    pub listings: Vec<Listing>,
    /// An earlier row whose listing holds this one's lines, with their cost in both.
    listed_under: Option<String>,
}

/// One for each label. With `merge`, rows whose lines overlap share the listing of the first.
pub fn function_sources(
    analysis: &Analysis,
    sources: &Sources,
    labels: &[&Label],
    measures: &Measures,
    merge: bool,
) -> Vec<FunctionSource> {
    let lister = Lister::new(analysis, sources, measures, FUNCTION_CONTEXT);
    let viewpoint = Viewpoint::new(analysis, analysis.profile.has_frames());
    let rows = || labels.iter().enumerate();
    let real: HashMap<FunctionId, usize> = rows()
        .filter_map(|(row, label)| Some((label.function?, row)))
        .collect();
    let inlined: HashMap<&str, usize> = rows()
        .filter(|(_, label)| label.function.is_none())
        .map(|(row, label)| (label.name.as_ref(), row))
        .collect();
    let row_of = |code: Code| inlined.get(code.name).or(real.get(&code.host)).copied();
    let wanted = |lines: &Lines, label: &Label| -> Vec<Place> {
        let floor = lines.values().map(|line| lister.weight(line)).sum::<i128>()
            * FUNCTION_LINE_PERCENT
            / 100;
        let hot = lines
            .iter()
            .filter(|(_, line)| lister.weight(line) > floor)
            .map(|(place, _)| *place);
        hot.chain(
            label
                .place(analysis)
                .filter(|place| place.line > 0 && sources.get(place.file).is_some()),
        )
        .collect()
    };

    let mut sets = line_costs::collect(analysis, &viewpoint, |_, code| row_of(code));
    let mut places: Vec<Vec<Place>> = rows()
        .map(|(row, label)| {
            sets.get(&row)
                .map_or_else(Vec::new, |lines| wanted(lines, label))
        })
        .collect();
    let mut owners: Vec<usize> = (0..labels.len()).collect();
    if merge {
        // Only a function's own file counts: any two may inline the same line of std.
        let mut listed_by: HashMap<Place, usize> = HashMap::default();
        for (row, label) in rows() {
            let home = label
                .place(analysis)
                .map(|place| place.file)
                .filter(|&file| sources.get(file).is_some());
            let own = places[row]
                .iter()
                .filter(|place| Some(place.file) == home && place.line > 0);
            let around = |&Place { file, line }: &Place| {
                (line.saturating_sub(FUNCTION_CONTEXT)..=line.saturating_add(FUNCTION_CONTEXT))
                    .map(move |line| Place { file, line })
            };
            let span: HashSet<Place> = own.flat_map(around).collect();
            owners[row] = span
                .iter()
                .filter_map(|place| listed_by.get(place))
                .copied()
                .min()
                .unwrap_or(row);
            listed_by.extend(span.into_iter().map(|place| (place, owners[row])));
            let moved = std::mem::take(&mut places[row]);
            places[owners[row]].extend(moved);
        }
        sets = line_costs::collect(analysis, &viewpoint, |_, code| {
            row_of(code).map(|row| owners[row])
        });
    }
    let source = |(row, label): (usize, &&Label)| FunctionSource {
        name: label.name.clone().into_owned(),
        location: Location::new(analysis, label.place(analysis)),
        listings: sets.get(&row).map_or_else(Vec::new, |lines| {
            lister.list(lines, places[row].iter().copied())
        }),
        listed_under: (owners[row] != row).then(|| labels[owners[row]].name.clone().into_owned()),
    };
    rows().map(source).collect()
}

impl FunctionSource {
    pub fn lay_out(&self, document: &mut Document, measures: &Measures) {
        document.push(Block::Heading(self.name.clone()));
        let (found, missing): (Vec<&Listing>, Vec<&Listing>) =
            self.listings.iter().partition(|listing| listing.found);
        let state = match &self.listed_under {
            Some(other) => format!(", listed above under {other}"),
            None if found.is_empty() => " (source not found)".to_owned(),
            None => String::new(),
        };
        document.note(format!("{}{state}", self.location));
        for listing in &found {
            let with_callees = listing.lines.iter().any(|line| line.callees.is_some());
            let table = listing.table(measures, with_callees);
            let is_named_above =
                self.location.file.as_ref() == Some(&listing.file) && found.len() == 1;
            document.push(Block::Table(Table {
                role: Role::AsideListing,
                caption: table.caption.filter(|_| !is_named_above),
                ..table
            }));
        }
        if !found.is_empty() && !missing.is_empty() {
            let lines = missing.iter().flat_map(|listing| {
                listing
                    .lines
                    .iter()
                    .filter_map(|line| line.own.as_ref())
                    .chain([&listing.omitted.own])
            });
            let cost = separated(
                lines
                    .map(|costs| i128::from(costs[measures.sort]))
                    .sum::<i128>(),
            );
            let files: Vec<&str> = missing
                .iter()
                .map(|listing| listing.file.as_str())
                .collect();
            document.note(format!(
                "{cost} {} more in source that was not found: {}",
                measures.ranking().name,
                files.join(", ")
            ));
        }
    }
}
