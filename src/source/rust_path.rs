//! Reads from a Rust function's name which crate, module and type it belongs to.
//!
//! The two manglings spell a method in three ways between them:
//!
//! | Name | Module | Type |
//! |---|---|---|
//! | `app::lex::Lexer<T>::next` | `app::lex` | `app::lex::Lexer` |
//! | `<app::lex::Lexer as core::fmt::Debug>::fmt` | `app::lex` | `app::lex::Lexer` |
//! | `app::io::<impl app::lex::Lexer>::open` | `app::io` | `app::lex::Lexer` |

use super::symbol::{find_outside_brackets, split_outside_brackets, split_path};

const STD_CRATES: [&str; 9] = [
    "core",
    "alloc",
    "std",
    "test",
    "proc_macro",
    "__rustc",
    "panic_unwind",
    "std_detect",
    "compiler_builtins",
];

/// What may stand before a type's path.
const TYPE_PREFIXES: [&str; 5] = ["&", "mut ", "*const ", "*mut ", "dyn "];

pub fn is_std_crate(name: &str) -> bool {
    STD_CRATES.contains(&name)
}

#[derive(Debug, PartialEq, Eq)]
pub struct RustPath<'a> {
    /// Starts with the crate, so it is never empty.
    pub modules: Vec<&'a str>,
    /// The type of a method, without generic arguments. `None` for a free function.
    pub owner: Option<String>,
}

impl<'a> RustPath<'a> {
    /// `None` for a name of another language.
    pub fn parse(name: &'a str) -> Option<Self> {
        if !is_rust_name(name) {
            return None;
        }
        let segments = segments(name);
        if let Some(opened) = segments.first()?.strip_prefix('<')
            && let Some(qualified) = opened.strip_suffix('>')
        {
            return Some(Self::qualified(qualified));
        }
        match segments.iter().position(|part| part.starts_with("<impl ")) {
            Some(index) => Self::in_impl_block(&segments[..index], segments[index]),
            None => Self::plain(&segments),
        }
    }

    /// A path such as `app::lex::Lexer::next::{{closure}}`. Only its capital marks the type.
    fn plain(segments: &[&'a str]) -> Option<Self> {
        let closure = segments.iter().position(|part| part.starts_with('{'));
        let (_function, parents) = segments[..closure.unwrap_or(segments.len())].split_last()?;
        if parents.is_empty() {
            return None;
        }
        // The first is the crate, whatever its case.
        let of_type =
            (1..parents.len()).find(|&index| parents[index].starts_with(char::is_uppercase));
        Some(Self {
            modules: parents[..of_type.unwrap_or(parents.len())].to_vec(),
            owner: of_type.map(|index| parents[..=index].join("::")),
        })
    }

    /// `block` is `<impl Type>` or `<impl Trait for Type>`, and it stands in `modules`.
    fn in_impl_block(modules: &[&'a str], block: &str) -> Option<Self> {
        if modules.is_empty() {
            return None;
        }
        let header = block.strip_prefix("<impl ")?.strip_suffix('>')?;
        let (_trait, owner) = split_outside_brackets(header, " for ").unwrap_or(("", header));
        Some(Self {
            modules: modules.to_vec(),
            owner: Some(type_path(owner).join("::")),
        })
    }

    /// `Type` or `Type as Trait`. By the orphan rule, the code is in the crate of one of the two.
    fn qualified(text: &'a str) -> Self {
        let (owner, implemented) = split_outside_brackets(text, " as ").unwrap_or((text, ""));
        let owner = type_path(owner);
        let implemented = type_path(implemented);

        let modules = match (modules_of(&owner), modules_of(&implemented)) {
            // std cannot have implemented another crate's trait.
            (Some(of_type), Some(of_trait))
                if is_std_crate(of_type[0]) && !is_std_crate(of_trait[0]) =>
            {
                of_trait
            }
            (Some(of_type), _) => of_type,
            (None, Some(of_trait)) => of_trait,
            // Only core can give a primitive type methods of its own.
            (None, None) => &["core"],
        };
        Self {
            modules: modules.to_vec(),
            owner: Some(owner.join("::")),
        }
    }

    pub fn krate(&self) -> &'a str {
        self.modules[0]
    }

    pub fn module(&self) -> String {
        self.modules.join("::")
    }
}

/// C has no paths, and a name of C++ has its parameters.
pub fn is_rust_name(name: &str) -> bool {
    name.contains("::") && !has_cpp_parameters(name)
}

fn has_cpp_parameters(name: &str) -> bool {
    // The first test is much the faster, and settles nearly every name.
    name.contains('(') && find_outside_brackets(name.as_bytes(), b"(").is_some()
}

/// The modules that a type or trait is in. `None` for a bare name, such as `str` or `T`.
fn modules_of<'p, 'a>(path: &'p [&'a str]) -> Option<&'p [&'a str]> {
    match path {
        [] | [_] => None,
        [modules @ .., _name] => Some(modules),
    }
}

/// The segments of a type's path. A tuple, a slice or an array is a single one.
fn type_path(mut text: &str) -> Vec<&str> {
    while let Some(prefix) = TYPE_PREFIXES.iter().find(|&start| text.starts_with(start)) {
        text = &text[prefix.len()..];
    }
    if text.starts_with(['<', '(', '[']) {
        vec![text]
    } else {
        segments(text)
    }
}

/// The parts between `::`, without generic arguments.
fn segments(path: &str) -> Vec<&str> {
    let mut segments = Vec::new();
    for part in split_path(path) {
        match part.find('<') {
            // `<Type as Trait>` and `<impl Type>` are segments in their own right.
            Some(0) if segments.is_empty() || part.starts_with("<impl ") => segments.push(part),
            // These are the arguments of the segment before, as in `parse::<u8>`.
            Some(0) => {}
            Some(arguments) => segments.push(&part[..arguments]),
            None => segments.push(part),
        }
    }
    segments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_manglings_give_module_and_type() {
        for (name, module, owner) in [
            ("app::words::stats", "app::words", None),
            ("app::main::{{closure}}", "app", None),
            ("m::gen::<a::B>::{closure#0}", "m", None),
            (
                "core::ptr::drop_in_place<app::parser::Ast>",
                "core::ptr",
                None,
            ),
            (
                "alloc::sync::Arc<T,A>::drop_slow",
                "alloc::sync",
                Some("alloc::sync::Arc"),
            ),
            (
                "<core::fmt::Formatter>::pad",
                "core::fmt",
                Some("core::fmt::Formatter"),
            ),
            (
                "<&app::a::B<u8> as core::fmt::Debug>::fmt",
                "app::a",
                Some("app::a::B"),
            ),
            (
                "<alloc::vec::Vec<T> as app::Sum>::sum",
                "app",
                Some("alloc::vec::Vec"),
            ),
            ("<[u8; 32] as app::T<'a>>::go", "app", Some("[u8; 32]")),
            ("<str>::trim", "core", Some("str")),
            (
                "json::de::<impl serde::De for json::Value<X>>::de",
                "json::de",
                Some("json::Value"),
            ),
            ("core::slice::<impl [T]>::sort", "core::slice", Some("[T]")),
        ] {
            let path = RustPath::parse(name).unwrap();
            assert_eq!(
                (path.module().as_str(), path.owner.as_deref()),
                (module, owner),
                "{name}"
            );
        }
    }

    #[test]
    fn other_languages_have_no_path() {
        for name in [
            "malloc",
            "(below main)",
            "std::vector<int>::push_back(int const&)",
            "a::f(int) [clone .cold]",
        ] {
            assert_eq!(RustPath::parse(name), None);
        }
    }
}
