//! The hot lines of the page, and the source text that it has room for.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::lines::UsersLines;
use crate::analysis::groups::{Group, Key};
use crate::analysis::{Analysis, FunctionId, Place};
use crate::query::advice::AdviceRow;
use crate::query::measures::Measures;
use crate::query::source::functions::FunctionLister;
use crate::query::source::listing::Listing;
use crate::query::top::hot_lines;
use crate::source::finder::Sources;

const MOST_LISTINGS: usize = 300;
const HOT_LINES_FOR_EACH_EVENT: usize = 8;

#[derive(Default)]
pub struct PageSource {
    pub hot_lines: Vec<Group>,
    pub line_texts: HashMap<Place, String>,
    pub users_lines: UsersLines,
    listings: HashMap<FunctionId, Vec<Listing>>,
    /// The functions that have source which there was no room for.
    pub unlisted_functions: HashSet<FunctionId>,
}

impl PageSource {
    pub fn of_hot_lines(analysis: &Analysis, measures: &Measures) -> Self {
        let mut source = Self::default();
        if hot_lines::can_be_found(analysis) {
            source.hot_lines = hot_lines::find(analysis, &measures.all, HOT_LINES_FOR_EACH_EVENT);
        }
        source
    }

    /// The first of the `functions` are listed, and so are the `changed` lines.
    pub fn add_text(
        &mut self,
        analysis: &Analysis,
        files: &Sources,
        measures: &Measures,
        functions: &IndexSet<FunctionId>,
        changed: &[Place],
        advice: &[AdviceRow],
    ) {
        self.line_texts = hot_lines::texts(files, &self.hot_lines);
        if !self.hot_lines.is_empty() {
            let hot = self.hot_lines.iter().map(|line| line.key.place(analysis));
            let explained = hot.chain(advice.iter().map(|row| row.finding.place));
            self.users_lines =
                UsersLines::new(analysis, files, measures, explained.collect(), changed);
        }

        let mut listed: Vec<FunctionId> = functions.iter().copied().collect();
        listed.retain(|&function| files.get(analysis.place(function).file).is_some());
        self.unlisted_functions = listed.iter().skip(MOST_LISTINGS).copied().collect();
        listed.truncate(MOST_LISTINGS);

        let keys: Vec<Key> = listed.iter().copied().map(Key::Function).collect();
        let listings = FunctionLister::new(analysis, files, measures, &keys).separate();
        self.listings = listed.into_iter().zip(listings).collect();
    }

    /// Whether the function's file could be read, be it listed or not.
    pub fn is_found(&self, function: FunctionId) -> bool {
        self.listings.contains_key(&function) || self.unlisted_functions.contains(&function)
    }

    pub fn listings(&self, function: FunctionId) -> &[Listing] {
        self.listings.get(&function).map_or(&[], Vec::as_slice)
    }
}
