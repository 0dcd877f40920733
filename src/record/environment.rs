//! The environment that the program runs in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::RecordError;
use super::error::cannot;
use super::launch::Launch;

/// Built from `preload/getrandom.rs`. Empty where that cannot be done.
const PRELOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/getrandom.so"));
const META_VARIABLE: &str = "CARGO_PROFILER_META";

pub struct Environment {
    pub variables: BTreeMap<OsString, OsString>,
    scratch: TempDir,
}

impl Environment {
    pub fn new(
        launch: &Launch,
        deterministic: bool,
        added: &[(String, String)],
    ) -> Result<Self, RecordError> {
        // The length of a variable moves the stack, so these paths must not follow `TMPDIR`.
        let parent = if deterministic {
            "/tmp".into()
        } else {
            std::env::temp_dir()
        };
        let scratch = tempfile::Builder::new()
            .prefix("cargo-profiler-")
            .tempdir_in(&parent);
        let scratch = scratch.map_err(cannot(format!("make a folder in {}", parent.display())))?;
        let mut environment = Self {
            variables: launch.process.environment.iter().cloned().collect(),
            scratch,
        };
        if deterministic {
            environment.fix(launch)?;
        }
        let meta_file = environment.meta_file();
        fs::write(&meta_file, "").map_err(cannot(format!("write {}", meta_file.display())))?;
        environment
            .variables
            .insert(META_VARIABLE.into(), meta_file.into());
        environment
            .variables
            .extend(added.iter().map(|(key, value)| (key.into(), value.into())));
        Ok(environment)
    }

    /// The program may append `KEY=VALUE` lines to it.
    pub fn meta_file(&self) -> PathBuf {
        self.scratch.path().join("meta")
    }

    /// Keeps what cargo adds for the program, and nothing that depends on the user's shell.
    fn fix(&mut self, launch: &Launch) -> Result<(), RecordError> {
        let inherited_libraries = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let inherited_libraries: Vec<PathBuf> =
            std::env::split_paths(&inherited_libraries).collect();
        let libraries = self
            .variables
            .get(&OsString::from("LD_LIBRARY_PATH"))
            .cloned()
            .unwrap_or_default();
        // Cargo's own folders are needed only by a program with shared libraries from its build.
        let build_folder = launch
            .process
            .program()
            .ancestors()
            .find(|folder| folder.join("deps").is_dir())
            .map(PathBuf::from);
        let is_cargos = |folder: &PathBuf| {
            let is_built = build_folder
                .as_ref()
                .is_some_and(|build| folder.starts_with(build));
            launch.is_built
                && !inherited_libraries.contains(folder)
                && (is_built || folder.to_string_lossy().contains("/rustlib/"))
        };
        let libraries = std::env::join_paths(std::env::split_paths(&libraries).filter(is_cargos))
            .unwrap_or_default();

        let configured = cargo_config2::Config::load()
            .map(|config| config.env)
            .unwrap_or_default();
        self.variables.retain(|key, _| {
            let key = key.to_string_lossy();
            let is_cargos = ["CARGO_MANIFEST_", "CARGO_PKG_", "CARGO_BIN_EXE_", "OUT_DIR"]
                .iter()
                .any(|start| key.starts_with(start));
            key == "VALGRIND_LIB"
                || (launch.is_built && (is_cargos || configured.contains_key(key.as_ref())))
        });
        let preload = self.scratch.path().join("getrandom.so");
        let library = Some(PRELOAD)
            .filter(|library| !library.is_empty())
            .ok_or(RecordError::NoPreload)?;
        fs::write(&preload, library).map_err(cannot(format!("write {}", preload.display())))?;
        let fixed = [
            ("PATH", "/usr/local/bin:/usr/bin:/bin".into()),
            ("RUST_BACKTRACE", "0".into()),
            ("LD_PRELOAD", preload.into()),
        ];
        let fixed = fixed
            .into_iter()
            .chain((!libraries.is_empty()).then_some(("LD_LIBRARY_PATH", libraries)));
        self.variables
            .extend(fixed.map(|(key, value): (&str, OsString)| (key.into(), value)));
        Ok(())
    }
}
