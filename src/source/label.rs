//! Spells a Rust symbol as a programmer would say it, and alike under both manglings.
//!
//! | Symbol | Label |
//! |---|---|
//! | `<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop` | `Vec<T>::drop` |
//! | `core::str::<impl str>::trim`, `<str>::trim` | `str::trim` |
//! | `<app::lex::Lexer>::next::<u8>` | `app::lex::Lexer::next` |
//! | `app::main::{{closure}}`, `app::main::{closure#0}` | `app::main::{closure:27}` |
//!
//! One mangling gives a type's parameters and the other its arguments, so `<T>` stands for both.

use super::rust_path::{is_rust_name, is_std_crate};
use super::symbol::{is_closure_segment, split_outside_brackets, split_path};
use crate::profile::{ClosureKind, Declaration};

/// What may stand before a type's path.
const TYPE_PREFIXES: [&str; 5] = ["&mut ", "&", "*const ", "*mut ", "dyn "];
const LEGACY_VTABLE_SHIM: &str = "{{vtable.shim}}";

/// What a label includes beyond its shortest form, to tell it from the labels of other functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    /// `<Token as Debug>::fmt`, and not `Token::fmt`.
    pub with_trait: bool,
    /// `Vec<u8>::push`, and not `Vec<T>::push`.
    pub with_arguments: bool,
    /// Every path in full.
    pub with_modules: bool,
}

/// The label of a function. `declaration` is that of a closure, where the debug info has it.
pub fn label(name: &str, declaration: Option<&Declaration>, spelling: Spelling) -> String {
    match Parts::parse(name) {
        Some(parts) => parts.spell(declaration, spelling),
        None => name.to_owned(),
    }
}

/// The shortest label of a function of which only the name is known.
pub fn short(name: &str) -> String {
    label(name, None, Spelling::default())
}

/// A function as a call of it is written, such as `Vec::push` or `mem::swap`.
pub fn as_called(name: &str) -> String {
    if !is_rust_name(name) {
        return name.to_owned();
    }
    let label = short(name).replace("<T>::", "::");
    let segments = split_path(&label);
    let function = segments.iter().rposition(|part| !part.starts_with('{'));
    segments[function.unwrap_or(0).saturating_sub(1)..].join("::")
}

struct Parts<'a> {
    /// The type of a method.
    owner: Option<String>,
    implemented: Option<&'a str>,
    /// What follows the owner, or the whole path of a free function.
    path: Vec<&'a str>,
    /// The closure at the end of the name, and those that it is nested in.
    closures: Vec<&'a str>,
}

impl<'a> Parts<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        if !is_rust_name(name) {
            return None;
        }
        let mut path = split_path(name);
        let function = path.iter().rposition(|part| !is_closure_segment(part))?;
        let closures = path.split_off(function + 1);

        let mut parts = Self {
            owner: None,
            implemented: None,
            path,
            closures,
        };
        parts.take_owner();
        if parts.path.iter().all(|part| part.is_empty()) {
            return None;
        }
        Some(parts)
    }

    /// Moves the start of `path` into `owner` and `implemented`, if the function is a method.
    fn take_owner(&mut self) {
        let is_impl_block = |part: &&str| part.starts_with("<impl ");
        if let Some(index) = self.path.iter().rposition(is_impl_block) {
            let header = inside_angles(self.path[index]).trim_start_matches("impl ");
            match split_outside_brackets(header, " for ") {
                Some((implemented, owner)) => self.set_owner(owner, Some(implemented), index),
                None => self.set_owner(header, None, index),
            }
        } else if self.path[0].starts_with('<') {
            let qualified = inside_angles(self.path[0]);
            match split_outside_brackets(qualified, " as ") {
                Some((owner, implemented)) => self.set_owner(owner, Some(implemented), 0),
                None => self.set_owner(qualified, None, 0),
            }
        } else if let Some(index) = self.index_of_type() {
            self.set_owner(&self.path[..=index].join("::"), None, index);
        }
    }

    /// In a path such as `app::lex::Lexer::next`, only its capital marks the type.
    fn index_of_type(&self) -> Option<usize> {
        (1..self.path.len() - 1).rfind(|&index| {
            self.path[index].starts_with(char::is_uppercase)
                && !self.path[index + 1].starts_with('<')
        })
    }

    fn set_owner(&mut self, owner: &str, implemented: Option<&'a str>, last_index: usize) {
        self.owner = Some(owner.to_owned());
        self.implemented = implemented;
        self.path.drain(..=last_index);
    }

    fn spell(&self, declaration: Option<&Declaration>, spelling: Spelling) -> String {
        let mut segments = Vec::new();
        segments.extend(self.spell_owner(spelling));
        for &segment in &self.path {
            push_segment(&mut segments, segment, spelling);
        }
        if spelling.with_arguments {
            segments.extend(self.closures.iter().map(|&closure| closure.to_owned()));
        } else if !self.closures.is_empty() {
            segments.push("{closure}".to_owned());
        }

        let declaration = match declaration {
            Some(declaration) if !self.closures.is_empty() => declaration,
            _ => return segments.join("::"),
        };
        segments.pop();
        let function = segments.join("::");
        let line = declaration.line;
        match declaration.kind {
            ClosureKind::Plain => format!("{function}::{{closure:{line}}}"),
            ClosureKind::AsyncBlock => format!("{function}::{{async block:{line}}}"),
            ClosureKind::AsyncFn => format!("async {function}"),
        }
    }

    fn spell_owner(&self, spelling: Spelling) -> Option<String> {
        let owner = self.owner.as_deref()?;
        let Some(implemented) = self.implemented else {
            // A path such as `app::lex::Lexer::next` reads well as it is.
            let krate = owner.split("::").next().unwrap_or_default();
            if !owner.contains(['<', '[', '(', ' ', '&']) && !is_std_crate(krate) {
                return Some(owner.to_owned());
            }
            return Some(as_path_start(spell_type(owner, spelling)));
        };

        let implemented = spell_trait(implemented, spelling);
        let spelled = spell_type(owner, spelling);
        if is_nameless_type(owner) && !spelling.with_arguments {
            Some(implemented)
        } else if spelling.with_trait || is_nameless_type(owner) {
            Some(format!("<{spelled} as {implemented}>"))
        } else {
            Some(as_path_start(spelled))
        }
    }
}

fn inside_angles(segment: &str) -> &str {
    let inside = segment.strip_prefix('<').unwrap_or(segment);
    inside.strip_suffix('>').unwrap_or(inside)
}

/// Adds one segment of a function's path. Generic arguments join the segment before them.
fn push_segment(segments: &mut Vec<String>, segment: &str, spelling: Spelling) {
    if let Some(function) = segment.strip_suffix(LEGACY_VTABLE_SHIM) {
        segments.extend([function.to_owned(), "{shim}".to_owned()]);
        return;
    }
    let (name, arguments) = segment.split_at(segment.find('<').unwrap_or(segment.len()));
    if is_closure_segment(name) && !spelling.with_arguments {
        segments.push("{closure}".to_owned());
    } else if name.starts_with("{shim:") {
        segments.push("{shim}".to_owned());
    } else if !name.is_empty() {
        segments.push(name.to_owned());
    }

    // `drop_in_place` always keeps its argument, since only the dropped type tells its instances
    // apart.
    if let Some(last) = segments.last_mut()
        && (spelling.with_arguments || last == "drop_in_place")
    {
        last.push_str(&spell_in_full(arguments, spelling));
    }
}

/// A type parameter, or a closure's type. The trait then says more than the type does.
fn is_nameless_type(text: &str) -> bool {
    let (_, bare) = split_prefixes(text);
    let is_parameter = bare.starts_with(char::is_uppercase) && !bare.contains("::");
    is_parameter || bare.ends_with('}')
}

fn split_prefixes(text: &str) -> (&str, &str) {
    let mut rest = text;
    while let Some(prefix) = TYPE_PREFIXES.iter().find(|&start| rest.starts_with(start)) {
        rest = &rest[prefix.len()..];
    }
    text.split_at(text.len() - rest.len())
}

fn spell_type(text: &str, spelling: Spelling) -> String {
    if spelling.with_arguments {
        return spell_in_full(text, spelling);
    }
    let (prefixes, bare) = split_prefixes(text);
    let name = if prefixes.starts_with('*') {
        "T".to_owned()
    } else if let Some(inside) = bare.strip_prefix('[') {
        match split_outside_brackets(inside, "; ") {
            Some(_) => spell_in_full(bare, spelling),
            None => "[T]".to_owned(),
        }
    } else if bare.starts_with('(') && bare != "()" {
        "(..)".to_owned()
    } else {
        match last_segment(bare).split_once('<') {
            Some((name, _arguments)) => format!("{name}<T>"),
            None => last_segment(bare).to_owned(),
        }
    };
    format!("{prefixes}{name}")
}

fn spell_trait(text: &str, spelling: Spelling) -> String {
    if spelling.with_arguments {
        return spell_in_full(text, spelling);
    }
    let name = last_segment(text).split('<').next();
    name.unwrap_or_default().to_owned()
}

fn last_segment(path: &str) -> &str {
    split_path(path).pop().unwrap_or(path)
}

/// Rust wants angle brackets around a type such as `&str` before `::`.
fn as_path_start(spelled: String) -> String {
    if split_prefixes(&spelled).0.is_empty() {
        spelled
    } else {
        format!("<{spelled}>")
    }
}

/// Keeps all generic arguments, and drops the modules of each path unless they are asked for.
fn spell_in_full(text: &str, spelling: Spelling) -> String {
    let mut spelled = String::new();
    for (index, piece) in text.split("::").enumerate() {
        if index > 0 {
            let before_module = spelled.trim_end_matches(is_in_identifier).len();
            let is_module = before_module < spelled.len() && piece.starts_with(is_in_identifier);
            if is_module && !spelling.with_modules {
                spelled.truncate(before_module);
            } else {
                spelled.push_str("::");
            }
        }
        spelled.push_str(piece);
    }
    // Only one mangling puts a space after a comma.
    spelled.replace(", ", ",").replace(',', ", ")
}

fn is_in_identifier(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::FileId;

    #[test]
    fn both_manglings_give_one_label() {
        for (legacy, v0, expected) in [
            (
                "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
                "<alloc::vec::Vec<u8> as core::ops::drop::Drop>::drop",
                "Vec<T>::drop",
            ),
            (
                "alloc::vec::Vec<T,A>::push",
                "<alloc::vec::Vec<u8>>::push",
                "Vec<T>::push",
            ),
            (
                "core::str::<impl str>::find",
                "<str>::find::<char>",
                "str::find",
            ),
            (
                "core::slice::<impl [T]>::sort",
                "<[[u8; 2]]>::sort",
                "[T]::sort",
            ),
            (
                "app::io::<impl app::Lexer>::open",
                "<app::Lexer>::open",
                "app::Lexer::open",
            ),
            (
                "app::Lexer::next",
                "<app::Lexer>::next::<u8>",
                "app::Lexer::next",
            ),
            ("app::sum", "app::sum::<app::Ast>", "app::sum"),
            (
                "app::de::<impl serde::De for app::Value>::de",
                "<app::Value as serde::De>::de::<json::Reader>",
                "Value::de",
            ),
            (
                "core::ptr::drop_in_place<std::Map<app::Key,u8>>",
                "core::ptr::drop_in_place::<std::Map<app::Key, u8>>",
                "core::ptr::drop_in_place<Map<Key, u8>>",
            ),
            (
                "core::ops::function::FnOnce::call_once{{vtable.shim}}",
                "<a::f::{closure#2} as core::ops::FnOnce<()>>::call_once::{shim:vtable#0}",
                "FnOnce::call_once::{shim}",
            ),
            (
                "a::f::{{closure}}::{{closure}}",
                "a::f::<u8>::{closure#1}::{closure#0}",
                "a::f::{closure}",
            ),
        ] {
            assert_eq!([short(legacy), short(v0)], [expected, expected]);
        }
    }

    #[test]
    fn a_closure_has_its_line_and_an_async_body_its_function() {
        for (kind, expected) in [
            (ClosureKind::Plain, "app::run::{closure:27}"),
            (ClosureKind::AsyncBlock, "app::run::{async block:27}"),
            (ClosureKind::AsyncFn, "async app::run"),
        ] {
            let declaration = Declaration {
                name: "app::run::{{closure}}".to_owned(),
                file: FileId::UNKNOWN,
                line: 27,
                kind,
            };
            let spelled = label(&declaration.name, Some(&declaration), Spelling::default());
            assert_eq!(spelled, expected);
        }
    }

    #[test]
    fn a_call_is_named_as_it_is_written() {
        for (name, expected) in [
            (
                "core::iter::traits::iterator::Iterator::sum",
                "Iterator::sum",
            ),
            ("alloc::vec::Vec<T,A>::push", "Vec::push"),
            (
                "<T as alloc::string::ToString>::to_string",
                "ToString::to_string",
            ),
            ("core::mem::swap", "mem::swap"),
        ] {
            assert_eq!(as_called(name), expected);
        }
    }

    #[test]
    fn other_names_stay_as_they_are() {
        for name in [
            "malloc",
            "std::vector<int>::push_back(int const&)",
            "<a>::",
            "::",
            "<impl >::",
        ] {
            assert!(!short(name).is_empty(), "{name}");
        }
        assert_eq!(short("a::B<int>::f(int)"), "a::B<int>::f(int)");
    }
}
