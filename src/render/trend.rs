//! A history as a chart. Benchmarks differ vastly in cost, so each is drawn as its change.

use plotters::prelude::*;

use super::plot::{self, COLORS, LABEL_WIDTH, PlotError};
use super::{fit, printable};
use crate::notation::{percent, separated};
use crate::query::history::{HistoryReport, Series};

const MOST_COMMIT_LABELS: usize = 9;

struct Trend {
    label: String,
    /// Each point's index, and its change in percent since the first.
    changes: Vec<(usize, f64)>,
}

impl Trend {
    fn of(series: &Series, event: &str) -> Option<Self> {
        let values = series.values(event);
        let [(_, first), .., (_, last)] = values[..] else {
            return None;
        };
        let name = printable::line(&series.label);
        let name = fit::name(&name, LABEL_WIDTH - 30);
        let changes = values
            .iter()
            .map(|&(point, value)| Some((point, percent(value - first, first)?)));
        Some(Self {
            label: format!("{name}: {} to {}", separated(first), separated(last)),
            changes: changes.collect::<Option<_>>()?,
        })
    }

    fn widest_swing(&self) -> f64 {
        self.changes
            .iter()
            .map(|(_, change)| change.abs())
            .fold(0.0, f64::max)
    }
}

/// It has the benchmarks that moved most, as many as there are colours.
pub fn svg(report: &HistoryReport) -> Result<String, PlotError> {
    let series = report.series.iter();
    let mut trends: Vec<Trend> = series
        .filter_map(|it| Trend::of(it, report.event))
        .collect();
    if trends.is_empty() {
        return Err(PlotError::NoTrend);
    }
    trends.sort_by(|one, other| other.widest_swing().total_cmp(&one.widest_swing()));
    trends.truncate(COLORS.len());

    let changes = trends
        .iter()
        .flat_map(|trend| &trend.changes)
        .map(|&(_, change)| change);
    let (lowest, highest) = (
        changes.clone().fold(0.0, f64::min),
        changes.fold(0.0, f64::max),
    );
    let margin = ((highest - lowest) * 0.05).max(1.0);
    let commit = |&point: &usize| match report.points.get(point) {
        Some(point) => format!("{:.7}", point.commit.id),
        None => String::new(),
    };

    plot::svg(trends.len(), |top, legend| {
        let mut chart = ChartBuilder::on(top)
            .caption(format!("{} by commit", report.event), ("sans-serif", 24))
            .margin(18)
            .margin_right(40)
            .x_label_area_size(36)
            .y_label_area_size(84)
            .build_cartesian_2d(
                0..report.points.len() - 1,
                lowest - margin..highest + margin,
            )?;
        chart
            .configure_mesh()
            .y_desc("Change since the first count")
            .label_style(("sans-serif", 16))
            .bold_line_style(RGBColor(220, 220, 220))
            .light_line_style(WHITE)
            .x_labels(MOST_COMMIT_LABELS)
            .x_label_formatter(&commit)
            .y_label_formatter(&|change| format!("{:+}%", (change * 10.0).round() / 10.0 + 0.0))
            .draw()?;
        for (index, trend) in trends.iter().enumerate() {
            let color = plot::add_to_legend(legend, index, &trend.label)?;
            let points = trend.changes.iter().copied();
            chart.draw_series(LineSeries::new(points.clone(), color.stroke_width(2)))?;
            chart.draw_series(points.map(|point| Circle::new(point, 3, color.filled())))?;
        }
        Ok(())
    })
}
