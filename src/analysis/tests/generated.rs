//! Generates runs whose true stacks are known, and the profiles that a producer would write.

use std::fmt::Write;

use proptest::prelude::*;

use crate::parse::parse;
use crate::profile::{Detail, Profile};

const NAMES: [&str; 7] = [
    "app::main",
    "app::a::f",
    "app::a::g",
    "app::b::h",
    "core::sort",
    "core::wrap",
    "alloc::grow",
];

pub fn is_users(name: &str) -> bool {
    name.starts_with("app")
}

/// One call of a function.
#[derive(Clone, Debug)]
pub struct Activation {
    /// Outermost first. It ends with the function itself.
    pub stack: Vec<&'static str>,
    pub self_cost: i64,
}

/// The activations in the order in which they start.
#[derive(Clone, Debug)]
pub struct Run(pub Vec<Activation>);

pub fn runs() -> impl Strategy<Value = Run> {
    let step = (0..3_usize, 1..NAMES.len(), 1..100_i64);
    prop::collection::vec(step, 1..25).prop_map(|steps| {
        let mut stack = vec![NAMES[0]];
        let mut activations = vec![Activation {
            stack: stack.clone(),
            self_cost: 1,
        }];
        for (returns, callee, self_cost) in steps {
            stack.truncate(stack.len().saturating_sub(returns).max(1));
            stack.push(NAMES[callee]);
            activations.push(Activation {
                stack: stack.clone(),
                self_cost,
            });
        }
        Run(activations)
    })
}

/// How much of each stack a profile keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Producer {
    Plain,
    RecursionLevels,
    Stacks,
}

pub fn producers() -> impl Strategy<Value = Producer> {
    prop::sample::select(vec![
        Producer::Plain,
        Producer::RecursionLevels,
        Producer::Stacks,
    ])
}

impl Producer {
    /// The file and the name of the node for a stack.
    fn node(self, stack: &[&str]) -> (&'static str, String) {
        let (&name, callers) = stack.split_last().unwrap();
        let mut symbol = name.to_owned();
        if self != Self::Plain && callers.contains(&name) {
            symbol += "'2";
        }
        if self == Self::Stacks {
            for caller in callers.iter().rev() {
                write!(symbol, "'{caller}").unwrap();
            }
        }
        if is_users(name) {
            ("/app/src/lib.rs", symbol)
        } else {
            ("/rustc/1/library/core/src/lib.rs", symbol)
        }
    }
}

impl Run {
    pub fn record(&self, producer: Producer) -> Profile {
        let text = self.write(producer);
        let mut profile = parse("run", text.as_bytes(), Detail::Lines).unwrap();
        profile.provenance.recording.recursion_levels = producer != Producer::Plain;
        profile
    }

    pub fn write(&self, producer: Producer) -> String {
        let mut text = "events: Ir\n".to_owned();
        for (index, Activation { stack, self_cost }) in self.0.iter().enumerate() {
            let (file, name) = producer.node(stack);
            writeln!(text, "fl={file}\nfn={name}\n{} {self_cost}", line_of(stack)).unwrap();
            if stack.len() > 1 {
                let callers = &stack[..stack.len() - 1];
                let (caller_file, caller) = producer.node(callers);
                writeln!(
                    text,
                    "fl={caller_file}\nfn={caller}\ncfi={file}\ncfn={name}"
                )
                .unwrap();
                writeln!(
                    text,
                    "calls=1 1\n{} {}",
                    line_of(callers),
                    self.inclusive(index)
                )
                .unwrap();
            }
        }
        text
    }

    /// The true cost of the stacks that pass a test.
    pub fn cost_where(&self, test: impl Fn(&[&str]) -> bool) -> i64 {
        let passing = self.0.iter().filter(|activation| test(&activation.stack));
        passing.map(|activation| activation.self_cost).sum()
    }

    fn inclusive(&self, index: usize) -> i64 {
        let depth = self.0[index].stack.len();
        let inner = self.0[index + 1..]
            .iter()
            .take_while(|inner| inner.stack.len() > depth);
        self.0[index].self_cost + inner.map(|inner| inner.self_cost).sum::<i64>()
    }
}

/// Each function is on a line of its own.
fn line_of(stack: &[&str]) -> usize {
    1 + NAMES
        .iter()
        .position(|name| Some(name) == stack.last())
        .unwrap()
}
