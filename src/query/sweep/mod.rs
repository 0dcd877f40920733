//! How does cost grow with the size of the input?

pub mod runs;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::AddAssign;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::options::{Cut, NameFilter};
use super::ranked::{Ranked, Ranking, Selection, Weight};
use super::{Answer, QueryError, require_calls, warnings};
use crate::analysis::groups::Grouping;
use crate::analysis::groups::stable::{Labelled, Side, StableName};
use crate::analysis::growth::{self, Fit};
use crate::analysis::select::pattern::matching_either;
use crate::analysis::{Costs, Figure, Row};
use crate::profile::Kind;
use crate::session::Session;

/// How many small rows may be added because they grow faster than the input.
const MOST_FAST_GROWERS: usize = 5;

pub struct SweepOptions {
    /// What the size is called.
    pub size_name: String,
    /// The default is the first event.
    pub event: Option<String>,
    pub grouping: Grouping,
    pub rows: SweepRows,
}

/// Which rows a sweep shows.
pub enum SweepRows {
    /// The costliest, and a few small ones that grow fast.
    Costliest {
        cut: Cut,
        filter: NameFilter,
    },
    Matching(String),
}

/// What one run adds to a sweep. It is taken so that only one profile is in memory at a time.
pub struct Sample {
    size: f64,
    series: Option<String>,
    event: String,
    kind: Kind,
    total: Figure,
    costs: IndexMap<StableName, Labelled<Figure>, RandomState>,
    warnings: Vec<String>,
}

impl Sample {
    pub fn take(
        session: &Session,
        size: f64,
        series: Option<String>,
        options: &SweepOptions,
    ) -> Result<Self, QueryError> {
        let profile = session.profile();
        if options.grouping.inclusive {
            require_calls(profile, "`--inclusive`")?;
        }
        let measure = profile.measure_or_first(options.event.as_deref())?;
        let mut costs = IndexMap::default();
        for (name, group) in Side::alone(session.analysis(), &[]).costs_by_name(options.grouping) {
            let (label, value) = (group.label, group.value.of(&measure));
            costs.insert(name, Labelled { label, value });
        }
        Ok(Self {
            size,
            series,
            kind: profile.kind(),
            total: Costs::exact(profile.totals.view()).of(&measure),
            costs,
            event: measure.name,
            warnings: warnings::about(profile),
        })
    }
}

/// The cost of one thing in one series, at rising sizes.
#[derive(Clone, Debug)]
pub struct Curve {
    pub series: Option<String>,
    pub points: Vec<Point>,
    pub fit: Option<Fit>,
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub size: f64,
    pub cost: Figure,
}

impl Curve {
    fn new(samples: &[&Sample], cost: impl Fn(&Sample) -> Figure) -> Self {
        let (mut points, mut pairs) = (Vec::new(), Vec::new());
        for sample in samples {
            let (size, cost) = (sample.size, cost(sample));
            points.push(Point { size, cost });
            pairs.push((size, cost.value));
        }
        Self {
            series: samples[0].series.clone(),
            points,
            fit: growth::fit(&pairs),
        }
    }

    pub fn has_estimate(&self) -> bool {
        self.points.iter().any(|point| point.cost.estimated)
    }

    pub fn has_cost(&self) -> bool {
        self.points.iter().any(|point| point.cost.value != 0)
    }

    /// A function that appears only at some size grows steeply too, but says little.
    fn grows_fast(&self) -> bool {
        self.fit.is_some_and(|fit| fit.is_superlinear) && self.points[0].cost.value > 0
    }
}

/// One curve for each series.
#[derive(Clone, Debug, Default)]
pub struct Curves(pub Vec<Curve>);

impl Curves {
    fn new(series: &[Vec<&Sample>], cost: impl Fn(&Sample) -> Figure) -> Self {
        let curves = series.iter().map(|samples| Curve::new(samples, &cost));
        Self(curves.collect())
    }

    fn peak(&self) -> i64 {
        let points = self.0.iter().flat_map(|curve| &curve.points);
        points.map(|point| point.cost.value).max().unwrap_or(0)
    }

    fn steepest(&self) -> f64 {
        let fits = self.0.iter().filter_map(|curve| curve.fit);
        fits.map(|fit| fit.exponent).fold(0.0, f64::max)
    }
}

/// A sum of unrelated curves gets no fit.
impl AddAssign<&Self> for Curves {
    fn add_assign(&mut self, other: &Self) {
        if self.0.is_empty() {
            self.0.clone_from(&other.0);
            for curve in &mut self.0 {
                curve.fit = None;
            }
            return;
        }
        for (sum, curve) in self.0.iter_mut().zip(&other.0) {
            for (sum, point) in sum.points.iter_mut().zip(&curve.points) {
                sum.cost += point.cost;
            }
        }
    }
}

pub struct Sweep<'a> {
    pub options: &'a SweepOptions,
    pub event: String,
    pub total: Curves,
    /// By stable name, the costliest first.
    pub groups: Ranked<Named, Curves>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Named {
    pub name: String,
    pub label: String,
}

impl Named {
    fn passes(&self, filter: &NameFilter) -> bool {
        filter.allows(&[&self.name, &self.label])
    }
}

type SweepRow = Row<Named, Curves>;

/// Takes at most one sample for each size and series.
pub fn query<'a>(
    samples: &[Sample],
    options: &'a SweepOptions,
) -> Result<Answer<Sweep<'a>>, QueryError> {
    let sizes: HashSet<u64> = samples.iter().map(|sample| sample.size.to_bits()).collect();
    if sizes.len() < 2 {
        return Err(QueryError::TooFewSizes(sizes.len()));
    }
    if let Some(other) = samples.iter().find(|sample| sample.kind != samples[0].kind) {
        return Err(QueryError::Unlike(format!(
            "one run is {} and another {}; choose among them with `--where tool=dhat`",
            samples[0].kind, other.kind
        )));
    }
    let series = by_series(samples);
    let total = Curves::new(&series, |sample| sample.total);

    let mut labels: IndexMap<&StableName, &str> = IndexMap::new();
    for (name, cost) in samples.iter().flat_map(|sample| &sample.costs) {
        labels.insert(name, &cost.label);
    }
    let mut rows = Vec::with_capacity(labels.len());
    for (name, label) in labels {
        let curves = Curves::new(&series, |sample| match sample.costs.get(name) {
            Some(cost) => cost.value,
            None => Figure::exact(0).in_unit(sample.total.unit),
        });
        rows.push(Row {
            key: Named {
                name: name.name.clone(),
                label: label.to_owned(),
            },
            figures: curves,
        });
    }

    let mut selection = match &options.rows {
        SweepRows::Matching(pattern) => select_matching(rows, pattern)?,
        SweepRows::Costliest { cut, filter } => select_costliest(rows, *cut, filter, total.peak()),
    };
    selection
        .shown
        .sort_by_cached_key(|row| (Reverse(row.figures.peak()), row.key.clone()));
    let mut groups = Ranked::from_selection(selection);
    if options.grouping.inclusive {
        // Inclusive costs overlap, so their sum means nothing.
        groups.omitted.sum = Curves::default();
    }

    let warnings: IndexSet<&String> = samples.iter().flat_map(|sample| &sample.warnings).collect();
    let sweep = Sweep {
        options,
        event: samples[0].event.clone(),
        total,
        groups,
    };
    Ok(Answer::new(sweep, warnings.into_iter().cloned().collect()))
}

/// The samples of each series, by rising size.
fn by_series(samples: &[Sample]) -> Vec<Vec<&Sample>> {
    let mut series: IndexMap<&Option<String>, Vec<&Sample>> = IndexMap::new();
    for sample in samples {
        series.entry(&sample.series).or_default().push(sample);
    }
    for samples in series.values_mut() {
        samples.sort_by(|one, other| one.size.total_cmp(&other.size));
    }
    series.into_values().collect()
}

fn select_matching(
    rows: Vec<SweepRow>,
    pattern: &str,
) -> Result<Selection<Named, Curves>, QueryError> {
    let names: Vec<&str> = rows.iter().map(|row| row.key.name.as_str()).collect();
    let labels: Vec<&str> = rows.iter().map(|row| row.key.label.as_str()).collect();
    let found = matching_either(pattern, &names, &labels, "function")?;
    let found: BTreeSet<Named> = found
        .into_iter()
        .map(|index| rows[index].key.clone())
        .collect();
    let (shown, rest) = rows.into_iter().partition(|row| found.contains(&row.key));
    Ok(Selection { shown, rest })
}

fn select_costliest(
    rows: Vec<SweepRow>,
    cut: Cut,
    filter: &NameFilter,
    peak: i64,
) -> Selection<Named, Curves> {
    let ranking = Ranking {
        cut,
        whole: peak.into(),
        weigh: |row: &SweepRow| {
            let is_allowed = row.key.passes(filter);
            is_allowed.then(|| Weight::new(row.figures.peak()))
        },
        break_tie: Named::cmp,
    };
    let mut selection = Selection::new(rows, ranking);
    if cut.most_rows.is_none() {
        add_fast_growers(&mut selection, filter);
    }
    selection
}

/// Adds rows that are under the threshold but grow faster than the input, since they will be the
/// costly ones at a larger size.
fn add_fast_growers(selection: &mut Selection<Named, Curves>, filter: &NameFilter) {
    let mut growers: Vec<SweepRow> = selection
        .rest
        .extract_if(.., |row| {
            row.key.passes(filter) && row.figures.0.iter().any(Curve::grows_fast)
        })
        .collect();
    growers.sort_by(|one, other| {
        let by_exponent = other.figures.steepest().total_cmp(&one.figures.steepest());
        by_exponent.then(one.key.cmp(&other.key))
    });
    let others = growers.split_off(MOST_FAST_GROWERS.min(growers.len()));
    selection.shown.extend(growers);
    selection.rest.extend(others);
}
