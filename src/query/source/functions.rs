//! A listing for each of some functions, as `report --source` and the page show them.

use foldhash::HashMap;

use super::listing::{Lister, Listing};
use crate::analysis::code::attribution::Attribution;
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

/// Throughout, a function is its index in `functions`, and its *owner* is the function in whose
/// listing its lines go.
pub struct FunctionLister<'a> {
    analysis: &'a Analysis,
    files: &'a Sources<'a>,
    lister: Lister<'a>,
    attribution: Attribution<'a>,
    functions: &'a [Key],
    called: HashMap<FunctionId, usize>,
    inlined: HashMap<NameId, usize>,
}

impl<'a> FunctionLister<'a> {
    pub fn new(
        analysis: &'a Analysis,
        files: &'a Sources<'a>,
        measures: &'a Measures,
        functions: &'a [Key],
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

    /// Gives each function listings of its own.
    pub fn separate(&self) -> Vec<Vec<Listing>> {
        let mut listings = Vec::new();
        for (function, lines) in self.lines(|function| function).iter().enumerate() {
            let wanted = self.wanted_places(function, lines);
            listings.push(self.lister.list(lines, &wanted));
        }
        listings
    }

    /// Functions whose lines overlap, such as a function and its closure, share the listing of the
    /// first.
    pub fn merged(&self) -> Vec<FunctionSource> {
        let mut owners = Vec::new();
        let mut owner_of_place: HashMap<Place, usize> = HashMap::default();
        let mut wanted_by_owner = vec![Vec::new(); self.functions.len()];
        for (function, lines) in self.lines(|function| function).iter().enumerate() {
            let wanted = self.wanted_places(function, lines);
            let span = self.span_in_own_file(function, &wanted);
            let earlier = span.iter().filter_map(|place| owner_of_place.get(place));
            let owner = earlier.min().copied().unwrap_or(function);
            for place in span {
                owner_of_place.insert(place, owner);
            }
            wanted_by_owner[owner].extend(wanted);
            owners.push(owner);
        }

        let mut sources = Vec::new();
        for (function, lines) in self.lines(|function| owners[function]).iter().enumerate() {
            let owner = owners[function];
            sources.push(FunctionSource {
                function: self.functions[function].clone(),
                listings: self.lister.list(lines, &wanted_by_owner[function]),
                listed_under: (owner != function).then(|| self.functions[owner].clone()),
            });
        }
        sources
    }

    /// The lines of each owner.
    fn lines(&self, owner_of: impl Fn(usize) -> usize) -> Vec<CostsByLine> {
        let count = self.functions.len();
        lines::collect(self.analysis, &self.attribution, count, |_, code| {
            let inlined = self.inlined.get(&code.name);
            let function = inlined.or(self.called.get(&code.host))?;
            Some(owner_of(*function))
        })
    }

    /// A function's costly lines, and the line that declares it.
    fn wanted_places(&self, function: usize, lines: &CostsByLine) -> Vec<Place> {
        let whole: i128 = lines.values().map(|line| self.lister.weight(line)).sum();
        let floor = whole * LEAST_PERCENT / 100;
        let mut places = Vec::new();
        for (&place, line) in lines {
            if self.lister.weight(line) > floor {
                places.push(place);
            }
        }

        let declared = self.functions[function].place(self.analysis);
        if !lines.is_empty() && declared.has_line() && self.files.get(declared.file).is_some() {
            places.push(declared);
        }
        places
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
}
