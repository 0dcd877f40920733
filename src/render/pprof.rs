//! A gzipped `profile.proto` for pprof, with every recorded event.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use indexmap::{IndexMap, IndexSet};
use prost::Message;

use super::printable;
use crate::analysis::{Analysis, Direction, FunctionId};
use crate::report::flame::{EXPORT_RESOLUTION, exact_share, stacks};

/// The fields of the schema that are written. Strings are indexes into `strings`.
#[derive(Message)]
struct Pprof {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(int64, repeated, tag = "13")]
    comments: Vec<i64>,
    #[prost(int64, tag = "14")]
    default_sample_type: i64,
}

#[derive(Message)]
struct ValueType {
    #[prost(int64, tag = "1")]
    name: i64,
    #[prost(int64, tag = "2")]
    unit: i64,
}

#[derive(Message)]
struct Sample {
    /// Innermost first.
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, repeated, tag = "4")]
    lines: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function: u64,
    #[prost(int64, tag = "2")]
    line: i64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
    #[prost(int64, tag = "4")]
    file: i64,
    #[prost(int64, tag = "5")]
    start_line: i64,
}

pub fn render(analysis: &Analysis) -> io::Result<Vec<u8>> {
    let measures = analysis.profile.events.recorded();
    let mut functions: IndexSet<FunctionId> = IndexSet::new();
    let mut samples: IndexMap<Vec<u64>, Vec<i64>> = IndexMap::new();
    for (event, measure) in measures.iter().enumerate() {
        let stacks = stacks(analysis, measure, Direction::ToCallees, EXPORT_RESOLUTION);
        for (index, frame) in stacks
            .frames
            .iter()
            .enumerate()
            .filter(|(_, frame)| frame.rest > 0)
        {
            let stack = stacks
                .ancestry(index)
                .map(|function| functions.insert_full(function).0 as u64 + 1)
                .collect();
            samples
                .entry(stack)
                .or_insert_with(|| vec![0; measures.len()])[event] += frame.rest;
        }
    }

    let mut strings = IndexSet::from([String::new()]);
    let mut string = |text: &str| strings.insert_full(printable::line(text).into_owned()).0 as i64;
    let mut pprof = Pprof::default();
    for measure in &measures {
        pprof.sample_types.push(ValueType {
            name: string(&measure.name),
            unit: string("count"),
        });
    }
    pprof.default_sample_type = string(&measures[0].name);
    let exactness = exact_share(analysis, &measures[0])
        .map(|share| format!("{share:.1}% of {} has an exact stack", measures[0].name));
    let warnings = analysis
        .profile
        .provenance
        .recording
        .warnings
        .iter()
        .map(|warning| warning.message.clone());
    pprof.comments = exactness
        .into_iter()
        .chain(warnings)
        .map(|comment| string(&comment))
        .collect();
    for (id, &function) in (1..).zip(&functions) {
        let place = analysis.place(function);
        let (name, file) = (
            string(analysis.functions.name(function)),
            string(analysis.paths.known(place.file).unwrap_or("")),
        );
        pprof.functions.push(Function {
            id,
            name,
            file,
            start_line: place.line.into(),
        });
        pprof.locations.push(Location {
            id,
            lines: vec![Line {
                function: id,
                line: place.line.into(),
            }],
        });
    }
    pprof.samples = samples
        .into_iter()
        .map(|(locations, values)| Sample { locations, values })
        .collect();
    pprof.strings = strings.into_iter().collect();

    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&pprof.encode_to_vec())?;
    gzip.finish()
}
