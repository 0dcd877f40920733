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
    let mut writer = Writer::new();
    writer.add_header(answer);
    writer.add_locations(samples);

    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    let mut encoded = writer.finish().encode_to_vec();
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

struct Writer {
    pprof: Pprof,
    strings: IndexSet<String, RandomState>,
}

impl Writer {
    fn new() -> Self {
        // The format wants the empty string first.
        Self {
            pprof: Pprof::default(),
            strings: IndexSet::from_iter([String::new()]),
        }
    }

    fn string(&mut self, text: &str) -> i64 {
        self.strings
            .insert_full(printable::line(text).into_owned())
            .0 as i64
    }

    fn add_header(&mut self, answer: &Answer<Samples>) {
        let events = answer.data.analysis.profile.events.recorded();
        for event in &events {
            let sample_type = ValueType {
                name: self.string(&event.name),
                unit: self.string(match event.unit {
                    Unit::Count => "count",
                    Unit::Bytes => "bytes",
                }),
            };
            self.pprof.sample_types.push(sample_type);
        }
        self.pprof.default_sample_type = self.string(&events[0].name);

        if let Some(share) = answer.data.exact_share {
            self.add_comment(&format!(
                "{share:.1}% of {} has an exact stack",
                events[0].name
            ));
        }
        for warning in &answer.warnings {
            self.add_comment(warning);
        }
    }

    fn add_comment(&mut self, text: &str) {
        let comment = self.string(text);
        self.pprof.comments.push(comment);
    }

    fn add_locations(&mut self, samples: &Samples) {
        // A function of pprof's has one file, so ours appears once for each file that it inlines.
        let mut functions: IndexSet<_, RandomState> = IndexSet::default();
        for (index, line) in samples.lines.iter().enumerate() {
            let (function, _) = functions.insert_full((line.function, line.place.file));
            self.pprof.locations.push(Location {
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
            let function = PprofFunction {
                id: id_of(index),
                name: self.string(analysis.functions.name(function)),
                file: self.string(analysis.paths.known(file).unwrap_or_default()),
                start_line: start_line.into(),
            };
            self.pprof.functions.push(function);
        }
    }

    fn finish(mut self) -> Pprof {
        self.pprof.strings = self.strings.into_iter().collect();
        self.pprof
    }
}

/// Ids start at 1, since the format keeps 0 for none.
fn id_of(index: usize) -> u64 {
    index as u64 + 1
}
