//! Where each function is declared, and whose it is: the user's, a dependency's, std's or the
//! system's.
//!
//! Debug info answers both questions. For a profile without it, the answers are inferred from the
//! functions' names and the files of their instructions.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use crate::analysis::{Analysis, FunctionId, Place};
use crate::profile::{FileId, Frame, ObjectId};
use crate::source::paths::{Origin, file_name, is_system_object, package_crate};
use crate::source::rust_path::{RustPath, is_std_crate};
use crate::source::symbol::is_allocator_shim;

/// The signs that a site lies in the file that declares its function, the strongest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    has_file: bool,
    agreement_with_name: usize,
    is_file_of_first_instruction: bool,
    is_not_a_header: bool,
    has_line: bool,
}

impl Analysis {
    /// Where a function is declared.
    pub fn place(&self, function: FunctionId) -> Place {
        *self.places[function].get_or_init(|| match self.declared_place(function) {
            Some(place) => place,
            None => self.inferred_place(function),
        })
    }

    pub fn origin(&self, function: FunctionId) -> Origin {
        let origins = self.origins.get_or_init(|| {
            let crates = Crates::new(self);
            let ids = self.functions.ids();
            ids.map(|id| self.find_origin(id, &crates)).collect()
        });
        origins[function]
    }

    pub fn is_users(&self, function: FunctionId) -> bool {
        self.origin(function) == Origin::User
    }

    pub fn is_declared_in_std(&self, frame: &Frame) -> bool {
        let declaration = &self.profile.inlining.declarations[frame.function];
        self.paths.origin(declaration.file) == Origin::Std
    }

    /// Whether any source file that the profile names is the user's.
    pub fn has_users_files(&self) -> bool {
        self.paths.files().any(|file| self.paths.is_users(file))
    }

    /// A name as a path of crate, modules and type, unless it comes from another language.
    pub fn rust_path<'n>(&self, name: &'n str) -> Option<RustPath<'n>> {
        if self.profile.provenance.recording.literal_names {
            return None;
        }
        RustPath::parse(name)
    }

    fn declared_place(&self, function: FunctionId) -> Option<Place> {
        let inlining = &self.profile.inlining;
        let declaration = match self.functions.closure(self.functions.get(function).name) {
            Some(closure) => closure,
            None => *inlining.declared.get(self.functions.name(function))?,
        };
        let declaration = &inlining.declarations[declaration];
        // The debug info is the executable's, so it does not describe a namesake in libc.
        let is_namesake = self.is_system(self.functions.get(function).object);
        if declaration.file == FileId::UNKNOWN || is_namesake {
            return None;
        }
        Some(Place::new(declaration.file, declaration.line))
    }

    /// The function's first line in the file that agrees best with its name. The file of its first
    /// instruction will not do, since that is often std code which was inlined.
    fn inferred_place(&self, function: FunctionId) -> Place {
        let path = self.rust_path(self.functions.name(function));
        // With stacks, a function has thousands of sites in a few files, and scoring one is slow.
        let mut agreements = HashMap::default();
        let best = self.sites_of(function).min_by_key(|site| {
            let agreement = agreements.entry(site.file).or_insert_with(|| {
                path.as_ref()
                    .map_or(0, |path| self.agreement(path, site.file))
            });
            Reverse(Evidence {
                has_file: site.file != FileId::UNKNOWN,
                agreement_with_name: *agreement,
                is_file_of_first_instruction: site.file == self.profile.nodes[site.node].file,
                is_not_a_header: !self.paths.short(site.file).ends_with(".h"),
                has_line: site.line != 0,
            })
        });
        match best {
            Some(site) => Place::of_site(site),
            None => Place::new(self.functions.get(function).file, 0),
        }
    }

    /// Scores how well a file suits a name. For `app::words::stats`, `app/src/words.rs` beats
    /// `app/src/main.rs`, which beats any other file of the user's.
    fn agreement(&self, path: &RustPath, file: FileId) -> usize {
        let short = self.paths.short(file);
        let is_in_crate = package_crate(short) == path.krate();
        let may_be_in_crate = self.paths.is_users(file) && !is_std_crate(path.krate());
        if !is_in_crate && !may_be_in_crate {
            return 0;
        }

        let stem = file_name(short.trim_end_matches(".rs").trim_end_matches("/mod"));
        let module_score = match path.modules[1..].iter().rposition(|module| *module == stem) {
            Some(depth) => 2 + depth,
            None => usize::from(stem == "main" || stem == "lib"),
        };
        1 + usize::from(is_in_crate) + module_score
    }

    fn is_system(&self, object: ObjectId) -> bool {
        is_system_object(self.profile.objects.get(object))
    }

    fn find_origin(&self, function: FunctionId, crates: &Crates) -> Origin {
        if self.is_system(self.functions.get(function).object) {
            return Origin::System;
        }
        // The compiler writes these into the user's crate.
        if is_allocator_shim(self.functions.name(function)) {
            return Origin::Std;
        }
        if let Some(place) = self.declared_place(function) {
            return self.paths.origin(place.file);
        }
        match crates.of_function[function] {
            Some(name) => crates.origin(name),
            None => self.paths.origin(self.place(function).file),
        }
    }
}

/// The crates that the profile's names and paths mention, by whose they are.
struct Crates<'a> {
    of_function: Vec<Option<&'a str>>,
    users: HashSet<&'a str>,
    dependencies: HashSet<String>,
    std: HashSet<String>,
}

impl<'a> Crates<'a> {
    fn new(analysis: &'a Analysis) -> Self {
        let mut crates = Self {
            of_function: Vec::with_capacity(analysis.functions.len()),
            users: HashSet::default(),
            dependencies: crates_with_files_of(analysis, Origin::Dependency),
            std: crates_with_files_of(analysis, Origin::Std),
        };
        for function in analysis.functions.ids() {
            let path = analysis.rust_path(analysis.functions.name(function));
            let name = path.map(|path| path.krate());
            crates.of_function.push(name);

            if let Some(name) = name
                && !crates.is_std(name)
                && !crates.dependencies.contains(name)
                && looks_like_users(analysis, function)
            {
                crates.users.insert(name);
            }
        }
        crates
    }

    fn is_std(&self, name: &str) -> bool {
        is_std_crate(name) || self.std.contains(name)
    }

    fn origin(&self, name: &str) -> Origin {
        if self.users.contains(name) {
            Origin::User
        } else if self.is_std(name) && !self.dependencies.contains(name) {
            Origin::Std
        } else {
            Origin::Dependency
        }
    }
}

fn crates_with_files_of(analysis: &Analysis, origin: Origin) -> HashSet<String> {
    let paths = &analysis.paths;
    paths
        .files()
        .filter(|&file| paths.origin(file) == origin)
        .map(|file| package_crate(paths.short(file)))
        .collect()
}

fn looks_like_users(analysis: &Analysis, function: FunctionId) -> bool {
    let mut sites = analysis.sites_of(function);
    if sites.any(|site| analysis.paths.is_users(site.file)) {
        return true;
    }
    // Without any debug info, only the crate that has `main` is known to be the user's.
    analysis.functions.is_main(function) && analysis.place(function).file == FileId::UNKNOWN
}
