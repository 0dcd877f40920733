//! Renders every view of a profile, for the tests and the fuzzer.

use crate::analysis::groups::By;
use crate::analysis::pattern::Selector;
use crate::analysis::{Analysis, FunctionId};
use crate::parse::parse;
use crate::profile::{Detail, Profile};
use crate::render::{self, Format, Style};
use crate::report::shape::Shape;
use crate::report::{self, Body, Report, ReportError};
use crate::source::finder::{Search, Sources};

/// Passes each rendering of `bytes` to `check`, with views of at most `functions` functions.
pub fn render_all(bytes: &[u8], functions: usize, check: &mut dyn FnMut(&str)) {
    let Ok(profile) = parse("input", bytes, Detail::Branches) else {
        return;
    };
    let analysis = Analysis::new(&profile, None);
    // Nothing is read from the paths that a fuzzer makes up.
    let sources = Sources::new(
        &profile,
        Search {
            confine_to: Some(Vec::new()),
            ..Search::default()
        },
    );
    whole_run(&analysis, &sources, check);
    analysis
        .functions
        .ids()
        .take(functions)
        .for_each(|function| one_function(&analysis, function, check));
    pictures(&profile, &analysis, &sources, check);
}

fn each_format<B: Body>(report: Result<Report<B>, ReportError>, check: &mut dyn FnMut(&str)) {
    let Ok(report) = report else { return };
    for format in [Format::Text, Format::Json, Format::Csv, Format::Markdown] {
        check(&render::render(
            &report,
            Style {
                format,
                color: false,
                width: Some(60),
            },
        ));
    }
}

fn whole_run(analysis: &Analysis, sources: &Sources, check: &mut dyn FnMut(&str)) {
    use By::{Crate, Cycle, File, Function, Line, Module, Object, Thread, Type};
    let last_event = analysis.profile.events.names.last().cloned();
    for (at, by) in [
        Function, Line, File, Type, Module, Crate, Object, Thread, Cycle,
    ]
    .into_iter()
    .enumerate()
    {
        for (mine, inclusive) in [(false, at % 2 == 1), (true, at % 2 == 0)] {
            let shape = Shape {
                by: Some(by),
                mine,
                inclusive,
                sort: last_event.clone().filter(|_| mine),
                ..Shape::default()
            };
            let options = report::flat::FlatOptions {
                within: None,
                source: by == Function,
            };
            each_format(
                report::flat::report(analysis, sources, &shape, &options),
                check,
            );
        }
    }
    let shape = Shape::default();
    for invert in [false, true] {
        each_format(
            report::tree::report(
                analysis,
                &shape,
                &report::tree::TreeOptions {
                    invert,
                    ..Default::default()
                },
            ),
            check,
        );
    }
    each_format(report::cycles::report(analysis, &shape), check);
    each_format(
        report::annotate::report(analysis, sources, &shape, &Default::default()),
        check,
    );
    each_format(report::diff::report(analysis, analysis, &shape, &[]), check);
}

fn one_function(analysis: &Analysis, function: FunctionId, check: &mut dyn FnMut(&str)) {
    let selector = Selector {
        pattern: analysis.functions.name(function).to_owned(),
        object: analysis
            .object_name(analysis.functions.get(function).object)
            .map(str::to_owned),
        file: analysis
            .paths
            .known(analysis.place(function).file)
            .map(str::to_owned),
    };
    let shape = Shape::default();
    each_format(report::function::report(analysis, &shape, &selector), check);
    each_format(
        report::callers::report(
            analysis,
            &Shape {
                mine: true,
                by: Some(By::Line),
                ..Shape::default()
            },
            &selector,
            None,
        ),
        check,
    );
    let from = report::tree::TreeOptions {
        from: Some(selector),
        ..Default::default()
    };
    each_format(report::tree::report(analysis, &shape, &from), check);
}

fn pictures(
    profile: &Profile,
    analysis: &Analysis,
    sources: &Sources,
    check: &mut dyn FnMut(&str),
) {
    let shape = Shape::default();
    if let Ok(flame) = report::flame::report(
        analysis,
        None,
        &shape,
        false,
        report::flame::PICTURE_RESOLUTION,
    ) {
        check(&render::folded::render(&flame));
        render::flamegraph::render(&flame)
            .iter()
            .for_each(|svg| check(svg));
    }
    render::dot::render(analysis, &shape)
        .iter()
        .for_each(|dot| check(dot));
    let page = report::page::report(analysis, Some(sources), None, &shape);
    page.iter()
        .flat_map(render::html::render)
        .for_each(|html| check(&html));
    drop(render::pprof::render(analysis));
    let export = render::callgrind::render(profile);
    let again = parse("export", export.as_bytes(), Detail::Lines)
        .map(|again| again.totals)
        .map_err(|error| error.to_string());
    assert_eq!(
        again,
        Ok(profile.totals.clone()),
        "an export reads back to the same totals"
    );
}
