//! Finds the costs that have a known remedy, each on the user's line that causes it.
//!
//! `marks` recognises library functions, `flow` follows their cost up to the user's lines, and
//! `rules` says what counts as evidence for each kind of finding.

mod churn;
mod flow;
mod marks;
mod rules;
mod small_io;

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::{Analysis, Figure, Place};
use crate::profile::{INSTRUCTIONS, Kind, Measure, dhat_event};
use crate::source::paths::package_crate;
use flow::{Flow, Graph};

/// A finding under this percentage of the run is left out, unless the user asks for it.
pub const LEAST_PERCENT: f64 = 1.0;

const MANY: i64 = 100;
const SEVERAL: i64 = 8;
/// Fewer instructions or bytes are not worth an edit, however short the run.
const LEAST_COST: i64 = 10_000;
/// A line's most specific finding gives way only to one that costs this many times as much.
const OUTWEIGHS: i64 = 2;

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: &'static str,
    pub place: Place,
    /// The measured part that the remedy addresses.
    pub cost: Figure,
    /// The part of `cost` that stands for system calls, and that the profile's total lacks.
    pub in_kernel: i64,
    /// A crate that causes the cost by itself.
    pub dependency: Option<String>,
    /// Each of these two is one sentence.
    pub evidence: String,
    pub remedy: String,
}

impl Finding {
    /// Its line is then only the costliest, and not the cause.
    pub fn is_about_the_build(&self) -> bool {
        self.kind == rules::UNOPTIMISED
    }

    pub fn sentences(&self) -> String {
        format!("{} {}", self.evidence, self.remedy)
    }
}

#[derive(Default)]
pub struct Advice {
    /// The costliest first, and at most one for each line.
    pub findings: Vec<Finding>,
    /// What a finding's cost is a share of.
    pub whole: i64,
}

impl Advice {
    /// The cost that the user can do something about in their own code.
    pub fn remediable(&self) -> i64 {
        let own = self
            .findings
            .iter()
            .filter(|finding| finding.dependency.is_none());
        own.map(|finding| finding.cost.value)
            .fold(0, i64::saturating_add)
    }
}

/// What the findings of a profile are measured in. `None` if there can be none.
pub fn event(analysis: &Analysis) -> Option<Measure> {
    match analysis.profile.kind() {
        Kind::Instructions => analysis.profile.events.named(INSTRUCTIONS),
        Kind::Heap => analysis.profile.events.named(dhat_event::BYTES),
        Kind::Copies | Kind::AdHoc => None,
    }
}

pub fn find(analysis: &Analysis, least_percent: f64) -> Advice {
    let profile = &analysis.profile;
    let Some(event) = event(analysis) else {
        return Advice::default();
    };
    let Some(column) = profile.events.position(&event.name) else {
        return Advice::default();
    };
    let total = profile.total(&event);
    let floor = |whole: i64| ((whole as f64 * least_percent / 100.0).ceil() as i64).max(LEAST_COST);

    let graph = Graph::new(analysis, column);
    let run = Run {
        analysis,
        graph: &graph,
        cost: graph.cost(|site| profile.site_costs[[site, column]]),
        column,
        floor: floor(total),
    };
    let by_rule: Vec<Vec<Finding>> = rules::of(&run)
        .par_iter()
        .map(|(kind, rule)| Vec::from_iter(rule(&run).into_iter().map(|it| Finding { kind, ..it })))
        .collect();

    let mut by_line: HashMap<Place, Finding> = HashMap::default();
    for finding in by_rule.into_iter().flatten() {
        let rival = by_line.get(&finding.place);
        if rival.is_none_or(|rival| finding.cost.value / OUTWEIGHS > rival.cost.value) {
            by_line.insert(finding.place, finding);
        }
    }
    let mut findings = Vec::from_iter(by_line.into_values());
    let whole = findings
        .iter()
        .map(|it| it.in_kernel)
        .fold(total, i64::saturating_add);
    findings.retain(|finding| finding.cost.value >= floor(whole));
    findings.sort_by_key(|it| (Reverse(it.cost.value), analysis.location(it.place)));
    for finding in &mut findings {
        finding.cost.unit = event.unit;
    }
    Advice { findings, whole }
}

/// What a rule works from.
struct Run<'a> {
    analysis: &'a Analysis,
    graph: &'a Graph<'a>,
    /// All the cost of the run, in the event of `column`.
    cost: Flow<'a>,
    column: usize,
    floor: i64,
}

impl Run<'_> {
    /// A finding for each costly line of `cost` for which `evidence` has a sentence.
    fn findings(
        &self,
        cost: &Flow,
        remedy: &str,
        evidence: impl Fn(Place, Figure) -> Option<String>,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (place, figure) in cost.lines().filter(|(_, it)| it.value >= self.floor) {
            let Some(evidence) = evidence(place, figure) else {
                continue;
            };
            let mut finding = Finding::new(place, figure, evidence, remedy);
            if let Some(name) = self.dependency(cost, place) {
                finding.remedy = format!(
                    "This is `{name}`'s own doing, so call it less often, or see whether one of its \
                     options avoids it."
                );
                finding.dependency = Some(name);
            }
            findings.push(finding);
        }
        findings
    }

    fn dependency(&self, flow: &Flow, line: Place) -> Option<String> {
        let file = flow.dependency_below(line)?;
        Some(package_crate(self.analysis.paths.short(file)))
    }
}

impl Finding {
    /// Its kind is filled in from the table of rules.
    fn new(place: Place, cost: Figure, evidence: String, remedy: &str) -> Self {
        Self {
            kind: "",
            place,
            cost,
            in_kernel: 0,
            dependency: None,
            evidence,
            remedy: remedy.to_owned(),
        }
    }
}
