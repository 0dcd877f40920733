//! The parts that the cost of a line or a function falls into, and which of them a site is in.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::analysis::{Analysis, FunctionId, NameId, Place};
use crate::profile::{FileId, Frame, Id, Site, StdFunctionId};
use crate::source::label;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CostPart {
    Own,
    /// An inlined function of the user's or of a dependency.
    Inlined(NameId),
    InlinedStd(StdFunctionId),
    /// Inlined code of which the profile knows only the file.
    InlinedFrom(FileId),
    Call(FunctionId),
}

impl CostPart {
    /// Which part of the line at `place` a site belongs to.
    pub fn of_line(analysis: &Analysis, site: &Site, place: Place) -> Self {
        let part = Self::under(analysis, site, place.file, |frame| {
            Place::new(frame.file, frame.line) == place
        });
        let host = analysis.function_at(site);
        let functions = &analysis.functions;
        // A shim's own instructions are the overhead of calling the closure that it holds.
        let is_shim = || functions.holds_closure(functions.get(host).name);
        match part {
            Some(part) => part,
            None if is_shim() => Self::Call(host),
            None => Self::Own,
        }
    }

    /// Which part of a function a site belongs to. The function is declared in `file`.
    pub fn of_function(analysis: &Analysis, site: &Site, name: NameId, file: FileId) -> Self {
        let is_shim = analysis.functions.holds_closure(name);
        let name = analysis.functions.shown_as(name);
        Self::under(analysis, site, file, |frame| {
            analysis.functions.declared_name(frame.function) == name
                || (frame.outer.is_none() && !is_shim)
        })
        .unwrap_or(Self::Own)
    }

    /// Finds the site's innermost frame that `is_subject`, and returns what was inlined directly
    /// into it. `None` if the site has frames but the subject is not among them.
    fn under(
        analysis: &Analysis,
        site: &Site,
        file: FileId,
        is_subject: impl Fn(&Frame) -> bool,
    ) -> Option<Self> {
        let inlining = &analysis.profile.inlining;
        let mut inner: Option<&Frame> = None;
        for frame in inlining.stack(site.frame) {
            if !is_subject(frame) {
                inner = Some(frame);
                continue;
            }
            // The compiler gives some of std's code the line that inlined it.
            if frame.outer.is_some() && analysis.is_declared_in_std(frame) {
                inner = Some(frame);
            }
            return Some(match (inner, frame.std_function) {
                (Some(inner), _) => Self::of_frame(analysis, inner),
                (None, Some(function)) => Self::InlinedStd(function),
                (None, None) if inlining.std_functions.is_empty() => {
                    Self::by_file(site, frame.file)
                }
                (None, None) => Self::Own,
            });
        }
        match site.frame {
            Some(_) => None,
            None => Some(Self::by_file(site, file)),
        }
    }

    fn of_frame(analysis: &Analysis, frame: &Frame) -> Self {
        Self::Inlined(analysis.functions.declared_name(frame.function))
    }

    fn by_file(site: &Site, file: FileId) -> Self {
        if site.file == file || site.file == FileId::UNKNOWN {
            Self::Own
        } else {
            Self::InlinedFrom(site.file)
        }
    }

    /// The inlined functions that a site is in, innermost first.
    pub fn inlined_at(analysis: &Analysis, site: &Site) -> Vec<Self> {
        let inlining = &analysis.profile.inlining;
        let mut parts = Vec::new();
        if let Some(innermost) = inlining.stack(site.frame).next() {
            let chain = innermost.std_chain.iter();
            let chain = chain.flat_map(|&id| &inlining.std_chains[id]);
            let std_functions = innermost.std_function.iter().chain(chain);
            parts.extend(std_functions.rev().map(|&id| Self::InlinedStd(id)));
        }
        for frame in inlining.stack(site.frame) {
            if frame.outer.is_some() {
                parts.push(Self::of_frame(analysis, frame));
            }
        }
        parts
    }

    /// Every function that was inlined somewhere.
    pub fn all_inlined(analysis: &Analysis) -> BTreeSet<Self> {
        let inlining = &analysis.profile.inlining;
        let frames = inlining.frames.iter().filter(|frame| frame.outer.is_some());
        let framed = frames.map(|frame| Self::of_frame(analysis, frame));
        let std_functions = (0..inlining.std_functions.len()).map(StdFunctionId::new);
        framed.chain(std_functions.map(Self::InlinedStd)).collect()
    }

    /// The inlined functions that have this one's label, such as the instances of a generic.
    pub fn instances(self, analysis: &Analysis) -> BTreeSet<Self> {
        let label = self.label(analysis);
        let mut instances = Self::all_inlined(analysis);
        instances.retain(|part| part.label(analysis) == label);
        instances
    }

    pub fn is_inlined(self) -> bool {
        !matches!(self, Self::Own | Self::Call(_))
    }

    /// The symbol, or the file. `None` for own code.
    pub fn name(self, analysis: &Analysis) -> Option<&str> {
        Some(match self {
            Self::Own => return None,
            Self::Inlined(name) => analysis.functions.text(name),
            Self::InlinedStd(function) => &analysis.profile.inlining.std_functions[function],
            Self::InlinedFrom(file) => analysis.paths.short(file),
            Self::Call(function) => analysis.functions.name(function),
        })
    }

    /// An inlined function is named as a call of it is written, such as `Vec::push`.
    pub fn label(self, analysis: &Analysis) -> Option<Cow<'_, str>> {
        Some(match self {
            Self::Call(function) => analysis.label(function).into(),
            Self::Inlined(name) if analysis.functions.closure(name).is_some() => {
                analysis.label_of(name).into()
            }
            Self::Inlined(_) | Self::InlinedStd(_) => label::as_called(self.name(analysis)?).into(),
            Self::Own | Self::InlinedFrom(_) => self.name(analysis)?.into(),
        })
    }
}
