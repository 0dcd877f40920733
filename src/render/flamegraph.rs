//! A flame graph as SVG, drawn by inferno.

use std::io;

use inferno::flamegraph::color::{BackgroundColor, Color, PaletteMap};
use inferno::flamegraph::{self, Direction, Options};

use super::{folded, printable};
use crate::query::Answer;
use crate::query::pictures::flame::Flame;
use crate::source::paths::Origin;

/// Inferno reads the first of each pair as syntax. So in names, each passes through it as the
/// private-use character beside it, and is put back in the finished picture.
const STAND_INS: [(char, char); 4] = [
    (';', '\u{f8f0}'),
    (' ', '\u{f8f1}'),
    ('[', '\u{f8f2}'),
    ('#', '\u{f8f3}'),
];

const BACKGROUND: Color = Color {
    r: 252,
    g: 252,
    b: 250,
};

pub fn render(answer: &Answer<Flame>) -> io::Result<String> {
    let flame = &answer.data;
    let mut palette = PaletteMap::default();
    let mut origins = vec![Origin::Unknown; flame.names.len()];
    for frame in &flame.frames {
        origins[frame.name] = frame.origin;
    }
    for (name, origin) in flame.names.iter().zip(origins) {
        palette.insert(disguise(name), color(origin, name));
    }
    // The frame under all others has no name.
    palette.insert("", color(Origin::Unknown, ""));

    let event = printable::line(&flame.event);
    let mut options = Options::default();
    if flame.is_inverted {
        options.title = format!("{event} by function and its callers");
        options.direction = Direction::Inverted;
    } else {
        options.title = format!("{event} by call stack");
    }
    options.subtitle = Some(subtitle(answer));
    // Inferno also puts this name into its script, where no escaping reaches.
    options.count_name = event.replace(is_unsafe_in_script, "_");
    options.bgcolors = Some(BackgroundColor::Flat(BACKGROUND));
    options.palette_map = Some(&mut palette);
    options.min_width = 0.0;
    options.hash = true;

    let stacks = folded::spell(flame, disguise);
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, stacks.lines(), &mut svg)?;
    String::from_utf8(svg).map(reveal).map_err(io::Error::other)
}

fn subtitle(answer: &Answer<Flame>) -> String {
    let mut sentences = Vec::new();
    for warning in &answer.warnings {
        sentences.push(format!("Warning: {}.", printable::line(warning)));
    }
    sentences.push(match answer.data.exact_share {
        _ if !answer.data.has_calls => "This profile has no calls, and so no stacks.".to_owned(),
        Some(100.0) | None => "Every stack is exact.".to_owned(),
        Some(share) => {
            format!("{share:.1}% of the cost has an exact stack; the rest is an estimate.")
        }
    });
    let legend = if answer.data.has_baseline {
        "Red grew and blue shrank; widths are those of the new run."
    } else {
        "Orange is your code, green dependencies, blue std and grey the system."
    };
    format!("{} {legend}", sentences.join(" "))
}

fn is_unsafe_in_script(character: char) -> bool {
    !character.is_alphanumeric() && !"_()".contains(character)
}

fn disguise(name: &str) -> String {
    printable::line(name)
        .chars()
        .map(disguise_character)
        .collect()
}

fn disguise_character(character: char) -> char {
    for (syntax, stand_in) in STAND_INS {
        if character == syntax {
            return stand_in;
        }
        // A name's own stand-in must not turn into syntax afterwards.
        if character == stand_in {
            return char::REPLACEMENT_CHARACTER;
        }
    }
    character
}

fn reveal(mut svg: String) -> String {
    for (syntax, stand_in) in STAND_INS {
        svg = svg.replace(stand_in, &syntax.to_string());
    }
    svg
}

/// The origin gives the hue, and a hash of the name a shade that tells neighbours apart.
fn color(origin: Origin, name: &str) -> Color {
    let hash = name
        .bytes()
        .fold(0_u8, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte));
    let shade = hash % 24;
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
