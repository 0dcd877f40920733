//! The screens that there are, what can be chosen on each, and which one a link leads to.

use crate::analysis::breakdown::CodeRegion;
use crate::analysis::groups::{By, Key};
use crate::analysis::{Analysis, FunctionId, NameId, Place};
use crate::layout::Link;
use crate::profile::ObjectId;
use crate::query::explain::subject;

#[derive(Clone, Debug, PartialEq)]
pub enum Screen {
    Benchmarks,
    Lines,
    /// Functions, or whatever else the grouping says.
    Groups,
    /// The functions of one crate, module, type, file or object.
    Within(Key),
    Function(FunctionId),
    Explanation(CodeRegion),
    Tree,
    /// Zoomed in to the end of this stack.
    Flame(Vec<FunctionId>),
    Changes,
    Help,
}

impl Screen {
    /// The groupings that the user can switch between.
    pub fn groupings(&self) -> &'static [By] {
        use By::{Crate, File, Function, Line, Module, Object, Type};
        match self {
            Self::Groups => &[Function, File, Type, Module, Crate, Object],
            Self::Changes => &[Function, Line, File, Type, Module, Crate, Object],
            Self::Function(_) => &[Function, Line],
            _ => &[],
        }
    }

    pub fn has_filter(&self) -> bool {
        !matches!(self, Self::Explanation(_) | Self::Help)
    }

    pub fn has_mine(&self) -> bool {
        !matches!(self, Self::Benchmarks | Self::Explanation(_) | Self::Help)
    }

    pub fn has_inclusive(&self) -> bool {
        self.has_mine() && !matches!(self, Self::Function(_))
    }

    pub fn has_source(&self) -> bool {
        !matches!(self, Self::Benchmarks | Self::Flame(_) | Self::Help)
    }

    /// What a screen is about as a whole. It stands in for a row that has no link.
    pub fn link(&self) -> Option<Link> {
        match *self {
            Self::Function(function) | Self::Explanation(CodeRegion::Function(function)) => {
                Some(Link::function(function))
            }
            Self::Explanation(CodeRegion::Line(place)) => Some(Link::Line(place)),
            Self::Explanation(CodeRegion::Inlined(name)) => Some(Link::Inlined(name)),
            _ => None,
        }
    }

    /// Where Enter leads.
    pub fn behind(link: &Link, analysis: &Analysis) -> Option<Self> {
        match link {
            Link::Group(Key::NotMine | Key::NoCaller) | Link::Benchmark(_) => None,
            Link::Group(Key::Line { .. }) | Link::Line(_) => Self::explaining(link, analysis),
            Link::Group(Key::Function(_) | Key::Inlined { .. } | Key::Cycle { .. })
            | Link::Call { .. }
            | Link::Inlined(_) => Self::of_function(link, analysis),
            Link::Group(container) => Some(Self::Within(container.clone())),
        }
    }

    /// The calls of a link's function. One that exists only inlined has none, and is explained.
    pub fn of_function(link: &Link, analysis: &Analysis) -> Option<Self> {
        Some(match function_behind(link, analysis)? {
            CodeRegion::Function(function) => Self::Function(function),
            inlined => Self::Explanation(inlined),
        })
    }

    /// A line of the user's is explained, and any other line by way of its function.
    pub fn explaining(link: &Link, analysis: &Analysis) -> Option<Self> {
        if let Link::Line(place) | Link::Group(Key::Line { place, .. }) = *link
            && is_users_line(analysis, place)
        {
            return Some(Self::Explanation(CodeRegion::Line(place)));
        }
        function_behind(link, analysis).map(Self::Explanation)
    }
}

fn is_users_line(analysis: &Analysis, place: Place) -> bool {
    place.has_line() && analysis.paths.is_users(place.file)
}

fn function_behind(link: &Link, analysis: &Analysis) -> Option<CodeRegion> {
    match *link {
        Link::Group(ref key) => function_of_key(key, analysis),
        Link::Call { callee, .. } => Some(CodeRegion::Function(callee)),
        Link::Inlined(name) => Some(CodeRegion::Inlined(name)),
        Link::Line(place) if is_users_line(analysis, place) => {
            function_of_key(&subject::line_key(analysis, place), analysis)
        }
        Link::Line(_) | Link::Benchmark(_) => None,
    }
}

fn function_of_key(key: &Key, analysis: &Analysis) -> Option<CodeRegion> {
    match *key {
        Key::Function(function) => Some(CodeRegion::Function(function)),
        Key::Cycle { entry, .. } => Some(CodeRegion::Function(entry)),
        Key::Inlined { name, .. } => Some(CodeRegion::Inlined(name)),
        Key::Line {
            function, object, ..
        } => Some(named(analysis, function, object)),
        _ => None,
    }
}

fn named(analysis: &Analysis, name: NameId, object: ObjectId) -> CodeRegion {
    let functions = &analysis.functions;
    let found = functions.ids().find(|&id| {
        let function = functions.get(id);
        function.name == name && function.object == object
    });
    found.map_or(CodeRegion::Inlined(name), CodeRegion::Function)
}
