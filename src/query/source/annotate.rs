//! Which lines cost the most? Their source, with a cost on each.

use foldhash::HashSet;

use super::changes::LineChanges;
use super::listing::{Lister, Listing};
pub use super::scope::AnnotateOptions;
use super::scope::Scope;
use crate::analysis::code::lines::{CostsByLine, LineCosts};
use crate::analysis::{Analysis, Costs, Place, Row};
use crate::profile::FileId;
use crate::query::measures::Measures;
use crate::query::ranked::{Omitted, Ranking, Weight, shown_keys};
use crate::query::{Answer, QueryError, require_same_kind, warnings};
use crate::session::Session;

pub struct Annotated<'a> {
    pub analysis: &'a Analysis,
    pub measures: Measures,
    pub listings: Vec<Listing>,
    /// Every line in scope that has cost and is not listed.
    pub omitted: Omitted<Costs>,
    /// The part of `omitted` that lies in files without a listing.
    pub in_other_files: Omitted<Costs>,
    /// `None` without a baseline.
    pub changes: Option<LineChanges>,
}

pub fn query<'a>(
    session: &'a Session,
    baseline: Option<&'a Session>,
    options: &AnnotateOptions,
) -> Result<Answer<Annotated<'a>>, QueryError> {
    let analysis = match baseline {
        Some(baseline) => session.analyses_since(baseline).1,
        None => session.analysis(),
    };
    let measures = Measures::new(session.profile(), &options.events)?;
    let lines = Scope::new(analysis, options)?.lines();

    let files = session.sources();
    let lister = Lister::new(analysis, &files, &measures, options.context);
    let mut wanted = costliest_lines(analysis, &lister, &measures, &lines, options);
    if options.is_narrowed() {
        let never_ran = lister.never_ran.iter();
        wanted.extend(never_ran.filter(|&&place| is_between_costs(&lines, place)));
    }
    let mut warnings = warnings::about(session.profile());
    let mut changes = None;
    if let Some(baseline) = baseline {
        require_same_kind(baseline, session)?;
        warnings = warnings::about_pair(baseline, session, &[]);
        let (old, _) = session.analyses_since(baseline);
        // A function or file that the baseline lacks is new, and so are all of its lines.
        let old_lines = Scope::new(old, options).map_or(CostsByLine::new(), |scope| scope.lines());
        let found = LineChanges::new((old, &old_lines), (analysis, &lines), &measures)?;
        wanted.extend(found.largest(options.cut, measures.sort_total(), |place| {
            options.is_narrowed() || analysis.paths.is_users(place.file)
        }));
        changes = Some(found);
    }
    let listings = lister.list(&lines, &wanted);

    let listed_files: HashSet<FileId> = listings.iter().map(|listing| listing.file).collect();
    let listed_lines: HashSet<Place> = listings
        .iter()
        .flat_map(|listing| &listing.lines)
        .map(|line| line.place)
        .collect();
    let omitted = sum_lines(&lines, |place| !listed_lines.contains(&place));
    let in_other_files = sum_lines(&lines, |place| !listed_files.contains(&place.file));

    if options.mine {
        warnings.extend(warnings::about_attribution(analysis));
    }
    warnings.extend(warnings::about_sources(analysis, &files));
    for listing in listings.iter().filter(|each| has_cost_past_its_end(each)) {
        warnings.push(format!(
            "{} has cost past its end, so it has probably changed since the run; record again",
            analysis.paths.short(listing.file)
        ));
    }
    let annotated = Annotated {
        analysis,
        measures,
        listings,
        omitted,
        in_other_files,
        changes,
    };
    Ok(Answer::new(annotated, warnings))
}

fn costliest_lines(
    analysis: &Analysis,
    lister: &Lister,
    measures: &Measures,
    lines: &CostsByLine,
    options: &AnnotateOptions,
) -> Vec<Place> {
    let mut cut = options.cut;
    if options.is_narrowed() && cut.threshold.is_none() && cut.most_rows.is_none() {
        cut.threshold = Some(0.0);
    }
    let path_and_line = |place: &Place| (analysis.paths.short(place.file), place.line);
    let ranking = Ranking {
        cut,
        whole: measures.sort_total().into(),
        weigh: |row: &Row<Place, &LineCosts>| {
            // Other people's lines rank by self cost. With callees, the runtime's call of `main`
            // would always come first.
            let is_users = analysis.paths.is_users(row.key.file);
            if is_users || options.inclusive || options.is_narrowed() {
                return Some(Weight::new(lister.weight(row.figures)));
            }
            Some(Weight::new(measures.sort_value(&row.figures.own)))
        },
        break_tie: |one: &Place, other: &Place| path_and_line(one).cmp(&path_and_line(other)),
    };
    shown_keys(lines.iter().map(|(&place, line)| (place, line)), ranking)
}

/// Whether there are lines with cost both above and below a place, in its file.
fn is_between_costs(lines: &CostsByLine, place: Place) -> bool {
    let mut above =
        lines.range(Place::new(place.file, 1)..=Place::new(place.file, place.line.max(1)));
    let mut below = lines.range(place..=Place::new(place.file, u32::MAX));
    above.next().is_some() && below.next().is_some()
}

fn sum_lines(lines: &CostsByLine, is_summed: impl Fn(Place) -> bool) -> Omitted<Costs> {
    let summed = lines.iter().filter(|(place, _)| is_summed(**place));
    Omitted::sum(summed.map(|(_, line)| &line.own))
}

fn has_cost_past_its_end(listing: &Listing) -> bool {
    let mut lines = listing.lines.iter();
    listing.is_found && lines.any(|line| line.place.has_line() && line.text.is_none())
}
