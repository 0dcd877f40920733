//! Which lines cost the most? Their source, with a cost on each.

use foldhash::HashSet;

use super::changes::LineChanges;
use super::listing::{Lister, Listing};
use crate::analysis::attribution::{Attribution, Code};
use crate::analysis::lines::{self, LineCosts, Lines};
use crate::analysis::pattern::{is_named, matching_either, named_either, no_match};
use crate::analysis::{Analysis, Costs, NameId, Place, Row};
use crate::profile::{DeclarationId, FileId, Id, Site};
use crate::query::measures::Measures;
use crate::query::options::{Cut, EventChoice, NameFilter};
use crate::query::ranked::{Omitted, Ranking, Selection, Weight};
use crate::query::{Answer, QueryError, warnings};
use crate::session::Session;

#[derive(Clone, Debug, Default)]
pub struct AnnotateOptions {
    pub events: EventChoice,
    pub cut: Cut,
    /// It applies to the function that a line belongs to.
    pub filter: NameFilter,
    /// Only the user's lines.
    pub mine: bool,
    /// Rank all lines by their cost with callees, and not only the user's.
    pub inclusive: bool,
    /// Only the lines of the functions that match this pattern.
    pub function: Option<String>,
    /// Only the lines of the file whose path ends like this.
    pub file: Option<String>,
    /// How many lines to show around each costly one.
    pub context: u32,
}

impl AnnotateOptions {
    /// Whether the user asked for certain code, and so wants to see all of it.
    fn is_narrowed(&self) -> bool {
        self.function.is_some() || self.file.is_some()
    }
}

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
        wanted.extend(
            lister
                .never_ran
                .iter()
                .filter(|place| is_between_costs(&lines, **place)),
        );
    }
    let mut warnings = warnings::about(session.profile());
    let mut changes = None;
    if let Some(baseline) = baseline {
        warnings = warnings::about_pair(baseline, session);
        let (old, _) = session.analyses_since(baseline);
        // A function or file that the baseline lacks is new, and so are all of its lines.
        let old_lines = Scope::new(old, options).map_or(Lines::new(), |scope| scope.lines());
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
    for listing in listings
        .iter()
        .filter(|listing| has_cost_past_its_end(listing))
    {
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

/// The code that the options ask about.
struct Scope<'a> {
    analysis: &'a Analysis,
    options: &'a AnnotateOptions,
    attribution: Attribution<'a>,
    functions: Option<HashSet<NameId>>,
    files: Option<HashSet<FileId>>,
}

impl<'a> Scope<'a> {
    fn new(analysis: &'a Analysis, options: &'a AnnotateOptions) -> Result<Self, QueryError> {
        let attribution = if options.mine {
            Attribution::to_users_lines(analysis)
        } else {
            Attribution::through_inlining(analysis)
        };
        let mut scope = Self {
            analysis,
            options,
            attribution,
            functions: None,
            files: None,
        };
        if let Some(pattern) = &options.function {
            let functions = find_functions(analysis, pattern)?;
            scope.attribution.also_to(&functions);
            scope.functions = Some(functions);
        }
        if let Some(path) = &options.file {
            scope.files = Some(find_files(analysis, path)?);
        }
        Ok(scope)
    }

    fn lines(&self) -> Lines {
        let mut sets = lines::collect(self.analysis, &self.attribution, 1, |site, code| {
            if self.contains(site, code) {
                Some(0)
            } else {
                None
            }
        });
        sets.swap_remove(0)
    }

    fn contains(&self, site: &Site, code: Code) -> bool {
        let functions = &self.analysis.functions;
        if self.options.mine && self.attribution.code(site).is_none() {
            return false;
        }
        if !self.options.filter.allows_name(self.analysis, code.name) {
            return false;
        }
        if self
            .files
            .as_ref()
            .is_some_and(|files| !files.contains(&code.place.file))
        {
            return false;
        }
        let Some(wanted) = &self.functions else {
            return true;
        };
        wanted.contains(&functions.get(code.host).name)
            || self
                .attribution
                .inline_stack(site)
                .any(|code| wanted.contains(&code.name))
    }
}

/// The names that match. Other people's inlined functions count only if they are spelled out, since
/// a regular expression would match a great many.
fn find_functions(analysis: &Analysis, pattern: &str) -> Result<HashSet<NameId>, QueryError> {
    let functions = &analysis.functions;
    let mut names: Vec<NameId> = functions.ids().map(|id| functions.get(id).name).collect();
    let mut foreign = HashSet::default();
    for (index, declaration) in analysis.profile.inlining.declarations.iter().enumerate() {
        let name = functions.declared_name(DeclarationId::new(index));
        if analysis.paths.is_users(declaration.file) {
            names.push(name);
        } else if analysis
            .name_and_label(name)
            .iter()
            .any(|text| is_named(text, pattern))
        {
            foreign.insert(name);
        }
    }

    let texts: Vec<&str> = names.iter().map(|&name| functions.text(name)).collect();
    let labels: Vec<&str> = names.iter().map(|&name| analysis.label_of(name)).collect();
    if !foreign.is_empty() && named_either(pattern, &texts, &labels).is_empty() {
        return Ok(foreign);
    }
    let found = matching_either(pattern, &texts, &labels, "function")?;
    Ok(found.into_iter().map(|index| names[index]).collect())
}

fn find_files(analysis: &Analysis, path: &str) -> Result<HashSet<FileId>, QueryError> {
    let paths = &analysis.paths;
    let mut found: HashSet<FileId> = paths
        .files()
        .filter(|&file| analysis.is_file(file, path))
        .collect();
    if found.is_empty() {
        let known: Vec<&str> = paths.files().map(|file| paths.short(file)).collect();
        return Err(no_match(path, &known, "file").into());
    }
    // `src/main.rs` means the user's, and not a dependency's.
    if found.iter().any(|&file| paths.is_users(file)) {
        found.retain(|&file| paths.is_users(file));
    }
    Ok(found)
}

fn costliest_lines(
    analysis: &Analysis,
    lister: &Lister,
    measures: &Measures,
    lines: &Lines,
    options: &AnnotateOptions,
) -> Vec<Place> {
    let mut cut = options.cut;
    if options.is_narrowed() && cut.threshold.is_none() && cut.most_rows.is_none() {
        cut.threshold = Some(0.0);
    }
    let ranking = Ranking {
        cut,
        whole: measures.sort_total().into(),
        weigh: |row: &Row<Place, &LineCosts>| {
            // Elsewhere, callees would put the runtime's call of `main` first, which says nothing.
            let is_users = analysis.paths.is_users(row.key.file);
            if is_users || options.inclusive || options.is_narrowed() {
                Some(Weight::new(lister.weight(row.figures)))
            } else {
                Some(Weight::new(measures.sort_value(&row.figures.own)))
            }
        },
        break_tie: |one: &Place, other: &Place| {
            let by_file = analysis
                .paths
                .short(one.file)
                .cmp(analysis.paths.short(other.file));
            by_file.then(one.line.cmp(&other.line))
        },
    };
    let rows = lines
        .iter()
        .map(|(&key, figures)| Row { key, figures })
        .collect();
    Selection::new(rows, ranking)
        .shown
        .into_iter()
        .map(|row| row.key)
        .collect()
}

/// Whether there are lines with cost both above and below a place, in its file.
fn is_between_costs(lines: &Lines, place: Place) -> bool {
    let mut above =
        lines.range(Place::new(place.file, 1)..=Place::new(place.file, place.line.max(1)));
    let mut below = lines.range(place..=Place::new(place.file, u32::MAX));
    above.next().is_some() && below.next().is_some()
}

fn sum_lines(lines: &Lines, is_summed: impl Fn(Place) -> bool) -> Omitted<Costs> {
    let summed = lines.iter().filter(|(place, _)| is_summed(**place));
    Omitted::sum(summed.map(|(_, line)| &line.own))
}

fn has_cost_past_its_end(listing: &Listing) -> bool {
    let mut lines = listing.lines.iter();
    listing.is_found && lines.any(|line| line.place.has_line() && line.text.is_none())
}
