//! Whose code a source path is, and its short spelling. Looks at text only, never at the disk.

use serde::Serialize;

use crate::profile::{FileId, Id, Profile, UNKNOWN};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    User,
    Dependency,
    Std,
    System,
    Unknown,
}

pub struct Paths {
    origins: Vec<Origin>,
    short: Vec<String>,
}

impl Paths {
    /// With no `roots`, every source that is nobody else's is the user's.
    pub fn new(profile: &Profile, roots: &[String]) -> Self {
        let is_system: Vec<bool> = profile.objects.iter().map(is_system_object).collect();
        let mut outside_system = vec![None; profile.files.len()];
        for site in &profile.sites {
            *outside_system[site.file].get_or_insert(false) |=
                !is_system[profile.nodes[site.node].object];
        }
        let classified = profile
            .files
            .iter()
            .zip(outside_system)
            .map(|(path, outside_system)| match outside_system {
                Some(false) if path != UNKNOWN && foreign(path).is_none() => {
                    (Origin::System, system_path(path))
                }
                _ => classify(path, roots),
            });
        let (origins, mut short): (Vec<Origin>, Vec<String>) = classified.unzip();
        if roots.is_empty() {
            let is_absolute =
                |&file: &usize| origins[file] == Origin::User && short[file].starts_with('/');
            let absolute: Vec<usize> = (0..short.len()).filter(is_absolute).collect();
            let root = common_root(absolute.iter().map(|&file| short[file].as_str())).len();
            absolute
                .into_iter()
                .for_each(|file| drop(short[file].drain(..root)));
        }
        Self { origins, short }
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

    pub fn known(&self, file: FileId) -> Option<&str> {
        (file != FileId::UNKNOWN).then(|| self.short(file))
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.short.len()).map(FileId::new)
    }
}

pub fn classify(path: &str, roots: &[String]) -> (Origin, String) {
    if path == UNKNOWN {
        return (Origin::Unknown, path.to_owned());
    }
    let tidied = tidy(path);
    let under = |root: &String| {
        tidied
            .strip_prefix(root.trim_end_matches('/'))?
            .strip_prefix('/')
    };
    let own = roots.iter().find_map(under);
    // A workspace may hold a cargo home, and may itself lie in one.
    let someone_elses = own.map_or_else(
        || foreign(&tidied),
        |own| foreign(&format!("/{own}")).or(vendored(own)),
    );
    match (someone_elses, own) {
        (Some(classified), _) => classified,
        (None, Some(own)) => (Origin::User, own.to_owned()),
        (None, None) if is_system_source(path) => (Origin::System, system_path(path)),
        (None, None) if roots.is_empty() || !path.starts_with('/') => (Origin::User, tidied),
        (None, None) => (
            Origin::Dependency,
            tidied[common_root([tidied.as_str()].into_iter()).len()..].to_owned(),
        ),
    }
}

/// Recognises the folders in which rustc and cargo keep other people's code.
fn foreign(path: &str) -> Option<(Origin, String)> {
    let after = |marker: &str, skipped: usize| {
        path.split_once(marker)?
            .1
            .splitn(skipped + 1, '/')
            .nth(skipped)
    };
    if let Some(rest) = path
        .starts_with("/rustc/")
        .then(|| after("/rustc/", 1))
        .flatten()
    {
        let library = rest.strip_prefix("library/");
        return Some(
            library.map_or((Origin::Dependency, rest.to_owned()), |rest| {
                (Origin::Std, rest.to_owned())
            }),
        );
    }
    let unmapped = ["library/core/", "library/alloc/", "library/std/"]
        .iter()
        .any(|start| path.starts_with(start));
    let std = after("/rustlib/src/rust/library/", 0).or(path.strip_prefix("/rust/deps/"));
    if let Some(rest) = std.or(path.strip_prefix("library/").filter(|_| unmapped)) {
        return Some((Origin::Std, rest.to_owned()));
    }
    if let Some(rest) =
        after("/registry/src/", 1).filter(|rest| rest.split('/').next().is_some_and(is_package))
    {
        return Some((Origin::Dependency, rest.to_owned()));
    }
    let (name, _) = after("/git/checkouts/", 0)?
        .split('/')
        .next()?
        .rsplit_once('-')?;
    Some((
        Origin::Dependency,
        format!("{name}/{}", after("/git/checkouts/", 2)?),
    ))
}

fn is_package(folder: &str) -> bool {
    folder.split('-').skip(1).any(is_version)
}

fn is_version(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit()) && text.contains('.')
}

/// The crate that a short path such as `serde-json-1.0.1/src/de.rs` belongs to.
pub fn package_crate(short: &str) -> String {
    let package = short.split('/').next().unwrap_or_default();
    package
        .split('-')
        .take_while(|part| !is_version(part))
        .collect::<Vec<_>>()
        .join("_")
}

fn vendored(own: &str) -> Option<(Origin, String)> {
    own.strip_prefix("vendor/")
        .map(|rest| (Origin::Dependency, rest.to_owned()))
}

/// Debian's glibc has relative paths such as `./malloc/./malloc/arena.c`.
fn is_system_source(path: &str) -> bool {
    let starts = [
        "/usr/include/",
        "/usr/lib/",
        "/usr/lib64/",
        "/usr/src/debug/",
        "/usr/libexec/",
    ];
    let parts = ["/sysdeps/", "/glibc-", "/libgcc/", "/coregrind/"];
    matches!(
        path.split('/').take(3).collect::<Vec<_>>()[..],
        [".", _, "." | ".."]
    ) || starts.iter().any(|start| path.starts_with(start))
        || parts.iter().any(|part| path.contains(part))
}

fn system_path(path: &str) -> String {
    tidy(path.split_once("/./").map_or(path, |(_, rest)| rest))
}

/// The folder that all `paths` are under, stopping above a crate so that its name is kept.
fn common_root<'a>(paths: impl Iterator<Item = &'a str>) -> &'a str {
    let folder = |path: &'a str| &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    let common = paths.map(folder).reduce(|mut common, other| {
        while !other.starts_with(common) {
            common = folder(&common[..common.len() - 1]);
        }
        common
    });
    let common = common.unwrap_or_default();
    common
        .rfind("/src/")
        .map_or(common, |src| folder(&common[..src.max(1)]))
}

/// Resolves `.` and `..` as text.
pub fn tidy(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!(
        "{}{}",
        if path.starts_with('/') { "/" } else { "" },
        parts.join("/")
    )
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn is_library(path: &str) -> bool {
    path.ends_with(".so") || file_name(path).contains(".so.")
}

pub fn is_system_object(path: &str) -> bool {
    let well_known = [
        "ld-",
        "libc.",
        "libm.",
        "libgcc_s.",
        "libstdc++.",
        "libpthread",
        "vgpreload_",
    ];
    let system_folders = ["/usr/lib", "/lib", "/usr/local/lib", "/nix/store/"];
    is_library(path)
        && (well_known
            .iter()
            .any(|start| file_name(path).starts_with(start))
            || system_folders.iter().any(|folder| path.starts_with(folder)))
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
            common_root(["/a/shop/app/src/x.rs", "/a/shop/app/src/y/z.rs"].into_iter()),
            "/a/shop/"
        );
        assert_eq!(
            common_root(["/a/shop/app/src/x.rs", "/a/shop/lib/src/z.rs"].into_iter()),
            "/a/shop/"
        );
        assert_eq!(common_root(["/a/t.c", "/b/é.c"].into_iter()), "/");
        assert_eq!(common_root(["/a/é/src/t.c"].into_iter()), "/a/");
        assert_eq!(common_root(["/src/t.c"].into_iter()), "/");
    }
}
