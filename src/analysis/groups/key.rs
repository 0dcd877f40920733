//! What a row stands for, and how that is named and located.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::analysis::{Analysis, FunctionId, Location, NameId, Place};
use crate::profile::{FileId, ObjectId, UNKNOWN};

/// What one row of a report stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum By {
    /// A function, with all that was inlined into it.
    #[default]
    Function,
    /// A source line.
    Line,
    /// A source file.
    File,
    /// A Rust type and its methods.
    Type,
    /// A Rust module.
    Module,
    /// A Rust crate.
    Crate,
    /// An executable or shared library.
    Object,
    /// A thread, in a run with `--separate-threads`.
    Thread,
    /// A function, or all the members of a cycle.
    Cycle,
}

impl By {
    /// What to call one row in a sentence.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Function | Self::Cycle => "function",
            Self::Line => "line",
            Self::File => "file",
            Self::Type => "type",
            Self::Module => "module",
            Self::Crate => "crate",
            Self::Object => "object",
            Self::Thread => "thread",
        }
    }
}

/// Identifies a group of sites within one profile.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Function(FunctionId),
    /// A function that exists only inlined into others.
    Inlined {
        name: NameId,
        object: ObjectId,
        declared: Place,
    },
    /// A line of a function. With line 0, all the function's cost in that file that has no line.
    Line {
        place: Place,
        function: NameId,
        object: ObjectId,
    },
    File(FileId),
    Type(Box<str>),
    /// The functions of this module that belong to no type.
    FreeFunctions(Box<str>),
    Module(Box<str>),
    Crate(Box<str>),
    /// An executable or library. By crate, module or type, it holds a library's code that is not Rust.
    Object(ObjectId),
    /// The other code that is not Rust: the executable's, which often has a crate's name, or that
    /// of an unknown object.
    NotRust(ObjectId),
    Thread(u32),
    /// A cycle of several functions, by the member that is entered most.
    Cycle {
        entry: FunctionId,
        other_members: usize,
    },
    /// With `--mine`: what none of the user's code caused, such as the loader's work.
    NotMine,
    /// With `--skip`: the calls that only skipped functions lead to.
    NoCaller,
}

impl Key {
    /// The name that programs get. For a line, it is that of its function.
    pub fn name<'a>(&'a self, analysis: &'a Analysis) -> Cow<'a, str> {
        self.spell(analysis, |name| analysis.functions.text(name))
    }

    /// What people see in place of the name.
    pub fn label<'a>(&'a self, analysis: &'a Analysis) -> Cow<'a, str> {
        if *self == Self::NotRust(ObjectId::UNKNOWN) {
            return format!("{UNKNOWN} (not Rust, and in no known library)").into();
        }
        self.spell(analysis, |name| analysis.label_of(name))
    }

    /// The name of the function that the group is, or is a line of.
    pub fn function_name(&self, analysis: &Analysis) -> Option<NameId> {
        match *self {
            Self::Function(function) => Some(analysis.functions.get(function).name),
            Self::Inlined { name, .. } | Self::Line { function: name, .. } => Some(name),
            _ => None,
        }
    }

    fn spell<'a>(
        &'a self,
        analysis: &'a Analysis,
        text: impl Fn(NameId) -> &'a str,
    ) -> Cow<'a, str> {
        let functions = &analysis.functions;
        match self {
            Self::Function(function) => text(functions.get(*function).name).into(),
            Self::Inlined { name, .. } | Self::Line { function: name, .. } => text(*name).into(),
            Self::File(file) => analysis.paths.short(*file).into(),
            Self::Type(name) | Self::Module(name) | Self::Crate(name) => name.as_ref().into(),
            Self::FreeFunctions(module) => format!("{module} (free functions)").into(),
            Self::Object(object) => analysis.object_name(*object).unwrap_or(UNKNOWN).into(),
            Self::NotRust(object) => match analysis.object_name(*object) {
                Some(name) => format!("{name} (not Rust)").into(),
                None => UNKNOWN.into(),
            },
            Self::Thread(number) => format!("thread {number}").into(),
            Self::Cycle {
                entry,
                other_members,
            } => {
                let entry = text(functions.get(*entry).name);
                format!("cycle of {entry} and {other_members} more").into()
            }
            Self::NotMine => "(not caused by your code)".into(),
            Self::NoCaller => "(no caller outside the skipped ones)".into(),
        }
    }

    /// Where the group is in the source. The default place stands for nowhere.
    pub fn place(&self, analysis: &Analysis) -> Place {
        match *self {
            Self::Function(function) => analysis.place(function),
            Self::Inlined { declared, .. } => declared,
            Self::Line { place, .. } => place,
            Self::File(file) => Place::new(file, 0),
            _ => Place::default(),
        }
    }

    pub fn object(&self, analysis: &Analysis) -> ObjectId {
        match *self {
            Self::Function(function) => analysis.functions.get(function).object,
            Self::Inlined { object, .. }
            | Self::Line { object, .. }
            | Self::Object(object)
            | Self::NotRust(object) => object,
            _ => ObjectId::UNKNOWN,
        }
    }

    /// Orders keys by name, file, line and object, none of which depends on how ids were given out.
    pub fn compare(&self, other: &Self, analysis: &Analysis) -> Ordering {
        let by_name = self.name(analysis).cmp(&other.name(analysis));
        by_name.then_with(|| self.whereabouts(analysis).cmp(&other.whereabouts(analysis)))
    }

    fn whereabouts<'a>(&self, analysis: &'a Analysis) -> (Location<'a>, Option<&'a str>) {
        let object = analysis.object_name(self.object(analysis));
        (analysis.location(self.place(analysis)), object)
    }
}
