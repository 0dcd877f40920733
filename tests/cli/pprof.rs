//! Decodes the pprof export, with a schema that is written apart from the exporter's.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;

use flate2::read::GzDecoder;
use prost::Message;

use crate::harness::*;

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    sample: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    function: Vec<DecodedFunction>,
    #[prost(string, repeated, tag = "6")]
    string_table: Vec<String>,
}

#[derive(Message)]
struct ValueType {
    #[prost(int64, tag = "1")]
    name: i64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    location_id: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    value: Vec<i64>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, repeated, tag = "4")]
    line: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function_id: u64,
    #[prost(int64, tag = "2")]
    line: i64,
}

#[derive(Message)]
struct DecodedFunction {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
}

impl Profile {
    fn export(sample: &str) -> Self {
        let profiler = Profiler::new();
        expect! { profiler; "export {sample} --to pprof -o $T/p.gz" => 0 }
        let mut gzip = GzDecoder::new(File::open(profiler.path("p.gz")).unwrap());
        let mut bytes = Vec::new();
        gzip.read_to_end(&mut bytes).unwrap();

        let profile = Self::decode(&bytes[..]).unwrap();
        assert_eq!(profile.string(0), "", "pprof refuses any other");
        profile
    }

    fn string(&self, index: i64) -> &str {
        &self.string_table[index as usize]
    }

    fn function_name(&self, location_id: u64) -> &str {
        let location = self.location.iter().find(|it| it.id == location_id);
        let function_id = location.unwrap().line.last().unwrap().function_id;
        let function = self.function.iter().find(|it| it.id == function_id);
        self.string(function.unwrap().name)
    }

    /// The first event's cost on each line of a function, as the frame at `depth` from the leaf.
    fn lines(&self, function: &str, depth: usize) -> BTreeMap<i64, i64> {
        let mut lines = BTreeMap::new();
        for sample in &self.sample {
            if let Some(&id) = sample.location_id.get(depth)
                && self.function_name(id) == function
            {
                let location = self.location.iter().find(|it| it.id == id).unwrap();
                *lines.entry(location.line[0].line).or_default() += sample.value[0];
            }
        }
        lines
    }

    /// The first event's cost in each stack, which is spelled from its root down.
    fn stacks(&self) -> BTreeMap<String, i64> {
        let mut stacks = BTreeMap::new();
        for sample in &self.sample {
            let from_root = sample.location_id.iter().rev();
            let names: Vec<&str> = from_root.map(|&id| self.function_name(id)).collect();
            *stacks.entry(names.join(";")).or_default() += sample.value[0];
        }
        stacks
    }
}

#[test]
fn each_stack_has_its_cost() {
    let expected = [
        ("main", 5),
        ("main;heavy", 1),
        ("main;heavy;spin", 990),
        ("main;light", 1),
        ("main;light;spin", 10),
    ];
    let expected = expected.map(|(stack, cost)| (stack.to_owned(), cost));
    let profile = Profile::export("small/siblings.callgrind");
    assert_eq!(profile.stacks(), BTreeMap::from(expected));
}

#[test]
fn every_event_sums_to_the_reports_total() {
    for sample in [
        "valgrind/c-cache-sim.callgrind",
        "valgrind/shop-stacks.callgrind",
        "valgrind/shop-before.cachegrind",
    ] {
        let profile = Profile::export(sample);
        let mut totals = serde_json::Map::new();
        for (index, event) in profile.sample_type.iter().enumerate() {
            let total: i64 = profile.sample.iter().map(|it| it.value[index]).sum();
            totals.insert(profile.string(event.name).to_owned(), total.into());
        }
        let report = Profiler::new().json(&format!("report {sample}"));
        assert_eq!(Some(&totals), report["totals"].as_object(), "{sample}");
    }
}

#[test]
fn each_line_has_its_own_cost_and_that_of_its_calls() {
    let calls = "cfn=work\ncalls=1 10\n3 30\ncfn=work\ncalls=1 10\n4 70\n";
    let text = format!("events: Ir\nfl=a.c\nfn=main\n1 1\n2 7\n{calls}fn=work\n10 1\n11 99\n");
    let profile = Profile::export(with_profile(text).path("p").to_str().unwrap());
    assert_eq!(profile.lines("main", 0), [(1, 1), (2, 7)].into());
    assert_eq!(profile.lines("main", 1), [(3, 30), (4, 70)].into());
    assert_eq!(profile.lines("work", 0), [(10, 1), (11, 99)].into());
}
