//! What the jobs measure, repeat, save and let pass.

mod fake;
mod history;
mod suite;

use tempfile::TempDir;

use crate::store::Store;

fn scratch_store() -> (Store, TempDir) {
    let folder = TempDir::new().unwrap();
    (
        Store {
            folder: folder.path().to_owned(),
        },
        folder,
    )
}
