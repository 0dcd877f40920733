//! A sweep as curves on log-log axes, drawn by plotters.

use plotters::prelude::*;

use super::{fit, printable};
use crate::report::sweep::{Row, Sweep, TOTAL};

pub const COLORS: [(u8, u8, u8); 8] = [
    (0, 114, 178),
    (213, 94, 0),
    (0, 158, 115),
    (204, 121, 167),
    (230, 159, 0),
    (86, 180, 233),
    (110, 70, 170),
    (90, 90, 90),
];
const WIDTH: u32 = 900;
const CHART_HEIGHT: u32 = 500;
const LEGEND_LINE: u32 = 22;
const LABEL_WIDTH: usize = 96;

/// What the SVG and the gnuplot script both draw.
pub struct Plot {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub curves: Vec<Curve>,
}

pub struct Curve {
    pub label: String,
    /// Without the zeros, which log axes have no place for.
    pub points: Vec<(f64, i64)>,
}

#[derive(Debug, thiserror::Error)]
pub enum PlotError {
    #[error("there is nothing to plot: every cost is zero. Choose another event with `--sort`")]
    Empty,
    #[error("cannot draw the plot: {0}")]
    Drawing(#[from] DrawingAreaErrorKind<std::io::Error>),
}

impl Plot {
    /// `with_totals` is false where the user chose the functions.
    pub fn new(sweep: &Sweep, with_totals: bool) -> Result<Self, PlotError> {
        let curve = |row: &Row| {
            let series = row
                .series
                .as_ref()
                .map(|series| format!(" [{series}]"))
                .unwrap_or_default();
            let growth = row
                .exponent
                .map(|exponent| format!("  {}^{exponent:.2}", sweep.x))
                .unwrap_or_default();
            let estimate = if row.estimated { " (estimate)" } else { "" };
            let name = fit::name(&printable::line(&row.name), LABEL_WIDTH);
            Curve {
                label: printable::line(&format!("{name}{series}{growth}{estimate}")).into_owned(),
                points: row
                    .points
                    .iter()
                    .filter(|point| point.cost > 0)
                    .map(|point| (point.x, point.cost))
                    .collect(),
            }
        };
        let curves = sweep
            .rows
            .iter()
            .filter(|row| with_totals || row.name != TOTAL)
            .map(curve);
        let curves: Vec<Curve> = curves
            .filter(|curve| !curve.points.is_empty())
            .take(if with_totals { COLORS.len() } else { 24 })
            .collect();
        let (x_label, y_label) = (
            printable::line(&sweep.x).into_owned(),
            printable::line(&sweep.event).into_owned(),
        );
        let title = format!("{y_label} against {x_label}");
        (!curves.is_empty())
            .then_some(Self {
                title,
                x_label,
                y_label,
                curves,
            })
            .ok_or(PlotError::Empty)
    }

    /// The distinct sizes, rising.
    pub fn sizes(&self) -> Vec<f64> {
        let mut sizes: Vec<f64> = self
            .curves
            .iter()
            .flat_map(|curve| curve.points.iter().map(|point| point.0))
            .collect();
        sizes.sort_by(f64::total_cmp);
        sizes.dedup();
        sizes
    }

    /// With a margin, so that no point lies on the frame.
    pub fn x_range(&self) -> std::ops::Range<f64> {
        let sizes = self.sizes();
        sizes[0] / 1.15..sizes[sizes.len() - 1] * 1.15
    }

    pub fn svg(&self) -> Result<String, PlotError> {
        let mut svg = String::new();
        let height = CHART_HEIGHT + LEGEND_LINE * (self.curves.len() as u32 + 1);
        let root = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        root.fill(&WHITE)?;
        // The legend has an area of its own, so it covers no data.
        let (top, legend) = root.split_vertically(CHART_HEIGHT);

        let costs = || {
            self.curves
                .iter()
                .flat_map(|curve| curve.points.iter().map(|point| point.1 as f64))
        };
        let x_range = self.x_range().log_scale().with_key_points(self.sizes());
        let decade = |cost: f64, round: fn(f64) -> f64| 10_f64.powf(round(cost.log10()));
        let y_range = decade(costs().fold(f64::MAX, f64::min) / 1.05, f64::floor)
            ..decade(costs().fold(1.0, f64::max) * 1.05, f64::ceil);
        let mut chart = ChartBuilder::on(&top)
            .caption(&self.title, ("sans-serif", 24))
            .margin(18)
            .x_label_area_size(48)
            .y_label_area_size(70)
            .build_cartesian_2d(x_range, y_range.log_scale())?;
        chart
            .configure_mesh()
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .label_style(("sans-serif", 16))
            .bold_line_style(RGBColor(220, 220, 220))
            .light_line_style(RGBColor(243, 243, 243))
            .x_label_formatter(&|size| size.to_string())
            .y_label_formatter(&|cost| abbreviated(*cost))
            .draw()?;

        for ((at, curve), &(red, green, blue)) in (0..).zip(&self.curves).zip(COLORS.iter().cycle())
        {
            let color = RGBColor(red, green, blue);
            let points = || curve.points.iter().map(|&(size, cost)| (size, cost as f64));
            chart.draw_series(LineSeries::new(points(), color.stroke_width(2)))?;
            chart.draw_series(points().map(|point| Circle::new(point, 4, color.filled())))?;
            let y = 10 + at * LEGEND_LINE as i32;
            legend.draw(&PathElement::new(
                [(88, y), (116, y)],
                color.stroke_width(3),
            ))?;
            legend.draw(&Text::new(
                curve.label.as_str(),
                (126, y - 6),
                ("sans-serif", 15),
            ))?;
        }
        root.present()?;
        drop((chart, top, legend, root));
        Ok(svg)
    }
}

/// `2000000` as `2M`.
fn abbreviated(value: f64) -> String {
    let units = [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (scale, unit) = units
        .into_iter()
        .find(|&(scale, _)| value >= scale * 0.999)
        .unwrap_or((1.0, ""));
    format!("{}{unit}", (value / scale * 100.0).round() / 100.0)
}
