//! A sweep's plot as a self-contained gnuplot script.

use super::plot::{COLORS, Plot};

pub fn render(plot: &Plot) -> String {
    let mut lines = settings(plot);
    let mut curves = Vec::new();
    for (index, curve) in plot.curves.iter().enumerate() {
        let data = format!("$curve{index}");
        lines.push(format!("{data} << END"));
        for (size, cost) in &curve.points {
            lines.push(format!("{size} {cost}"));
        }
        lines.push("END".to_owned());
        let title = quoted(&curve.label);
        curves.push(format!("{data} {} title {title}", line_style(index)));
    }
    lines.push(format!("plot {}", curves.join(", \\\n     ")));
    lines.join("\n") + "\n"
}

fn settings(plot: &Plot) -> Vec<String> {
    let sizes: Vec<String> = plot.sizes().iter().map(f64::to_string).collect();
    let x_range = plot.x_range();
    vec![
        "# Choose an output, for example:".to_owned(),
        "#   gnuplot -e \"set terminal svg size 900,700; set output 'sweep.svg'\" THIS_FILE"
            .to_owned(),
        format!("set title {} noenhanced", quoted(&plot.title)),
        format!("set xlabel {} noenhanced", quoted(&plot.x_label)),
        format!("set ylabel {} noenhanced", quoted(&plot.y_label)),
        "set logscale xy".to_owned(),
        format!("set xrange [{:.6e}:{:.6e}]", x_range.start, x_range.end),
        format!("set xtics ({})", sizes.join(", ")),
        "set format y '%.0s%c'".to_owned(),
        "set grid".to_owned(),
        "set key below vertical maxcols 1 Left reverse noenhanced".to_owned(),
    ]
}

fn line_style(curve_index: usize) -> String {
    let (red, green, blue) = COLORS[curve_index % COLORS.len()];
    let color = format!("#{red:02x}{green:02x}{blue:02x}");
    format!("with linespoints pointtype 7 linewidth 2 linecolor rgb '{color}'")
}

/// Quotes a name so that gnuplot cannot run any of it.
///
/// Gnuplot runs backticks and expands macros everywhere but between single quotes. Its scanner for
/// backticks reads a doubled quote as an end and a new start, so it stays inside the quotes too.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
