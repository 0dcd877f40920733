//! Sums cost by function, line, file, type, module, crate, object, thread or cycle.

use std::borrow::Cow;

use foldhash::HashMap;
use ndarray::{Array2, Axis, Slice};

use super::attribution::{Charged, Code, Viewpoint, charge};
use super::{Analysis, FunctionId, Place, cycles, reentry};
use crate::profile::{FileId, Id, ObjectId, Site, UNKNOWN, scatter_add};

/// The row of `--mine` that holds what none of the user's code caused.
pub const NOT_MINE: &str = "(not caused by your code)";

/// What one row of a report stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum By {
    /// A function, with all that was inlined into it.
    #[default]
    Function,
    /// A source line.
    Line,
    /// A source file.
    File,
    /// A Rust type and its methods.
    Type,
    /// A Rust module.
    Module,
    /// A Rust crate.
    Crate,
    /// An executable or shared library.
    Object,
    /// A thread, in a run with `--separate-threads`.
    Thread,
    /// A function, or all the members of a cycle.
    Cycle,
}

impl By {
    /// The head of the column that names the rows.
    pub(crate) fn title(self) -> String {
        let (initial, rest) = self.noun().split_at(1);
        initial.to_uppercase() + rest
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Function | Self::Cycle => "function",
            Self::Line => "line",
            Self::File => "file",
            Self::Type => "type",
            Self::Module => "module",
            Self::Crate => "crate",
            Self::Object => "object",
            Self::Thread => "thread",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label<'a> {
    /// For a line, its function.
    pub name: Cow<'a, str>,
    /// `None` where it is that of `function`, or where the group has none.
    pub place: Option<Place>,
    pub object: ObjectId,
    pub function: Option<FunctionId>,
}

impl<'a> Label<'a> {
    pub fn named(name: impl Into<Cow<'a, str>>) -> Self {
        Self {
            name: name.into(),
            place: None,
            object: ObjectId::UNKNOWN,
            function: None,
        }
    }

    pub fn of_function(analysis: &'a Analysis, id: FunctionId) -> Self {
        let function = analysis.functions.get(id);
        Self {
            object: function.object,
            function: Some(id),
            ..Self::named(function.name.as_ref())
        }
    }

    pub fn place(&self, analysis: &Analysis) -> Option<Place> {
        self.place
            .or_else(|| self.function.map(|function| analysis.place(function)))
    }
}

/// Gives groups their numbers as sites are put into them.
pub struct Grouper<'a> {
    analysis: &'a Analysis<'a>,
    by: By,
    labels: Vec<Label<'a>>,
    /// By name, object and function. Places are found in `by_place`.
    named: HashMap<(Cow<'a, str>, ObjectId, Option<FunctionId>), usize>,
    /// Parsing a name is too slow to repeat for each site.
    by_name: HashMap<(FunctionId, Option<&'a str>), usize>,
    /// With the shortest name seen there: a function's, and not that of a closure in it.
    by_place: HashMap<Place, (usize, &'a str)>,
    without_line: HashMap<(&'a str, FileId), usize>,
    /// A function that is both inlined and called is one group.
    namesakes: HashMap<(&'a str, ObjectId), FunctionId>,
    cycle_names: HashMap<usize, String>,
}

impl<'a> Grouper<'a> {
    pub fn new(analysis: &'a Analysis<'a>, by: By) -> Self {
        let functions = &analysis.functions;
        let with_inlining = functions
            .ids()
            .filter(|_| !analysis.profile.inlining.frames.is_empty());
        Self {
            analysis,
            by,
            labels: Vec::new(),
            named: HashMap::default(),
            by_name: HashMap::default(),
            by_place: HashMap::default(),
            without_line: HashMap::default(),
            namesakes: with_inlining
                .map(|id| ((functions.name(id), functions.get(id).object), id))
                .collect(),
            cycle_names: if by == By::Cycle {
                cycles::names(analysis)
            } else {
                HashMap::default()
            },
        }
    }

    pub fn group(&mut self, site: &Site, code: Code<'a>) -> usize {
        let place = match self.by {
            By::Thread => {
                return self.intern(Label::named(format!("thread {}", site.thread.max(1))));
            }
            By::File => Place {
                line: 0,
                ..code.place
            },
            // Cost without a line is better told apart by function than summed by file.
            By::Line if code.place.line == 0 => {
                let label = self.label(code);
                return *self
                    .without_line
                    .entry((code.name, code.place.file))
                    .or_insert_with(|| {
                        self.labels.push(label);
                        self.labels.len() - 1
                    });
            }
            By::Line => code.place,
            _ => {
                let key = (code.host, code.inlined_from.map(|_| code.name));
                return self.by_name.get(&key).copied().unwrap_or_else(|| {
                    let group = self.intern(self.label(code));
                    *self.by_name.entry(key).or_insert(group)
                });
            }
        };
        if let Some((group, name)) = self.by_place.get_mut(&place) {
            *name = std::cmp::min_by_key(*name, code.name, |name| (name.len(), *name));
            return *group;
        }
        let group = self.labels.len();
        self.labels.push(self.label(Code { place, ..code }));
        self.by_place.insert(place, (group, code.name));
        group
    }

    /// Sibling closures share a name and so a group, which has the place of the first.
    fn intern(&mut self, label: Label<'a>) -> usize {
        *self
            .named
            .entry((label.name.clone(), label.object, label.function))
            .or_insert_with(|| {
                self.labels.push(label);
                self.labels.len() - 1
            })
    }

    /// The label of each group.
    pub fn finish(self) -> Vec<Label<'a>> {
        let mut labels = self.labels;
        for (group, name) in self.by_place.into_values().filter(|_| self.by == By::Line) {
            labels[group].name = name.into();
        }
        labels
    }

    fn label(&self, code: Code<'a>) -> Label<'a> {
        let analysis = self.analysis;
        let object = analysis.functions.get(code.host).object;
        let by_object = || Label {
            object,
            ..Label::named(analysis.object_name(object).unwrap_or(UNKNOWN))
        };
        let path = || analysis.rust_path(code.name);
        let cycle = self.cycle_names.get(&analysis.costs.cycles.of[code.host]);
        match (self.by, code.inlined_from) {
            (By::Line, _) => Label {
                place: Some(code.place),
                object,
                ..Label::named(code.name)
            },
            (By::File, _) => Label {
                place: Some(code.place),
                ..Label::named(analysis.paths.short(code.place.file))
            },
            (By::Object | By::Thread, _) => by_object(),
            (By::Crate, _) => path().map_or_else(by_object, |path| Label::named(path.krate())),
            (By::Module, _) => path().map_or_else(by_object, |path| Label::named(path.module())),
            (By::Type, _) => path().map_or_else(by_object, |path| {
                Label::named(
                    path.owner
                        .clone()
                        .unwrap_or_else(|| format!("{} (free functions)", path.module())),
                )
            }),
            (By::Cycle, _) if let Some(name) = cycle => Label::named(name.clone()),
            (By::Function | By::Cycle, None) => Label::of_function(analysis, code.host),
            (By::Function | By::Cycle, place) => match self.namesakes.get(&(code.name, object)) {
                Some(&function) => Label::of_function(analysis, function),
                None => Label {
                    place,
                    object,
                    ..Label::named(code.name)
                },
            },
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Grouping {
    pub by: By,
    pub mine: bool,
    /// Inclusive cost is wanted even where it takes extra work.
    pub inclusive: bool,
}

/// One row a group. The self costs sum to the total.
pub struct Groups<'a> {
    pub labels: Vec<Label<'a>>,
    pub own: Cow<'a, Array2<i64>>,
    pub own_estimated: Vec<bool>,
    pub inclusive: Option<Cow<'a, Array2<i64>>>,
    pub inclusive_estimated: Vec<bool>,
    pub calls: Vec<Option<i64>>,
}

impl<'a> Groups<'a> {
    pub fn new(analysis: &'a Analysis<'a>, grouping: Grouping) -> Self {
        match grouping {
            Grouping {
                by: By::Function,
                mine: false,
                ..
            } => Self::functions(analysis),
            _ => Self::of_sites(analysis, grouping, |_| true),
        }
    }

    fn functions(analysis: &'a Analysis<'a>) -> Self {
        let (costs, has_calls) = (&analysis.costs, analysis.profile.has_calls());
        Self {
            labels: analysis
                .functions
                .ids()
                .map(|id| Label::of_function(analysis, id))
                .collect(),
            own: Cow::Borrowed(&costs.own),
            own_estimated: vec![false; costs.calls.len()],
            inclusive: has_calls.then_some(Cow::Borrowed(&costs.inclusive)),
            inclusive_estimated: costs.estimated.clone(),
            calls: costs
                .calls
                .iter()
                .map(|&calls| has_calls.then_some(calls))
                .collect(),
        }
    }

    /// The functions of the groups that `is_wanted` picks, each with its cost in those groups.
    pub fn within(
        analysis: &'a Analysis<'a>,
        grouping: Grouping,
        is_wanted: impl Fn(&Label) -> bool,
    ) -> Self {
        let (viewpoint, mut grouper) = (
            Viewpoint::by(analysis, grouping.mine, grouping.by),
            Grouper::new(analysis, grouping.by),
        );
        let sites = analysis.profile.sites.iter();
        let groups: Vec<Option<usize>> = sites
            .map(|site| Some(grouper.group(site, viewpoint.code(site)?)))
            .collect();
        let wanted: Vec<bool> = grouper.finish().iter().map(is_wanted).collect();
        let functions = Grouping {
            by: By::Function,
            ..grouping
        };
        Self::of_sites(analysis, functions, |site| {
            groups[site].is_some_and(|group| wanted[group])
        })
    }

    fn of_sites(
        analysis: &'a Analysis<'a>,
        grouping: Grouping,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Self {
        let profile = analysis.profile;
        let (viewpoint, mut grouper) = (
            Viewpoint::by(analysis, grouping.mine, grouping.by),
            Grouper::new(analysis, grouping.by),
        );
        let mut is_partial = false;
        let mut group_of_site: Vec<Option<usize>> = Vec::with_capacity(profile.sites.len());
        let mut enclosing: Vec<(usize, usize)> = Vec::new();
        for (index, site) in profile.sites.iter().enumerate() {
            is_partial |= !is_wanted(index);
            let code = viewpoint.code(site);
            // An unwanted site still catches the cost that it causes, in a row that is dropped.
            group_of_site.push(code.map(|code| {
                if is_wanted(index) {
                    1 + grouper.group(site, code)
                } else {
                    0
                }
            }));
            if grouping.inclusive && is_wanted(index) {
                enclosing.extend(
                    viewpoint
                        .stack(site)
                        .map(|code| (index, grouper.group(site, code))),
                );
            }
        }
        let mut labels: Vec<Label> = grouper.finish();
        let Charged {
            mut costs,
            mut estimated,
        } = if grouping.mine {
            charge(analysis, &group_of_site, 1 + labels.len())
        } else {
            let costs = scatter_add(&profile.site_costs, labels.len() + 2, group_of_site);
            Charged {
                costs,
                estimated: vec![false; labels.len() + 2],
            }
        };
        if !is_partial && costs.row(labels.len() + 1).iter().any(|&cost| cost != 0) {
            labels.push(Label::named(NOT_MINE));
        }
        costs.slice_axis_inplace(Axis(0), Slice::from(1..=labels.len()));
        let own_estimated: Vec<bool> = estimated.drain(1..=labels.len()).collect();

        let with_inclusive = grouping.inclusive && profile.has_calls();
        let inclusive =
            with_inclusive.then(|| reentry::inclusive(analysis, enclosing, &costs, &own_estimated));
        let (inclusive, inclusive_estimated) = inclusive
            .map_or((None, vec![false; labels.len()]), |inclusive| {
                (Some(Cow::Owned(inclusive.costs)), inclusive.estimated)
            });
        let calls = |label: &Label| {
            label
                .function
                .filter(|_| profile.has_calls())
                .map(|id| analysis.costs.calls[id.index()])
        };
        let calls = labels.iter().map(calls).collect();
        Self {
            labels,
            own: Cow::Owned(costs),
            own_estimated,
            inclusive,
            inclusive_estimated,
            calls,
        }
    }

    /// The costs that rank the rows, and which of them are estimates.
    pub fn ranked(&self, inclusive: bool) -> (&Array2<i64>, &[bool]) {
        match &self.inclusive {
            Some(costs) if inclusive => (costs, &self.inclusive_estimated),
            _ => (&self.own, &self.own_estimated),
        }
    }
}
