//! Source with a cost on each line, as `annotate`, `report --source` and the page show it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::columns::{Costs, Measures, Omitted};
use super::document::{Cell, Reader, Role, Table, Tone, counted, percent, separated};
use crate::analysis::line_costs::{self, LineCosts, Lines};
use crate::analysis::{Analysis, FunctionId, Place};
use crate::profile::FileId;
use crate::source::finder::Sources;

const CALLS_A_LINE: usize = 3;
const BRANCHES_A_LINE: usize = 2;

#[derive(Serialize)]
pub struct Listing {
    pub file: String,
    pub found: bool,
    pub lines: Vec<ListedLine>,
    /// The file's lines that have cost and are not listed.
    pub omitted: Omitted,
}

#[derive(Serialize)]
pub struct ListedLine {
    /// `None` holds the cost that has no line.
    pub line: Option<u32>,
    pub source: Option<String>,
    #[serde(rename = "self")]
    pub own: Option<Costs>,
    pub callees: Option<Costs>,
    /// Calls that may overlap others are left out of `callees`, so that it is a lower bound.
    pub estimated: bool,
    pub calls: Vec<ListedCall>,
    branches: Vec<ListedBranch>,
    never_ran: bool,
}

#[derive(Serialize)]
pub struct ListedCall {
    pub name: String,
    pub calls: i64,
    inclusive: Costs,
    recursive: bool,
}

#[derive(Serialize)]
struct ListedBranch {
    taken: i64,
    executed: i64,
}

pub struct Lister<'a> {
    analysis: &'a Analysis<'a>,
    sources: &'a Sources<'a>,
    measures: &'a Measures,
    context: u32,
    /// Lines of executed functions that have code which never ran.
    pub never_ran: BTreeSet<Place>,
}

impl<'a> Lister<'a> {
    pub fn new(
        analysis: &'a Analysis<'a>,
        sources: &'a Sources<'a>,
        measures: &'a Measures,
        context: u32,
    ) -> Self {
        let profile = analysis.profile;
        let mut never_ran: BTreeSet<Place> = profile
            .inlining
            .code_lines
            .iter()
            .map(|&(file, line)| Place { file, line })
            .collect();
        for site in profile
            .sites
            .iter()
            .filter(|_| !profile.inlining.code_lines.is_empty())
        {
            for frame in profile.inlining.stack(site.frame) {
                never_ran.remove(&Place {
                    file: frame.file,
                    line: frame.line,
                });
            }
        }
        Self {
            analysis,
            sources,
            measures,
            context,
            never_ran,
        }
    }

    /// A line's own cost and that of its callees.
    pub fn weight(&self, line: &LineCosts) -> i128 {
        let measure = self.measures.ranking();
        let costs = line
            .outer_calls(self.analysis)
            .map(|call| &call.cost)
            .chain([&line.own]);
        costs
            .map(|cost| i128::from(measure.of(cost.view())).abs())
            .sum()
    }

    /// Lists the `wanted` lines with their context, a file at a time and the costliest first.
    pub fn list(&self, lines: &Lines, wanted: impl IntoIterator<Item = Place>) -> Vec<Listing> {
        let mut by_file: BTreeMap<FileId, BTreeSet<u32>> = BTreeMap::new();
        wanted
            .into_iter()
            .for_each(|place| _ = by_file.entry(place.file).or_default().insert(place.line));
        let own = |file: FileId| {
            in_file(lines, file)
                .map(|(_, line)| i128::from(self.measures.ranking().of(line.own.view())))
                .sum::<i128>()
        };
        let mut files: Vec<(FileId, BTreeSet<u32>)> = by_file.into_iter().collect();
        files.sort_by_cached_key(|&(file, _)| (-own(file).abs(), self.analysis.paths.short(file)));
        files
            .into_iter()
            .map(|(file, wanted)| self.file(lines, file, wanted))
            .collect()
    }

    fn file(&self, lines: &Lines, file: FileId, mut shown: BTreeSet<u32>) -> Listing {
        let source = self.sources.get(file);
        let last = source.as_ref().map_or(0, |source| source.last_line());
        let mut covered = 0;
        for line in shown
            .clone()
            .into_iter()
            .filter(|line| (1..=last).contains(line))
        {
            let end = line.saturating_add(self.context).min(last);
            shown.extend(line.saturating_sub(self.context).max(covered + 1)..=end);
            covered = end;
        }
        shown.extend(lines.contains_key(&Place { file, line: 0 }).then_some(0));
        let listed = |&line: &u32| {
            let text = source.as_ref().and_then(|source| source.line(line));
            self.line(Place { file, line }, text, lines.get(&Place { file, line }))
        };
        let rest: Vec<&LineCosts> = in_file(lines, file)
            .filter(|(place, _)| !shown.contains(&place.line))
            .map(|(_, line)| line)
            .collect();
        Listing {
            file: self.analysis.paths.short(file).to_owned(),
            found: source.is_some(),
            lines: shown.range(1..).chain(shown.get(&0)).map(listed).collect(),
            omitted: self.omitted(&rest),
        }
    }

    pub fn omitted(&self, lines: &[&LineCosts]) -> Omitted {
        let own = self.measures.sum(
            lines.iter().map(|line| line.own.view()),
            self.analysis.profile.events.len(),
        );
        Omitted {
            rows: lines.len(),
            own,
            estimated: false,
        }
    }

    fn line(&self, place: Place, text: Option<&str>, costs: Option<&LineCosts>) -> ListedLine {
        let call = |(&function, call): (&FunctionId, &line_costs::LineCall)| ListedCall {
            name: self.analysis.functions.name(function).to_owned(),
            calls: call.count,
            inclusive: self.measures.costs(call.cost.view()),
            recursive: call.is_recursive,
        };
        let mut calls: Vec<ListedCall> = costs
            .iter()
            .flat_map(|costs| &costs.calls)
            .map(call)
            .collect();
        calls.sort_by(|one, other| {
            (other.inclusive[self.measures.sort], &one.name)
                .cmp(&(one.inclusive[self.measures.sort], &other.name))
        });
        let branches = costs.iter().flat_map(|costs| costs.branches.values());
        let mut branches: Vec<ListedBranch> = branches
            .map(|&(taken, executed)| ListedBranch { taken, executed })
            .collect();
        branches.sort_by_key(|branch| std::cmp::Reverse(branch.executed));
        ListedLine {
            line: (place.line > 0).then_some(place.line),
            source: text.map(str::to_owned),
            own: costs.map(|costs| self.measures.costs(costs.own.view())),
            callees: costs
                .filter(|_| !calls.is_empty())
                .map(|costs| self.measures.costs(costs.callees(self.analysis).view())),
            estimated: costs.is_some_and(|costs| costs.is_estimate(self.analysis)),
            branches,
            never_ran: self.never_ran.contains(&place),
            calls,
        }
    }
}

fn in_file(lines: &Lines, file: FileId) -> impl Iterator<Item = (&Place, &LineCosts)> {
    lines.range(
        Place { file, line: 0 }..=Place {
            file,
            line: u32::MAX,
        },
    )
}

/// One row of a listing's table.
#[derive(Default)]
struct Entry<'a> {
    own: Option<&'a Costs>,
    callees: Option<&'a Costs>,
    estimated: bool,
    line: Option<u32>,
    text: Option<Cell>,
}

impl Listing {
    fn entries<'a>(&'a self, measures: &Measures) -> Vec<Entry<'a>> {
        let remark = |text: String| Entry {
            text: Some(Cell::Code(text, Tone::Faint)),
            ..Entry::default()
        };
        let mut entries = Vec::new();
        let mut previous = None;
        for line in &self.lines {
            if self.found
                && previous
                    .zip(line.line)
                    .is_some_and(|(previous, line)| line - previous > 1)
            {
                entries.push(remark("⋮".to_owned()));
            }
            previous = line.line;
            let cost = [&line.own, &line.callees]
                .into_iter()
                .flatten()
                .map(|costs| i128::from(costs[measures.sort]))
                .sum::<i128>();
            let heat = match percent(cost, measures.total()).unwrap_or(0.0) {
                10.0.. => Tone::Bad,
                2.0.. => Tone::Warm,
                _ => Tone::Plain,
            };
            let text = match (&line.source, line.line) {
                (Some(text), _) if line.never_ran => {
                    Cell::Code(format!("{text}  ← never ran"), Tone::Faint)
                }
                (Some(text), _) => Cell::Code(text.clone(), heat),
                (None, None) => Cell::Code("(no line)".to_owned(), Tone::Faint),
                (None, Some(_)) if self.found => {
                    Cell::Code("(past the end of the file)".to_owned(), Tone::Faint)
                }
                (None, Some(_)) => Cell::Empty,
            };
            let (own, callees) = (line.own.as_ref(), line.callees.as_ref());
            entries.push(Entry {
                own,
                callees,
                estimated: line.estimated,
                line: line.line,
                text: Some(text),
            });
            let indent: String = line
                .source
                .iter()
                .flat_map(|text| text.chars())
                .take_while(|space| space.is_whitespace())
                .collect();
            entries.extend(
                line.remarks(measures)
                    .into_iter()
                    .map(|text| remark(format!("{indent}  {text}"))),
            );
        }
        if self.omitted.rows > 0 {
            entries.push(Entry {
                own: Some(&self.omitted.own),
                ..remark(counted(self.omitted.rows, "more", "line"))
            });
        }
        entries
    }

    pub fn table(&self, measures: &Measures, with_callees: bool) -> Table {
        let entries = self.entries(measures);
        let mut table = Table::of(&entries);
        table
            .column("File", |_| Cell::text(Some(&self.file)))
            .only_for(Reader::Program);
        for measure in measures.shown() {
            let (name, total) = (measures.name(measure), measures.totals[measure]);
            table.column(name, |entry| {
                Cell::count(entry.own.map(|costs| costs[measure]), false)
            });
            table
                .column("Self", |entry| {
                    Cell::share(entry.own.map(|costs| costs[measure]), total, false)
                })
                .key(format!("{name} %"));
            if with_callees {
                let callees = |entry: &Entry| {
                    Cell::count(entry.callees.map(|costs| costs[measure]), entry.estimated)
                };
                table
                    .column("Callees", callees)
                    .key(format!("Callees {name}"));
            }
        }
        table.column("Line", |entry| {
            entry.line.map_or(Cell::Empty, Cell::LineNumber)
        });
        table.column("Source", |entry| entry.text.clone().unwrap_or(Cell::Empty));
        table.finish_as(
            Role::Listing,
            format!(
                "{}{}",
                self.file,
                if self.found {
                    ""
                } else {
                    " (source not found)"
                }
            ),
        )
    }
}

impl ListedLine {
    fn remarks(&self, measures: &Measures) -> Vec<String> {
        let call = |call: &ListedCall| {
            let cost = format!(
                "{} {}",
                separated(call.inclusive[measures.sort]),
                measures.ranking().name
            );
            format!(
                "→ {}× ({}) {}",
                separated(call.calls),
                if call.recursive { "recursive" } else { &cost },
                call.name
            )
        };
        let branch = |branch: &ListedBranch| {
            format!(
                "↳ branch taken {} of {} times",
                separated(branch.taken),
                separated(branch.executed)
            )
        };
        let first = |mut remarks: Vec<String>, most: usize| {
            let more = remarks.split_off(most.min(remarks.len())).len();
            remarks
                .last_mut()
                .filter(|_| more > 0)
                .into_iter()
                .for_each(|last| *last += &format!(", and {more} more"));
            remarks
        };
        [
            first(self.calls.iter().map(call).collect(), CALLS_A_LINE),
            first(self.branches.iter().map(branch).collect(), BRANCHES_A_LINE),
        ]
        .concat()
    }
}
