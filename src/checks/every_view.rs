//! Renders every view of a profile, for the tests and the fuzzer.
//!
//! It panics if a view fails, unless the profile lacks what that view needs.

use crate::analysis::FunctionId;
use crate::analysis::breakdown::CodeRegion;
use crate::analysis::groups::{By, Grouping};
use crate::layout::Layout;
use crate::layout::page::PageData;
use crate::parse::parse;
use crate::profile::Detail;
use crate::query::advice::{self, AdviseOptions};
use crate::query::callers::{self, CallersOptions};
use crate::query::compare::diff::{self, DiffOptions};
use crate::query::cycles::{self, CyclesOptions};
use crate::query::explain::{self, ExplainOptions};
use crate::query::pictures::call_graph::{self, CallGraphOptions};
use crate::query::pictures::flame::{self, FlameOptions};
use crate::query::pictures::page::{self, PageOptions};
use crate::query::pictures::{Fineness, samples};
use crate::query::source::annotate::{self, AnnotateOptions};
use crate::query::top::{self, TopOptions};
use crate::query::tree::{self, TreeOptions, TreeStart};
use crate::query::{Answer, QueryError, function};
use crate::render::{self, Format, Style};
use crate::session::{Session, SourceOptions};

const GROUPS: [By; 9] = [
    By::Function,
    By::Line,
    By::File,
    By::Type,
    By::Module,
    By::Crate,
    By::Object,
    By::Thread,
    By::Cycle,
];

/// Passes each rendering of `bytes` to `check`, with the views of at most `functions` functions.
pub fn render_all(bytes: &[u8], functions: usize, check: &mut dyn FnMut(&str)) {
    let Ok(profile) = parse("input", bytes, Detail::Branches) else {
        return;
    };
    // Nothing is read from the paths that a fuzzer makes up.
    let no_sources = SourceOptions {
        confine_to: Some(Vec::new()),
        ..SourceOptions::default()
    };
    let session = Session::new(profile).with_sources(no_sources);

    let mut views = Views {
        session: &session,
        check,
    };
    views.tables();
    views.whole_run();
    for function in session.analysis().functions.ids().take(functions) {
        views.one_function(function);
    }
    views.pictures();
    views.exports();
}

struct Views<'a> {
    session: &'a Session,
    check: &'a mut dyn FnMut(&str),
}

impl Views<'_> {
    fn each_format(&mut self, answer: Result<Answer<impl Layout>, QueryError>) {
        let answer = match answer {
            Err(QueryError::NoCalls(_) | QueryError::FalseCalls(_))
                if !self.session.profile().has_calls() =>
            {
                return;
            }
            Err(QueryError::NoCallCounts(_))
                if !self.session.profile().capabilities().counts_calls =>
            {
                return;
            }
            answer => answer.expect("the view applies to this profile"),
        };
        for format in [Format::Text, Format::Json, Format::Csv, Format::Markdown] {
            let style = Style {
                format,
                color: false,
                width: Some(60),
            };
            (self.check)(&render::render(&answer, style));
        }
    }

    /// Each kind of group comes with and without `--mine`, and with and without `--inclusive`.
    fn tables(&mut self) {
        for (index, by) in GROUPS.into_iter().enumerate() {
            for mine in [false, true] {
                let inclusive = mine == index.is_multiple_of(2);
                let mut options = TopOptions {
                    grouping: Grouping {
                        by,
                        mine,
                        inclusive,
                    },
                    with_source: by == By::Function,
                    ..TopOptions::default()
                };
                if mine {
                    let last = self.session.profile().events.recorded().pop();
                    options.events.sort = last.map(|event| event.name);
                }
                self.each_format(top::query(self.session, &options));
            }
        }
    }

    fn whole_run(&mut self) {
        let session = self.session;
        for invert in [false, true] {
            let options = TreeOptions {
                invert,
                ..TreeOptions::default()
            };
            self.each_format(tree::query(session, &options));
        }
        self.each_format(Ok(advice::query(session, &AdviseOptions::default())));
        self.each_format(cycles::query(session, &CyclesOptions::default()));
        for baseline in [None, Some(session)] {
            let options = AnnotateOptions::default();
            self.each_format(annotate::query(session, baseline, &options));
        }
        let event = session.profile().events.column(0);
        if let Ok(line) = explain::subject::hottest_line(session.analysis(), &event) {
            self.each_format(explain::query(session, line, &ExplainOptions::default()));
        }
        for by in [By::Function, By::Line] {
            let mut options = DiffOptions::default();
            options.grouping.by = by;
            self.each_format(diff::query(session, session, &options));
        }
    }

    fn one_function(&mut self, function: FunctionId) {
        let session = self.session;
        let mut options = CallersOptions::default();
        self.each_format(function::query(session, function, &options));
        options.grouping.by = By::Line;
        options.grouping.mine = true;
        self.each_format(callers::query(session, vec![function], &options));

        let subject = CodeRegion::Function(function);
        self.each_format(explain::query(session, subject, &ExplainOptions::default()));

        let from_here = TreeOptions {
            start: TreeStart::Function(function),
            ..TreeOptions::default()
        };
        self.each_format(tree::query(session, &from_here));
    }

    fn pictures(&mut self) {
        match flame::query(self.session, None, &FlameOptions::default()) {
            Err(QueryError::NothingToDraw) => {}
            flame => {
                let flame = flame.expect("there are stacks");
                (self.check)(&render::folded::render(&flame.data));
                (self.check)(&render::flamegraph::render(&flame).expect("stacks can be drawn"));
            }
        }

        for mine in [false, true] {
            let options = CallGraphOptions {
                mine,
                ..CallGraphOptions::default()
            };
            let graph = call_graph::query(self.session, &options);
            (self.check)(&render::dot::render(&graph.expect("there is a call graph")));
        }

        let options = PageOptions::default();
        let page = page::query(self.session, None, &options).expect("there is a page");
        (self.check)(&render::html::render(&PageData::new(&page)).expect("a page can be written"));
    }

    fn exports(&self) {
        render::pprof::render(&samples::query(self.session, Fineness::SAMPLES))
            .expect("samples can be written");

        let profile = self.session.profile();
        let export = render::callgrind::render(profile);
        let again =
            parse("export", export.as_bytes(), Detail::Lines).expect("an export reads back");
        assert_eq!(again.totals, profile.totals, "an export keeps the totals");
    }
}
