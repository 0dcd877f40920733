//! `sweep`: how cost grows with the size of the input.

use indexmap::{IndexMap, IndexSet};
use serde::{Serialize, Serializer};

use super::columns::Measures;
use super::document::{Cell, Document, Reader, Table, Tone, counted};
use super::shape::{Shape, unshown};
use super::{Body, Report, ReportError, require_calls, warnings};
use crate::analysis::Analysis;
use crate::analysis::difference::Keyed;
use crate::analysis::groups::By;
use crate::analysis::growth::fit;
use crate::analysis::pattern::matching;

pub const TOTAL: &str = "(total)";
/// How many small rows may be added because they grow faster than the input.
const FAST_GROWERS: usize = 5;

/// What one run contributes. It stands without the run's profile.
pub struct Sample {
    size: f64,
    series: Option<String>,
    event: String,
    total: i64,
    costs: Keyed,
    warnings: Vec<String>,
}

impl Sample {
    pub fn new(
        analysis: &Analysis,
        shape: &Shape,
        size: f64,
        series: Option<String>,
    ) -> Result<Self, ReportError> {
        if shape.per_call || shape.sorts_by_calls() {
            return Err(ReportError::Unsupported(
                "a sweep follows costs; drop `--per-call` and `--sort calls`",
            ));
        }
        if shape.inclusive {
            require_calls(analysis.profile, "`--inclusive`")?;
        }
        let measures = Measures::new(analysis.profile, shape)?;
        let costs = Keyed::new(
            analysis,
            shape.grouping(),
            std::slice::from_ref(measures.ranking()),
            &[],
        );
        let (event, total) = (measures.ranking().name.clone(), measures.total());
        Ok(Self {
            size,
            series,
            event,
            total,
            costs,
            warnings: warnings(analysis.profile),
        })
    }

    fn point(&self, name: Option<&str>) -> (Point, bool) {
        let row = name.map(|name| self.costs.names.get_index_of(name));
        let cost = row.map_or(self.total, |row| {
            row.map_or(0, |row| self.costs.costs[[row, 0]])
        });
        (
            Point { x: self.size, cost },
            row.flatten().is_some_and(|row| self.costs.estimated[row]),
        )
    }
}

#[derive(Serialize)]
pub struct Sweep {
    pub event: String,
    /// The name of the size.
    pub x: String,
    /// The total of each series comes first.
    pub rows: Vec<Row>,
    #[serde(skip)]
    omitted: Vec<Row>,
    #[serde(skip)]
    by: By,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub series: Option<String>,
    pub exponent: Option<f64>,
    poor_fit: bool,
    superlinear: bool,
    pub estimated: bool,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Point {
    #[serde(serialize_with = "whole_if_possible")]
    pub x: f64,
    pub cost: i64,
}

fn whole_if_possible<S: Serializer>(size: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if (*size as i64) as f64 == *size {
        serializer.serialize_i64(*size as i64)
    } else {
        serializer.serialize_f64(*size)
    }
}

impl Row {
    fn new(name: Option<&str>, samples: &[&Sample]) -> Self {
        let (points, estimates): (Vec<Point>, Vec<bool>) =
            samples.iter().map(|sample| sample.point(name)).unzip();
        let fit = fit(&points
            .iter()
            .map(|point| (point.x, point.cost))
            .collect::<Vec<_>>());
        Self {
            name: name.unwrap_or(TOTAL).to_owned(),
            series: samples.first().and_then(|sample| sample.series.clone()),
            exponent: fit.map(|fit| fit.exponent),
            poor_fit: fit.is_some_and(|fit| fit.is_poor),
            superlinear: fit.is_some_and(|fit| fit.is_superlinear),
            estimated: estimates.contains(&true),
            points,
        }
    }

    fn peak(&self) -> i64 {
        self.points
            .iter()
            .map(|point| point.cost)
            .max()
            .unwrap_or(0)
    }
}

/// Takes at most one sample for each size and series. `function` replaces the usual choice of rows.
pub fn report(
    samples: &[Sample],
    x: &str,
    shape: &Shape,
    function: Option<&str>,
) -> Result<Report<Sweep>, ReportError> {
    let sizes = samples
        .iter()
        .map(|sample| sample.size.to_bits())
        .collect::<IndexSet<_>>()
        .len();
    let Some(first) = samples.first().filter(|_| sizes >= 2) else {
        return Err(ReportError::TooFewSizes(sizes));
    };
    let mut all_series: IndexMap<&Option<String>, Vec<&Sample>> = IndexMap::new();
    samples
        .iter()
        .for_each(|sample| all_series.entry(&sample.series).or_default().push(sample));
    all_series
        .values_mut()
        .for_each(|series| series.sort_by(|one, other| one.size.total_cmp(&other.size)));
    let rows_of = |name: Option<&str>| {
        all_series
            .values()
            .map(|series| Row::new(name, series))
            .collect::<Vec<Row>>()
    };

    let names: IndexSet<&str> = samples
        .iter()
        .flat_map(|sample| sample.costs.names.iter().map(String::as_str))
        .collect();
    let names: Vec<&str> = names.into_iter().collect();
    let mut named: Vec<Vec<Row>> = names.iter().map(|name| rows_of(Some(name))).collect();
    let peak = |rows: &[Row]| rows.iter().map(Row::peak).max().unwrap_or(0);
    let mut rows = rows_of(None);
    let mut shown = match function {
        Some(pattern) => matching(pattern, &names, "function")?,
        None => {
            let candidates: Vec<_> = names
                .iter()
                .zip(&named)
                .map(|(name, rows)| shape.candidate(name, peak(rows), 1))
                .collect();
            shape.select(&candidates, peak(&rows), |at| at)
        }
    };
    if function.is_none() && shape.rows.is_none() {
        let grows_fast = |&at: &usize| {
            shape.keeps(names[at])
                && named[at]
                    .iter()
                    .any(|row| row.superlinear && row.points[0].cost > 0)
        };
        let mut growers: Vec<usize> = unshown(names.len(), &shown)
            .into_iter()
            .filter(grows_fast)
            .collect();
        let steepest = |at: usize| {
            named[at]
                .iter()
                .filter_map(|row| row.exponent)
                .fold(0.0, f64::max)
        };
        growers.sort_by(|&one, &other| {
            steepest(other)
                .total_cmp(&steepest(one))
                .then(names[one].cmp(names[other]))
        });
        shown.extend(growers.into_iter().take(FAST_GROWERS));
    }
    shown.sort_by_key(|&at| (std::cmp::Reverse(peak(&named[at])), names[at]));

    let rest = unshown(names.len(), &shown);
    let by = shape.by.unwrap_or_default();
    let rest_of = |(series, total): (usize, &Row)| {
        let point = |(at, point): (usize, &Point)| Point {
            cost: rest
                .iter()
                .map(|&name| named[name][series].points[at].cost)
                .sum(),
            ..*point
        };
        let points = total.points.iter().enumerate().map(point).collect();
        let estimated = rest.iter().any(|&name| named[name][series].estimated);
        let (name, series) = (counted(rest.len(), "more", by.noun()), total.series.clone());
        Row {
            name,
            series,
            exponent: None,
            poor_fit: false,
            superlinear: false,
            estimated,
            points,
        }
    };
    let omitted = rows
        .iter()
        .enumerate()
        .filter(|_| !rest.is_empty() && !shape.inclusive)
        .map(rest_of)
        .collect();
    rows.extend(
        shown
            .into_iter()
            .flat_map(|at| std::mem::take(&mut named[at]))
            .filter(|row| row.points.iter().any(|point| point.cost != 0)),
    );

    let warnings: IndexSet<&String> = samples.iter().flat_map(|sample| &sample.warnings).collect();
    let sweep = Sweep {
        event: first.event.clone(),
        x: x.to_owned(),
        rows,
        omitted,
        by,
    };
    Ok(Report::new(sweep, warnings.into_iter().cloned().collect()))
}

impl Body for Sweep {
    const NAME: &'static str = "sweep";

    fn lay_out(&self, document: &mut Document) {
        let lines: Vec<&Row> = self.rows.iter().chain(&self.omitted).collect();
        let mut sizes: Vec<f64> = lines
            .iter()
            .flat_map(|row| row.points.iter().map(|point| point.x))
            .collect();
        sizes.sort_by(f64::total_cmp);
        sizes.dedup();
        let mut table = Table::of(&lines);
        for size in sizes {
            let cost = |row: &Row| {
                row.points
                    .iter()
                    .find(|point| point.x == size)
                    .map(|point| point.cost)
            };
            table.column(format!("{}={size}", self.x), |row| {
                Cell::count(cost(row), row.estimated)
            });
        }
        let growth = |row: &&Row| {
            let marks = [(row.superlinear, " !"), (row.poor_fit, " ?")]
                .map(|(is_set, mark)| if is_set { mark } else { "" });
            let text = |exponent: f64| {
                format!(
                    "{}^{:.1}{}",
                    self.x,
                    (exponent * 10.0).round() / 10.0 + 0.0,
                    marks.concat()
                )
            };
            let tone = match row.exponent {
                Some(1.5..) if row.superlinear => Tone::Bad,
                _ if row.superlinear => Tone::Warm,
                _ => Tone::Good,
            };
            row.exponent
                .map_or(Cell::Empty, |exponent| Cell::Text(text(exponent), tone))
        };
        table.column("Growth", growth).only_for(Reader::Person);
        table
            .column("Exponent", |row| {
                row.exponent.map_or(Cell::Empty, |value| Cell::Decimal {
                    value,
                    estimated: false,
                })
            })
            .only_for(Reader::Program);
        table
            .column("Poor fit", |row| {
                Cell::text(row.exponent.map(|_| row.poor_fit))
            })
            .only_for(Reader::Program);
        if lines.iter().any(|row| row.series.is_some()) {
            table.column("Series", |row| Cell::text(row.series.as_ref()));
        }
        let is_rest = |row: &Row| self.omitted.iter().any(|rest| std::ptr::eq(rest, row));
        table.column(self.by.title(), |row| {
            if is_rest(row) {
                Cell::faint(&row.name)
            } else {
                Cell::name(&row.name, None)
            }
        });
        document.table(table.finish_as(
            super::document::Role::Main,
            format!("{} at each {}", self.event, self.x),
        ));
        if self.rows.iter().any(|row| row.superlinear) {
            document.note("! grows worse than linearly at the largest sizes.");
        }
        if self.rows.iter().any(|row| row.poor_fit) {
            document.note("? a power law fits badly, so read the costs and not the exponent.");
        }
    }
}
