//! `sweep`: one row for each curve, with a column for each size.

use serde::{Serialize, Serializer};

use crate::analysis::Figure;
use crate::analysis::growth::Fit;
use crate::layout::subject::column_title;
use crate::layout::table::more_rows;
use crate::layout::{Cell, Document, Layout, Role, Table, Tone};
use crate::query::sweep::{Curve, Named, Sweep};

/// From this exponent on, growth is shown as alarming.
const ALARMING_EXPONENT: f64 = 1.5;

#[derive(Serialize)]
struct SweepJson<'a> {
    event: &'a str,
    x: &'a str,
    rows: Vec<CurveJson<'a>>,
}

#[derive(Serialize)]
struct CurveJson<'a> {
    name: &'a str,
    label: &'a str,
    series: Option<&'a str>,
    exponent: Option<f64>,
    poor_fit: bool,
    superlinear: bool,
    estimated: bool,
    points: Vec<PointJson>,
}

#[derive(Serialize)]
struct PointJson {
    #[serde(serialize_with = "as_integer_if_whole")]
    x: f64,
    cost: i64,
}

fn as_integer_if_whole<S: Serializer>(size: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    let integer = *size as i64;
    if integer as f64 == *size {
        serializer.serialize_i64(integer)
    } else {
        serializer.serialize_f64(*size)
    }
}

pub struct NamedCurve<'a> {
    name: &'a str,
    pub label: &'a str,
    pub curve: &'a Curve,
}

/// The curves to show. Those of the total come first, if they are wanted.
pub fn named_curves<'a>(sweep: &'a Sweep, with_total: bool) -> Vec<NamedCurve<'a>> {
    let mut curves = Vec::new();
    if with_total {
        let (name, label) = ("(total)", "(total)");
        for curve in &sweep.total.0 {
            curves.push(NamedCurve { name, label, curve });
        }
    }
    for row in &sweep.groups.rows {
        let Named { name, label } = &row.key;
        for curve in row.figures.0.iter().filter(|curve| curve.has_cost()) {
            curves.push(NamedCurve { name, label, curve });
        }
    }
    curves
}

impl Layout for Sweep<'_> {
    const NAME: &'static str = "sweep";

    fn json(&self) -> impl Serialize {
        let curves = named_curves(self, true).into_iter();
        SweepJson {
            event: &self.event,
            x: &self.options.size_name,
            rows: curves.map(curve_json).collect(),
        }
    }

    fn lay_out(&self, document: &mut Document) {
        let mut lines: Vec<Line> = Vec::new();
        for NamedCurve { name, label, curve } in named_curves(self, true) {
            let name = Cell::labelled(name, label, None);
            lines.push(Line { name, curve });
        }
        let rest = more_rows(self.groups.omitted.rows, self.options.grouping.by.noun());
        for curve in &self.groups.omitted.sum.0 {
            let name = Cell::faint(&rest);
            lines.push(Line { name, curve });
        }
        document.table(table(self, &lines));

        let fits: Vec<Fit> = lines.iter().filter_map(|line| line.curve.fit).collect();
        if fits.iter().any(|fit| fit.is_superlinear) {
            document.note("! grows worse than linearly at the largest sizes.");
        }
        if fits.iter().any(|fit| fit.is_poor) {
            document.note("? a power law fits badly, so read the costs and not the exponent.");
        }
    }
}

fn curve_json(NamedCurve { name, label, curve }: NamedCurve<'_>) -> CurveJson<'_> {
    let points = curve.points.iter().map(|point| PointJson {
        x: point.size,
        cost: point.cost.value,
    });
    CurveJson {
        name,
        label,
        series: curve.series.as_deref(),
        exponent: curve.fit.map(|fit| fit.exponent),
        poor_fit: curve.fit.is_some_and(|fit| fit.is_poor),
        superlinear: curve.fit.is_some_and(|fit| fit.is_superlinear),
        estimated: curve.has_estimate(),
        points: points.collect(),
    }
}

/// A row of the table.
struct Line<'a> {
    name: Cell,
    curve: &'a Curve,
}

fn table(sweep: &Sweep, lines: &[Line]) -> Table {
    let size_name = &sweep.options.size_name;
    let points = lines.iter().flat_map(|line| &line.curve.points);
    let mut sizes: Vec<f64> = points.map(|point| point.size).collect();
    sizes.sort_by(f64::total_cmp);
    sizes.dedup();

    let mut table = Table::of(lines);
    for size in sizes {
        table.column(format!("{size_name}={size}"), |line| {
            Cell::count(cost_at(line.curve, size))
        });
    }
    table.for_people("Growth", |line| growth_cell(size_name, line.curve.fit));
    table.for_programs("Exponent", |line| match line.curve.fit {
        Some(fit) => Cell::Decimal {
            value: fit.exponent,
            estimated: false,
        },
        None => Cell::Empty,
    });
    table.for_programs("Poor fit", |line| {
        Cell::text(line.curve.fit.map(|fit| fit.is_poor))
    });
    if lines.iter().any(|line| line.curve.series.is_some()) {
        table.column("Series", |line| Cell::text(line.curve.series.as_ref()));
    }
    table.column(column_title(sweep.options.grouping.by), |line| {
        line.name.clone()
    });
    table.finish_as(Role::Main, format!("{} at each {size_name}", sweep.event))
}

/// A curve is marked as a whole, since its exponent rests on all its points.
fn cost_at(curve: &Curve, size: f64) -> Option<Figure> {
    let point = curve.points.iter().find(|point| point.size == size)?;
    Some(point.cost.marked(curve.has_estimate()))
}

/// Such as `n^2.0 !`.
fn growth_cell(size_name: &str, fit: Option<Fit>) -> Cell {
    let Some(fit) = fit else {
        return Cell::Empty;
    };
    // Rounding first and adding zero keeps a slight fall from reading `-0.0`.
    let exponent = (fit.exponent * 10.0).round() / 10.0 + 0.0;
    let mut text = format!("{size_name}^{exponent:.1}");
    let mut tone = Tone::Good;
    if fit.is_superlinear {
        text.push_str(" !");
        tone = if fit.exponent >= ALARMING_EXPONENT {
            Tone::Bad
        } else {
            Tone::Warm
        };
    }
    if fit.is_poor {
        text.push_str(" ?");
    }
    Cell::Text(text, tone)
}
