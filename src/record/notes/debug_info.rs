//! Gathers what later views need from the executable and the sources, so that they need neither.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::profile::{DebugInfo, FileId, Id, Profile, Recording, SourceText, Warning};
use crate::source::dwarf::Symbolizer;
use crate::source::executable::Executable;
use crate::source::finder;
use crate::source::paths::{Origin, classify};

use crate::record::build::launch::Build;
use crate::record::{Settings, Tool};

/// Traces the addresses that ran to their inline frames. Where it cannot, `recording` says why.
pub fn resolve(
    executable: &Executable,
    symbolizer: &Symbolizer,
    build: Option<&Build>,
    settings: &Settings,
    profile: &Arc<Profile>,
    recording: &mut Recording,
) -> DebugInfo {
    if settings.tool == Tool::Cachegrind || executable.object().is_none() || profile.is_empty() {
        return DebugInfo::default();
    }
    if !executable.is_unchanged() {
        recording.warn(Warning::notice(
            "the executable was replaced during the run, so inlined code is not traced to your \
             lines; run again",
        ));
        return DebugInfo::default();
    }

    let resolved = symbolizer.resolve(profile, settings.jumps);
    if build.is_some_and(Build::has_debug_info_off) {
        recording.warn(Warning::notice(
            "your flags for rustc have `-Cdebuginfo=0`, so your lines are missing; remove it from \
             RUSTFLAGS or from cargo's configuration",
        ));
        return resolved.map(|resolved| resolved.debug).unwrap_or_default();
    }
    let Some(resolved) = resolved else {
        let remedy = if build.is_some() {
            "check RUSTFLAGS for `-C strip`"
        } else {
            "build it with `debug = 1` and `strip = false`"
        };
        recording.warn(Warning::notice(format!(
            "the program has no debug info, so its lines and perhaps its names are missing; \
             {remedy}"
        )));
        return DebugInfo::default();
    };
    if resolved.is_incomplete {
        recording.warn(Warning::notice(
            "some split debug info (`.dwp` or `.dwo`) is missing, so some inlined code is not \
             traced to your lines",
        ));
    }
    resolved.debug
}

/// Keeps the user's source with the run, so that listings stay true while it is edited.
pub fn keep_sources(
    debug: &mut DebugInfo,
    executable: &Executable,
    profile: &Profile,
    roots: &[String],
) {
    let mut files: IndexSet<String> = debug.files.drain(..).collect();
    for file in profile.files.iter() {
        if classify(file, roots).0 == Origin::User {
            files.insert(file.to_owned());
        }
    }

    for (index, file) in files.iter().enumerate() {
        let (origin, short_path) = classify(file, roots);
        if origin != Origin::User {
            continue;
        }
        // The first root is where the workspace is now, whatever the compiler called it.
        let path = match roots.first() {
            Some(root) => Path::new(root).join(short_path),
            None => file.into(),
        };
        if let Some(source) = read_source(&path, executable) {
            debug.inlining.sources.insert(FileId::new(index), source);
        }
    }
    debug.files = files.into_iter().collect();
}

fn read_source(path: &Path, executable: &Executable) -> Option<SourceText> {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    Some(SourceText {
        text: finder::read(path)?,
        stale: modified.is_ok_and(|modified| modified > executable.modified),
    })
}
