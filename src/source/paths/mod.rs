//! Decides whose code a source path is, and how to spell it short.
//!
//! It looks only at the text of a path, never at the disk, so a profile from another machine reads
//! the same as it did there.

mod libraries;
mod system;

use foldhash::HashSet;
use serde::Serialize;

pub use libraries::{is_package_folder, package_crate};
pub use system::{is_library, is_system_object};

use crate::profile::{FileId, Id, Profile, UNKNOWN};

/// Whose code something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    User,
    Dependency,
    Std,
    System,
    Unknown,
}

/// What the user says is theirs.
#[derive(Clone, Debug, Default)]
pub struct Owned {
    /// Folders. With none, every source that is nobody else's is the user's.
    pub roots: Vec<String>,
    /// Dependencies that count as theirs too.
    pub crates: Vec<String>,
}

/// The origin and the short path of every file in a profile.
pub struct Paths {
    origins: Vec<Origin>,
    short: Vec<String>,
    /// The crates of [`Owned`] of which the profile has no file.
    pub unknown_crates: Vec<String>,
}

impl Paths {
    pub fn new(profile: &Profile, owned: &Owned) -> Self {
        let roots = &owned.roots;
        let mut paths = Self {
            origins: Vec::new(),
            short: Vec::new(),
            unknown_crates: Vec::new(),
        };
        for (path, is_system) in profile.files.iter().zip(only_in_system_objects(profile)) {
            let (origin, short) =
                if is_system && path != UNKNOWN && libraries::classify(path).is_none() {
                    (Origin::System, system::short_path(path))
                } else {
                    classify(path, roots)
                };
            paths.origins.push(origin);
            paths.short.push(short);
        }
        if roots.is_empty() {
            paths.strip_inferred_root();
        }
        for name in &owned.crates {
            let files = files_of_crate(name, &paths, profile);
            if files.is_empty() {
                paths.unknown_crates.push(name.clone());
            }
            for file in files {
                paths.origins[file] = Origin::User;
            }
        }
        paths
    }

    /// Makes the user's absolute paths relative to the folder that they share.
    fn strip_inferred_root(&mut self) {
        let absolute: Vec<FileId> = self
            .files()
            .filter(|&file| self.is_users(file) && self.short(file).starts_with('/'))
            .collect();
        let root_length = common_root(absolute.iter().map(|&file| self.short(file))).len();
        for file in absolute {
            self.short[file].replace_range(..root_length, "");
        }
    }

    pub fn origin(&self, file: FileId) -> Origin {
        self.origins[file]
    }

    pub fn is_users(&self, file: FileId) -> bool {
        self.origins[file] == Origin::User
    }

    pub fn short(&self, file: FileId) -> &str {
        &self.short[file]
    }

    /// The short path, unless the profile does not know the file.
    pub fn known(&self, file: FileId) -> Option<&str> {
        if file == FileId::UNKNOWN {
            return None;
        }
        Some(self.short(file))
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.short.len()).map(FileId::new)
    }
}

/// A registry's folders bear the crate's name. A git checkout or a `[patch]` may have any name, and
/// is known by the functions that are declared in it.
fn files_of_crate(name: &str, paths: &Paths, profile: &Profile) -> Vec<FileId> {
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

/// For each file, whether it has code that ran, and all of that is in libraries such as libc.
fn only_in_system_objects(profile: &Profile) -> Vec<bool> {
    let is_system: Vec<bool> = profile.objects.iter().map(is_system_object).collect();
    let mut by_file: Vec<Option<bool>> = vec![None; profile.files.len()];
    for site in &profile.sites {
        let object = profile.nodes[site.node].object;
        *by_file[site.file].get_or_insert(true) &= is_system[object];
    }
    by_file.iter().map(|&only| only == Some(true)).collect()
}

/// The origin and the short spelling of one path. `roots` are those of [`Owned`].
pub fn classify(path: &str, roots: &[String]) -> (Origin, String) {
    if path == UNKNOWN {
        return (Origin::Unknown, path.to_owned());
    }
    let tidied = tidy(path);
    if let Some(relative) = roots.iter().find_map(|root| relative_to(root, &tidied)) {
        return classify_in_workspace(relative);
    }
    if let Some(library) = libraries::classify(&tidied) {
        return library;
    }
    if system::is_source(path) {
        return (Origin::System, system::short_path(path));
    }
    if roots.is_empty() || !path.starts_with('/') {
        return (Origin::User, tidied);
    }
    // This is a path dependency outside the workspace.
    let root = common_root([tidied.as_str()]);
    (Origin::Dependency, tidied[root.len()..].to_owned())
}

/// Only the part below the root counts: a workspace may hold a cargo home, or itself lie in one.
fn classify_in_workspace(relative: &str) -> (Origin, String) {
    if let Some(library) = libraries::classify(&format!("/{relative}")) {
        return library;
    }
    match relative.strip_prefix("vendor/") {
        Some(vendored) => (Origin::Dependency, vendored.to_owned()),
        None => (Origin::User, relative.to_owned()),
    }
}

fn relative_to<'a>(root: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(root.trim_end_matches('/'))?
        .strip_prefix('/')
}

/// The folder that all `paths` are under, stopping above a crate so that its name is kept.
fn common_root<'a>(paths: impl IntoIterator<Item = &'a str>) -> &'a str {
    let mut paths = paths.into_iter();
    let mut common = folder_of(paths.next().unwrap_or_default());
    for path in paths {
        while !path.starts_with(common) {
            common = folder_of(&common[..common.len() - 1]);
        }
    }
    match common.rfind("/src/") {
        Some(0) => "/",
        Some(crate_end) => folder_of(&common[..crate_end]),
        None => common,
    }
}

/// `path` up to and with its last slash.
fn folder_of(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Resolves `.` and `..` as text.
pub fn tidy(path: &str) -> String {
    path_clean::clean(path).to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_classified_and_shortened() {
        let roots = ["/home/user/shop".to_owned()];
        for (path, origin, short) in [
            (
                "/home/user/shop/app/src/../src/words.rs",
                Origin::User,
                "app/src/words.rs",
            ),
            (
                "/home/user/shop/registry/src/a/b/c.rs",
                Origin::User,
                "registry/src/a/b/c.rs",
            ),
            (
                "/home/user/shop-2/app/src/words.rs",
                Origin::Dependency,
                "app/src/words.rs",
            ),
            (
                "/home/user/shop/.cargo/registry/src/r-01/itoa-1.0.1/src/a.rs",
                Origin::Dependency,
                "itoa-1.0.1/src/a.rs",
            ),
            (
                "/home/user/.cargo/git/checkouts/my-dep-0a1b/4f5e/src/a.rs",
                Origin::Dependency,
                "my-dep/src/a.rs",
            ),
            (
                "/rustc/5980/library/core/src/cmp.rs",
                Origin::Std,
                "core/src/cmp.rs",
            ),
            (
                "/rust/deps/hashbrown-0.16.1/src/map.rs",
                Origin::Std,
                "hashbrown-0.16.1/src/map.rs",
            ),
            (
                "./malloc/./malloc/arena.c",
                Origin::System,
                "malloc/arena.c",
            ),
        ] {
            assert_eq!(classify(path, &roots), (origin, short.to_owned()));
        }
    }

    #[test]
    fn an_inferred_root_keeps_the_crate_folder() {
        assert_eq!(
            common_root(["/a/shop/app/src/x.rs", "/a/shop/app/src/y/z.rs"]),
            "/a/shop/"
        );
        assert_eq!(
            common_root(["/a/shop/app/src/x.rs", "/a/shop/lib/src/z.rs"]),
            "/a/shop/"
        );
        assert_eq!(common_root(["/a/t.c", "/b/é.c"]), "/");
        assert_eq!(common_root(["/a/é/src/t.c"]), "/a/");
        assert_eq!(common_root(["/src/t.c"]), "/");
    }
}
