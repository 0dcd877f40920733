//! Asks the query of a screen, and lays the answer out.

use foldhash::HashMap;
use regex::RegexBuilder;

use super::flame::Flame;
use super::keys;
use super::list::List;
use super::opened::{Compared, Opened, Suites};
use super::screen::Screen;
use super::visit::{Pane, Visit};
use crate::analysis::FunctionId;
use crate::analysis::breakdown::CodeRegion;
use crate::analysis::groups::callers::CallerGrouping;
use crate::analysis::groups::{self, By, Group, Grouping, Key, stable};
use crate::layout::{self, Block, Document, Link, Role};
use crate::query::callers::CallersOptions;
use crate::query::compare::diff::{self, Diff, DiffOptions};
use crate::query::explain::{self, ExplainOptions};
use crate::query::options::{Cut, EventChoice, NameFilter};
use crate::query::source::assembly;
use crate::query::top::{self, TopOptions, inlining_hint};
use crate::query::tree::{self, TreeOptions};
use crate::query::{QueryError, function};
use crate::session::Session;

/// A list this long is laid out in no time, and the filter reaches the rows beyond it.
const LIST: Cut = Cut {
    threshold: None,
    most_rows: Some(300),
};
const STACKS: Cut = Cut {
    threshold: Some(0.1),
    most_rows: Some(2000),
};

/// The groups of one profile, which are ranked again at every letter of a filter.
pub type GroupCache = HashMap<Grouping, Vec<Group>>;

/// All that decides what a screen shows.
pub struct Question<'a> {
    pub visit: &'a Visit,
    pub event: Option<&'a str>,
}

impl Question<'_> {
    /// A question that has no answer gets a pane that says why.
    pub fn answer(&self, opened: &Opened, cache: &mut GroupCache) -> Box<dyn Pane> {
        let pane = match (&self.visit.screen, opened) {
            (Screen::Help, _) => Ok(list(keys::help())),
            (_, Opened::Suite(suites)) => self.benchmarks(suites).map(list),
            (_, Opened::Profile(profiles)) => self.of_profile(profiles, cache),
        };
        pane.unwrap_or_else(|error| {
            let mut document = Document::default();
            document.push(Block::Warning(error.to_string()));
            list(document)
        })
    }

    fn of_profile(
        &self,
        profiles: &Compared<Session>,
        cache: &mut GroupCache,
    ) -> Result<Box<dyn Pane>, QueryError> {
        let session = &profiles.new;
        let document = match (&self.visit.screen, &profiles.old) {
            (Screen::Flame(zoom), _) => {
                let options = self.tree_options();
                let flame = Flame::new(tree::query(session, &options)?, zoom);
                return Ok(Box::new(flame));
            }
            (Screen::Tree, _) => {
                let options = self.tree_options();
                without_totals(layout::document(&tree::query(session, &options)?))
            }
            (Screen::Function(function), _) => self.function(session, *function)?,
            (Screen::Explanation(subject), _) => self.explanation(session, *subject)?,
            (Screen::Changes, Some(old)) => {
                let mut changes = List::new(self.changes(old, session)?);
                changes.select_first_link();
                return Ok(Box::new(changes));
            }
            (Screen::Within(key), _) => self.groups(session, Some(key), cache)?,
            _ => self.groups(session, None, cache)?,
        };
        Ok(list(document))
    }

    fn groups(
        &self,
        session: &Session,
        within: Option<&Key>,
        cache: &mut GroupCache,
    ) -> Result<Document, QueryError> {
        let (analysis, grouping) = (session.analysis(), self.visit.grouping);
        let mut events = self.events();
        // A column for each of a dozen counters would leave no room for the names.
        if !session.profile().capabilities().counts_amounts {
            events.show.extend(events.sort.clone());
        }
        let options = TopOptions {
            events,
            cut: LIST,
            filter: self.filter(),
            grouping,
            within: within.map(|key| key.name(analysis).into_owned()),
            ..TopOptions::default()
        };
        let answer = match within {
            Some(container) => top::rows(session, &options, || {
                let functions = Grouping {
                    by: By::Function,
                    ..grouping
                };
                let is_wanted = |key: &Key| key == container;
                Ok(groups::within(analysis, functions, grouping.by, is_wanted))
            })?,
            None => top::rows(session, &options, || {
                let cached = cache.entry(grouping);
                Ok(cached.or_insert_with(|| groups::all(analysis, grouping)))
            })?,
        };
        let mut document = without_totals(layout::document(&answer));
        if matches!(self.visit.screen, Screen::Lines)
            && let Some(hint) = inlining_hint::find(&answer.data)
        {
            document.blocks.insert(0, Block::Note(hint));
        }
        Ok(document)
    }

    fn function(&self, session: &Session, function: FunctionId) -> Result<Document, QueryError> {
        let options = CallersOptions {
            events: self.events(),
            cut: LIST,
            filter: self.filter(),
            grouping: CallerGrouping {
                by: self.visit.grouping.by,
                mine: self.visit.grouping.mine,
                skip: None,
            },
            ..CallersOptions::default()
        };
        let answer = function::query(session, function, &options)?;
        Ok(layout::document(&answer))
    }

    fn explanation(&self, session: &Session, subject: CodeRegion) -> Result<Document, QueryError> {
        let options = ExplainOptions {
            events: self.events(),
            cut: Cut::default(),
        };
        let answer = explain::query(session, subject, &options)?;
        let measures = &answer.data.measures;
        let mut document = layout::document(&answer);
        for listing in assembly::of_subject(session, subject, &measures.sort) {
            let table = layout::assembly_table(session.analysis(), measures, &listing);
            document.table(table);
        }
        Ok(document)
    }

    fn tree_options(&self) -> TreeOptions {
        TreeOptions {
            events: self.events(),
            cut: STACKS,
            filter: self.filter(),
            mine: self.visit.grouping.mine,
            invert: !self.visit.grouping.inclusive,
            ..TreeOptions::default()
        }
    }

    fn changes(&self, old: &Session, new: &Session) -> Result<Document, QueryError> {
        let options = DiffOptions {
            events: self.events(),
            cut: LIST,
            filter: self.filter(),
            grouping: self.visit.grouping,
            renames: Vec::new(),
        };
        let mut answer = diff::query(old, new, &options)?;
        // The totals of a dozen other events would fill the screen.
        answer.data.events.clone_from(&answer.data.shown);
        let mut document = layout::document(&answer);
        for block in &mut document.blocks {
            if let Block::Table(table) = block
                && table.role == Role::Main
            {
                table.links = links_of_changes(&answer.data, old, new);
            }
        }
        Ok(document)
    }

    fn benchmarks(&self, suites: &Suites) -> Result<Document, QueryError> {
        let mut answer = suites.report()?;
        let filter = self.filter();
        let suite = &mut answer.data;
        suite.rows.retain(|row| filter.keeps(&[&row.label]));
        suite.removed.retain(|gone| filter.keeps(&[&gone.name]));
        Ok(layout::document(&answer))
    }

    fn events(&self) -> EventChoice {
        EventChoice {
            sort: self.event.map(str::to_owned),
            show: Vec::new(),
        }
    }

    /// The filter is plain text, because a regular expression is often invalid while it is being
    /// typed.
    fn filter(&self) -> NameFilter {
        if self.visit.filter.is_empty() {
            return NameFilter::default();
        }
        let mut pattern = RegexBuilder::new(&regex::escape(&self.visit.filter));
        NameFilter {
            keep: pattern.case_insensitive(true).build().ok(),
            hide: None,
        }
    }
}

fn list(document: Document) -> Box<dyn Pane> {
    Box::new(List::new(document))
}

/// Drops the totals to make room for rows. The line above the pane shows the total already.
fn without_totals(mut document: Document) -> Document {
    document
        .blocks
        .retain(|block| !matches!(block, Block::Totals(_)));
    document
}

/// A row of a diff is a name that both sides share. It leads to the new side's group of that name.
fn links_of_changes(diff: &Diff, old: &Session, new: &Session) -> Vec<Option<Link>> {
    let analysis = new.analysis();
    let changes = &diff.changes.rows;
    let mut rows_named: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, row) in changes.iter().enumerate() {
        if row.figures.new.is_some() {
            rows_named.entry(&row.key.name).or_default().push(index);
        }
    }

    let (_, side) = stable::Side::pair(old.analysis(), analysis, &[]);
    let mut links = vec![None; changes.len()];
    for group in stable::groups(analysis, diff.grouping) {
        let Some(rows) = rows_named.get(&*stable::name(analysis, &group.key)) else {
            continue;
        };
        for &row in rows {
            let sibling = side.name_of_group(&group.key).value.sibling;
            if links[row].is_none() || sibling == changes[row].key.sibling {
                links[row] = Some(Link::Group(group.key.clone()));
            }
        }
    }
    links
}
