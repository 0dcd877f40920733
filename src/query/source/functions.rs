//! A listing for each of some functions, as `report --source` and the page show them.

use foldhash::HashMap;

use super::listing::{Lister, Listing};
use crate::analysis::code::attribution::{Attribution, Code};
use crate::analysis::code::lines::{self, CostsByLine};
use crate::analysis::groups::Key;
use crate::analysis::{Analysis, Costs, FunctionId, NameId, Place};
use crate::query::measures::Measures;
use crate::source::finder::Sources;

/// A line is shown if it has more than this share of its function's cost.
const LEAST_PERCENT: i128 = 1;
const CONTEXT: u32 = 2;

pub struct FunctionSource {
    pub function: Key,
    pub listings: Vec<Listing>,
    /// An earlier function whose listing holds this one's lines, with the cost of both.
    pub listed_under: Option<Key>,
}

impl FunctionSource {
    /// The self cost in the files that were not found.
    pub fn cost_without_source(&self) -> Costs {
        let mut sum = Costs::default();
        for listing in self.listings.iter().filter(|listing| !listing.is_found) {
            for own in listing.lines.iter().filter_map(|line| line.own.as_ref()) {
                sum += own;
            }
            sum += &listing.omitted.sum;
        }
        sum
    }
}

/// Gives each function a listing of its own.
pub fn separate(
    analysis: &Analysis,
    files: &Sources,
    measures: &Measures,
    functions: Vec<Key>,
) -> Vec<FunctionSource> {
    let builder = Builder::new(analysis, files, measures, functions);
    let owners: Vec<usize> = (0..builder.functions.len()).collect();
    let lines = builder.lines(&owners);
    builder.finish(&owners, &lines, &builder.wanted_places(&lines))
}

/// Like [`separate`], but functions whose lines overlap, such as a function and its closure, share
/// the listing of the first.
pub fn merged(
    analysis: &Analysis,
    files: &Sources,
    measures: &Measures,
    functions: Vec<Key>,
) -> Vec<FunctionSource> {
    let builder = Builder::new(analysis, files, measures, functions);
    let unmerged: Vec<usize> = (0..builder.functions.len()).collect();
    let wanted = builder.wanted_places(&builder.lines(&unmerged));
    let owners = builder.find_owners(&wanted);

    let mut wanted_by_owner = vec![Vec::new(); owners.len()];
    for (places, &owner) in wanted.into_iter().zip(&owners) {
        wanted_by_owner[owner].extend(places);
    }
    builder.finish(&owners, &builder.lines(&owners), &wanted_by_owner)
}

/// Throughout, a function is its index in `functions`, and its *owner* is the function in whose
/// listing its lines go.
struct Builder<'a> {
    analysis: &'a Analysis,
    files: &'a Sources<'a>,
    lister: Lister<'a>,
    attribution: Attribution<'a>,
    functions: Vec<Key>,
    called: HashMap<FunctionId, usize>,
    inlined: HashMap<NameId, usize>,
}

impl<'a> Builder<'a> {
    fn new(
        analysis: &'a Analysis,
        files: &'a Sources<'a>,
        measures: &'a Measures,
        functions: Vec<Key>,
    ) -> Self {
        let mut called = HashMap::default();
        let mut inlined = HashMap::default();
        for (index, key) in functions.iter().enumerate() {
            if let Key::Function(function) = *key {
                called.insert(function, index);
            } else if let Key::Inlined { name, .. } = *key {
                inlined.insert(name, index);
            }
        }
        Self {
            analysis,
            files,
            lister: Lister::new(analysis, files, measures, CONTEXT),
            attribution: Attribution::through_inlining(analysis),
            functions,
            called,
            inlined,
        }
    }

    fn function_of(&self, code: Code) -> Option<usize> {
        self.inlined
            .get(&code.name)
            .or(self.called.get(&code.host))
            .copied()
    }

    /// The lines of each owner.
    fn lines(&self, owners: &[usize]) -> Vec<CostsByLine> {
        lines::collect(self.analysis, &self.attribution, owners.len(), |_, code| {
            Some(owners[self.function_of(code)?])
        })
    }

    /// For each function, its costly lines and the line that declares it.
    fn wanted_places(&self, lines: &[CostsByLine]) -> Vec<Vec<Place>> {
        let mut wanted = Vec::new();
        for (function, lines) in self.functions.iter().zip(lines) {
            let whole: i128 = lines.values().map(|line| self.lister.weight(line)).sum();
            let floor = whole * LEAST_PERCENT / 100;
            let mut places = Vec::new();
            for (&place, line) in lines {
                if self.lister.weight(line) > floor {
                    places.push(place);
                }
            }

            let declared = function.place(self.analysis);
            if !lines.is_empty() && declared.has_line() && self.files.get(declared.file).is_some() {
                places.push(declared);
            }
            wanted.push(places);
        }
        wanted
    }

    fn find_owners(&self, wanted: &[Vec<Place>]) -> Vec<usize> {
        let mut owners = Vec::new();
        let mut owner_of_place: HashMap<Place, usize> = HashMap::default();
        for (function, places) in wanted.iter().enumerate() {
            let span = self.span_in_own_file(function, places);
            let earlier = span
                .iter()
                .filter_map(|place| owner_of_place.get(place))
                .min();
            let owner = earlier.copied().unwrap_or(function);
            for place in span {
                owner_of_place.insert(place, owner);
            }
            owners.push(owner);
        }
        owners
    }

    /// The lines that a function's listing takes up in the file that declares it. Other files do
    /// not count, since any two functions may inline the same line of std.
    fn span_in_own_file(&self, function: usize, places: &[Place]) -> Vec<Place> {
        let file = self.functions[function].place(self.analysis).file;
        let mut span = Vec::new();
        if self.files.get(file).is_none() {
            return span;
        }
        for place in places
            .iter()
            .filter(|place| place.file == file && place.has_line())
        {
            for line in place.line.saturating_sub(CONTEXT)..=place.line.saturating_add(CONTEXT) {
                span.push(Place::new(file, line));
            }
        }
        span
    }

    fn finish(
        &self,
        owners: &[usize],
        lines: &[CostsByLine],
        wanted: &[Vec<Place>],
    ) -> Vec<FunctionSource> {
        let mut sources = Vec::new();
        for (index, function) in self.functions.iter().enumerate() {
            let owner = owners[index];
            sources.push(FunctionSource {
                function: function.clone(),
                listings: self.lister.list(&lines[index], &wanted[index]),
                listed_under: (owner != index).then(|| self.functions[owner].clone()),
            });
        }
        sources
    }
}
