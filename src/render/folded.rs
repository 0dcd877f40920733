//! Folded stacks: `root;caller;function cost`, one stack a line.

use super::printable;
use crate::query::pictures::flame::Flame;

pub fn render(flame: &Flame) -> String {
    let mut text = String::new();
    // The format cannot escape its separator, so `[u8; 32]` is written as `[u8, 32]`.
    for line in lines(flame, |name| printable::line(name).replace(';', ",")) {
        text.push_str(&line);
        text.push('\n');
    }
    text
}

/// One line for each frame that has cost of its own. `spell` writes a function's name.
///
/// With a baseline, each line has two costs: before and after.
pub fn lines(flame: &Flame, spell: impl Fn(&str) -> String) -> impl Iterator<Item = String> {
    let names: Vec<String> = flame.names.iter().map(|name| spell(name)).collect();
    let frames = flame.frames.iter().enumerate();
    let with_cost = frames.filter(|(_, frame)| frame.rest > 0 || frame.rest_before > 0);
    with_cost.map(move |(index, frame)| {
        let path: Vec<&str> = flame
            .path(index)
            .iter()
            .map(|&above| names[flame.frames[above].name].as_str())
            .collect();
        if flame.has_baseline {
            format!("{} {} {}", path.join(";"), frame.rest_before, frame.rest)
        } else {
            format!("{} {}", path.join(";"), frame.rest)
        }
    })
}
