//! Reads the text of DHAT's frames, and works out whose code each is.
//!
//! | Producer | Frame |
//! |---|---|
//! | Valgrind with `--fullpath-after=` | `0x11DE23: app::grow (/home/user/app/src/main.rs:2)` |
//! | Valgrind without it | `0x11DE23: app::grow (main.rs:2)` |
//! | Valgrind, without debug info | `0x48417B4: malloc (in /usr/lib/libc.so.6)` |
//! | The dhat crate | `0x55d0c8: app::grow (app/src/main.rs:2:5)` |
//!
//! The rest of the program tells from a file's path whether it is std's, a dependency's or the
//! user's. DHAT may have cut the telling folders off. They are then guessed from the function's
//! crate, and put back in front of the path.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use crate::profile::UNKNOWN;
use crate::source::paths::{file_name, is_package_folder};
use crate::source::rust_path::{RustPath, is_std_crate};

pub struct Entry<'a> {
    /// An inlined function has the address of the one that it is in. It is 0 if there is none.
    pub address: u64,
    pub name: &'a str,
    pub path: Cow<'a, str>,
    pub line: u32,
    pub object: &'a str,
}

pub fn parse(texts: &[String]) -> Vec<Entry<'_>> {
    texts.iter().map(|text| Entry::parse(text)).collect()
}

/// Whether the paths are file names without any folder.
pub fn are_bare(entries: &[Entry]) -> bool {
    entries.iter().any(|entry| entry.path != UNKNOWN)
        && entries.iter().all(|entry| !entry.path.contains('/'))
}

pub fn restore_paths(entries: &mut [Entry]) {
    if entries.iter().any(|entry| entry.path.starts_with('/')) {
        entries.iter_mut().for_each(restore_glibc_path);
    } else {
        restore_shortened_paths(entries);
    }
}

impl<'a> Entry<'a> {
    /// A frame of which nothing else is known.
    pub fn named(name: &'a str) -> Self {
        Self {
            address: 0,
            name,
            path: UNKNOWN.into(),
            line: 0,
            object: UNKNOWN,
        }
    }

    fn parse(text: &'a str) -> Self {
        let mut entry = Self::named(text);
        if let Some((address, rest)) = text.split_once(": ")
            && let Some(digits) = address.strip_prefix("0x")
            && let Ok(address) = u64::from_str_radix(digits, 16)
        {
            (entry.address, entry.name) = (address, rest);
        }
        let Some((name, place)) = split_place(entry.name) else {
            return entry;
        };
        if let Some(object) = place.strip_prefix("in ") {
            (entry.name, entry.object) = (name, object);
        } else if let Some((path, number)) = split_number(place) {
            // With two numbers, the last is the column.
            let (path, line) = split_number(path).unwrap_or((path, number));
            (entry.name, entry.path, entry.line) = (name, path.into(), line);
        }
        entry
    }

    fn krate(&self) -> Option<&'a str> {
        Some(RustPath::parse(self.name)?.krate())
    }
}

/// Splits off the parentheses at the end. Both a name and a path may have others.
fn split_place(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_suffix(')')?;
    let mut depth = 0_usize;
    for (offset, byte) in inside.bytes().enumerate().rev() {
        match byte {
            b')' => depth += 1,
            b'(' if depth > 0 => depth -= 1,
            b'(' => return Some((inside[..offset].strip_suffix(' ')?, &inside[offset + 1..])),
            _ => {}
        }
    }
    None
}

fn split_number(text: &str) -> Option<(&str, u32)> {
    let (rest, digits) = text.rsplit_once(':')?;
    Some((rest, digits.parse().ok()?))
}

/// Valgrind drops the `./` with which the paths of Debian's glibc start.
fn restore_glibc_path(entry: &mut Entry) {
    if matches!(entry.path.split('/').nth(1), Some("." | ".."))
        && !entry.path.starts_with(['/', '.'])
    {
        entry.path = format!("./{}", entry.path).into();
    }
}

/// Counts `hashbrown` as std, because a frame of it far more often comes from std's `HashMap` than
/// from a dependency on the crate.
fn is_std(krate: &str) -> bool {
    is_std_crate(krate) || krate == "hashbrown"
}

fn restore_shortened_paths(entries: &mut [Entry]) {
    let crates: Vec<Option<&str>> = entries.iter().map(Entry::krate).collect();
    if crates.iter().all(Option::is_none) {
        return;
    }
    let mut packages: HashMap<&str, String> = HashMap::default();
    let mut users_files: HashSet<String> = HashSet::default();
    let mut std_files: HashSet<String> =
        ["mod.rs", "lib.rs"].map(String::from).into_iter().collect();
    for (entry, krate) in entries.iter().zip(&crates) {
        let Some(krate) = *krate else { continue };
        let folder = entry.path.split('/').next().unwrap_or_default();
        if is_std(krate) {
            std_files.insert(entry.path.to_string());
        } else if is_package_folder(folder) {
            packages.insert(krate, folder.to_owned());
        } else {
            users_files.insert(entry.path.to_string());
        }
    }

    for (entry, krate) in entries.iter_mut().zip(crates) {
        let path = &*entry.path;
        let restored = match krate {
            _ if path == UNKNOWN => continue,
            Some(krate) if is_std(krate) => under("/rust/deps", krate, path),
            Some(krate) => match packages.get(krate) {
                Some(package) => under("/registry/src/index", package, path),
                None => continue,
            },
            None if !file_name(path).ends_with(".rs") => format!("./system/./{path}"),
            // Valgrind gives an inlined function no path in its name, so only its file can tell.
            None if users_files.contains(path) && !std_files.contains(path) => continue,
            None => format!("/rust/deps/{path}"),
        };
        entry.path = restored.into();
    }
}

fn under(root: &str, package: &str, path: &str) -> String {
    let starts_with_package = path.split('/').nth(1) == Some("src");
    if starts_with_package {
        format!("{root}/{path}")
    } else {
        format!("{root}/{package}/{path}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_of_each_producer_are_read() {
        for (text, name, path, line, object) in [
            (
                "0x1A: f<(), u8> (/a (copy)/m.rs:2)",
                "f<(), u8>",
                "/a (copy)/m.rs",
                2,
                "???",
            ),
            (
                "0x1a: app::f (app/src/main.rs:7:15)",
                "app::f",
                "app/src/main.rs",
                7,
                "???",
            ),
            (
                "0x1A: f(int) (in /lib/libf.so)",
                "f(int)",
                "???",
                0,
                "/lib/libf.so",
            ),
            ("0x1A: (below main)", "(below main)", "???", 0, "???"),
        ] {
            let entry = Entry::parse(text);
            assert_eq!(
                (entry.name, &*entry.path, entry.line, entry.object),
                (name, path, line, object)
            );
            assert_eq!(entry.address, 0x1a);
        }
    }
}
