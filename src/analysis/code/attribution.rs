//! Says which function and line the cost at a site belongs to.
//!
//! Valgrind names the function that holds an instruction, and the innermost line that it came
//! from. In optimised Rust that is mostly a line of std's. The inline frames from the debug info
//! lead from there to the line that the user wrote.

use foldhash::HashSet;

use crate::analysis::{Analysis, FunctionId, NameId, Place};
use crate::profile::{FileId, Frame, Site};
use crate::source::symbol::is_allocator_shim;

/// A line of a function, which may have been inlined into another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub name: NameId,
    pub place: Place,
    /// The function that was really called, and that holds the instructions.
    pub host: FunctionId,
    /// Where the function is declared, if it was inlined. `None` for the host itself.
    pub inlined_from: Option<Place>,
}

pub struct Attribution<'a> {
    analysis: &'a Analysis,
    /// `None` attributes cost as valgrind recorded it.
    users: Option<UsersCode>,
}

struct UsersCode {
    /// For each function that is the user's, the file that declares it.
    file_of_function: Vec<Option<FileId>>,
    /// Without inline frames, a line of the user's can turn up in someone else's function, such as
    /// a closure in `sort`. This says whether such a line counts as the user's code.
    takes_stray_lines: bool,
    /// Other people's inlined functions whose lines are wanted, and so are treated as the user's.
    guests: HashSet<NameId>,
}

impl<'a> Attribution<'a> {
    /// Attributes each site to the function and line that valgrind names.
    pub fn as_recorded(analysis: &'a Analysis) -> Self {
        Self {
            analysis,
            users: None,
        }
    }

    /// Attributes each site to a line of the user's, or to nothing.
    pub fn to_users_lines(analysis: &'a Analysis) -> Self {
        Self::to_users_code(analysis, true)
    }

    /// Attributes each site to a function of the user's, or to nothing.
    ///
    /// Without inline frames, a closure that was inlined into std's `sort` has no name of its own.
    /// It is left out here, so that its cost can go up to the function that called `sort`.
    pub fn to_users_functions(analysis: &'a Analysis) -> Self {
        Self::to_users_code(analysis, !analysis.profile.has_calls())
    }

    /// Attributes to the user's lines if the profile has inline frames, and else as recorded.
    pub fn through_inlining(analysis: &'a Analysis) -> Self {
        if analysis.profile.has_frames() {
            Self::to_users_lines(analysis)
        } else {
            Self::as_recorded(analysis)
        }
    }

    /// Stops at the inlined copies of these functions too, whoever wrote them.
    pub fn also_to(&mut self, names: &HashSet<NameId>) {
        if let Some(users) = &mut self.users {
            users.guests.extend(names);
        }
    }

    fn to_users_code(analysis: &'a Analysis, takes_stray_lines: bool) -> Self {
        let mut file_of_function = vec![None; analysis.functions.len()];
        for function in analysis.functions.ids() {
            if analysis.is_users(function) {
                file_of_function[function] = Some(analysis.place(function).file);
            }
        }
        let users = UsersCode {
            file_of_function,
            takes_stray_lines,
            guests: HashSet::default(),
        };
        Self {
            analysis,
            users: Some(users),
        }
    }

    /// The innermost code at a site. `None` if the user's code is wanted and has no part in it.
    pub fn code(&self, site: &Site) -> Option<Code> {
        let innermost = self.users_frames(site).next();
        innermost.or_else(|| self.without_frames(site))
    }

    /// Like [`Self::code`], with other people's code too. Std that was inlined into it is folded
    /// into the line that inlined it.
    pub fn anyones_code(&self, site: &Site) -> Code {
        if let Some(code) = self.code(site) {
            return code;
        }
        let mut frames = self.analysis.profile.inlining.stack(site.frame);
        let is_inlined_std =
            |frame: &Frame| frame.outer.is_some() && self.analysis.is_declared_in_std(frame);
        match frames.find(|frame| !is_inlined_std(frame)) {
            Some(frame) => self.frame_code(site, frame),
            None => self.recorded(site),
        }
    }

    /// The code at a site, and then each line of the user's that it was inlined at.
    pub fn inline_stack(&self, site: &Site) -> impl Iterator<Item = Code> {
        let outer = self.users_frames(site).skip(1);
        self.code(site).into_iter().chain(outer)
    }

    fn recorded(&self, site: &Site) -> Code {
        let host = self.analysis.function_at(site);
        Code {
            name: self.analysis.functions.get(host).name,
            place: Place::of_site(site),
            host,
            inlined_from: None,
        }
    }

    /// The inline frames at a site that are the user's, innermost first.
    fn users_frames(&self, site: &Site) -> impl Iterator<Item = Code> {
        let innermost = match self.users {
            Some(_) => site.frame,
            None => None,
        };
        let frames = self.analysis.profile.inlining.stack(innermost);
        frames
            .filter(|frame| self.is_users(frame) || self.is_guest(frame))
            .map(|frame| self.frame_code(site, frame))
    }

    pub fn is_users(&self, frame: &Frame) -> bool {
        let paths = &self.analysis.paths;
        let declaration = &self.analysis.profile.inlining.declarations[frame.function];
        // The compiler gives some of std's code the crate's own file, with line 0.
        let is_misplaced = frame.line == 0 && !paths.is_users(declaration.file);
        paths.is_users(frame.file) && !is_misplaced && !is_allocator_shim(&declaration.name)
    }

    fn is_guest(&self, frame: &Frame) -> bool {
        let name = self.analysis.functions.declared_name(frame.function);
        let users = self.users.as_ref();
        frame.outer.is_some() && users.is_some_and(|users| users.guests.contains(&name))
    }

    fn frame_code(&self, site: &Site, frame: &Frame) -> Code {
        let mut code = self.recorded(site);
        code.place = Place::new(frame.file, frame.line);
        let declaration = &self.analysis.profile.inlining.declarations[frame.function];
        // The compiler gives some of std's inlined code a line of the user's. Such a line should
        // be named after the host, and not after std's function.
        if frame.outer.is_some() && !self.analysis.is_declared_in_std(frame) {
            code.name = self.analysis.functions.declared_name(frame.function);
            code.inlined_from = Some(Place::new(declaration.file, declaration.line));
        }
        code
    }

    /// Attributes a site at which no inline frame is the user's.
    fn without_frames(&self, site: &Site) -> Option<Code> {
        let code = self.recorded(site);
        let Some(users) = &self.users else {
            return Some(code);
        };
        let host_file = users.file_of_function[code.host];

        // A shim's own instructions are the entry and the exit of the closure that it holds.
        let functions = &self.analysis.functions;
        if host_file.is_some() && functions.holds_closure(code.name) {
            let place = self.analysis.place(code.host);
            return Some(Code {
                name: functions.shown_as(code.name),
                place,
                inlined_from: Some(place),
                ..code
            });
        }

        if !self.analysis.paths.is_users(site.file) {
            // If the host is the user's, this was inlined into it at a line that is not known.
            let place = Place::new(host_file?, 0);
            return Some(Code { place, ..code });
        }
        if host_file.is_some() {
            return Some(code);
        }
        let is_shim = is_allocator_shim(self.analysis.functions.name(code.host));
        if users.takes_stray_lines && code.place.has_line() && !is_shim {
            return Some(code);
        }
        None
    }
}
