//! Folded stacks: `root;caller;function cost`, one stack a line.

use super::printable;
use crate::query::pictures::flame::Flame;

pub fn render(flame: &Flame) -> String {
    // The format cannot escape its separator, so `[u8; 32]` is written as `[u8, 32]`.
    spell(flame, |name| printable::line(name).replace(';', ","))
}

/// One line for each frame that has cost of its own.
///
/// With a baseline, each line has two costs: before and after.
pub fn spell(flame: &Flame, spell_name: impl Fn(&str) -> String) -> String {
    let names: Vec<String> = flame.names.iter().map(|name| spell_name(name)).collect();
    let mut text = String::new();
    for (index, frame) in flame.frames.iter().enumerate() {
        if frame.rest <= 0 && frame.rest_before <= 0 {
            continue;
        }
        for above in flame.path(index) {
            text += &names[flame.frames[above].name];
            text.push(if above == index { ' ' } else { ';' });
        }
        if flame.has_baseline {
            text += &format!("{} ", frame.rest_before);
        }
        text += &format!("{}\n", frame.rest);
    }
    text
}
