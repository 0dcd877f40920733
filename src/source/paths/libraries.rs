//! Recognises the folders in which rustc and cargo keep std and the dependencies.

use super::Origin;

/// A std that was built without remapped paths names its files from the top of its repository.
const UNMAPPED_STD: [&str; 3] = ["library/core/", "library/alloc/", "library/std/"];

/// The origin and short spelling of `path`, if it is in one of those folders.
pub fn classify(path: &str) -> Option<(Origin, String)> {
    if let Some(in_rustc) = path.strip_prefix("/rustc/")
        && let Some((_commit, in_repository)) = in_rustc.split_once('/')
    {
        return Some(match in_repository.strip_prefix("library/") {
            Some(short) => (Origin::Std, short.to_owned()),
            None => (Origin::Dependency, in_repository.to_owned()),
        });
    }
    if let Some(short) = in_std(path) {
        return Some((Origin::Std, short.to_owned()));
    }
    if let Some(short) = in_registry(path) {
        return Some((Origin::Dependency, short.to_owned()));
    }
    Some((Origin::Dependency, in_git_checkout(path)?))
}

/// The other spellings of std's paths: the `rust-src` component, and std's own dependencies.
fn in_std(path: &str) -> Option<&str> {
    if let Some((_, short)) = path.split_once("/rustlib/src/rust/library/") {
        return Some(short);
    }
    if UNMAPPED_STD.iter().any(|start| path.starts_with(start)) {
        return path.strip_prefix("library/");
    }
    path.strip_prefix("/rust/deps/")
}

/// `…/registry/src/INDEX/itoa-1.0.1/REST` gives `itoa-1.0.1/REST`.
fn in_registry(path: &str) -> Option<&str> {
    let (_, in_sources) = path.split_once("/registry/src/")?;
    let (_index, short) = in_sources.split_once('/')?;
    let package = short.split('/').next()?;
    // The user may have a crate called `registry` too, but its folders have no versions.
    if !is_package_folder(package) {
        return None;
    }
    Some(short)
}

/// `…/git/checkouts/NAME-HASH/COMMIT/REST` gives `NAME/REST`.
fn in_git_checkout(path: &str) -> Option<String> {
    let (_, in_checkouts) = path.split_once("/git/checkouts/")?;
    let (repository, in_repository) = in_checkouts.split_once('/')?;
    let (name, _hash) = repository.rsplit_once('-')?;
    let (_commit, rest) = in_repository.split_once('/')?;
    Some(format!("{name}/{rest}"))
}

/// Whether a folder is named as cargo names a package from a registry, such as `itoa-1.0.1`.
pub fn is_package_folder(name: &str) -> bool {
    name.split('-').skip(1).any(is_version)
}

fn is_version(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit()) && text.contains('.')
}

/// The crate that a short path such as `serde-json-1.0.1/src/de.rs` belongs to.
pub fn package_crate(short: &str) -> String {
    let package = short.split('/').next().unwrap_or_default();
    let words: Vec<&str> = package
        .split('-')
        .take_while(|word| !is_version(word))
        .collect();
    words.join("_")
}
