//! Finds the file that an executable's symbols and debug info were moved to.
//!
//! `objcopy --only-keep-debug` makes such a file, and so do Linux distributions for their packages.
//! It is looked for where valgrind looks, and checked as valgrind checks it, so that both read the
//! same one.

use std::fs;
use std::path::{Path, PathBuf};

use object::Object;

use super::executable::Executable;

const SYSTEM_FOLDER: &str = "/usr/lib/debug";

/// `executable` with the symbols and debug info of its debug file, in place of its own code.
///
/// `None` if the executable holds its own debug info, or no file of the same build is found.
pub fn read(executable: &Executable) -> Option<Executable> {
    let object = executable.object()?;
    if object.has_debug_symbols() {
        return None;
    }
    let bytes = candidates(&object, executable.path.parent()?)
        .into_iter()
        .filter(|candidate| candidate.is_file())
        .filter_map(|candidate| fs::read(candidate).ok())
        .find(|content| describes(content, &object))?;
    Some(Executable {
        path: executable.path.clone(),
        bytes,
        modified: executable.modified,
    })
}

/// The places that the build id gives, and then those that the `.gnu_debuglink` section does.
fn candidates(executable: &object::File, folder: &Path) -> Vec<PathBuf> {
    let system_folder = Path::new(SYSTEM_FOLDER);
    let mut candidates = Vec::new();
    if let Ok(Some(build_id)) = executable.build_id() {
        candidates.push(system_folder.join(build_id_path(build_id)));
    }
    if let Ok(Some((name, _))) = executable.gnu_debuglink() {
        let name = &*String::from_utf8_lossy(name);
        let from_root = folder.strip_prefix("/").unwrap_or(folder);
        candidates.push(folder.join(name));
        candidates.push(folder.join(".debug").join(name));
        candidates.push(system_folder.join(from_root).join(name));
    }
    candidates
}

/// The id in hexadecimal, with its first byte as a folder.
fn build_id_path(build_id: &[u8]) -> String {
    let mut path = ".build-id/".to_owned();
    for (index, byte) in build_id.iter().enumerate() {
        path += &format!("{byte:02x}");
        if index == 0 {
            path.push('/');
        }
    }
    path + ".debug"
}

/// Whether `content` is debug info for this very build. Another build's would give wrong lines.
fn describes(content: &[u8], executable: &object::File) -> bool {
    let Ok(file) = object::File::parse(content) else {
        return false;
    };
    // The link may have the executable's own name, and then the first candidate is the executable.
    if !file.has_debug_symbols() {
        return false;
    }
    match (executable.build_id(), executable.gnu_debuglink()) {
        (Ok(Some(build_id)), _) => file.build_id() == Ok(Some(build_id)),
        (_, Ok(Some((_, checksum)))) => crc32fast::hash(content) == checksum,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_build_id_is_spelled_as_distributions_store_it() {
        let path = super::build_id_path(&[0x0a, 0xbc, 0x01]);
        assert_eq!(path, ".build-id/0a/bc01.debug");
    }
}
