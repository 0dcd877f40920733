//! `diff`: what changed between two profiles.

use serde::Serialize;

use super::columns::{Costs, Measures};
use super::document::{Cell, Columns, Document, Reader, Role, Table, counted};
use super::shape::{Candidate, Shape, unshown};
use super::{Body, Report, ReportError, attribution_warning, require_calls, warnings};
use crate::analysis::Analysis;
use crate::analysis::difference::{Aligned, Keyed, Rename};
use crate::analysis::groups::By;
use crate::profile::{Measure, Profile, meta_key};

/// What makes two runs unlike, with how a warning calls it.
const COMPARED: [(&str, &str); 10] = [
    (meta_key::TOOL, "tool"),
    (meta_key::RUSTC, "toolchain"),
    (meta_key::VALGRIND, "valgrind"),
    (meta_key::CACHE, "cache shape"),
    (meta_key::ARGS, "arguments"),
    (meta_key::TARGET, "target"),
    (meta_key::PROFILE, "cargo profile"),
    (meta_key::ONLY, "measured part"),
    (meta_key::DETERMINISTIC, "`--deterministic`"),
    (meta_key::CPU, "CPU, by which glibc picks its routines"),
];

#[derive(Serialize)]
pub struct Diff {
    events: Vec<String>,
    pub(super) old: Costs,
    pub(super) new: Costs,
    by: By,
    pub(super) rows: Vec<Row>,
    omitted: OmittedChange,
    #[serde(skip)]
    pub(super) measures: Measures,
    #[serde(skip)]
    is_inclusive: bool,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub name: String,
    pub old: Option<Costs>,
    pub new: Option<Costs>,
    pub estimated: bool,
}

/// The rows that were cut or did not change. Inclusive costs do not add up, and are `null`.
#[derive(Serialize)]
struct OmittedChange {
    rows: usize,
    old: Option<Costs>,
    new: Option<Costs>,
    #[serde(skip)]
    estimated: bool,
}

pub fn report(
    old: &Analysis,
    new: &Analysis,
    shape: &Shape,
    renames: &[Rename],
) -> Result<Report<Diff>, ReportError> {
    if shape.per_call || shape.sorts_by_calls() {
        return Err(ReportError::Unsupported(
            "a diff compares costs; drop `--per-call` and `--sort calls`",
        ));
    }
    if shape.inclusive {
        [old, new]
            .iter()
            .try_for_each(|side| require_calls(side.profile, "`--inclusive`"))?;
    }
    let mut common = new.profile.events.recorded();
    common.retain(|measure| old.profile.events.position(&measure.name).is_some());
    let events: Vec<String> = common.iter().map(|measure| measure.name.clone()).collect();
    if common.is_empty() {
        return Err(ReportError::NoCommonEvent);
    }
    let measures = Measures::of(new.profile, shape, common)?;
    let in_old = |measure: &Measure| {
        old.profile
            .measure(&measure.name)
            .map_err(ReportError::BaselineEvent)
    };
    let old_measures: Vec<Measure> = measures.all.iter().map(in_old).collect::<Result<_, _>>()?;
    let keyed = |side, measures| Keyed::new(side, shape.grouping(), measures, renames);
    let aligned = Aligned::new(&keyed(old, &old_measures), &keyed(new, &measures.all));

    let change = aligned.change();
    let shown_events = measures.shown();
    // `--threshold 0` asks for every row that changed in any event.
    let has_changed = |&row: &usize| match shape.threshold {
        Some(0.0) => change.row(row).iter().any(|&change| change != 0),
        _ => shown_events
            .iter()
            .chain([&measures.sort])
            .any(|&measure| change[[row, measure]] != 0),
    };
    let changed: Vec<usize> = (0..aligned.names.len()).filter(has_changed).collect();
    let candidates: Vec<Candidate> = changed
        .iter()
        .map(|&row| Candidate::new(&aligned.names[row], change[[row, measures.sort]]))
        .collect();
    let old_totals = measures.holding(
        old_measures
            .iter()
            .map(|measure| old.profile.total(measure)),
    );
    let shown: Vec<usize> = shape
        .select(&candidates, old_totals[measures.sort], |at| at)
        .into_iter()
        .map(|at| changed[at])
        .collect();
    let rest = unshown(aligned.names.len(), &shown);

    let side = |costs: &ndarray::Array2<i64>, row: usize, is_present: bool| {
        is_present.then(|| measures.holding(costs.row(row).iter().copied()))
    };
    let row = |&row: &usize| Row {
        name: aligned.names[row].clone(),
        old: side(&aligned.old, row, aligned.presence[row].0),
        new: side(&aligned.new, row, aligned.presence[row].1),
        estimated: aligned.estimated[row],
    };
    let sum = |costs: &ndarray::Array2<i64>| {
        (!shape.inclusive).then(|| {
            measures.holding(
                costs
                    .select(ndarray::Axis(0), &rest)
                    .sum_axis(ndarray::Axis(0)),
            )
        })
    };
    let diff = Diff {
        events,
        old: old_totals,
        new: measures.totals.clone(),
        by: shape.by.unwrap_or_default(),
        rows: shown.iter().map(row).collect(),
        omitted: OmittedChange {
            rows: rest.len(),
            old: sum(&aligned.old),
            new: sum(&aligned.new),
            estimated: rest.iter().any(|&row| aligned.estimated[row]),
        },
        is_inclusive: shape.inclusive,
        measures: measures.clone(),
    };
    let mut warnings = pair_warnings(old.profile, new.profile);
    warnings.extend(
        attribution_warning(new)
            .or_else(|| attribution_warning(old))
            .filter(|_| shape.mine),
    );
    Ok(Report {
        violations: Some(Vec::new()),
        ..Report::new(diff, warnings)
    })
}

/// Each side's own warnings, and how the two are unlike.
pub(super) fn pair_warnings(old: &Profile, new: &Profile) -> Vec<String> {
    let (before, after) = (
        &old.provenance.recording.meta,
        &new.provenance.recording.meta,
    );
    let unlike = COMPARED.iter().filter_map(|&(key, what)| {
        let (before, after) = before
            .get(key)
            .zip(after.get(key))
            .filter(|(before, after)| before != after)?;
        let quoted = |value: &str| {
            if value.is_empty() {
                "none".to_owned()
            } else {
                format!("`{value}`")
            }
        };
        Some(format!(
            "the two runs differ in {what}: {} before, {} after",
            quoted(before),
            quoted(after)
        ))
    });
    let baseline = warnings(old)
        .into_iter()
        .map(|warning| format!("baseline: {warning}"));
    baseline.chain(warnings(new)).chain(unlike).collect()
}

/// Before, after, and whether they are estimates.
type Pair = (Option<i64>, Option<i64>, bool);

fn change_columns<T>(table: &mut Columns<T>, event: Option<&str>, pair: impl Fn(&T) -> Pair) {
    let title = |word: &str| {
        event.map_or_else(
            || word.to_owned(),
            |event| format!("{event} {}", word.to_lowercase()),
        )
    };
    table.column(title("Before"), |item| {
        Cell::count(pair(item).0, pair(item).2)
    });
    table.column(title("After"), |item| {
        Cell::count(pair(item).1, pair(item).2)
    });
    let unless_absent = |item: &T, cell: fn(Pair) -> Cell| {
        Some(pair(item))
            .filter(|pair| pair.0.or(pair.1).is_some())
            .map_or(Cell::Empty, cell)
    };
    let change = |(old, new, estimated): Pair| Cell::Change {
        old: old.unwrap_or(0),
        new: new.unwrap_or(0),
        estimated,
    };
    table
        .column("Change", |item| unless_absent(item, change))
        .key(title("Change"));
    table
        .column("%", |item| {
            unless_absent(item, |(old, new, estimated)| Cell::Growth {
                old,
                new,
                estimated,
            })
        })
        .key(title("Change %"));
}

impl Body for Diff {
    const NAME: &'static str = "diff";

    fn lay_out(&self, document: &mut Document) {
        let measures = &self.measures;
        let events: Vec<usize> = (0..measures.all.len()).collect();
        let mut totals = Table::of(&events);
        totals.column("Total", |&measure| Cell::text(Some(measures.name(measure))));
        change_columns(&mut totals, None, |&measure| {
            (Some(self.old[measure]), Some(self.new[measure]), false)
        });
        document.table(Table {
            role: Role::Aside,
            ..totals.finish()
        });

        let OmittedChange {
            rows,
            old,
            new,
            estimated,
        } = &self.omitted;
        let lines = self
            .rows
            .iter()
            .map(|row| (Some(&row.name), &row.old, &row.new, row.estimated));
        let lines: Vec<_> = lines
            .chain((*rows > 0).then_some((None, old, new, *estimated)))
            .collect();
        let mut table = Table::of(&lines);
        for measure in measures.shown() {
            let of = |costs: &Option<Costs>| costs.as_ref().map(|costs| costs[measure]);
            change_columns(
                &mut table,
                Some(measures.name(measure)),
                |&(_, old, new, estimated)| (of(old), of(new), estimated),
            );
        }
        let noun = self.by.noun();
        let name = |name: Option<&String>| {
            name.map_or_else(
                || Cell::faint(counted(*rows, "more", noun)),
                |name| Cell::name(name, None),
            )
        };
        table.column(self.by.title(), |line| name(line.0));
        if self.rows.is_empty() {
            // Programs still get the header and the sum.
            let mut table = table.finish();
            table
                .columns
                .iter_mut()
                .for_each(|column| column.only_for(Reader::Program));
            document.table(table);
            return document.note(format!(
                "No {noun} shown has changed in {}.",
                measures.ranking().name
            ));
        }
        let kind = if self.is_inclusive {
            "inclusive"
        } else {
            "self"
        };
        document.table(table.finish_as(
            Role::Main,
            format!("Largest changes in {kind} {}", measures.ranking().name),
        ));
    }
}
