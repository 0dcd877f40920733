//! Finds the programs, beside the one that was started, in which the user's code ran.
//!
//! Without its own debug info, a program's inlined code would be charged to no line of the user's,
//! and its hottest lines would look cheap.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;

use super::debug_info;
use crate::profile::{DebugInfo, Profile, Recording, Warning};
use crate::source::dwarf::Symbolizer;
use crate::source::executable::Executable;
use crate::source::paths::{Origin, classify, file_name};

/// The executables and shared libraries in which a line of the user's ran.
fn with_users_code(profile: &Profile, roots: &[String]) -> IndexSet<String> {
    let files = profile.files.iter();
    let is_users: Vec<bool> = files
        .map(|file| classify(file, roots).0 == Origin::User)
        .collect();
    let sites = profile.sites.iter().filter(|site| is_users[site.file]);
    let objects: IndexSet<_> = sites.map(|site| profile.nodes[site.node].object).collect();
    objects
        .into_iter()
        .map(|object| profile.objects.get(object).to_owned())
        .collect()
}

/// The debug info of each program of a run. The first is that of the one that was started.
pub struct Programs(pub Vec<DebugInfo>);

impl Programs {
    /// The index of the program that a process ran, which is added if it is new. `process` is the
    /// profile of that process, and `whole` that of the run.
    pub fn index_for(
        &mut self,
        process: &Profile,
        whole: &Arc<Profile>,
        roots: &[String],
    ) -> usize {
        let objects = with_users_code(process, roots);
        if let Some(index) = self
            .0
            .iter()
            .position(|debug| objects.contains(&debug.object))
        {
            return index;
        }
        match objects
            .first()
            .and_then(|object| resolve(object, whole, roots))
        {
            Some(debug) => {
                self.0.push(debug);
                self.0.len() - 1
            }
            None => 0,
        }
    }

    /// Says so if some of the user's code is in an object whose debug info was not read.
    pub fn warn_of_others(&self, profile: &Profile, recording: &mut Recording) {
        // With no inline frames at all, the views know that they cannot find hot lines.
        if self.0.iter().all(|debug| debug.addresses.is_empty()) {
            return;
        }
        for object in with_users_code(profile, &recording.roots) {
            if self.0.iter().all(|debug| debug.object != object) {
                recording.warn(Warning::notice(format!(
                    "in {}, inlined code is not traced to your lines, so they may show too little",
                    file_name(&object)
                )));
            }
        }
    }
}

fn resolve(object: &str, profile: &Arc<Profile>, roots: &[String]) -> Option<DebugInfo> {
    let executable = Arc::new(Executable::read(Path::new(object)).ok()?);
    let symbolizer = Symbolizer::start(Arc::clone(&executable)).ok()?;
    let mut debug = symbolizer.resolve(profile, false)?.debug;
    debug_info::keep_sources(&mut debug, &executable, profile, roots);
    Some(debug)
}
