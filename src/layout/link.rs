//! What a row of a table is about, so that the browser can follow it.

use crate::analysis::groups::Key;
use crate::analysis::{Analysis, FunctionId, NameId, Place};
use crate::query::explain::subject::declared_place;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    Group(Key),
    /// `place` is the line that makes the call.
    Call {
        callee: FunctionId,
        place: Place,
    },
    Line(Place),
    /// A function that was inlined there.
    Inlined(NameId),
    /// An index into the benchmarks of a suite.
    Benchmark(usize),
}

impl Link {
    pub fn function(function: FunctionId) -> Self {
        Self::Group(Key::Function(function))
    }

    /// Where it is in the source. The default place stands for nowhere.
    pub fn place(&self, analysis: &Analysis) -> Place {
        match *self {
            Self::Group(ref key) => key.place(analysis),
            Self::Call { place, .. } | Self::Line(place) => place,
            Self::Inlined(name) => declared_place(analysis, name),
            Self::Benchmark(_) => Place::default(),
        }
    }
}
