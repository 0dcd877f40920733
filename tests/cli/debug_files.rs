//! Profiles programs whose debug info was moved to a file of its own.

use serde_json::Value;

use crate::harness::*;

const SOURCE: &str = "\
fn main() {
    let sum: u64 = (0..999_999).map(std::hint::black_box).sum();
    println!(\"{sum}\");
}
";

/// Builds `whole`, and from it `app`, which is stripped and linked to `app.debug`.
fn build(build_id: &str) -> Profiler {
    let mut profiler = Profiler::in_demo();
    profiler.folder = profiler.scratch.path().to_owned();
    profiler.write("app.rs", SOURCE);
    let script = format!(
        "rustc -O -g -C link-arg=-Wl,--build-id={build_id} app.rs -o whole
         objcopy --only-keep-debug whole app.debug
         objcopy --strip-all --add-gnu-debuglink=app.debug whole app"
    );
    profiler.shell(&script);
    profiler
}

fn record(profiler: &Profiler, program: &str) -> Value {
    profiler.json(&format!("callgrind --bin ./{program} --mine --by line"))
}

#[test]
fn a_linked_debug_file_gives_the_same_lines_as_the_whole_program() {
    // Without a build id, the link's checksum ties the two files together.
    for build_id in ["sha1", "none"] {
        let profiler = build(build_id);
        let whole = record(&profiler, "whole");
        let hottest = &rows(&whole)[0];
        assert_eq!(hottest["line"], 2);

        for move_file in ["true", "mkdir .debug; mv app.debug .debug"] {
            profiler.shell(move_file);
            let stripped = record(&profiler, "app");
            assert_eq!(stripped["warnings"], whole["warnings"]);
            assert_eq!(rows(&stripped)[0]["line"], 2);
            assert_eq!(rows(&stripped)[0]["self"], hottest["self"]);
        }
    }
}

#[test]
fn the_debug_file_of_another_build_is_not_used() {
    for build_id in ["sha1", "none"] {
        let profiler = build(build_id);
        profiler.write("app.rs", format!("\n\n{SOURCE}"));
        profiler.shell("rustc -O -g app.rs -o app.debug");
        expect! { profiler; "callgrind --bin ./app" => 0, says "no debug info" }
    }
}

#[test]
fn only_finds_its_function_in_the_debug_file() {
    let profiler = build("sha1");
    let [whole, stripped] = ["whole", "app"]
        .map(|program| profiler.json(&format!("callgrind --bin ./{program} --only app::main")));
    assert_eq!(rows(&stripped)[0]["self"], rows(&whole)[0]["self"]);
}
