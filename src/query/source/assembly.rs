//! Which instructions cost the most? Disassembly between the lines of source that it came from.

use super::listing::trimmed_text;
use super::scope::{AnnotateOptions, Scope};
use crate::analysis::breakdown::{CodeRegion, CostPart};
use crate::analysis::code::assembly::{Assembly, Body, Disassembled};
use crate::analysis::code::attribution::Attribution;
use crate::analysis::{Analysis, Costs, FunctionId, Place, Row};
use crate::profile::{Measure, Site};
use crate::query::measures::Measures;
use crate::query::options::Cut;
use crate::query::ranked::{Omitted, Ranked, Ranking, Weight};
use crate::query::{Answer, QueryError, warnings};
use crate::session::Session;
use crate::source::finder::Sources;

/// Fewer cold instructions in a row than this are shown, since folding them saves little room.
const SHORTEST_FOLD: usize = 3;

pub struct Disassembly<'a> {
    pub analysis: &'a Analysis,
    pub measures: Measures,
    /// Costliest first.
    pub listings: Vec<BodyListing>,
    /// The functions in scope that are not listed, with their self cost.
    pub omitted: Omitted<Costs>,
}

pub struct BodyListing {
    pub function: FunctionId,
    pub entries: Vec<Entry>,
    /// The instructions in all the folds.
    pub folded: Omitted<Costs>,
}

pub enum Entry {
    /// The line that the instructions after it came from.
    Source(Place, Option<String>),
    Instruction(Disassembled),
    Folded(Fold),
    NeverRan,
}

/// Instructions that ran, and are cold or out of scope.
#[derive(Default)]
pub struct Fold {
    pub instructions: Omitted<Costs>,
    pub labels: Vec<usize>,
    /// Some of them are out of scope, and may be hot.
    pub has_others: bool,
}

/// `None` if the profile has no machine code for anything that the options ask about.
pub fn query<'a>(
    session: &'a Session,
    options: &AnnotateOptions,
) -> Result<Option<Answer<Disassembly<'a>>>, QueryError> {
    let analysis = session.analysis();
    let measures = Measures::new(session.profile(), &options.events)?;
    let scope = Scope::new(analysis, options)?;
    let files = session.sources();
    let assembly = Assembly::new(analysis);
    let lister = Lister {
        analysis,
        assembly: &assembly,
        attribution: &scope.attribution,
        files: &files,
        event: &measures.sort,
        threshold: options.cut.threshold,
    };

    let mut cut = options.cut;
    if options.is_narrowed() && cut.most_rows.is_none() {
        cut.threshold = Some(0.0);
    }
    let (listings, omitted) = lister.list(cut, |site| {
        scope.contains(site, scope.attribution.anyones_code(site))
    });
    if listings.is_empty() && omitted.rows == 0 {
        return Ok(None);
    }

    let mut warnings = warnings::about(session.profile());
    if options.mine {
        warnings.extend(warnings::about_attribution(analysis));
    }
    warnings.extend(warnings::about_sources(analysis, &files));
    let disassembly = Disassembly {
        analysis,
        measures,
        listings,
        omitted,
    };
    Ok(Some(Answer::new(disassembly, warnings)))
}

/// The instructions of what `explain` breaks down. There are none without machine code.
pub fn of_subject(session: &Session, subject: CodeRegion, event: &Measure) -> Vec<BodyListing> {
    let analysis = session.analysis();
    let attribution = match subject {
        CodeRegion::Line(_) => Attribution::to_users_lines(analysis),
        _ => Attribution::through_inlining(analysis),
    };
    let lister = Lister {
        analysis,
        assembly: &Assembly::new(analysis),
        attribution: &attribution,
        files: &session.sources(),
        event,
        threshold: None,
    };
    match subject {
        CodeRegion::Line(place) => lister.list_line(place),
        CodeRegion::Function(function) => {
            lister.list_few(|site| analysis.function_at(site) == function)
        }
        CodeRegion::Inlined(name) => {
            lister.list_few(|site| attribution.inline_stack(site).any(|code| code.name == name))
        }
        CodeRegion::Instances(part) => {
            let instances = part.instances(analysis);
            lister.list_few(|site| {
                let around = CostPart::inlined_at(analysis, site);
                around.iter().any(|part| instances.contains(part))
            })
        }
    }
}

pub struct Lister<'a> {
    pub analysis: &'a Analysis,
    pub assembly: &'a Assembly<'a>,
    pub attribution: &'a Attribution<'a>,
    pub files: &'a Sources<'a>,
    pub event: &'a Measure,
    /// An instruction is cold under this percentage of the hottest in its function.
    pub threshold: Option<f64>,
}

impl Lister<'_> {
    pub fn list_line(&self, place: Place) -> Vec<BodyListing> {
        self.list_few(|site| self.attribution.anyones_code(site).place == place)
    }

    /// The wanted instructions, in the few functions where they cost most.
    fn list_few(&self, is_wanted: impl Fn(&Site) -> bool) -> Vec<BodyListing> {
        const MOST_BODIES: usize = 4;
        let cut = Cut {
            threshold: None,
            most_rows: Some(MOST_BODIES),
        };
        self.list(cut, is_wanted).0
    }

    /// Lists the costliest bodies that have wanted sites, and sums the others.
    fn list(
        &self,
        cut: Cut,
        is_wanted: impl Fn(&Site) -> bool,
    ) -> (Vec<BodyListing>, Omitted<Costs>) {
        let mut rows = Vec::new();
        for body in &self.assembly.bodies {
            let mut sum: Option<Costs> = None;
            for (site, costs) in self.assembly.costs(body) {
                if is_wanted(site) {
                    *sum.get_or_insert_default() += &costs;
                }
            }
            rows.extend(sum.map(|figures| Row { key: body, figures }));
        }

        let name = |body: &Body| self.analysis.functions.name(body.function);
        let ranking = Ranking {
            cut,
            whole: self.analysis.profile.total(self.event).into(),
            weigh: |row: &Row<&Body, Costs>| Some(Weight::new(row.figures.of(self.event).value)),
            break_tie: |one: &&Body, other: &&Body| name(one).cmp(name(other)),
        };
        let ranked = Ranked::new(rows, ranking);
        let bodies = ranked.rows.iter().map(|row| row.key);
        let listings = bodies.map(|body| self.list_body(body, &is_wanted));
        (listings.collect(), ranked.omitted)
    }

    fn list_body(&self, body: &Body, is_wanted: impl Fn(&Site) -> bool) -> BodyListing {
        let instructions = self.assembly.disassemble(body, self.attribution);
        let in_scope: Vec<bool> = self
            .assembly
            .costs(body)
            .map(|(site, _)| is_wanted(site))
            .collect();
        let is_shown = self.choose(&instructions, &in_scope);

        let mut entries = Vec::new();
        let mut folded = Omitted::<Costs>::default();
        let mut place = None;
        for (index, instruction) in instructions.into_iter().enumerate() {
            if !is_shown[index] {
                folded.add(&instruction.own);
                fold(&mut entries, &instruction, in_scope[index]);
                continue;
            }
            if instruction.follows_gap && !matches!(entries.last(), Some(Entry::Folded(_))) {
                entries.push(Entry::NeverRan);
            }
            if instruction.place.has_line() && place != Some(instruction.place) {
                place = Some(instruction.place);
                let text = trimmed_text(self.files, instruction.place);
                entries.push(Entry::Source(instruction.place, text));
            }
            entries.push(Entry::Instruction(instruction));
        }
        BodyListing {
            function: body.function,
            entries,
            folded,
        }
    }

    /// For each instruction, whether it gets a row of its own.
    fn choose(&self, instructions: &[Disassembled], in_scope: &[bool]) -> Vec<bool> {
        // Instructions that run often are shown whatever the event. The few that miss the cache
        // would make no sense without the loop around them.
        let executions = self.analysis.profile.events.column(0);
        let cut = Cut {
            threshold: self.threshold,
            most_rows: None,
        };
        let mut is_shown = vec![false; instructions.len()];
        for event in [self.event, &executions] {
            let wanted = instructions
                .iter()
                .zip(in_scope)
                .filter(|(_, in_scope)| **in_scope);
            let hottest = wanted
                .map(|(instruction, _)| instruction.own.of(event).value)
                .max();
            let floor = cut.floor(hottest.unwrap_or(0)).max(1);
            for (index, instruction) in instructions.iter().enumerate() {
                let costs = instruction.callees.iter().chain([&instruction.own]);
                let cost: i128 = costs.map(|costs| i128::from(costs.of(event).value)).sum();
                is_shown[index] |= in_scope[index] && cost >= floor;
            }
        }

        for stretch in is_shown.chunk_by_mut(|one, next| one == next) {
            if stretch.len() < SHORTEST_FOLD {
                stretch.fill(true);
            }
        }
        is_shown
    }
}

fn fold(entries: &mut Vec<Entry>, instruction: &Disassembled, is_in_scope: bool) {
    if !matches!(entries.last(), Some(Entry::Folded(_))) {
        entries.push(Entry::Folded(Fold::default()));
    }
    if let Some(Entry::Folded(fold)) = entries.last_mut() {
        fold.instructions.add(&instruction.own);
        fold.labels.extend(instruction.label);
        fold.has_others |= !is_in_scope;
    }
}
