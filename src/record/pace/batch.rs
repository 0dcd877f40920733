//! Chooses how many iterations are counted together, by what the second and third turn have cost.
//!
//! One iteration would miss what happens now and then, such as a flush or a rehash.

use std::time::Duration;

const LARGEST: i64 = 256;
/// A batch takes no more instructions than this, with any set-up of its iterations.
const MOST_INSTRUCTIONS: i64 = 1 << 22;
/// After a turn that is this long, the next is not worth counting.
const LONG_TURN: i64 = 1 << 27;
/// An iteration that waits for so long is counted alone. Only this depends on the clock.
const LONG_WAIT: Duration = Duration::from_millis(50);
/// The choice is made at the latest as this turn opens.
pub const DECIDING_TURN: usize = 3;

#[derive(Clone, Copy)]
pub struct TurnCost {
    pub iterations: u64,
    pub instructions: i64,
    pub waiting: Duration,
}

/// `turns` are those after the first. `None` if it takes one more to tell.
pub fn choose(turns: &[TurnCost]) -> Option<u32> {
    let last = turns.last()?;
    if last.instructions > LONG_TURN || last.waiting / last.iterations as u32 > LONG_WAIT {
        return Some(1);
    }
    let [earlier, _] = turns else {
        return None;
    };
    let mut each = last.instructions / last.iterations as i64;
    // What criterion's closure makes is paid for once in each turn, however long that is.
    if last.iterations > earlier.iterations && last.instructions > earlier.instructions {
        let further = (last.instructions - earlier.instructions)
            / (last.iterations - earlier.iterations) as i64;
        each = further.clamp(each / LARGEST, each);
    }
    Some(1 << (MOST_INSTRUCTIONS / each.max(1)).clamp(1, LARGEST).ilog2())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_shrinks_as_an_iteration_grows_and_not_with_what_a_turn_costs_once() {
        let batch = |once: i64, each: i64| {
            let turn = |iterations| TurnCost {
                iterations,
                instructions: once + each * iterations as i64,
                waiting: Duration::ZERO,
            };
            choose(&[turn(2)]).or(choose(&[turn(2), turn(4)])).unwrap()
        };
        let sizes = [0, 16_000, 17_000, 3_000_000, 1 << 30].map(|each| batch(0, each));
        assert_eq!(sizes, [256, 256, 128, 1, 1]);
        assert_eq!(batch(400_000, 4000), 256);
    }
}
