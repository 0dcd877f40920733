//! `annotate`: the costliest source, with a cost on each line.

use foldhash::HashSet;
use serde::Serialize;

use super::columns::{Measures, Omitted};
use super::document::{Document, counted, percent, separated};
use super::listing::{ListedLine, Lister, Listing};
use super::shape::{Candidate, Shape};
use super::totals::Totals;
use super::{Body, Report, ReportError, attribution_warning, source_warnings, warnings};
use crate::analysis::attribution::{Code, Viewpoint};
use crate::analysis::line_costs::{self, LineCosts};
use crate::analysis::pattern::matching;
use crate::analysis::{Analysis, Place};
use crate::profile::{FileId, Site};
use crate::source::finder::Sources;

#[derive(Clone, Debug, Default)]
pub struct AnnotateOptions {
    pub function: Option<String>,
    pub file: Option<String>,
    pub context: u32,
}

#[derive(Serialize)]
pub struct Annotated {
    #[serde(flatten)]
    measures: Measures,
    #[serde(rename = "rows", serialize_with = "as_lines")]
    listings: Vec<Listing>,
    /// Every line in scope that has cost and is not in `rows`.
    omitted: Omitted,
    #[serde(skip)]
    in_other_files: Omitted,
    #[serde(skip)]
    totals: Totals,
    #[serde(skip)]
    has_calls: bool,
}

fn as_lines<S: serde::Serializer>(listings: &[Listing], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Row<'a> {
        file: &'a str,
        #[serde(flatten)]
        line: &'a ListedLine,
    }
    serializer.collect_seq(listings.iter().flat_map(|listing| {
        listing.lines.iter().map(|line| Row {
            file: &listing.file,
            line,
        })
    }))
}

pub fn report(
    analysis: &Analysis,
    sources: &Sources,
    shape: &Shape,
    options: &AnnotateOptions,
) -> Result<Report<Annotated>, ReportError> {
    let profile = analysis.profile;
    let measures = Measures::new(profile, shape)?;
    let viewpoint = Viewpoint::new(analysis, shape.mine || profile.has_frames());
    let functions = options
        .function
        .as_ref()
        .map(|pattern| function_names(analysis, pattern))
        .transpose()?;
    let files = options
        .file
        .as_ref()
        .map(|path| files(analysis, path))
        .transpose()?;
    let is_in_scope = |site: &Site, code: Code| {
        let is_named = |names: &HashSet<&str>| {
            names.contains(analysis.functions.name(code.host))
                || viewpoint.stack(site).any(|code| names.contains(code.name))
        };
        (!shape.mine || viewpoint.code(site).is_some())
            && shape.keeps(code.name)
            && files
                .as_ref()
                .is_none_or(|files| files.contains(&code.place.file))
            && functions.as_ref().is_none_or(is_named)
    };
    let mut sets = line_costs::collect(analysis, &viewpoint, |site, code| {
        is_in_scope(site, code).then_some(())
    });
    let lines = sets.remove(&()).unwrap_or_default();

    let lister = Lister::new(analysis, sources, &measures, options.context);
    let is_narrowed = functions.is_some() || files.is_some();
    let threshold = shape
        .threshold
        .or((is_narrowed && shape.rows.is_none()).then_some(0.0));
    let cut = Shape {
        threshold,
        rows: shape.rows,
        ..Shape::default()
    };
    let places: Vec<Place> = lines.keys().copied().collect();
    // A call from the runtime into `main` costs everything and says nothing.
    let weight = |place: &Place, line: &LineCosts| {
        let with_callees = is_narrowed || shape.inclusive || analysis.paths.is_users(place.file);
        if with_callees {
            lister.weight(line)
        } else {
            measures.ranking().of(line.own.view()).into()
        }
    };
    let candidates: Vec<Candidate> = lines
        .iter()
        .map(|(place, line)| Candidate::new(analysis.paths.short(place.file), weight(place, line)))
        .collect();
    let mut wanted: Vec<Place> = cut
        .select(&candidates, measures.total(), |at| places[at].line)
        .into_iter()
        .map(|at| places[at])
        .collect();
    if is_narrowed {
        let has_cost = |file: FileId, from: u32, to: u32| {
            lines
                .range(Place { file, line: from }..=Place { file, line: to })
                .next()
                .is_some()
        };
        let is_inside = |place: &&Place| {
            has_cost(place.file, 1, place.line.max(1)) && has_cost(place.file, place.line, u32::MAX)
        };
        wanted.extend(lister.never_ran.iter().filter(is_inside));
    }
    let listed_files: HashSet<FileId> = wanted.iter().map(|place| place.file).collect();
    let listings = lister.list(&lines, wanted);

    let listed: HashSet<(&str, u32)> = listings
        .iter()
        .flat_map(|listing| {
            listing
                .lines
                .iter()
                .map(|line| (listing.file.as_str(), line.line.unwrap_or(0)))
        })
        .collect();
    let rest = |is_left: &dyn Fn(&Place) -> bool| {
        lister.omitted(
            &lines
                .iter()
                .filter(|(place, _)| is_left(place))
                .map(|(_, line)| line)
                .collect::<Vec<_>>(),
        )
    };
    let omitted = rest(&|place| {
        !listed_files.contains(&place.file)
            || !listed.contains(&(analysis.paths.short(place.file), place.line))
    });
    let in_other_files = rest(&|place| !listed_files.contains(&place.file));

    let mut warnings = warnings(profile);
    warnings.extend(attribution_warning(analysis).filter(|_| shape.mine));
    warnings.extend(source_warnings(analysis, sources));
    let is_too_short = |listing: &&Listing| {
        listing.found
            && listing
                .lines
                .iter()
                .any(|line| line.line.is_some() && line.source.is_none())
    };
    warnings.extend(listings.iter().filter(is_too_short).map(|listing| {
        format!(
            "{} has cost past its end, so it has probably changed since the run; record again",
            listing.file
        )
    }));
    let (totals, has_calls) = (Totals::new(profile), profile.has_calls());
    Ok(Report::new(
        Annotated {
            measures: measures.clone(),
            listings,
            omitted,
            in_other_files,
            totals,
            has_calls,
        },
        warnings,
    ))
}

/// Functions of the user's that exist only inlined can be named too.
fn function_names<'a>(
    analysis: &'a Analysis,
    pattern: &str,
) -> Result<HashSet<&'a str>, ReportError> {
    let inlined = analysis
        .profile
        .inlining
        .declarations
        .iter()
        .filter(|declaration| analysis.paths.is_users(declaration.file));
    let real = analysis
        .functions
        .ids()
        .map(|function| analysis.functions.name(function));
    let names: Vec<&str> = real
        .chain(inlined.map(|declaration| declaration.name.as_str()))
        .collect();
    Ok(matching(pattern, &names, "function")?
        .into_iter()
        .map(|at| names[at])
        .collect())
}

fn files(analysis: &Analysis, path: &str) -> Result<HashSet<FileId>, ReportError> {
    let found: HashSet<FileId> = analysis
        .paths
        .files()
        .filter(|&file| analysis.is_file(file, path))
        .collect();
    if found.is_empty() {
        let names: Vec<&str> = analysis
            .paths
            .files()
            .map(|file| analysis.paths.short(file))
            .collect();
        return Err(crate::analysis::pattern::no_match(path, &names, "file").into());
    }
    // `src/main.rs` means the user's, not a dependency's.
    let users: HashSet<FileId> = found
        .iter()
        .copied()
        .filter(|&file| analysis.paths.is_users(file))
        .collect();
    Ok(if users.is_empty() { found } else { users })
}

impl Body for Annotated {
    const NAME: &'static str = "annotate";

    fn lay_out(&self, document: &mut Document) {
        self.totals.lay_out(document);
        self.listings
            .iter()
            .for_each(|listing| document.table(listing.table(&self.measures, self.has_calls)));
        if self.in_other_files.rows > 0 {
            let cost = self.in_other_files.own[self.measures.sort];
            let share = percent(cost, self.measures.total()).unwrap_or(0.0);
            let lines = counted(self.in_other_files.rows, "", "line");
            document.note(format!(
                "{} {} ({share:.1}%) on {lines} of other files.",
                separated(cost),
                self.measures.ranking().name
            ));
        }
        if self.listings.iter().any(|listing| !listing.found) {
            document.note("For source that was not found, name its folder with `-I DIR`; `rustup component add rust-src` brings std's.");
        }
    }
}
