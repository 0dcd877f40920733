//! Whose each function is, and where it is declared.

use foldhash::HashSet;

use super::Analysis;
use super::functions::FunctionId;
use crate::profile::{FileId, Id, ObjectId, Site};
use crate::source::paths::{Origin, file_name, is_system_object, package_crate};
use crate::source::rust_path::{RustPath, is_std_crate};
use crate::source::symbol::is_allocator_shim;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: FileId,
    /// 0 is unknown.
    pub line: u32,
}

impl Analysis<'_> {
    pub fn rust_path<'n>(&self, name: &'n str) -> Option<RustPath<'n>> {
        RustPath::parse(name).filter(|_| !self.profile.provenance.recording.literal_names)
    }

    fn declared(&self, function: FunctionId) -> Option<Place> {
        let (inlining, function) = (&self.profile.inlining, self.functions.get(function));
        let declaration = &inlining.declarations[*inlining.declared.get(function.name.as_ref())?];
        let is_it = declaration.file != FileId::UNKNOWN && !self.is_system(function.object);
        is_it.then_some(Place {
            file: declaration.file,
            line: declaration.line,
        })
    }

    fn is_system(&self, object: ObjectId) -> bool {
        is_system_object(self.profile.objects.get(object))
    }

    fn sites_of(&self, function: FunctionId) -> impl Iterator<Item = &Site> {
        self.sites_by_function()
            .of(function.index())
            .iter()
            .map(|&site| &self.profile.sites[site])
    }

    /// Where a function is declared. Without debug info: its first line in the file that agrees
    /// best with its name, since the file of its first instruction is often one of std's.
    pub fn place(&self, function: FunctionId) -> Place {
        self.declared(function).unwrap_or_else(|| {
            let path = self.rust_path(self.functions.name(function));
            let agreement = |site: &Site| {
                let short = self.paths.short(site.file);
                let by_name = path
                    .as_ref()
                    .map_or(0, |path| self.agreement(path, site.file));
                let is_home = site.file == self.profile.nodes[site.node].file;
                (
                    site.file != FileId::UNKNOWN,
                    by_name,
                    is_home,
                    !short.ends_with(".h"),
                    site.line != 0,
                )
            };
            let best = self
                .sites_of(function)
                .min_by_key(|site| std::cmp::Reverse(agreement(site)));
            let unseen = Place {
                file: self.functions.get(function).file,
                line: 0,
            };
            best.map_or(unseen, |site| Place {
                file: site.file,
                line: site.line,
            })
        })
    }

    fn agreement(&self, path: &RustPath, file: FileId) -> usize {
        let short = self.paths.short(file);
        let is_crate = package_crate(short) == path.krate();
        if !is_crate && (is_std_crate(path.krate()) || !self.paths.is_users(file)) {
            return 0;
        }
        let stem = short.trim_end_matches(".rs").trim_end_matches("/mod");
        let is_root = matches!(file_name(stem), "main" | "lib");
        let module = path.modules[1..]
            .iter()
            .rposition(|module| *module == file_name(stem));
        1 + usize::from(is_crate) + module.map_or(usize::from(is_root), |depth| 2 + depth)
    }

    /// By function.
    pub(super) fn find_origins(&self) -> Vec<Origin> {
        let crates: Vec<Option<&str>> = self
            .functions
            .ids()
            .map(|id| Some(self.rust_path(self.functions.name(id))?.krate()))
            .collect();
        let crates_of = |origin| -> HashSet<String> {
            let files = self
                .paths
                .files()
                .filter(|&file| self.paths.origin(file) == origin);
            files
                .map(|file| package_crate(self.paths.short(file)))
                .collect()
        };
        let (dependencies, std) = (crates_of(Origin::Dependency), crates_of(Origin::Std));
        let is_std = |name: &str| is_std_crate(name) || std.contains(name);
        let has_users_line = |id| self.sites_of(id).any(|site| self.paths.is_users(site.file));
        // Without debug info, only the crate with `main` is known to be the user's.
        let is_bare_main = |id, name: &str| {
            self.functions.name(id).strip_prefix(name) == Some("::main")
                && self.place(id).file == FileId::UNKNOWN
        };
        let users: HashSet<&str> = (self.functions.ids())
            .filter_map(|id| crates[id].filter(|name| has_users_line(id) || is_bare_main(id, name)))
            .filter(|name| !is_std(name) && !dependencies.contains(*name))
            .collect();

        let origin = |id: FunctionId| match (self.declared(id), crates[id]) {
            _ if self.is_system(self.functions.get(id).object) => Origin::System,
            _ if is_allocator_shim(self.functions.name(id)) => Origin::Std,
            (Some(place), _) => self.paths.origin(place.file),
            (None, Some(name)) if users.contains(name) => Origin::User,
            (None, Some(name)) if is_std(name) && !dependencies.contains(name) => Origin::Std,
            (None, Some(_)) => Origin::Dependency,
            (None, None) => self.paths.origin(self.place(id).file),
        };
        self.functions.ids().map(origin).collect()
    }
}
