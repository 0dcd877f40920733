//! Folded stacks: `root;caller;function cost`, one stack a line.

use super::printable;
use crate::report::flame::Flame;

/// The format cannot escape its separator, so `[u8; 32]` is written as `[u8, 32]`.
pub fn render(flame: &Flame) -> String {
    lines(flame, |name| printable::line(name).replace(';', ","))
        .map(|line| line + "\n")
        .collect()
}

/// With a baseline, each line has two costs: before and after.
pub fn lines(flame: &Flame, spell: impl Fn(&str) -> String) -> impl Iterator<Item = String> {
    let names: Vec<String> = flame
        .frames
        .iter()
        .map(|frame| spell(&frame.name))
        .collect();
    let with_cost = flame
        .frames
        .iter()
        .enumerate()
        .filter(|(_, frame)| frame.rest > 0 || frame.rest_before > 0);
    with_cost.map(move |(index, frame)| {
        let stack = flame
            .path(index)
            .iter()
            .map(|&frame| names[frame].as_str())
            .collect::<Vec<_>>()
            .join(";");
        if flame.has_baseline {
            format!("{stack} {} {}", frame.rest_before, frame.rest)
        } else {
            format!("{stack} {}", frame.rest)
        }
    })
}
