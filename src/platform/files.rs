//! File permissions.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path)
        .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// What `File::create` would give, before the umask. Temporary files are private by default.
pub fn ordinary_permissions(is_folder: bool) -> fs::Permissions {
    fs::Permissions::from_mode(if is_folder { 0o777 } else { 0o666 })
}
