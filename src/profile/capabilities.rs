//! What a profile can hold. A view asks this, and never which tool wrote the file.

use super::Kind;

#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// Each node stands for one whole stack, in which an inlined function is a frame like any
    /// other. Cost then never has to be shared out among callers, and inlining hides no line.
    pub whole_stacks: bool,
    /// The profile says how often each of its calls was made, and not only what it cost.
    pub counts_calls: bool,
    /// Cost is counted at the instructions that ran. A recording can then add their machine code
    /// and simulate caches and branches, and it can leave parts of the run out.
    pub counts_instructions: bool,
    /// The events are an amount and the number of times that it arose, such as bytes and blocks.
    /// One means little without the other, so reports show them side by side.
    pub counts_amounts: bool,
}

impl Kind {
    pub fn capabilities(self) -> Capabilities {
        let is_dhat = !self.is_instructions();
        Capabilities {
            whole_stacks: is_dhat,
            counts_calls: !is_dhat,
            counts_instructions: !is_dhat,
            counts_amounts: is_dhat,
        }
    }
}
