//! Reads the settings that cargo builds with, which it has no command to tell.
//!
//! No build depends on this reading, apart from the choice of a rustc wrapper. So a file that cannot
//! be read is passed over, and cargo then says what is wrong with it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// How the keys start that can change the code that is built.
const FOR_THE_COMPILER: [&str; 4] = ["build.rustflags", "build.target", "target.", "unstable."];
/// These are among them, and change nothing.
const HARMLESS_ENDINGS: [&str; 3] = [".runner", ".rustdocflags", ".target-dir"];

/// By dotted key, such as `build.rustflags`.
#[derive(Default)]
pub struct Config {
    settings: BTreeMap<String, Setting>,
    files: Vec<PathBuf>,
}

struct Setting {
    value: Value,
    /// Where a relative path in it starts.
    folder: PathBuf,
}

impl Config {
    /// What cargo finds when it is started in `folder`, for the workspace in `root`.
    pub fn read(folder: &Path, root: &Path) -> Self {
        let mut config = Self::default();
        let mut manifest = read_toml(&root.join("Cargo.toml"));
        if let Some(profiles) = manifest.get_mut("profile") {
            config.add("profile", profiles.take(), root);
        }
        // A nearer file overrules a farther one.
        for file in files_for(folder).iter().rev() {
            config.add_file(file);
        }
        config
    }

    /// Applies the values of `--config`, each a setting or a file.
    pub fn overridden_by(mut self, values: &[String], folder: &Path) -> Self {
        for value in values {
            match toml::from_str(value) {
                Ok(table) => self.add("", table, folder),
                Err(_) => self.add_file(Path::new(value)),
            }
        }
        self
    }

    fn add_file(&mut self, file: &Path) {
        let real = file.canonicalize().unwrap_or_default();
        if self.files.contains(&real) {
            return;
        }
        self.files.push(real);
        let folder = file.parent().unwrap_or(file);
        let table = read_toml(file);
        for included in table["include"].as_array().into_iter().flatten() {
            if let Some(path) = included.as_str().or(included["path"].as_str()) {
                self.add_file(&folder.join(path));
            }
        }
        self.add("", table, folder.parent().unwrap_or(folder));
    }

    fn add(&mut self, key: &str, value: Value, folder: &Path) {
        let known = self.settings.get_mut(key).map(|setting| &mut setting.value);
        match (value, known) {
            (Value::Object(table), _) => {
                for (name, value) in table {
                    self.add(
                        format!("{key}.{name}").trim_start_matches('.'),
                        value,
                        folder,
                    );
                }
            }
            (Value::Array(more), Some(Value::Array(known))) => known.extend(more),
            (value, _) => {
                let folder = folder.to_owned();
                self.settings
                    .insert(key.to_owned(), Setting { value, folder });
            }
        }
    }

    /// A setting that is a text, and the folder that it is relative to.
    pub fn text(&self, key: &str) -> Option<(&str, &Path)> {
        let setting = self.settings.get(key)?;
        Some((setting.value.as_str()?, &setting.folder))
    }

    /// The names in the `[env]` table.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let keys = self.settings.keys();
        keys.filter_map(|key| key.strip_prefix("env.")?.split('.').next())
    }

    /// Each is a name, or `*` for all dependencies.
    pub fn packages_without_debug_info(&self, profile: &str) -> Vec<String> {
        let mut packages = Vec::new();
        for (key, value) in self.that_matter_to(profile) {
            if let Some((_, setting)) = key.split_once(".package.")
                && ["0", "false", "none"].contains(&value.as_str())
            {
                packages.extend(setting.strip_suffix(".debug").map(str::to_owned));
            }
        }
        packages
    }

    /// The settings that can move the counts of a build with this cargo profile.
    pub fn that_matter_to(&self, profile: &str) -> BTreeMap<String, String> {
        let mut starts = Vec::from(FOR_THE_COMPILER.map(str::to_owned));
        let mut next = Some(profile);
        while let Some(profile) = next
            && !starts.contains(&format!("profile.{profile}."))
        {
            starts.push(format!("profile.{profile}."));
            next = match profile {
                "bench" => Some("release"),
                "test" => Some("dev"),
                _ => self
                    .text(&format!("profile.{profile}.inherits"))
                    .map(|(name, _)| name),
            };
        }

        let mut found = BTreeMap::new();
        for (key, Setting { value, .. }) in &self.settings {
            let value = value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
            if key.starts_with("env.") {
                found.insert(key.clone(), disguise(&value));
            } else if starts.iter().any(|start| key.starts_with(start))
                && !HARMLESS_ENDINGS.iter().any(|ending| key.ends_with(ending))
            {
                found.insert(key.clone(), value);
            }
        }
        found
    }
}

/// The files that cargo reads when it is started in `folder`, the nearest first.
pub fn files_for(folder: &Path) -> Vec<PathBuf> {
    cargo_config2::Walk::new(folder).collect()
}

/// A variable's value may be a secret. This is a checksum that is too short to give it away.
pub fn disguise(value: &str) -> String {
    format!("#{:04x}", crc32fast::hash(value.as_bytes()) as u16)
}

pub(super) fn read_toml(file: &Path) -> Value {
    let text = fs::read_to_string(file).unwrap_or_default();
    toml::from_str(&text).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_and_inherited_profiles_are_followed_and_no_secret_is_kept() {
        let root = tempfile::TempDir::new().unwrap();
        let root = root.path();
        fs::create_dir(root.join(".cargo")).unwrap();
        for (file, text) in [
            (
                "Cargo.toml",
                "profile = { release.lto = true, dev.opt-level = 1 }",
            ),
            (
                ".cargo/config.toml",
                "include = ['a.toml']\nbuild.rustflags = ['b']",
            ),
            (
                ".cargo/a.toml",
                "include = ['config.toml']\nbuild.rustflags = ['a']\nenv.KEY = 'secret'",
            ),
        ] {
            fs::write(root.join(file), text).unwrap();
        }
        let settings = Config::read(root, root).that_matter_to("bench");
        assert_eq!(settings["build.rustflags"], r#"["a","b"]"#);
        assert_eq!(settings["profile.release.lto"], "true");
        assert_eq!(settings["env.KEY"], disguise("secret"));
        assert!(!settings.contains_key("profile.dev.opt-level"));
    }
}
