//! `report`: totals and the costliest rows.

use indexmap::IndexSet;
use regex::Regex;
use serde::Serialize;

use super::columns::{Costs, Measures, Omitted};
use super::flame::exact_share;
use super::function_source::{FunctionSource, function_sources};
use super::location::{Location, Subject};
use super::shape::{Candidate, Shape, unshown};
use super::totals::Totals;
use super::{
    Report, ReportError, attribution_warning, calls_caveat, require_calls, source_warnings,
    warnings,
};
use crate::analysis::groups::{By, Grouping, Groups, Label, NOT_MINE};
use crate::analysis::pattern::matching;
use crate::analysis::{Analysis, Place};
use crate::profile::{Measure, meta_key};
use crate::source::finder::Sources;
use crate::source::paths::Origin;

const HOT_LINES: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct FlatOptions {
    /// List the functions of the group with this name.
    pub within: Option<String>,
    /// Append each function's source.
    pub source: bool,
}

#[derive(Serialize)]
pub struct Flat {
    #[serde(flatten)]
    pub(super) measures: Measures,
    pub(super) by: By,
    pub rows: Vec<Row>,
    pub(super) omitted: Omitted,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) hot_lines: Vec<Row>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) sources: Vec<FunctionSource>,
    /// For a run with `--stacks`: the percentage of the sort event that has a complete stack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) complete_stacks: Option<f64>,
    #[serde(skip)]
    pub(super) layout: Layout,
}

/// What only the layout needs to know.
pub(super) struct Layout {
    pub totals: Totals,
    pub caption: Option<String>,
    /// A share of every counter, in place of counts.
    pub all_shares: bool,
    /// `L1m` and `LLm`.
    pub misses: Vec<usize>,
    pub inclusive: bool,
    pub per_call: bool,
    pub is_empty: bool,
    pub calls_caveat: Option<String>,
}

#[derive(Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub(super) subject: Subject,
    #[serde(rename = "self")]
    pub(super) own: Costs,
    pub(super) inclusive: Option<Costs>,
    pub(super) calls: Option<i64>,
    estimated: bool,
    /// The text of a line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) source: Option<String>,
    #[serde(skip)]
    pub(super) own_estimated: bool,
    #[serde(skip)]
    pub(super) inclusive_estimated: bool,
}

pub fn report(
    analysis: &Analysis,
    sources: &Sources,
    shape: &Shape,
    options: &FlatOptions,
) -> Result<Report<Flat>, ReportError> {
    let profile = analysis.profile;
    let mut measures = Measures::new(profile, shape)?;
    let misses = ["L1m", "LLm"]
        .iter()
        .filter_map(|name| measures.add_unlisted(profile, name))
        .collect();
    let (groups, by) = groups(analysis, shape, options)?;
    let shown = select(analysis, &groups, by, &measures, shape);
    let rest = unshown(groups.labels.len(), &shown);
    let omitted = Omitted {
        rows: rest.len(),
        own: measures.sum(
            rest.iter().map(|&group| groups.own.row(group)),
            profile.events.len(),
        ),
        estimated: rest.iter().any(|&group| groups.own_estimated[group]),
    };
    let is_default =
        by == By::Function && options.within.is_none() && !options.source && shape.filter.is_none();
    // Without resolved addresses, the profile's own lines would mislead.
    let has_hot_lines = is_default && profile.has_frames();
    let asked_for_stacks = profile
        .provenance
        .recording
        .meta
        .get(meta_key::OPTIONS)
        .is_some_and(|options| options.contains("--stacks"));
    let ranks_by_calls = shape.per_call || shape.sorts_by_calls();
    let labels: Vec<&Label> = shown
        .iter()
        .map(|&group| &groups.labels[group])
        .filter(|label| label.name != NOT_MINE)
        .collect();
    let flat = Flat {
        rows: shown
            .iter()
            .map(|&group| row(analysis, Some(sources), &groups, group, by, &measures))
            .collect(),
        hot_lines: if has_hot_lines {
            users_lines(
                analysis,
                Some(sources),
                &measures,
                &measures.all[measures.sort..][..1],
                HOT_LINES,
            )
        } else {
            Vec::new()
        },
        sources: if options.source {
            function_sources(analysis, sources, &labels, &measures, true)
        } else {
            Vec::new()
        },
        complete_stacks: asked_for_stacks
            .then(|| exact_share(analysis, measures.ranking()))
            .flatten(),
        layout: Layout {
            totals: Totals::new(profile),
            caption: options.within.as_ref().map(|name| format!("Within {name}")),
            all_shares: !profile.has_calls()
                && profile.events.has_cache()
                && shape.show.is_empty()
                && by != By::Line,
            misses,
            inclusive: shape.inclusive,
            per_call: shape.per_call,
            is_empty: profile.is_empty(),
            calls_caveat: calls_caveat(profile).filter(|_| !ranks_by_calls),
        },
        measures,
        by,
        omitted,
    };
    let mut warnings = warnings(profile);
    warnings.extend(calls_caveat(profile).filter(|_| ranks_by_calls));
    warnings.extend(attribution_warning(analysis).filter(|_| shape.mine));
    if by == By::Thread && profile.provenance.threads.is_empty() {
        warnings.push(
            "this profile does not tell threads apart; record with `cargo profiler callgrind --separate-threads`"
                .into(),
        );
    }
    warnings.extend(source_warnings(analysis, sources));
    Ok(Report::new(flat, warnings))
}

fn groups<'a>(
    analysis: &'a Analysis<'a>,
    shape: &Shape,
    options: &FlatOptions,
) -> Result<(Groups<'a>, By), ReportError> {
    let needs_calls = [
        (shape.inclusive, "`--inclusive`"),
        (shape.per_call, "`--per-call`"),
        (shape.sorts_by_calls(), "`--sort calls`"),
    ];
    needs_calls
        .iter()
        .filter(|(is_set, _)| *is_set)
        .try_for_each(|(_, what)| require_calls(analysis.profile, what))?;
    let by = if options.within.is_some() {
        By::Function
    } else {
        shape.by.unwrap_or_default()
    };
    if (shape.per_call || shape.sorts_by_calls()) && !matches!(by, By::Function | By::Cycle) {
        return Err(ReportError::Unsupported(
            "only functions are called; drop `--by`, or `--per-call` and `--sort calls`",
        ));
    }
    if options.source && by != By::Function {
        return Err(ReportError::Unsupported(
            "`--source` lists functions; drop `--by`, or use `cargo profiler annotate`",
        ));
    }
    let Some(wanted) = &options.within else {
        return Ok((Groups::new(analysis, shape.grouping()), by));
    };

    // Without `--by`, the name may be that of any kind of group.
    let kinds = [By::Crate, By::Module, By::Type, By::File, By::Object];
    let kinds = shape
        .by
        .filter(|&by| by != By::Function)
        .map_or(kinds.to_vec(), |by| vec![by]);
    let names_of = |&by: &By| {
        let groups = Groups::new(
            analysis,
            Grouping {
                by,
                mine: shape.mine,
                inclusive: false,
            },
        );
        groups.labels.into_iter().map(move |label| (by, label.name))
    };
    let known: Vec<_> = kinds.iter().flat_map(names_of).collect();
    let names: Vec<&str> = known.iter().map(|(_, name)| name.as_ref()).collect();
    let found = matching(
        wanted,
        &names,
        if let [by] = kinds[..] {
            by.noun()
        } else {
            "group"
        },
    )?;
    let kind = known[found[0]].0;
    let found: foldhash::HashSet<&str> = found
        .iter()
        .filter(|&&at| known[at].0 == kind)
        .map(|&at| names[at])
        .collect();
    let grouping = Grouping {
        by: kind,
        ..shape.grouping()
    };
    Ok((
        Groups::within(analysis, grouping, |label| {
            found.contains(label.name.as_ref())
        }),
        by,
    ))
}

fn select(
    analysis: &Analysis,
    groups: &Groups,
    by: By,
    measures: &Measures,
    shape: &Shape,
) -> Vec<usize> {
    let costs = groups.ranked(shape.inclusive).0;
    // A line is filtered by its place as well as by its function.
    let keeps = |label: &Label| {
        let matches = |pattern: &Regex| {
            pattern.is_match(&label.name)
                || (by == By::Line
                    && pattern.is_match(&Location::new(analysis, label.place).to_string()))
        };
        shape.filter.as_ref().is_none_or(matches) && !shape.hide.as_ref().is_some_and(matches)
    };
    let kept: Vec<usize> = (0..groups.labels.len())
        .filter(|&group| keeps(&groups.labels[group]))
        .collect();
    let candidate = |&group: &usize| {
        shape.candidate(
            &groups.labels[group].name,
            measures.ranking().of(costs.row(group)),
            groups.calls[group].unwrap_or(0),
        )
    };
    let candidates: Vec<Candidate> = kept.iter().map(candidate).collect();
    let total = if shape.sorts_by_calls() {
        analysis.costs.calls.iter().sum()
    } else {
        measures.total()
    };
    let shape = shape.unfiltered();
    let shown = shape.select(&candidates, total, |at| {
        Subject::new(analysis, &groups.labels[kept[at]])
    });
    shown.into_iter().map(|at| kept[at]).collect()
}

fn row(
    analysis: &Analysis,
    sources: Option<&Sources>,
    groups: &Groups,
    group: usize,
    by: By,
    measures: &Measures,
) -> Row {
    let label = &groups.labels[group];
    let text = |place: Place| {
        Some(
            sources?
                .get(place.file)?
                .line(place.line)?
                .trim()
                .to_owned(),
        )
    };
    let (own_estimated, inclusive_estimated) = (
        groups.own_estimated[group],
        groups.inclusive_estimated[group],
    );
    Row {
        subject: Subject::new(analysis, label),
        own: measures.costs(groups.own.row(group)),
        inclusive: groups
            .inclusive
            .as_ref()
            .map(|costs| measures.costs(costs.row(group))),
        calls: groups.calls[group],
        estimated: own_estimated || inclusive_estimated,
        source: label
            .place
            .filter(|place| by == By::Line && place.line > 0)
            .and_then(text),
        own_estimated,
        inclusive_estimated,
    }
}

/// The `count` costliest lines of the user's code by each of `rankings`, in that order.
pub(super) fn users_lines(
    analysis: &Analysis,
    sources: Option<&Sources>,
    measures: &Measures,
    rankings: &[Measure],
    count: usize,
) -> Vec<Row> {
    if !analysis
        .paths
        .files()
        .any(|file| analysis.paths.is_users(file))
    {
        return Vec::new();
    }
    let groups = Groups::new(
        analysis,
        Grouping {
            by: By::Line,
            mine: true,
            inclusive: false,
        },
    );
    let hottest = |measure: &Measure| {
        let line = |(group, label): (usize, &Label)| {
            let place = label.place.filter(|place| place.line > 0)?;
            let cost = Some(measure.of(groups.own.row(group))).filter(|&cost| cost > 0)?;
            Some((-cost, analysis.paths.short(place.file), place.line, group))
        };
        let mut lines: Vec<_> = groups.labels.iter().enumerate().filter_map(line).collect();
        lines.sort_unstable();
        lines.into_iter().take(count).map(|(.., group)| group)
    };
    let lines: IndexSet<usize> = rankings.iter().flat_map(hottest).collect();
    lines
        .into_iter()
        .map(|group| row(analysis, sources, &groups, group, By::Line, measures))
        .collect()
}

/// Says how to find the user's lines, if much of the cost hides in code inlined into their functions.
pub fn inlining_hint(analysis: &Analysis, shape: &Shape) -> Option<String> {
    let profile = analysis.profile;
    if shape.mine || !matches!(shape.by, None | Some(By::Function | By::Line | By::File)) {
        return None;
    }
    let measure = profile
        .measure_or_first(shape.sort_event())
        .ok()
        .filter(|_| profile.inlining.frames.is_empty())?;
    let mut has_users_line = vec![false; analysis.functions.len()];
    for site in profile
        .sites
        .iter()
        .filter(|site| analysis.paths.is_users(site.file))
    {
        has_users_line[analysis.functions.of_node[site.node]] = true;
    }
    let is_hidden = |site: &crate::profile::Site| {
        analysis.paths.origin(site.file) == Origin::Std
            && has_users_line[analysis.functions.of_node[site.node]]
    };
    let sites = profile.sites.iter().zip(profile.site_costs.rows());
    let hidden: i64 = sites
        .filter(|(site, _)| is_hidden(site))
        .map(|(_, costs)| measure.of(costs))
        .sum();
    let share = super::document::percent(hidden, profile.total(&measure))
        .filter(|share| (10.0..=100.0).contains(share))?;
    let options = if profile.events.has_cache() {
        format!(" --cache-sim --sort {}", measure.name)
    } else {
        String::new()
    };
    Some(format!(
        "{share:.0}% of {} is in std code inlined into yours; `cargo profiler callgrind --mine --by line{options}` finds your lines",
        measure.name
    ))
}
