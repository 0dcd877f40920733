//! Finds the line or the function that the user wants explained.

use std::collections::BTreeSet;

use crate::analysis::breakdown::{CodeRegion, CostPart};
use crate::analysis::code::attribution::{Attribution, Code};
use crate::analysis::groups::Key;
use crate::analysis::select::pattern::{PatternError, is_named, is_named_loosely};
use crate::analysis::{Analysis, NameId, Place, Selector};
use crate::profile::{DeclarationId, FileId, Id, Measure, ObjectId};
use crate::query::QueryError;
use crate::query::source::scope::find_files;
use crate::query::top::hot_lines;
use crate::source::paths::{Origin, package_crate};

/// A subject, and what to say if the user may have meant another.
pub struct Found {
    pub subject: CodeRegion,
    pub warning: Option<String>,
}

impl From<CodeRegion> for Found {
    fn from(subject: CodeRegion) -> Self {
        Self {
            subject,
            warning: None,
        }
    }
}

/// Reads `src/main.rs:12`. An editor's `src/main.rs:12:5` has a column too, which is ignored.
pub fn parse_place(text: &str) -> Option<(&str, u32)> {
    let mut fields = text.split(':');
    let path = fields.next().filter(|path| !path.is_empty())?;
    Some((path, fields.next()?.parse().ok()?))
}

pub fn hottest_line(analysis: &Analysis, event: &Measure) -> Result<CodeRegion, QueryError> {
    match hot_lines::find(analysis, std::slice::from_ref(event), 1).first() {
        Some(line) => Ok(CodeRegion::Line(line.key.place(analysis))),
        None => Err(QueryError::NothingToExplain(format!(
            "no line of yours has any {}; name a function, or say where your code is with `--root`",
            event.name
        ))),
    }
}

/// The dependency that `path` is a file of. Its lines are explained as if they were the user's.
pub fn dependency_of(analysis: &Analysis, path: &str) -> Option<String> {
    let file = one_file(analysis, path).ok()?;
    let is_dependency = analysis.paths.origin(file) == Origin::Dependency;
    is_dependency.then(|| package_crate(analysis.paths.short(file)))
}

pub fn line(analysis: &Analysis, path: &str, line: u32) -> Result<CodeRegion, QueryError> {
    let file = one_file(analysis, path)?;
    let path = analysis.paths.short(file);
    if !analysis.paths.is_users(file) {
        return Err(QueryError::NothingToExplain(format!(
            "{path} is neither yours nor a dependency's; name the function, or your line that \
             leads there"
        )));
    }

    let lines: BTreeSet<u32> = users_code(analysis)
        .filter(|code| code.place.file == file && code.place.has_line())
        .map(|code| code.place.line)
        .collect();
    if lines.contains(&line) {
        return Ok(CodeRegion::Line(Place::new(file, line)));
    }
    let before = lines.range(..line).next_back();
    let after = lines.range(line..).next();
    let advice = match (before, after) {
        (Some(before), Some(after)) => format!("try {path}:{before} or {path}:{after}"),
        (Some(nearest), None) | (None, Some(nearest)) => format!("try {path}:{nearest}"),
        (None, None) => "nor did any of that file".to_owned(),
    };
    Err(QueryError::NothingToExplain(format!(
        "no code of {path}:{line} ran; {advice}"
    )))
}

fn one_file(analysis: &Analysis, path: &str) -> Result<FileId, QueryError> {
    let mut files: Vec<FileId> = find_files(analysis, path)?.into_iter().collect();
    files.sort_by_key(|&file| (analysis.paths.short(file).len(), file));
    let short = |&file: &FileId| analysis.paths.short(file);
    let paths: BTreeSet<&str> = files.iter().map(short).collect();
    if paths.len() > 1 && !paths.contains(path) {
        let paths: Vec<&str> = paths.into_iter().collect();
        return Err(QueryError::NothingToExplain(format!(
            "several files end in `{path}`; name one of {}",
            paths.join(", ")
        )));
    }
    Ok(files[0])
}

pub fn function(analysis: &Analysis, selector: &Selector) -> Result<Found, QueryError> {
    let called = selector.one(analysis);
    // As a regular expression, the label of an inlined part could match some other function.
    let is_called = |is_match: fn(&str, &str) -> bool| {
        called.as_ref().is_ok_and(|choice| {
            let texts = analysis.name_and_label(analysis.functions.get(choice.function).name);
            texts.iter().any(|text| is_match(text, &selector.pattern))
        })
    };
    if !is_called(is_named)
        && let Some(subject) = inlined_part(analysis, selector, str::eq)
    {
        return Ok(subject.into());
    }
    let is_ambiguous = matches!(called, Err(PatternError::Several { .. }));
    if !is_called(is_named_loosely)
        && !is_ambiguous
        && selector.inlined(analysis).is_none()
        && let Some(subject) = inlined_part(analysis, selector, is_named_loosely)
    {
        return Ok(subject.into());
    }
    match (called, selector.inlined(analysis)) {
        (Ok(choice), _) => Ok(Found {
            subject: CodeRegion::Function(choice.function),
            warning: choice.warning,
        }),
        (Err(PatternError::Inlined { .. }), Some(name)) => Ok(CodeRegion::Inlined(name).into()),
        (Err(error), _) => Err(error.into()),
    }
}

/// The inlined code that `explain` lists under a label that `is_match`. Std's functions have no
/// declarations for the selector to find, so their full names are looked for too.
fn inlined_part(
    analysis: &Analysis,
    selector: &Selector,
    is_match: fn(&str, &str) -> bool,
) -> Option<CodeRegion> {
    if selector.object.is_some() || selector.file.is_some() {
        return None;
    }
    let is_wanted = |text: &str| is_match(text, &selector.pattern);
    let is_undeclared = selector.inlined(analysis).is_none();
    let mut parts = Vec::from_iter(CostPart::all_inlined(analysis));
    parts.retain(|part| {
        part.label(analysis).as_deref().is_some_and(is_wanted)
            || (is_undeclared && part.name(analysis).is_some_and(is_wanted))
    });
    // One function from outside std is explained as `report` and the gate count it.
    let mut outside_std = Vec::new();
    for &part in &parts {
        if let CostPart::Inlined(name) = part
            && analysis.paths.origin(declared_place(analysis, name).file) != Origin::Std
        {
            outside_std.push(name);
        }
    }
    match outside_std[..] {
        [name] => Some(CodeRegion::Inlined(name)),
        _ => parts.first().copied().map(CodeRegion::Instances),
    }
}

/// A line as `report --mine --by line` names it: after the function with the shortest name.
pub fn line_key(analysis: &Analysis, place: Place) -> Key {
    let code = users_code(analysis)
        .filter(|code| code.place == place)
        .min_by_key(|code| {
            let name = analysis.functions.text(code.name);
            (name.len(), name)
        });
    Key::Line {
        place,
        function: code.map_or(NameId::new(0), |code| code.name),
        object: code.map_or(ObjectId::UNKNOWN, |code| {
            analysis.functions.get(code.host).object
        }),
    }
}

pub fn users_lines(analysis: &Analysis, subject: CodeRegion) -> BTreeSet<Place> {
    let is_in_subject = |code: &Code| match subject {
        CodeRegion::Line(place) => code.place == place,
        CodeRegion::Function(function) => code.host == function,
        CodeRegion::Inlined(name) => code.name == name,
        CodeRegion::Instances(_) => false,
    };
    users_code(analysis)
        .filter(is_in_subject)
        .map(|code| code.place)
        .collect()
}

pub fn declared_place(analysis: &Analysis, name: NameId) -> Place {
    let declarations = analysis.profile.inlining.declarations.iter().enumerate();
    for (index, declaration) in declarations {
        if analysis.functions.declared_name(DeclarationId::new(index)) == name {
            return Place::new(declaration.file, declaration.line);
        }
    }
    Place::default()
}

/// The user's code at each site that has some.
fn users_code(analysis: &Analysis) -> impl Iterator<Item = Code> {
    let attribution = Attribution::to_users_lines(analysis);
    let sites = analysis.profile.sites.iter();
    sites.filter_map(move |site| attribution.code(site))
}
