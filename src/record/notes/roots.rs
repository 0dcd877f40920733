//! The paths by which a program's debug info can know the user's workspace.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::profile::{DebugInfo, Id, Profile};
use crate::source::paths::{Origin, classify};
use crate::source::rust_path::RustPath;
use crate::source::symbol::{Symbol, normalise};

/// The workspace's path with and without symbolic links. The compiler may have seen either.
pub fn spellings(root: &Path) -> Vec<String> {
    let mut spellings = vec![root.to_string_lossy().into_owned()];
    if let Ok(canonical) = root.canonicalize()
        && canonical != root
    {
        spellings.push(canonical.to_string_lossy().into_owned());
    }
    spellings
}

/// Whether any source of the profile lies in the workspace.
pub fn has_file_under(profile: &Profile, roots: &[String]) -> bool {
    let mut files = profile.files.iter();
    files.any(|path| path.starts_with('/') && classify(path, roots).0 == Origin::User)
}

/// Adds the paths that the workspace had for the compiler, where they are not those it has now.
///
/// That happens with `--remap-path-prefix`, and for a member that was built before the project was
/// moved. Say that `app::main` belongs to a member and lies in `/build/app/src/main.rs`. If the
/// workspace has an `app/src/main.rs`, then `/build` is another name for the workspace.
pub fn add_former(
    roots: &mut Vec<String>,
    member_crates: &BTreeSet<String>,
    profile: &Profile,
    debug: &DebugInfo,
) {
    let Some(workspace) = roots.first().cloned() else {
        return;
    };
    for file in files_of_crates(member_crates, profile, debug) {
        let is_in_known_root = classify(file, roots).0 == Origin::User;
        let is_a_librarys = classify(file, &[]).0 != Origin::User;
        if !is_in_known_root
            && !is_a_librarys
            && let Some(root) = former_root(file, Path::new(&workspace))
            && !roots.iter().any(|known| known == root)
        {
            roots.push(root.to_owned());
        }
    }
}

/// The source files of the functions of these crates.
fn files_of_crates<'a>(
    crates: &BTreeSet<String>,
    profile: &'a Profile,
    debug: &'a DebugInfo,
) -> BTreeSet<&'a str> {
    let mut files = BTreeSet::new();
    for declaration in &debug.inlining.declarations {
        if is_in_any(crates, &declaration.name) {
            files.insert(debug.files[declaration.file.index()].as_str());
        }
    }
    if !debug.inlining.declarations.is_empty() {
        return files;
    }

    // Cachegrind has no addresses to resolve. Its files include those that were inlined.
    let places: BTreeSet<_> = profile
        .sites
        .iter()
        .map(|site| (site.node, site.file))
        .collect();
    for (node, file) in places {
        let symbol = profile.symbols.get(profile.nodes[node].symbol);
        if is_in_any(crates, &normalise(Symbol::split(symbol).name)) {
            files.insert(profile.files.get(file));
        }
    }
    files
}

fn is_in_any(crates: &BTreeSet<String>, function: &str) -> bool {
    RustPath::parse(function).is_some_and(|path| crates.contains(path.krate()))
}

/// The shortest start of `file` such that the rest names a file of the workspace.
fn former_root<'a>(file: &'a str, workspace: &Path) -> Option<&'a str> {
    for (slash, _) in file.match_indices('/').skip(1) {
        let Ok(ours) = fs::read(workspace.join(&file[slash + 1..])) else {
            continue;
        };
        // A dependency elsewhere on the disk may have a `src/lib.rs` too.
        let is_another_file = fs::read(file).is_ok_and(|theirs| theirs != ours);
        if !is_another_file {
            return Some(&file[..slash]);
        }
    }
    None
}
