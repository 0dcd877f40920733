//! Source with a cost on each line, as `annotate`, `report --source` and the page show it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::calls::call_sites::CallsTo;
use crate::analysis::code::lines::{self, BranchCounts, CostsByLine, LineCosts};
use crate::analysis::{Analysis, Costs, FunctionId, Place};
use crate::profile::FileId;
use crate::query::measures::Measures;
use crate::query::ranked::Omitted;
use crate::source::finder::Sources;

/// Some lines of one file.
pub struct Listing {
    pub file: FileId,
    pub is_found: bool,
    /// In order. Line 0, which holds the cost that has no line, comes last.
    pub lines: Vec<ListedLine>,
    /// The self cost of the file's lines that are not listed.
    pub omitted: Omitted<Costs>,
}

#[derive(Default)]
pub struct ListedLine {
    pub place: Place,
    pub text: Option<String>,
    /// `None` for a line that is only there as context.
    pub own: Option<Costs>,
    /// `None` for a line that calls nothing.
    pub callees: Option<Costs>,
    /// Costliest first.
    pub calls: Vec<(FunctionId, CallsTo)>,
    /// The one that ran most often comes first.
    pub branches: Vec<BranchCounts>,
    /// It has code, in a function that ran, and that code did not.
    pub never_ran: bool,
}

impl ListedLine {
    pub fn has_estimate(&self) -> bool {
        self.callees
            .as_ref()
            .is_some_and(|callees| callees.estimated)
    }
}

pub struct Lister<'a> {
    analysis: &'a Analysis,
    files: &'a Sources<'a>,
    measures: &'a Measures,
    /// How many lines to add on each side of a wanted one.
    context: u32,
    pub never_ran: BTreeSet<Place>,
}

impl<'a> Lister<'a> {
    pub fn new(
        analysis: &'a Analysis,
        files: &'a Sources<'a>,
        measures: &'a Measures,
        context: u32,
    ) -> Self {
        Self {
            analysis,
            files,
            measures,
            context,
            never_ran: lines::never_ran(analysis),
        }
    }

    /// How much a line matters: its own cost and that of its callees, whatever their signs.
    pub fn weight(&self, line: &LineCosts) -> i128 {
        let size = |costs| i128::from(self.measures.sort_value(costs)).abs();
        size(&line.own) + size(&line.callees)
    }

    /// Lists the `wanted` places with their context. The costliest file comes first.
    pub fn list(&self, lines: &CostsByLine, wanted: &[Place]) -> Vec<Listing> {
        let mut wanted_by_file: BTreeMap<FileId, BTreeSet<u32>> = BTreeMap::new();
        for place in wanted {
            wanted_by_file
                .entry(place.file)
                .or_default()
                .insert(place.line);
        }

        let mut listings = Vec::new();
        for (file, wanted) in wanted_by_file {
            listings.push(self.list_file(lines, file, &wanted));
        }
        listings.sort_by_cached_key(|listing| {
            let cost = self.cost_of_file(lines, listing.file);
            (Reverse(cost.abs()), self.analysis.paths.short(listing.file))
        });
        listings
    }

    fn cost_of_file(&self, lines: &CostsByLine, file: FileId) -> i128 {
        let costs = in_file(lines, file).map(|(_, line)| self.measures.sort_value(&line.own));
        costs.map(i128::from).sum()
    }

    fn list_file(&self, lines: &CostsByLine, file: FileId, wanted: &BTreeSet<u32>) -> Listing {
        let source = self.files.get(file);
        let last_line = source.as_ref().map_or(0, |source| source.last_line());
        let mut shown = self.with_context(wanted, last_line);
        if lines.contains_key(&Place::new(file, 0)) {
            shown.insert(0);
        }

        let mut listed = Vec::with_capacity(shown.len());
        for &number in shown.range(1..).chain(shown.get(&0)) {
            let place = Place::new(file, number);
            let mut line = self.line(place, lines.get(&place));
            if let Some(source) = &source {
                line.text = source.line(number).map(str::to_owned);
            }
            listed.push(line);
        }

        let unlisted = in_file(lines, file).filter(|(place, _)| !shown.contains(&place.line));
        Listing {
            file,
            is_found: source.is_some(),
            lines: listed,
            omitted: Omitted::sum(unlisted.map(|(_, line)| &line.own)),
        }
    }

    /// Adds the lines around the wanted ones, as far as the file has them.
    fn with_context(&self, wanted: &BTreeSet<u32>, last_line: u32) -> BTreeSet<u32> {
        let mut shown = wanted.clone();
        // Starting after what is there already keeps a huge context from taking quadratic time.
        let mut first_missing = 1;
        for &line in wanted.iter().filter(|line| (1..=last_line).contains(line)) {
            let start = line.saturating_sub(self.context).max(first_missing);
            let end = line.saturating_add(self.context).min(last_line);
            shown.extend(start..=end);
            first_missing = end + 1;
        }
        shown
    }

    /// Without its text.
    fn line(&self, place: Place, costs: Option<&LineCosts>) -> ListedLine {
        let mut line = ListedLine {
            place,
            never_ran: self.never_ran.contains(&place),
            ..ListedLine::default()
        };
        let Some(costs) = costs else { return line };
        line.own = Some(costs.own.clone());
        if !costs.calls.is_empty() {
            line.callees = Some(costs.callees.clone());
        }
        line.calls.extend(costs.calls.clone());
        line.calls.sort_by_key(|(callee, call)| {
            let cost = self.measures.sort_value(&call.figures.inclusive);
            (Reverse(cost), self.analysis.functions.name(*callee))
        });
        line.branches.extend(costs.branches.values());
        line.branches.sort_by_key(|branch| Reverse(branch.executed));
        line
    }
}

fn in_file(lines: &CostsByLine, file: FileId) -> impl Iterator<Item = (&Place, &LineCosts)> {
    lines.range(Place::new(file, 0)..=Place::new(file, u32::MAX))
}

/// The text of a line without its indentation, if its file is found and has it.
pub fn trimmed_text(files: &Sources, place: Place) -> Option<String> {
    let file = files.get(place.file)?;
    Some(file.line(place.line)?.trim().to_owned())
}
