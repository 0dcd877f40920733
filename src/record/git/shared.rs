//! The files that git does not track, and that another commit's build gets from the user's checkout.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use path_clean::PathClean;

use super::Repository;
use crate::platform;
use crate::record::build::config;
use crate::record::error::cannot;
use crate::record::{Manifest, Project, RecordError};

pub struct SharedFiles {
    repository: Repository,
    /// The lock file and the manifest's `inputs`, from the top of the repository.
    copied: Vec<PathBuf>,
    /// Cargo's configuration files, the nearest first.
    configs: Vec<PathBuf>,
}

impl SharedFiles {
    pub fn find(project: &Project) -> Result<Self, RecordError> {
        let repository = Repository::of(project)?;
        // Without the user's lock file, the two sides could get other versions of dependencies.
        let mut copied = Vec::new();
        if let Some(lock_file) = repository.path_of(&project.root().join("Cargo.lock")) {
            copied.extend(untracked(&repository, &lock_file)?);
        }
        for table in Manifest::read(project)?.tables {
            for input in &table.inputs {
                let path = table.folder().join(input).clean();
                let missing = || {
                    table.error(format!(
                        "`inputs` names {}, which is no file or folder inside the repository; \
                         create it, or correct the name",
                        input.display()
                    ))
                };
                if !path.exists() {
                    return Err(missing());
                }
                let inside = repository.path_of(&path).ok_or_else(missing)?;
                copied.extend(untracked(&repository, &inside)?);
            }
        }

        let mut configs = config::files_for(&env::current_dir().unwrap_or_default());
        configs.retain(|file| !repository.tracks(file));
        Ok(Self {
            repository,
            copied,
            configs,
        })
    }

    /// All of them, as the user has them.
    pub fn files(&self) -> Vec<PathBuf> {
        let copied = self
            .copied
            .iter()
            .map(|file| self.repository.top.join(file));
        copied
            .flat_map(|path| platform::entries_under(&path))
            .chain(self.configs.clone())
            .collect()
    }

    /// A new configuration file may be the very change that is to be judged.
    pub fn warning(&self) -> Option<String> {
        let mut inside = self
            .configs
            .iter()
            .filter_map(|file| self.repository.path_of(file));
        let new = inside.find(|file| {
            self.repository
                .git(["check-ignore".as_ref(), file.as_os_str()])
                .is_err()
        })?;
        Some(format!(
            "git does not track {}, so both sides are built with it; to judge it as a change, `git add` it",
            new.display()
        ))
    }

    /// `top` is that of a checkout, in a folder of its own.
    pub(super) fn give_to(&self, top: &Path) -> Result<(), RecordError> {
        for file in &self.copied {
            copy_if_missing(&self.repository.top.join(file), top, file).map_err(cannot(
                format!("copy {} to the other checkout", file.display()),
            ))?;
        }
        self.include_configs(top)
            .map_err(cannot("pass cargo's configuration on"))
    }

    /// A file above the checkout includes them. So their relative paths keep their meaning, and the
    /// commit's own files overrule them.
    fn include_configs(&self, top: &Path) -> io::Result<()> {
        let Some(outside) = top.parent().and_then(Path::parent) else {
            return Ok(());
        };
        let found_anyway = config::files_for(outside);
        let mut included = Vec::from_iter(self.configs.iter().rev());
        included.retain(|file| !found_anyway.contains(file));
        if included.is_empty() {
            return Ok(());
        }
        let folder = top.with_file_name(".cargo");
        fs::create_dir_all(&folder)?;
        fs::write(
            folder.join("config.toml"),
            format!("include = {}\n", serde_json::to_string(&included)?),
        )
    }
}

/// The files at or under `path` that git does not track. A link or a repository counts as one.
fn untracked(repository: &Repository, path: &Path) -> Result<Vec<PathBuf>, RecordError> {
    let list = ["--literal-pathspecs", "ls-files", "-z", "--others", "--"].map(Path::new);
    let names = repository
        .git(list.into_iter().chain([path]))
        .map_err(RecordError::Git)?;
    Ok(names.split_terminator('\0').map(PathBuf::from).collect())
}

fn copy_if_missing(from: &Path, top: &Path, file: &Path) -> io::Result<()> {
    let to = top.join(file);
    // A link in the commit could lead anywhere.
    if to.exists() || to.ancestors().any(Path::is_symlink) {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(top))?;
    platform::copy_with_age(&from.canonicalize()?, &to)
}
