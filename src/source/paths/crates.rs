//! Finds the source files of a crate that the user names.

use foldhash::HashSet;

use super::{Origin, Paths, package_crate};
use crate::profile::{FileId, Profile};

/// A registry's folders bear the crate's name. A git checkout or a `[patch]` may have any name, and
/// is known by the functions that are declared in it.
pub fn files_of(name: &str, paths: &Paths, profile: &Profile) -> Vec<FileId> {
    let name = name.replace('-', "_");
    let prefix = format!("{name}::");
    let mut folders = HashSet::default();
    for declaration in &profile.inlining.declarations {
        let path = declaration.name.trim_start_matches('<');
        let origin = paths.origin(declaration.file);
        // `<similar::Op as Trait>::f` may be declared in the crate of the trait.
        if path.starts_with(&prefix)
            && !path.contains(" as ")
            && matches!(origin, Origin::Dependency | Origin::User)
        {
            folders.insert(package_folder(paths.short(declaration.file)));
        }
    }
    // A macro can declare the crate's functions in another package.
    let is_in_registry = paths
        .files()
        .any(|file| package_crate(paths.short(file)) == name);

    let mut files = Vec::new();
    for file in paths.files() {
        let short = paths.short(file);
        let is_of_crate = if is_in_registry {
            package_crate(short) == name
        } else {
            folders.contains(package_folder(short))
        };
        if is_of_crate && paths.origin(file) != Origin::System {
            files.push(file);
        }
    }
    files
}

fn package_folder(short: &str) -> &str {
    match short.rsplit_once("/src/") {
        Some((package, _)) => package,
        None => short.split('/').next().unwrap_or_default(),
    }
}
