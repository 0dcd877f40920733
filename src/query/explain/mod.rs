//! Why does a line or a function cost so much?

pub mod subject;

use std::cmp::Reverse;

use super::advice::{self, AdviceRow};
use super::measures::Measures;
use super::options::{Cut, EventChoice};
use super::ranked::{Omitted, Ranking, Selection, Weight};
use super::source::listing::trimmed_text;
use super::{Answer, QueryError, warnings};
use crate::analysis::breakdown::{self, Breakdown, CodeRegion, CostPart, Facts, Inside, PartCosts};
use crate::analysis::groups::Key;
use crate::analysis::heap::allocations;
use crate::analysis::{Analysis, Costs, Row};
use crate::profile::{Measure, ObjectId};
use crate::session::Session;

#[derive(Clone, Debug, Default)]
pub struct ExplainOptions {
    pub events: EventChoice,
    /// The threshold is a share of the subject's cost, and not of the run's.
    pub cut: Cut,
}

pub type PartRow = Row<CostPart, PartCosts>;

pub struct Explanation<'a> {
    pub analysis: &'a Analysis,
    pub measures: Measures,
    pub subject: CodeRegion,
    /// The subject as a row of `report`, if it can be one.
    pub key: Option<Key>,
    /// The text of a line.
    pub source: Option<String>,
    pub cost: Costs,
    /// Costliest first. With the rest, they sum to `cost`.
    pub parts: Selection<CostPart, PartCosts>,
    /// Whether the user asked for fewer rows. If not, the JSON lists the small parts too.
    pub is_cut: bool,
    pub inside: Option<Inside>,
    pub facts: Facts,
    pub advice: Vec<AdviceRow>,
}

impl Explanation<'_> {
    pub fn sum_of_rest(&self) -> Omitted<PartCosts> {
        Omitted::sum(self.parts.rest.iter().map(|row| &row.figures))
    }
}

pub fn query<'a>(
    session: &'a Session,
    subject: CodeRegion,
    options: &ExplainOptions,
) -> Result<Answer<Explanation<'a>>, QueryError> {
    let analysis = session.analysis();
    let measures = Measures::new(session.profile(), &options.events)?;
    let breakdown = breakdown::of(analysis, subject);
    let inside = Inside::of(analysis, subject, &breakdown, &measures.sort);
    let Breakdown { cost, parts, facts } = breakdown;

    let mut warnings = warnings::about_calls(session.profile());
    warnings.extend(allocations::why_unknown(session.profile()).map(str::to_owned));
    let mut source = None;
    if let CodeRegion::Line(place) = subject {
        let files = session.sources();
        source = trimmed_text(&files, place);
        warnings.extend(warnings::about_attribution(analysis));
        warnings.extend(warnings::about_sources(analysis, &files));
    }
    if matches!(subject, CodeRegion::Instances(CostPart::InlinedStd(_)))
        && session.profile().inlining.std_chains.is_empty()
    {
        warnings.push(
            "this run does not say what std inlined into its own functions, so such copies are \
             left out; record it again"
                .to_owned(),
        );
    }
    if facts.instructions.is_none() && session.profile().kind().is_instructions() {
        warnings.push(format!(
            "instructions are not counted by kind, since {}",
            warnings::why_no_machine_code(session.profile())
        ));
    }

    let explanation = Explanation {
        analysis,
        subject,
        key: key_of(analysis, subject),
        source,
        parts: rank(analysis, parts, &cost, &measures.sort, options.cut),
        is_cut: options.cut.threshold.is_some() || options.cut.most_rows.is_some(),
        cost,
        measures,
        inside,
        facts,
        advice: advice_about(session, subject),
    };
    Ok(Answer::new(explanation, warnings))
}

fn advice_about(session: &Session, subject: CodeRegion) -> Vec<AdviceRow> {
    let lines = subject::users_lines(session.analysis(), subject);
    let mut rows = advice::rows(session);
    rows.retain(|row| lines.contains(&row.finding.place) && !row.finding.is_about_the_build());
    rows
}

fn rank(
    analysis: &Analysis,
    mut parts: Vec<PartRow>,
    whole: &Costs,
    event: &Measure,
    cut: Cut,
) -> Selection<CostPart, PartCosts> {
    parts.retain(|row| row.figures.call.is_some() || !row.figures.cost.is_zero());
    let ranking = Ranking {
        cut,
        whole: whole.of(event).value.into(),
        weigh: |row: &PartRow| {
            // A call of the user's own function adds nothing to a line, and is still worth a row.
            let added = row.figures.cost.of(event).value;
            let call = row.figures.call.as_ref();
            let in_all = call.map_or(0, |call| call.inclusive.of(event).value);
            Some(Weight::new(added.max(in_all)))
        },
        break_tie: |one: &CostPart, other: &CostPart| one.name(analysis).cmp(&other.name(analysis)),
    };
    let mut selection = Selection::new(parts, ranking);
    for rows in [&mut selection.shown, &mut selection.rest] {
        rows.sort_by_key(|row| Reverse(row.figures.cost.of(event).value));
    }
    selection
}

fn key_of(analysis: &Analysis, subject: CodeRegion) -> Option<Key> {
    Some(match subject {
        CodeRegion::Function(function) => Key::Function(function),
        CodeRegion::Line(place) => subject::line_key(analysis, place),
        CodeRegion::Inlined(name) => Key::Inlined {
            name,
            object: ObjectId::UNKNOWN,
            declared: subject::declared_place(analysis, name),
        },
        CodeRegion::Instances(_) => return None,
    })
}
