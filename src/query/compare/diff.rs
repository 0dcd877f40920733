//! What changed between two profiles?

use foldhash::HashMap;

use super::lines::{self, Paired};
use super::{Change, Changed, SharedEvent};
use crate::analysis::groups::stable::{CostsByName, Side};
use crate::analysis::groups::{By, Grouping};
use crate::analysis::select::Rename;
use crate::analysis::timing::Timing;
use crate::analysis::{Analysis, Row};
use crate::profile::{Measure, Profile};
use crate::query::clock::{self, Disagreement};
use crate::query::gate::Measurement;
use crate::query::measures::Measures;
use crate::query::options::{Cut, EventChoice, NameFilter};
use crate::query::ranked::{Ranked, Ranking, Weight};
use crate::query::{Answer, QueryError, require_calls, require_same_kind, warnings};
use crate::session::Session;
use crate::session::workloads::{self, Pair, Pairing};
use crate::source::symbol::without_generics;

#[derive(Clone, Debug, Default)]
pub struct DiffOptions {
    pub events: EventChoice,
    /// The threshold applies to a row's change, as a share of the old total.
    pub cut: Cut,
    pub filter: NameFilter,
    pub grouping: Grouping,
    pub renames: Vec<Rename>,
}

pub struct Diff {
    pub grouping: Grouping,
    /// The recorded events that both sides have, and then the derived ones that were asked for.
    pub events: Vec<SharedEvent>,
    pub recorded_count: usize,
    pub sort: SharedEvent,
    pub shown: Vec<SharedEvent>,
    pub totals: Change,
    /// What ran, if it was one workload and the profile says.
    pub title: Option<String>,
    /// The totals of each workload, where the profiles are sums of several.
    pub workloads: Vec<Row<String, Change>>,
    /// The rows that did not change are among the omitted ones.
    pub changes: Ranked<Changed, Change>,
    /// Some lines of the user's were matched by number, because a side does not hold their text.
    pub has_unfollowed_lines: bool,
    /// Only a command that has run both sides can fill these two in.
    pub timing: Option<Timing>,
    pub disagreement: Option<Disagreement>,
}

impl Answer<Diff> {
    pub fn add_clock(&mut self, old: &Measurement, new: &Measurement) {
        self.data.timing = new.timing_since(Some(old));
        self.data.disagreement = Disagreement::between(old, new);
        self.warnings.extend(clock::warning(new));
    }
}

pub fn query(
    old: &Session,
    new: &Session,
    options: &DiffOptions,
) -> Result<Answer<Diff>, QueryError> {
    require_same_kind(old, new)?;
    if options.grouping.inclusive {
        require_calls(old.profile(), "`--inclusive`")?;
        require_calls(new.profile(), "`--inclusive`")?;
    }
    let measures = common_measures(old.profile(), new.profile(), &options.events)?;
    let events = share(old.profile(), &measures.all)?;
    let shown = share(old.profile(), measures.shown())?;
    let sort = SharedEvent::new(old.profile(), measures.sort.clone())?;

    let (old_analysis, new_analysis) = new.analyses_since(old);
    let Paired {
        rows,
        has_unfollowed,
    } = pair(old_analysis, new_analysis, options);
    // `--threshold 0` asks for every row that changed, in whichever event.
    let watched = if options.cut.threshold == Some(0.0) {
        &events
    } else {
        &shown
    };
    let ranking = Ranking {
        cut: options.cut,
        whole: old.profile().total(&sort.old).into(),
        weigh: |row: &Row<Changed, Change>| {
            let growth = row.figures.growth(&sort);
            let has_changed =
                growth != 0 || watched.iter().any(|event| row.figures.growth(event) != 0);
            if has_changed && options.filter.allows(&[&row.key.name, &row.key.label]) {
                Some(Weight::new(growth))
            } else {
                None
            }
        },
        break_tie: Changed::cmp,
    };
    let mut changes = Ranked::new(rows, ranking);

    let rest = &mut changes.omitted.sum;
    if options.grouping.inclusive {
        // Inclusive costs overlap, so their sum means nothing.
        *rest = Change::default();
    } else {
        rest.old.get_or_insert_default();
        rest.new.get_or_insert_default();
    }

    let (title, workloads) = match workloads::pair(old, new, &options.renames) {
        Pairing::Wholes => (new.profile().provenance.recording.workload(), Vec::new()),
        Pairing::Each(pairs) => (None, pairs.iter().map(workload_row).collect()),
    };
    let diff = Diff {
        title,
        workloads,
        grouping: options.grouping,
        events,
        recorded_count: measures.recorded().len(),
        sort,
        shown,
        totals: Change::of_totals(old.profile(), new.profile()),
        changes,
        has_unfollowed_lines: has_unfollowed,
        timing: None,
        disagreement: None,
    };
    Ok(Answer {
        data: diff,
        warnings: own_warnings(old, new, options),
        violations: Some(Vec::new()),
    })
}

fn pair(old: &Analysis, new: &Analysis, options: &DiffOptions) -> Paired {
    let (grouping, renames) = (options.grouping, &options.renames);
    if grouping.by == By::Line {
        return lines::pair(old, new, grouping, renames);
    }
    let (old, new) = Side::pair(old, new, renames);
    Paired {
        rows: join_namesakes(pair_by_name(
            old.costs_by_name(grouping),
            new.costs_by_name(grouping),
        )),
        has_unfollowed: false,
    }
}

fn workload_row(pair: &Pair) -> Row<String, Change> {
    Row {
        key: pair.name.clone(),
        figures: Change::of_workload(pair),
    }
}

fn common_measures(
    old: &Profile,
    new: &Profile,
    choice: &EventChoice,
) -> Result<Measures, QueryError> {
    let mut common = new.events.recorded();
    common.retain(|measure| old.events.position(&measure.name).is_some());
    if common.is_empty() {
        return Err(QueryError::NoCommonEvent);
    }
    Ok(Measures::carrying(new, choice, common)?)
}

fn share(old: &Profile, measures: &[Measure]) -> Result<Vec<SharedEvent>, QueryError> {
    measures
        .iter()
        .map(|measure| SharedEvent::new(old, measure.clone()))
        .collect()
}

/// One row for each function or other group that either side has. It bears the new side's label.
pub fn pair_by_name(mut old: CostsByName, new: CostsByName) -> Vec<Row<Changed, Change>> {
    let mut rows = Vec::with_capacity(new.len());
    for (name, costs) in new {
        let figures = Change {
            old: old.swap_remove(&name).map(|costs| costs.value),
            new: Some(costs.value),
        };
        let key = Changed::new(name, costs.label);
        rows.push(Row { key, figures });
    }
    for (name, costs) in old {
        let figures = Change {
            old: Some(costs.value),
            new: None,
        };
        let key = Changed::new(name, costs.label);
        rows.push(Row { key, figures });
    }
    rows
}

/// A function gets another name from another mangling or type argument, and a closure from an edit
/// above it. If a row that is gone and a new one read the same, they are one function.
fn join_namesakes(mut rows: Vec<Row<Changed, Change>>) -> Vec<Row<Changed, Change>> {
    let readings: [fn(&Changed) -> String; 2] =
        [|key| key.label.clone(), |key| without_generics(&key.name)];
    for reading in readings {
        let mut unpaired: HashMap<String, (Vec<usize>, Vec<usize>)> = HashMap::default();
        for (index, row) in rows.iter().enumerate() {
            match (&row.figures.old, &row.figures.new) {
                (Some(_), None) => unpaired.entry(reading(&row.key)).or_default().0.push(index),
                (None, Some(_)) => unpaired.entry(reading(&row.key)).or_default().1.push(index),
                _ => {}
            }
        }
        for (gone, new) in unpaired.into_values() {
            if let ([gone], [new]) = (&gone[..], &new[..]) {
                rows[*new].figures.old = rows[*gone].figures.old.take();
            }
        }
    }
    rows.retain(|row| row.figures.old.is_some() || row.figures.new.is_some());
    rows
}

fn own_warnings(old: &Session, new: &Session, options: &DiffOptions) -> Vec<String> {
    let mut warnings = warnings::about_pair(old, new, &options.renames);
    if options.grouping.mine {
        let mut about_attribution = warnings::about_attribution(new.analysis());
        if about_attribution.is_empty() {
            about_attribution = warnings::about_attribution(old.analysis());
        }
        warnings.extend(about_attribution);
    }
    warnings
}
