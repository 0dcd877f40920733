//! Each folder of `src/` imports only from those below it. `docs/architecture.md` has the map.

use std::fs;
use std::path::Path;

use regex::Regex;

/// From the bottom up.
const LAYERS: [&str; 16] = [
    "platform", "notation", "profile", "source", "parse", "analysis", "store", "session", "query",
    "record", "job", "layout", "render", "browse", "api", "cli",
];
/// These stand outside the layers, and may use all of them.
const OUTSIDE: [&str; 3] = ["lib", "main", "checks"];

fn height(layer: &str) -> Option<usize> {
    LAYERS.iter().position(|&known| known == layer)
}

/// The layers that some code names, though they are above its own. `depth` is that of its module.
fn upward_imports(layer: &str, depth: usize, code: &str) -> Vec<String> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let root = format!(r"(?:crate::|(?:super::){{{depth}}})");
    let path = Regex::new(&format!(r"\b{root}(\{{[^;]*\}}|\w+)")).unwrap();
    let first_segment = Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap();

    let mut upward = Vec::new();
    for found in path.captures_iter(code) {
        for segment in first_segment.captures_iter(&found[1]) {
            if height(&segment[1]) > height(layer) {
                upward.push(segment[1].to_owned());
            }
        }
    }
    upward
}

#[test]
fn no_layer_imports_from_one_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let pattern = glob::Pattern::escape(root.to_str().unwrap()) + "/**/*.rs";
    let mut faults = Vec::new();
    for file in glob::glob(&pattern).unwrap().map(Result::unwrap) {
        let module = file.strip_prefix(&root).unwrap().with_extension("");
        let mut segments: Vec<&str> = module.iter().map(|name| name.to_str().unwrap()).collect();
        segments.retain(|&name| name != "mod");
        let layer = segments[0];
        if OUTSIDE.contains(&layer) || segments.contains(&"tests") {
            continue;
        }
        assert!(height(layer).is_some(), "give `{layer}` a place in LAYERS");
        for above in upward_imports(layer, segments.len(), &fs::read_to_string(&file).unwrap()) {
            faults.push(format!("{} imports `{above}`", module.display()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_spelling_of_an_upward_import_is_found() {
    for code in [
        "use crate::cli::message;",
        "use crate::{platform, cli::message};",
        "use super::super::cli;",
        "fn f() { crate::cli::run() }",
    ] {
        assert_eq!(upward_imports("store", 2, code), ["cli"], "{code}");
    }
    assert!(upward_imports("store", 2, "use crate::profile; use super::query;").is_empty());
}
