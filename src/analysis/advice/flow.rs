//! Follows a cost or a count from where it arises up to the user's lines.
//!
//! A flow can be narrowed to what passes through some functions, or to what avoids them. So
//! `calls(FREE).under(GROWTH)` counts, for each line, the blocks that were freed to grow something.

use foldhash::HashMap;

use super::marks::{Marks, Spot, Spots};
use crate::analysis::calls::propagation::{Propagation, Weights};
use crate::analysis::{Analysis, Edge, Figure, Place};
use crate::profile::{FileId, Id, NodeId};

/// What all the flows of one profile share.
pub struct Graph<'a> {
    pub analysis: &'a Analysis,
    pub spots: Spots,
    propagation: Propagation,
    by_cost: Weights,
    by_calls: Weights,
}

#[derive(Clone, Copy)]
enum Point {
    Site(usize),
    Edge(usize),
}

pub struct Flow<'a> {
    graph: &'a Graph<'a>,
    weights: &'a Weights,
    /// What reaches a call with one of these marks goes no further.
    stops: Marks,
    starts: Vec<(Point, Figure)>,
    /// What passes through each call on its way up.
    rising: Vec<(Point, Figure)>,
    by_line: HashMap<Place, Figure>,
}

impl<'a> Graph<'a> {
    /// Where callers must share a cost, they do so by the event in this column.
    pub fn new(analysis: &'a Analysis, column: usize) -> Self {
        let spots = Spots::new(analysis);
        let mut lines = indexmap::IndexSet::new();
        let buckets = spots
            .of_edge
            .iter()
            .map(|spot| Some(lines.insert_full(spot.place()?).0));
        let propagation = Propagation::new(analysis, &Vec::from_iter(buckets));
        Self {
            analysis,
            spots,
            by_cost: propagation.weigh_by_event(analysis, column),
            by_calls: propagation.weigh_by_calls(analysis),
            propagation,
        }
    }

    /// `cost_at` gives the self cost of a site.
    pub fn cost(&self, cost_at: impl Fn(usize) -> i64) -> Flow<'_> {
        let sites = 0..self.spots.of_site.len();
        let starts = sites.map(|site| (Point::Site(site), Figure::exact(cost_at(site))));
        self.flow(&self.by_cost, Marks::empty(), starts)
    }

    /// Counts the calls of functions with one of these marks, but not their calls of one another.
    pub fn calls(&self, marks: Marks) -> Flow<'_> {
        let mut starts = Vec::new();
        for (index, edge) in self.analysis.edges().iter().enumerate() {
            if self.spots.of_function[edge.callee].intersects(marks) {
                starts.push((Point::Edge(index), Figure::exact(edge.count)));
            }
        }
        self.flow(&self.by_calls, marks, starts.into_iter())
    }

    fn flow(
        &'a self,
        weights: &'a Weights,
        stops: Marks,
        starts: impl Iterator<Item = (Point, Figure)>,
    ) -> Flow<'a> {
        let starts: Vec<_> = starts.filter(|(_, figure)| figure.value > 0).collect();
        let mut rising = Vec::new();
        if !starts.is_empty() {
            let in_libraries = starts
                .iter()
                .filter(|(point, _)| self.spot(*point).line.is_none());
            let amounts = in_libraries.map(|&(point, figure)| (self.node(point), figure));
            self.propagation
                .propagate_while(weights, amounts, |link, figure| {
                    let goes_on = !self.spots.of_edge[link.edge].marks.intersects(stops);
                    if goes_on && figure.value > 0 {
                        rising.push((Point::Edge(link.edge), figure));
                    }
                    goes_on
                });
        }
        let mut by_line: HashMap<Place, Figure> = HashMap::default();
        for &(point, figure) in starts.iter().chain(&rising) {
            if let Some(place) = self.spot(point).place() {
                *by_line.entry(place).or_default() += figure;
            }
        }
        Flow {
            graph: self,
            weights,
            stops,
            starts,
            rising,
            by_line,
        }
    }

    fn spot(&self, point: Point) -> &Spot {
        match point {
            Point::Site(site) => &self.spots.of_site[site],
            Point::Edge(edge) => &self.spots.of_edge[edge],
        }
    }

    fn node(&self, point: Point) -> NodeId {
        match point {
            Point::Site(site) => self.analysis.profile.sites[site].node,
            Point::Edge(edge) => self.analysis.edges()[edge].from,
        }
    }
}

impl<'a> Flow<'a> {
    /// The part that arises in or below a function with one of these marks. The outermost such
    /// function stands for all that is below it, so narrow by inner functions first.
    pub fn under(&self, marks: Marks) -> Self {
        let is_marked =
            |(point, _): &(Point, Figure)| self.graph.spot(*point).marks.intersects(marks);
        self.graph.flow(
            self.weights,
            self.stops | marks,
            self.amounts().filter(is_marked),
        )
    }

    pub fn outside(&self, marks: Marks) -> Self {
        let is_unmarked =
            |(point, _): &(Point, Figure)| !self.graph.spot(*point).marks.intersects(marks);
        let starts = self.starts.iter().copied().filter(is_unmarked);
        self.graph.flow(self.weights, self.stops | marks, starts)
    }

    pub fn on(&self, line: Place) -> Figure {
        self.by_line.get(&line).copied().unwrap_or_default()
    }

    pub fn lines(&self) -> impl Iterator<Item = (Place, Figure)> {
        self.by_line.iter().map(|(&place, &figure)| (place, figure))
    }

    /// Each call that some of the flow passes through, with its site's spot and the amount.
    pub fn calls(&self) -> impl Iterator<Item = (&Edge, &Spot, i64)> {
        self.amounts().filter_map(|(point, figure)| {
            let Point::Edge(index) = point else {
                return None;
            };
            let edge = &self.graph.analysis.edges()[index];
            Some((
                edge,
                &self.graph.spots.of_site[edge.site.index()],
                figure.value,
            ))
        })
    }

    /// A file of the first dependency on the way that most of a line's amount takes.
    pub fn dependency_below(&self, line: Place) -> Option<FileId> {
        let graph = self.graph;
        let mut callee = None;
        let mut seen = Vec::new();
        loop {
            let is_next = |point: Point| match (callee, graph.spot(point).place()) {
                (None, place) => place == Some(line),
                (Some(node), place) => place.is_none() && graph.node(point) == node,
            };
            let next = self
                .amounts()
                .enumerate()
                .filter(|(_, (point, _))| is_next(*point));
            let (index, (point, _)) = next.max_by_key(|(_, (_, figure))| figure.value)?;
            let spot = graph.spot(point);
            let is_start = index < self.starts.len();
            if spot.dependency.is_some()
                || spot.is_users_choice()
                || is_start
                || seen.contains(&index)
            {
                return spot.dependency;
            }
            seen.push(index);
            if let Point::Edge(edge) = point {
                callee = Some(graph.analysis.edges()[edge].to);
            }
        }
    }

    fn amounts(&self) -> impl Iterator<Item = (Point, Figure)> {
        self.starts.iter().chain(&self.rising).copied()
    }
}
