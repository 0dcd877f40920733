//! Merges stacks into a tree, and hands that to the builder as a call graph.
//!
//! Each node of the graph stands for one stack, so it has one caller. No cost is then ever shared
//! out among callers, and every view is exact without knowing where the profile came from.

use foldhash::HashMap;

use super::frames::{Frame, Frames};
use crate::parse::builder::Builder;
use crate::parse::error::Problem;
use crate::parse::limits;
use crate::profile::{Node, NodeId, Site, SymbolId};

/// Stands for the step above the roots.
const NO_STEP: u32 = u32::MAX;

/// One line of one stack. It becomes a site.
struct Step {
    /// An index into the tree's activations.
    activation: u32,
    line: u32,
}

/// One function, as called from one step. It becomes a node.
struct Activation {
    caller: u32,
    function: u32,
    /// The function is further up the stack too.
    is_nested: bool,
}

#[derive(Default)]
pub struct Tree {
    event_count: usize,
    /// A step comes after its caller.
    steps: Vec<Step>,
    activations: Vec<Activation>,
    /// Finds a step, given the step that calls it and its line.
    step_at: HashMap<(u32, u32), u32>,
    /// Finds an activation, given the step that calls it and its function.
    activation_at: HashMap<(u32, u32), u32>,
    /// The self cost of each step, one row after the other.
    costs: Vec<i64>,
    /// For each function, the number of the last stack that it was seen in.
    last_seen: Vec<usize>,
    stack_count: usize,
}

impl Tree {
    pub fn new(event_count: usize) -> Self {
        Self {
            event_count,
            ..Self::default()
        }
    }

    /// `stack` is innermost first, and not empty. No sum of all the costs may overflow.
    pub fn add(&mut self, stack: &[Frame], costs: &[i64], frames: &Frames) -> Result<(), Problem> {
        self.stack_count += 1;
        self.last_seen.resize(frames.functions.len(), 0);
        let mut step = NO_STEP;
        for frame in stack.iter().rev() {
            let function = frames.lines[frame.line as usize].function;
            let seen = std::mem::replace(&mut self.last_seen[function as usize], self.stack_count);
            step = match self.step_at.get(&(step, frame.line)) {
                Some(&known) => known,
                None => self.add_step(step, frame.line, function, seen == self.stack_count)?,
            };
        }
        let row = &mut self.costs[step as usize * self.event_count..];
        for (sum, cost) in row.iter_mut().zip(costs) {
            *sum += cost;
        }
        Ok(())
    }

    fn add_step(
        &mut self,
        caller: u32,
        line: u32,
        function: u32,
        is_nested: bool,
    ) -> Result<u32, Problem> {
        let next = self.activations.len() as u32;
        let activation = *self.activation_at.entry((caller, function)).or_insert(next);
        if activation == next {
            self.activations.push(Activation {
                caller,
                function,
                is_nested,
            });
        }
        let step = self.steps.len() as u32;
        self.steps.push(Step { activation, line });
        self.step_at.insert((caller, line), step);
        self.costs.resize(self.steps.len() * self.event_count, 0);
        limits::FUNCTIONS.check(self.activations.len())?;
        limits::ROWS.check(self.steps.len())?;
        Ok(step)
    }

    /// `columns` says which of the builder's events each cost counts.
    pub fn build(
        mut self,
        frames: &Frames,
        columns: &[usize],
        builder: &mut Builder,
    ) -> Result<(), Problem> {
        (self.step_at, self.activation_at) = Default::default();
        let nodes = self.add_nodes(frames, builder)?;
        let inclusive = self.inclusive_costs();

        let mut calls: Vec<usize> = (0..self.activations.len()).collect();
        let owner_of = |step: u32| self.steps.get(step as usize).map(|step| step.activation);
        calls.retain(|&callee| self.activations[callee].caller != NO_STEP);
        calls.sort_by_key(|&callee| {
            let caller = self.activations[callee].caller;
            (owner_of(caller), caller)
        });
        let mut calls = calls.into_iter().peekable();

        // The builder is fastest when each node comes once, with all of its sites.
        let mut steps: Vec<u32> = (0..self.steps.len() as u32).collect();
        steps.sort_by_key(|&step| owner_of(step));
        for of_one_node in steps.chunk_by(|&one, &next| owner_of(one) == owner_of(next)) {
            let node = nodes[self.steps[of_one_node[0] as usize].activation as usize];
            builder.enter(node)?;
            for &step in of_one_node {
                let line = frames.lines[self.steps[step as usize].line as usize];
                let site = builder.site(Site {
                    node,
                    file: line.file,
                    line: line.line,
                    thread: 0,
                    frame: None,
                })?;
                let own = self.row(&self.costs, step as usize);
                builder.add_cost(site, line.address, columns, own)?;
                while let Some(callee) =
                    calls.next_if(|&callee| self.activations[callee].caller == step)
                {
                    // No view shows this count. Other tools need one above zero in an export.
                    let costs = self.row(&inclusive, callee);
                    builder.add_call(site, nodes[callee], 1, columns, costs)?;
                }
            }
        }
        Ok(())
    }

    fn row<'a>(&self, costs: &'a [i64], row: usize) -> &'a [i64] {
        &costs[row * self.event_count..][..self.event_count]
    }

    fn add_nodes(&self, frames: &Frames, builder: &mut Builder) -> Result<Vec<NodeId>, Problem> {
        let mut nested_symbols: HashMap<SymbolId, SymbolId> = HashMap::default();
        let mut nodes = Vec::with_capacity(self.activations.len());
        for activation in &self.activations {
            let mut node: Node = frames.functions[activation.function as usize];
            if activation.is_nested {
                node.symbol = match nested_symbols.get(&node.symbol) {
                    Some(&nested) => nested,
                    None => {
                        // This is how callgrind names a nested activation.
                        let name = format!("{}'2", builder.symbols.get(node.symbol));
                        let nested = builder.budget.intern(&mut builder.symbols, &name)?;
                        *nested_symbols.entry(node.symbol).or_insert(nested)
                    }
                };
            }
            nodes.push(builder.new_node(node)?);
        }
        Ok(nodes)
    }

    /// For each activation, the cost of its steps and of all under them.
    fn inclusive_costs(&self) -> Vec<i64> {
        let width = self.event_count;
        let mut inclusive = vec![0; self.activations.len() * width];
        for (step, costs) in self.steps.iter().zip(self.costs.chunks(width)) {
            let row = &mut inclusive[step.activation as usize * width..];
            for (sum, cost) in row.iter_mut().zip(costs) {
                *sum += cost;
            }
        }
        // An activation comes after the one that calls it.
        for (index, activation) in self.activations.iter().enumerate().rev() {
            if let Some(caller) = self.steps.get(activation.caller as usize) {
                for event in 0..width {
                    inclusive[caller.activation as usize * width + event] +=
                        inclusive[index * width + event];
                }
            }
        }
        inclusive
    }
}
