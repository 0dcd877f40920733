//! What do the lines around this one cost?

use std::sync::Arc;

use foldhash::HashMap;

use crate::analysis::groups::{By, Grouping, Key, stable};
use crate::analysis::{Analysis, Costs, Place};
use crate::profile::FileId;
use crate::query::advice::{self, AdviceRow};
use crate::query::top::hot_lines;
use crate::session::Session;
use crate::source::finder::SourceFile;

/// Caches the files and line costs of one profile, since `browse` asks again at every key press.
#[derive(Default)]
pub struct Excerpts {
    files: HashMap<FileId, Option<Arc<SourceFile>>>,
    /// The cost of each line, with `--mine` under `true` and without it under `false`.
    costs: HashMap<bool, HashMap<Place, Costs>>,
    advice: Option<Vec<AdviceRow>>,
}

pub struct Excerpt {
    pub place: Place,
    /// Empty if the file was not found.
    pub lines: Vec<ExcerptLine>,
    /// Why these may not be the lines that ran, or not those on disk.
    pub doubt: Option<&'static str>,
    /// The costs are those of `--mine`.
    pub is_mine: bool,
}

pub struct ExcerptLine {
    pub place: Place,
    pub text: String,
    pub cost: Option<Costs>,
    pub advice: Option<AdviceRow>,
}

impl Excerpts {
    /// At most `count` lines, with the figures that `report --by line` gives them.
    pub fn around(&mut self, session: &Session, place: Place, count: u32) -> Excerpt {
        let analysis = session.analysis();
        let mut excerpt = Excerpt {
            place,
            lines: Vec::new(),
            doubt: None,
            is_mine: analysis.paths.is_users(place.file) && hot_lines::can_be_found(analysis),
        };
        let file = self.files.entry(place.file);
        let Some(file) = file.or_insert_with(|| session.sources().get(place.file)) else {
            return excerpt;
        };
        excerpt.doubt = file.doubt;

        let costs = self.costs.entry(excerpt.is_mine);
        let costs = costs.or_insert_with(|| costs_of_lines(analysis, excerpt.is_mine));
        let findings = self.advice.get_or_insert_with(|| advice::rows(session));
        // What follows a line, such as the body of a loop, says more than what precedes it.
        let latest_start = file.last_line().saturating_sub(count) + 1;
        let first = place.line.saturating_sub(count / 3).clamp(1, latest_start);
        for number in first..first + count {
            let Some(text) = file.line(number) else { break };
            let place = Place::new(place.file, number);
            excerpt.lines.push(ExcerptLine {
                place,
                text: text.to_owned(),
                cost: costs.get(&place).cloned(),
                advice: advice::on_line(findings, place).cloned(),
            });
        }
        excerpt
    }
}

fn costs_of_lines(analysis: &Analysis, mine: bool) -> HashMap<Place, Costs> {
    let mut costs: HashMap<Place, Costs> = HashMap::default();
    for group in stable::groups(analysis, Grouping::new(By::Line, mine)) {
        if let Key::Line { place, .. } = group.key {
            *costs.entry(place).or_default() += &group.figures.own;
        }
    }
    costs
}
