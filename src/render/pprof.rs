//! A gzipped `profile.proto` for pprof, with every recorded event.

use std::io::{self, Write};
use std::ops::Range;

use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use prost::Message;

use super::printable;
use crate::notation::Unit;
use crate::query::Answer;
use crate::query::pictures::samples::Samples;

/// One core compresses a batch while another encodes the next.
const SAMPLES_IN_BATCH: usize = 8192;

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
    functions: Vec<PprofFunction>,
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
struct PprofFunction {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
    #[prost(int64, tag = "4")]
    file: i64,
    #[prost(int64, tag = "5")]
    start_line: i64,
}

/// Messages that follow each other read as one, so the samples can be written a batch at a time.
pub fn render(answer: &Answer<Samples>) -> io::Result<Vec<u8>> {
    let samples = &answer.data;
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    let mut encoded = header(answer).encode_to_vec();
    for start in (0..samples.len()).step_by(SAMPLES_IN_BATCH) {
        let batch = start..samples.len().min(start + SAMPLES_IN_BATCH);
        let (written, next) = rayon::join(|| gzip.write_all(&encoded), || encode(samples, batch));
        written?;
        encoded = next;
    }
    gzip.write_all(&encoded)?;
    gzip.finish()
}

fn encode(samples: &Samples, batch: Range<usize>) -> Vec<u8> {
    let mut pprof = Pprof::default();
    let mut stack = Vec::new();
    for sample in batch {
        stack.clear();
        stack.extend(samples.stack(sample).map(id_of));
        pprof.samples.push(Sample {
            locations: stack.clone(),
            values: samples.costs(sample).to_vec(),
        });
    }
    pprof.encode_to_vec()
}

/// Everything but the samples.
fn header(answer: &Answer<Samples>) -> Pprof {
    // The format wants the empty string first.
    let mut strings: IndexSet<_, RandomState> = IndexSet::from_iter([String::new()]);
    let mut string = |text: &str| strings.insert_full(printable::line(text).into_owned()).0 as i64;
    let mut pprof = Pprof::default();

    let events = answer.data.analysis.profile.events.recorded();
    for event in &events {
        pprof.sample_types.push(ValueType {
            name: string(&event.name),
            unit: string(match event.unit {
                Unit::Count => "count",
                Unit::Bytes => "bytes",
            }),
        });
    }
    pprof.default_sample_type = string(&events[0].name);

    if let Some(share) = answer.data.exact_share {
        let comment = format!("{share:.1}% of {} has an exact stack", events[0].name);
        pprof.comments.push(string(&comment));
    }
    for warning in &answer.warnings {
        pprof.comments.push(string(warning));
    }
    add_locations(&mut pprof, &answer.data, string);
    pprof.strings = strings.into_iter().collect();
    pprof
}

/// `string` gives a text's index in the table of strings.
fn add_locations(pprof: &mut Pprof, samples: &Samples, mut string: impl FnMut(&str) -> i64) {
    // A function of pprof's has one file, so ours appears once for each file that it inlines.
    let mut functions: IndexSet<_, RandomState> = IndexSet::default();
    for (index, line) in samples.lines.iter().enumerate() {
        let (function, _) = functions.insert_full((line.function, line.place.file));
        pprof.locations.push(Location {
            id: id_of(index),
            lines: vec![Line {
                function: id_of(function),
                line: line.place.line.into(),
            }],
        });
    }

    let analysis = samples.analysis;
    for (index, (function, file)) in functions.into_iter().enumerate() {
        let declared = analysis.place(function);
        let start_line = if declared.file == file {
            declared.line
        } else {
            0
        };
        pprof.functions.push(PprofFunction {
            id: id_of(index),
            name: string(analysis.functions.name(function)),
            file: string(analysis.paths.known(file).unwrap_or_default()),
            start_line: start_line.into(),
        });
    }
}

/// Ids start at 1, since the format keeps 0 for none.
fn id_of(index: usize) -> u64 {
    index as u64 + 1
}
