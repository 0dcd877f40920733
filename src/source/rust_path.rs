//! The crate, module and type that a Rust function's name places it in.

use super::symbol::outside_brackets;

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

pub fn is_std_crate(name: &str) -> bool {
    STD_CRATES.contains(&name)
}

#[derive(Debug, PartialEq, Eq)]
pub struct RustPath<'a> {
    /// Starts with the crate, so it is never empty.
    pub modules: Vec<&'a str>,
    /// Without generic arguments. `None` for a free function.
    pub owner: Option<String>,
}

impl<'a> RustPath<'a> {
    /// `None` for a name of another language.
    pub fn parse(name: &'a str) -> Option<Self> {
        // C++ names have a parameter list.
        if !name.contains("::")
            || (name.contains('(') && outside_brackets(name).any(|(_, byte)| byte == b'('))
        {
            return None;
        }
        let mut segments = segments(name);
        if let Some(qualified) = segments
            .first()?
            .strip_prefix('<')
            .and_then(|inner| inner.strip_suffix('>'))
        {
            return Some(Self::qualified(qualified));
        }
        if let Some(at) = segments
            .iter()
            .position(|segment| segment.starts_with("<impl "))
        {
            let block = segments[at].strip_prefix("<impl ")?.strip_suffix('>')?;
            let owner = split_outside(block, " for ").map_or(block, |(_, owner)| owner);
            segments.truncate(at);
            return (at > 0).then(|| Self {
                modules: segments,
                owner: Some(type_path(owner).join("::")),
            });
        }
        segments.truncate(
            segments
                .iter()
                .position(|segment| segment.starts_with('{'))
                .unwrap_or(segments.len()),
        );
        segments.pop();
        let owner = segments
            .iter()
            .skip(1)
            .position(|segment| segment.starts_with(char::is_uppercase));
        let modules = segments[..owner.map_or(segments.len(), |at| at + 1)].to_vec();
        (!modules.is_empty()).then(|| Self {
            modules,
            owner: owner.map(|at| segments[..at + 2].join("::")),
        })
    }

    /// `Type` or `Type as Trait`. By the orphan rule, the code is in the crate of one of the two.
    fn qualified(inner: &'a str) -> Self {
        let (owner, implemented) = split_outside(inner, " as ").unwrap_or((inner, ""));
        let (owner, implemented) = (type_path(owner), type_path(implemented));
        let is_path = |path: &[&str]| path.len() > 1;
        let is_foreign_trait = is_path(&implemented) && !is_std_crate(implemented[0]);
        let modules = if is_path(&owner) && !(is_std_crate(owner[0]) && is_foreign_trait) {
            owner[..owner.len() - 1].to_vec()
        } else if is_path(&implemented) {
            implemented[..implemented.len() - 1].to_vec()
        } else {
            vec!["core"]
        };
        Self {
            modules,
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

fn type_path(mut text: &str) -> Vec<&str> {
    let prefixes = ["&", "mut ", "*const ", "*mut ", "dyn "];
    while let Some(rest) = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)) {
        text = rest;
    }
    if text.starts_with(['<', '(', '[']) {
        vec![text]
    } else {
        segments(text)
    }
}

/// The parts between `::`, without generic arguments.
fn segments(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut rest = Some(path);
    while let Some(text) = rest {
        let (part, after) =
            split_outside(text, "::").map_or((text, None), |(part, after)| (part, Some(after)));
        match part.find('<') {
            Some(0) if parts.is_empty() || part.starts_with("<impl ") => parts.push(part),
            Some(0) => {}
            arguments => parts.push(&part[..arguments.unwrap_or(part.len())]),
        }
        rest = after;
    }
    parts
}

fn split_outside<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let is_separator = |&(at, byte): &(usize, u8)| {
        matches!(byte, b':' | b' ') && text[at..].starts_with(separator)
    };
    let (at, _) = outside_brackets(text).find(is_separator)?;
    Some((&text[..at], &text[at + separator.len()..]))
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
