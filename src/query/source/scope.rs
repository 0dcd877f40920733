//! The code that `annotate` is asked about.

use foldhash::HashSet;

use crate::analysis::code::attribution::{Attribution, Code};
use crate::analysis::code::lines::{self, CostsByLine};
use crate::analysis::select::pattern::{is_named_loosely, matching_either, named_either, no_match};
use crate::analysis::{Analysis, NameId};
use crate::profile::{DeclarationId, FileId, Id, Site};
use crate::query::QueryError;
use crate::query::options::{Cut, EventChoice, NameFilter};

#[derive(Clone, Debug, Default)]
pub struct AnnotateOptions {
    pub events: EventChoice,
    pub cut: Cut,
    /// It applies to the function that a line belongs to.
    pub filter: NameFilter,
    /// Only the user's lines.
    pub mine: bool,
    /// Rank all lines by their cost with callees, and not only the user's.
    pub inclusive: bool,
    /// Only the lines of the functions that match this pattern.
    pub function: Option<String>,
    /// Only the lines of the file whose path ends like this.
    pub file: Option<String>,
    /// How many lines to show around each costly one.
    pub context: u32,
}

impl AnnotateOptions {
    /// Whether the user asked for certain code, and so wants to see all of it.
    pub fn is_narrowed(&self) -> bool {
        self.function.is_some() || self.file.is_some()
    }
}

pub struct Scope<'a> {
    analysis: &'a Analysis,
    options: &'a AnnotateOptions,
    pub attribution: Attribution<'a>,
    functions: Option<HashSet<NameId>>,
    files: Option<HashSet<FileId>>,
}

impl<'a> Scope<'a> {
    pub fn new(analysis: &'a Analysis, options: &'a AnnotateOptions) -> Result<Self, QueryError> {
        let attribution = if options.mine {
            Attribution::to_users_lines(analysis)
        } else {
            Attribution::through_inlining(analysis)
        };
        let mut scope = Self {
            analysis,
            options,
            attribution,
            functions: None,
            files: None,
        };
        if let Some(pattern) = &options.function {
            let functions = find_functions(analysis, pattern)?;
            scope.attribution.also_to(&functions);
            scope.functions = Some(functions);
        }
        if let Some(path) = &options.file {
            scope.files = Some(find_files(analysis, path)?);
        }
        Ok(scope)
    }

    pub fn lines(&self) -> CostsByLine {
        let mut sets = lines::collect(self.analysis, &self.attribution, 1, |site, code| {
            self.contains(site, code).then_some(0)
        });
        sets.swap_remove(0)
    }

    pub fn contains(&self, site: &Site, code: Code) -> bool {
        if self.options.mine && self.attribution.code(site).is_none() {
            return false;
        }
        if !self.options.filter.allows_name(self.analysis, code.name) {
            return false;
        }
        if let Some(files) = &self.files
            && !files.contains(&code.place.file)
        {
            return false;
        }
        let Some(wanted) = &self.functions else {
            return true;
        };
        if wanted.contains(&self.analysis.functions.get(code.host).name) {
            return true;
        }
        let mut inlined = self.attribution.inline_stack(site);
        inlined.any(|code| wanted.contains(&code.name))
    }
}

/// The names that match. Other people's inlined functions count only if they are spelled out, since
/// a regular expression would match a great many.
fn find_functions(analysis: &Analysis, pattern: &str) -> Result<HashSet<NameId>, QueryError> {
    let functions = &analysis.functions;
    let mut names: Vec<NameId> = functions.ids().map(|id| functions.get(id).name).collect();
    let mut foreign = HashSet::default();
    for (index, declaration) in analysis.profile.inlining.declarations.iter().enumerate() {
        let name = functions.declared_name(DeclarationId::new(index));
        if analysis.paths.is_users(declaration.file) {
            names.push(name);
            continue;
        }
        let texts = analysis.name_and_label(name);
        if texts.iter().any(|text| is_named_loosely(text, pattern)) {
            foreign.insert(name);
        }
    }

    let texts: Vec<&str> = names.iter().map(|&name| functions.text(name)).collect();
    let labels: Vec<&str> = names.iter().map(|&name| analysis.label_of(name)).collect();
    if !foreign.is_empty() && named_either(pattern, &texts, &labels).is_empty() {
        return Ok(foreign);
    }
    let found = matching_either(pattern, &texts, &labels, "function")?;
    Ok(found.into_iter().map(|index| names[index]).collect())
}

/// The files whose path ends in `path`. There is at least one.
pub fn find_files(analysis: &Analysis, path: &str) -> Result<HashSet<FileId>, QueryError> {
    let paths = &analysis.paths;
    let mut found: HashSet<FileId> = paths
        .files()
        .filter(|&file| analysis.is_file(file, path))
        .collect();
    if found.is_empty() {
        let known: Vec<&str> = paths.files().map(|file| paths.short(file)).collect();
        return Err(no_match(path, &known, "file").into());
    }
    // `src/main.rs` means the user's, and not a dependency's.
    if found.iter().any(|&file| paths.is_users(file)) {
        found.retain(|&file| paths.is_users(file));
    }
    Ok(found)
}
