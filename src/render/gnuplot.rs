//! A sweep's plot as a self-contained gnuplot script.

use super::plot::{COLORS, Plot};

/// Gnuplot runs backticks and expands macros everywhere but between single quotes.
fn quoted(text: &str) -> String {
    // Its scanner for backticks does not know doubled quotes, but each pair leaves it inside.
    format!("'{}'", text.replace('\'', "''"))
}

pub fn render(plot: &Plot) -> String {
    let sizes: Vec<String> = plot.sizes().iter().map(f64::to_string).collect();
    let mut lines = vec![
        "# Choose an output, for example:".to_owned(),
        "#   gnuplot -e \"set terminal svg size 900,700; set output 'sweep.svg'\" THIS_FILE"
            .to_owned(),
        format!("set title {} noenhanced", quoted(&plot.title)),
        format!("set xlabel {} noenhanced", quoted(&plot.x_label)),
        format!("set ylabel {} noenhanced", quoted(&plot.y_label)),
        "set logscale xy".to_owned(),
        format!(
            "set xrange [{:.6e}:{:.6e}]",
            plot.x_range().start,
            plot.x_range().end
        ),
        format!("set xtics ({})", sizes.join(", ")),
        "set format y '%.0s%c'".to_owned(),
        "set grid".to_owned(),
        "set key below vertical maxcols 1 Left reverse noenhanced".to_owned(),
    ];
    let mut commands = Vec::new();
    for ((at, curve), (red, green, blue)) in
        plot.curves.iter().enumerate().zip(COLORS.iter().cycle())
    {
        lines.push(format!("$curve{at} << END"));
        lines.extend(
            curve
                .points
                .iter()
                .map(|(size, cost)| format!("{size} {cost}")),
        );
        lines.push("END".to_owned());
        let style = format!(
            "with linespoints pointtype 7 linewidth 2 linecolor rgb '#{red:02x}{green:02x}{blue:02x}'"
        );
        commands.push(format!("$curve{at} {style} title {}", quoted(&curve.label)));
    }
    lines.push(format!("plot {}", commands.join(", \\\n     ")));
    lines.join("\n") + "\n"
}
