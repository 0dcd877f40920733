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

/// Whether the folder is on a file system that is mounted with `noexec`.
pub fn forbids_code(folder: &Path) -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(mount) = rustix::fs::statvfs(folder) {
        return mount.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC);
    }
    false
}
