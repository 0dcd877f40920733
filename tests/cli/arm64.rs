//! Profiles from arm64, where valgrind takes plain branches for calls.

use crate::harness::*;

/// Stands for valgrind. It hands over the recorded file if it gets the options that made it.
const VALGRIND: &str = r#"case "$*" in
    *--version) echo valgrind-3.19.0; exit;;
    *--vex-guest-max-insns=1\ *--skip-plt=no\ *--separate-recs=1\ *--compress-pos=no*) ;;
    *) exit 1;;
esac
for option; do
    case $option in --callgrind-out-file=*) file=${option#*=};; esac
done
cp walk.callgrind "${file%.*}.$$"
"#;

/// `main` has branched twice, which callgrind took for calls.
const FOREIGN: &str = "# callgrind format
creator: callgrind-3.24.0
events: Ir
ob=(1) /usr/lib/ld-linux-aarch64.so.1
fn=(1) _start
0 5
cob=(2) /app
cfn=(2) main
calls=1 0
0 30
ob=(2)
fn=(2)
0 30
cfn=(2)
calls=2 0
0 25
totals: 35
";

#[test]
fn a_recording_has_the_calls_that_were_made_and_no_others() {
    let mut profiler = Profiler::new();
    profiler.folder = testdata("arm64");
    profiler.write_script("valgrind", VALGRIND);
    let report = profiler.json("callgrind --valgrind $T/valgrind --bin ./walk");
    for (name, own, inclusive, calls) in [
        ("looping", 45, 65, 1),
        ("recursive", 23, 23, 4),
        ("tail_calling", 1, 3, 1),
        ("leaf", 22, 22, 11),
    ] {
        assert_has!(row(&report, name), {"self": {"Ir": own}, "inclusive": {"Ir": inclusive}, "calls": calls});
    }
    assert_eq!(rows(&profiler.json("cycles")).len(), 1);
    expect! { profiler; "cycles" => 0, prints "recursive" }
}

#[test]
fn a_foreign_profile_has_no_calls_and_passes_no_limit() {
    let profiler = with_profile(FOREIGN);
    profiler.text("export $T/p --to callgrind -o $T/exported");
    for file in ["$T/p", "$T/exported"] {
        let report = profiler.json(&format!("report {file}"));
        assert!(row(&report, "main")["calls"].is_null());
        assert_warns(&report, "is from arm64");
        expect! { profiler;
            "cycles {file}" => 1, says "arm64";
            "report {file} --inclusive" => 1, says "arm64";
            "diff {file} {file} --limit Ir=1%" => 1, says "arm64";
        }
    }
}

#[test]
fn a_repaired_file_and_one_from_another_processor_keep_their_calls() {
    let repaired = "desc: Branches: not counted as calls\nevents:";
    for text in [
        FOREIGN.replace("events:", repaired),
        FOREIGN.replace("aarch64.so.1", "x86-64.so.2"),
    ] {
        let report = with_profile(text).json("report $T/p");
        assert_eq!(row(&report, "main")["calls"], 3);
    }
}
