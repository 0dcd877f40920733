//! A sweep as curves on log-log axes, drawn by plotters.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::{fit, printable};
use crate::layout::named_curves;
use crate::query::sweep::{self, Sweep, SweepRows};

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
pub(super) const LABEL_WIDTH: usize = 96;
/// Functions that the user chose are all drawn, up to this many, though colours then repeat.
const MOST_CHOSEN_CURVES: usize = 24;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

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
    #[error("there is nothing to plot: no benchmark has a count at two commits")]
    NoTrend,
    #[error("cannot draw the plot: {0}")]
    Drawing(#[from] DrawingAreaErrorKind<std::io::Error>),
}

impl Curve {
    fn new(name: &str, curve: &sweep::Curve, size_name: &str) -> Self {
        let mut label = fit::name(&printable::line(name), LABEL_WIDTH);
        if let Some(series) = &curve.series {
            label += &format!(" [{series}]");
        }
        if let Some(fit) = curve.fit {
            label += &format!("  {size_name}^{:.2}", fit.exponent);
        }
        if curve.has_estimate() {
            label += " (estimate)";
        }
        let points = curve
            .points
            .iter()
            .map(|point| (point.size, point.cost.value));
        Self {
            label: printable::line(&label).into_owned(),
            points: points.filter(|&(_, cost)| cost > 0).collect(),
        }
    }
}

impl Plot {
    pub fn new(sweep: &Sweep) -> Result<Self, PlotError> {
        let size_name = &sweep.options.size_name;
        let are_chosen = matches!(sweep.options.rows, SweepRows::Matching(_));
        let mut curves = Vec::new();
        for named in named_curves(sweep, !are_chosen) {
            curves.push(Curve::new(named.label, named.curve, size_name));
        }
        curves.retain(|curve| !curve.points.is_empty());
        curves.truncate(if are_chosen {
            MOST_CHOSEN_CURVES
        } else {
            COLORS.len()
        });
        if curves.is_empty() {
            return Err(PlotError::Empty);
        }

        let x_label = printable::line(size_name).into_owned();
        let y_label = printable::line(&sweep.event).into_owned();
        Ok(Self {
            title: format!("{y_label} against {x_label}"),
            x_label,
            y_label,
            curves,
        })
    }

    fn points(&self) -> impl Iterator<Item = (f64, i64)> {
        self.curves
            .iter()
            .flat_map(|curve| curve.points.iter().copied())
    }

    /// The distinct sizes, rising.
    pub fn sizes(&self) -> Vec<f64> {
        let mut sizes: Vec<f64> = self.points().map(|(size, _)| size).collect();
        sizes.sort_by(f64::total_cmp);
        sizes.dedup();
        sizes
    }

    /// The sizes with a margin on each side, so that no point lies on the frame.
    pub fn x_range(&self) -> Range<f64> {
        let sizes = self.sizes();
        sizes[0] / 1.15..sizes[sizes.len() - 1] * 1.15
    }

    /// The costs, widened to whole powers of ten.
    fn y_range(&self) -> Range<f64> {
        let least = self.points().map(|(_, cost)| cost).min().unwrap_or(1) as f64 / 1.05;
        let most = self.points().map(|(_, cost)| cost).max().unwrap_or(1) as f64 * 1.05;
        10_f64.powf(least.log10().floor())..10_f64.powf(most.log10().ceil())
    }

    pub fn svg(&self) -> Result<String, PlotError> {
        svg(self.curves.len(), |top, legend| self.draw(top, legend))
    }

    fn draw(&self, top: &Area, legend: &Area) -> Result<(), PlotError> {
        let x_axis = self.x_range().log_scale().with_key_points(self.sizes());
        let mut chart = ChartBuilder::on(top)
            .caption(&self.title, ("sans-serif", 24))
            .margin(18)
            .x_label_area_size(48)
            .y_label_area_size(70)
            .build_cartesian_2d(x_axis, self.y_range().log_scale())?;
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

        for (index, curve) in self.curves.iter().enumerate() {
            let color = add_to_legend(legend, index, &curve.label)?;
            let points = curve.points.iter().map(|&(size, cost)| (size, cost as f64));
            chart.draw_series(LineSeries::new(points.clone(), color.stroke_width(2)))?;
            chart.draw_series(points.map(|point| Circle::new(point, 4, color.filled())))?;
        }
        Ok(())
    }
}

/// Returns the colour of the curve.
pub(super) fn add_to_legend(
    legend: &Area,
    index: usize,
    label: &str,
) -> Result<RGBColor, PlotError> {
    let (red, green, blue) = COLORS[index % COLORS.len()];
    let color = RGBColor(red, green, blue);
    let y = 10 + index as i32 * LEGEND_LINE as i32;
    legend.draw(&PathElement::new(
        [(88, y), (116, y)],
        color.stroke_width(3),
    ))?;
    legend.draw(&Text::new(label, (126, y - 6), ("sans-serif", 15)))?;
    Ok(color)
}

/// Gives `draw` an area for a chart, and under it one for the legend, so that this covers no data.
pub(super) fn svg(
    curves: usize,
    draw: impl FnOnce(&Area, &Area) -> Result<(), PlotError>,
) -> Result<String, PlotError> {
    let mut svg = String::new();
    let height = CHART_HEIGHT + LEGEND_LINE * (curves as u32 + 1);
    {
        let root = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        root.fill(&WHITE)?;
        let (top, legend) = root.split_vertically(CHART_HEIGHT);
        draw(&top, &legend)?;
        root.present()?;
    }
    Ok(svg)
}

/// Writes `2000000` as `2M`.
fn abbreviated(value: f64) -> String {
    let units = [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    // A tick on a logarithmic axis can fall just short of its power of ten.
    let unit = units.into_iter().find(|&(scale, _)| value >= scale * 0.999);
    let (scale, suffix) = unit.unwrap_or((1.0, ""));
    format!("{}{suffix}", (value / scale * 100.0).round() / 100.0)
}
