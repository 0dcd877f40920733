//! Where does the cost go? The costliest functions, lines, crates or other groups.

mod candidates;
pub mod hot_lines;
pub mod inlining_hint;
mod within;

use foldhash::HashMap;

use super::measures::Measures;
use super::options::{Cut, EventChoice, NameFilter, Order};
use super::ranked::Ranked;
use super::source::functions::{FunctionLister, FunctionSource};
use super::{Answer, QueryError, require_calls, require_counts_for, warnings};
use crate::analysis::groups::{self, By, Group, GroupCosts, Grouping, Key};
use crate::analysis::{Analysis, Place, stacks};
use crate::profile::{Detail, meta_key};
use crate::session::Session;
use candidates::Candidates;

const HOT_LINES: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct TopOptions {
    pub events: EventChoice,
    pub order: Order,
    pub cut: Cut,
    pub filter: NameFilter,
    pub grouping: Grouping,
    /// Keep to the crate, module, type, file or object that this pattern names.
    pub within: Option<String>,
    /// Add the source of each function.
    pub with_source: bool,
}

impl TopOptions {
    /// With `within`, `by` names the kind of group to look in, and the rows are its functions.
    /// [`By::Line`] is the exception, and gives its lines.
    pub fn rows_by(&self) -> By {
        if self.within.is_some() && self.grouping.by != By::Line {
            By::Function
        } else {
            self.grouping.by
        }
    }

    /// The coarsest reading of a profile that can answer.
    pub fn detail(&self) -> Detail {
        if self.with_source {
            Detail::Lines
        } else {
            self.grouping.detail()
        }
    }

    /// Whether the answer depends on which callers led to each cost.
    pub fn needs_chains(&self) -> bool {
        self.grouping.mine || self.grouping.inclusive || self.with_source
    }

    /// Finds the options that contradict each other, which needs no profile.
    pub fn check(&self) -> Result<(), QueryError> {
        if self.order.uses_calls() && !matches!(self.rows_by(), By::Function | By::Cycle) {
            return Err(QueryError::Conflict(
                "only functions are called; drop `--by`, or `--per-call` and `--sort calls`",
            ));
        }
        if self.with_source && self.rows_by() != By::Function {
            return Err(QueryError::Conflict(
                "`--source` lists functions; drop `--by`, or use `cargo profiler annotate`",
            ));
        }
        Ok(())
    }

    /// What to show if the user has chosen no rows. With whole stacks, it is the user's own lines.
    pub fn by_default_for(&self, session: &Session) -> Self {
        let mut options = self.clone();
        if session.profile().capabilities().whole_stacks && session.analysis().has_users_files() {
            options.grouping.by = By::Line;
            options.grouping.mine = true;
        }
        options
    }

    /// Whether this is the overview of a run, which ends with the user's hottest lines.
    fn is_overview(&self) -> bool {
        self.grouping.by == By::Function
            && self.within.is_none()
            && !self.with_source
            && self.filter.keep.is_none()
    }
}

pub struct Top<'a> {
    pub analysis: &'a Analysis,
    pub options: &'a TopOptions,
    pub measures: Measures,
    pub groups: Ranked<Key, GroupCosts>,
    /// The user's costliest lines, with the library code that they call.
    pub hot_lines: Vec<Group>,
    /// The text of the lines in `groups` and `hot_lines`, where it was found.
    pub line_texts: HashMap<Place, String>,
    pub sources: Vec<FunctionSource>,
    /// For a run with `--stacks`: the percentage of the sort event that has a complete stack.
    pub complete_stacks: Option<f64>,
    /// Why the call counts may be too high. If the rows are ranked by calls, this is `None`, and a
    /// warning says it.
    pub calls_caveat: Option<String>,
}

/// The rows, and all that a report says around them.
pub fn query<'a>(
    session: &'a Session,
    options: &'a TopOptions,
) -> Result<Answer<Top<'a>>, QueryError> {
    let (analysis, profile) = (session.analysis(), session.profile());
    let mut answer = rows(session, options, || match &options.within {
        Some(pattern) => within::groups(analysis, options, pattern),
        None => Ok(groups::all(analysis, options.grouping)),
    })?;
    let top = &mut answer.data;
    let event = &top.measures.sort;

    if options.is_overview() && hot_lines::can_be_found(analysis) {
        top.hot_lines = hot_lines::find(analysis, std::slice::from_ref(event), HOT_LINES);
    }

    let files = session.sources();
    top.line_texts = hot_lines::texts(&files, top.groups.rows.iter().chain(&top.hot_lines));
    if options.with_source {
        let mut keys: Vec<Key> = top.groups.rows.iter().map(|row| row.key.clone()).collect();
        keys.retain(|key| *key != Key::NotMine);
        top.sources = FunctionLister::new(analysis, &files, &top.measures, &keys).merged();
    }

    // Finding the share takes longer than the rest of the report, so it is given only for our own
    // runs.
    let meta = &profile.provenance.recording.meta;
    if meta.contains_key(meta_key::OPTIONS) && analysis.functions.has_stacks {
        top.complete_stacks = stacks::exact_share(analysis, event);
    }

    answer
        .warnings
        .extend(warnings::about_sources(analysis, &files));
    Ok(answer)
}

/// The rows alone, without source or hottest lines. The caller finds the groups to rank, so that
/// the browser can keep them from one key to the next. Plain functions are ranked without that.
pub fn rows<'a, G: AsRef<[Group]>>(
    session: &'a Session,
    options: &'a TopOptions,
    find_groups: impl FnOnce() -> Result<G, QueryError>,
) -> Result<Answer<Top<'a>>, QueryError> {
    let analysis = session.analysis();
    let profile = session.profile();
    let measures = Measures::new(profile, &options.events)?;
    if options.grouping.inclusive {
        require_calls(profile, "`--inclusive`")?;
    }
    require_counts_for(options.order, profile)?;
    options.check()?;

    let groups;
    let candidates = if options.within.is_none() && options.grouping.is_by_function() {
        Candidates::Functions(analysis)
    } else {
        groups = find_groups()?;
        Candidates::Groups(groups.as_ref())
    };
    let top = Top {
        analysis,
        options,
        groups: candidates.rank(analysis, options, &measures),
        measures,
        hot_lines: Vec::new(),
        line_texts: HashMap::default(),
        sources: Vec::new(),
        complete_stacks: None,
        calls_caveat: if options.order.uses_calls() {
            None
        } else {
            warnings::calls_caveat(profile)
        },
    };
    Ok(Answer::new(top, own_warnings(analysis, options)))
}

fn own_warnings(analysis: &Analysis, options: &TopOptions) -> Vec<String> {
    let profile = &analysis.profile;
    let mut warnings = if options.order.uses_calls() {
        warnings::about_calls(profile)
    } else {
        warnings::about(profile)
    };
    if options.grouping.mine {
        warnings.extend(warnings::about_attribution(analysis));
    }
    if options.rows_by() == By::Thread && profile.provenance.threads.is_empty() {
        let message = "this profile does not tell threads apart; \
                       record with `cargo profiler callgrind --separate-threads`";
        warnings.push(message.to_owned());
    }
    warnings
}
