//! A flame graph as SVG, drawn by inferno.

use std::io;

use inferno::flamegraph::color::{BackgroundColor, Color, PaletteMap};
use inferno::flamegraph::{self, Direction, Options};

use super::{folded, printable};
use crate::report::flame::Flame;
use crate::source::paths::Origin;

/// Inferno reads these as syntax, so they pass through it as private-use characters.
const SYNTAX: [(char, char); 4] = [
    (';', '\u{f8f0}'),
    (' ', '\u{f8f1}'),
    ('[', '\u{f8f2}'),
    ('#', '\u{f8f3}'),
];

fn disguise(name: &str) -> String {
    let swap = |character| match SYNTAX
        .iter()
        .find(|&&(plain, stand_in)| character == plain || character == stand_in)
    {
        Some(&(plain, stand_in)) if plain == character => stand_in,
        Some(_) => char::REPLACEMENT_CHARACTER,
        None => character,
    };
    printable::line(name).chars().map(swap).collect()
}

pub fn render(flame: &Flame) -> io::Result<String> {
    let mut palette = PaletteMap::default();
    flame.frames.iter().for_each(|frame| {
        _ = palette.insert(disguise(&frame.name), color(frame.origin, &frame.name))
    });
    palette.insert("", color(Origin::Unknown, ""));

    let key = if flame.has_baseline {
        "Red grew and blue shrank; widths are those of the new run."
    } else {
        "Orange is your code, green dependencies, blue std and grey the system."
    };
    let exactness = match flame.exact_share {
        Some(100.0) | None => "Every stack is exact.".to_owned(),
        Some(share) => {
            format!("{share:.1}% of the cost has an exact stack; the rest is an estimate.")
        }
    };
    let event = printable::line(&flame.event);
    let warnings: String = flame
        .warnings
        .iter()
        .map(|warning| format!("Warning: {}. ", printable::line(warning)))
        .collect();
    let mut options = Options::default();
    options.title = format!(
        "{event} by {}",
        if flame.is_inverted {
            "function and its callers"
        } else {
            "call stack"
        }
    );
    options.subtitle = Some(format!("{warnings}{exactness} {key}"));
    // Inferno also puts this name into its script, where no escaping reaches.
    options.count_name = event.replace(
        |character: char| !character.is_alphanumeric() && !"_()".contains(character),
        "_",
    );
    options.direction = if flame.is_inverted {
        Direction::Inverted
    } else {
        Direction::Straight
    };
    options.bgcolors = Some(BackgroundColor::Flat(Color {
        r: 252,
        g: 252,
        b: 250,
    }));
    options.palette_map = Some(&mut palette);
    options.min_width = 0.0;
    options.hash = true;

    let lines: Vec<String> = folded::lines(flame, disguise).collect();
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut svg)?;
    let reveal = |character| {
        SYNTAX
            .iter()
            .find(|(_, stand_in)| character == *stand_in)
            .map_or(character, |&(plain, _)| plain)
    };
    Ok(String::from_utf8_lossy(&svg).chars().map(reveal).collect())
}

/// The origin gives the hue, and the name a shade that tells neighbours apart.
fn color(origin: Origin, name: &str) -> Color {
    let shade = name
        .bytes()
        .fold(0_u8, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte))
        % 24;
    let (r, g, b) = match origin {
        Origin::User => (231, 146, 66),
        Origin::Dependency => (118, 188, 130),
        Origin::Std => (126, 168, 220),
        Origin::System | Origin::Unknown => (182, 182, 186),
    };
    Color {
        r: r + shade,
        g: g + shade,
        b: b + shade,
    }
}
