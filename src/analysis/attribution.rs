//! Finds the user's own code behind each site, and charges it with the cost that it caused.

use ndarray::Array2;

use super::ascent::{Ascent, Load};
use super::groups::By;
use super::{Analysis, FunctionId, Place};
use crate::profile::{FileId, Frame, Id, Site, scatter_add};
use crate::source::symbol::is_allocator_shim;

/// A line of a function, which may have been inlined into `host`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code<'a> {
    pub name: &'a str,
    pub place: Place,
    pub host: FunctionId,
    /// Where an inlined function is declared. `None` for the host itself.
    pub inlined_from: Option<Place>,
}

/// Looks up the code behind sites, either as valgrind saw it or as the user wrote it.
pub struct Viewpoint<'a> {
    analysis: &'a Analysis<'a>,
    /// By function: the file of each that is the user's. `None` takes valgrind's view.
    users_files: Option<Vec<Option<FileId>>>,
    /// A line of the user's counts even where no function of theirs is known to hold it.
    takes_stray_lines: bool,
}

impl<'a> Viewpoint<'a> {
    pub fn new(analysis: &'a Analysis<'a>, mine: bool) -> Self {
        let file = |function| {
            analysis
                .is_users(function)
                .then(|| analysis.place(function).file)
        };
        Self {
            analysis,
            users_files: mine.then(|| analysis.functions.ids().map(file).collect()),
            takes_stray_lines: true,
        }
    }

    /// For rows that are named after functions. Without frames, a closure inlined into std's
    /// `sort` has no name of its own, and is better charged to the function that called `sort`.
    pub fn by(analysis: &'a Analysis<'a>, mine: bool, by: By) -> Self {
        let takes_stray_lines = matches!(by, By::Line | By::File) || !analysis.profile.has_calls();
        Self {
            takes_stray_lines,
            ..Self::new(analysis, mine)
        }
    }

    /// `None` where the user's code is wanted and has no part in the site.
    pub fn code(&self, site: &Site) -> Option<Code<'a>> {
        self.stack(site).next()
    }

    /// The code of a site, and then the user's lines that it was inlined at, innermost first.
    pub fn stack(&self, site: &Site) -> impl Iterator<Item = Code<'a>> {
        let Analysis {
            profile,
            functions,
            paths,
            ..
        } = self.analysis;
        let host = functions.of_node[site.node];
        let plain = Code {
            name: functions.name(host),
            place: Place {
                file: site.file,
                line: site.line,
            },
            host,
            inlined_from: None,
        };
        let is_users = |frame: &&Frame| {
            let declaration = &profile.inlining.declarations[frame.function];
            // The compiler gives some of std's code the crate's own file, and line 0.
            paths.is_users(frame.file)
                && (frame.line > 0 || paths.is_users(declaration.file))
                && !is_allocator_shim(&declaration.name)
        };
        let frames = profile
            .inlining
            .stack(site.frame.filter(|_| self.users_files.is_some()));
        let framed = frames.filter(is_users).map(move |frame| {
            let declaration = &profile.inlining.declarations[frame.function];
            let place = Place {
                file: frame.file,
                line: frame.line,
            };
            let inlined_from = Some(Place {
                file: declaration.file,
                line: declaration.line,
            });
            if frame.outer.is_some() {
                Code {
                    name: &declaration.name,
                    place,
                    host,
                    inlined_from,
                }
            } else {
                Code { place, ..plain }
            }
        });
        let unframed = match &self.users_files {
            _ if framed.clone().next().is_some() => None,
            Some(files) if !paths.is_users(site.file) => files[host].map(|file| Code {
                place: Place { file, line: 0 },
                ..plain
            }),
            Some(files)
                if files[host].is_none()
                    && (!self.takes_stray_lines
                        || site.line == 0
                        || is_allocator_shim(plain.name)) =>
            {
                None
            }
            _ => Some(plain),
        };
        framed.chain(unframed)
    }
}

/// Costs by group, with one more row for what no group caused.
pub struct Charged {
    pub costs: Array2<i64>,
    pub estimated: Vec<bool>,
}

/// Gives each group the cost of its sites, and of the sites in no group that its calls lead to.
pub fn charge(analysis: &Analysis, group_of_site: &[Option<usize>], groups: usize) -> Charged {
    let profile = analysis.profile;
    let mut costs = scatter_add(
        &profile.site_costs,
        groups + 1,
        group_of_site.iter().copied(),
    );
    let mut estimated = vec![false; groups + 1];
    let ascent = Ascent::new(
        analysis,
        analysis
            .edges
            .iter()
            .map(|edge| group_of_site[edge.site.index()])
            .collect(),
    );
    for (event, mut column) in costs.columns_mut().into_iter().enumerate() {
        let site_costs = profile.site_costs.column(event);
        let sites = profile.sites.iter().zip(site_costs).zip(group_of_site);
        let loose = sites.filter(|(_, group)| group.is_none());
        let loads = loose.map(|((site, &amount), _)| {
            (
                site.node.index(),
                Load {
                    amount,
                    estimated: false,
                },
            )
        });
        let weights = ascent.by_cost(site_costs, profile.call_costs.column(event));
        for (group, load) in ascent
            .collect(&weights, loads, groups)
            .into_iter()
            .enumerate()
        {
            column[group] += load.amount;
            estimated[group] |= load.estimated;
        }
    }
    Charged { costs, estimated }
}
