//! Each layout, format and error, as it is printed.

use crate::harness::*;

fn snapshot(name: &str, profiler: &Profiler, line: &str) {
    let output = profiler.run(line);
    let (code, stdout, stderr) = (output.code, output.stdout, output.stderr);
    let text =
        format!("$ cargo profiler {line}\n{stdout}--- standard error\n{stderr}--- exit {code}\n");
    let text = text
        .replace(profiler.scratch.path().to_str().unwrap(), "$T")
        .replace('\x1b', "␛");
    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

macro_rules! snapshots {
    ($($name:ident: $line:expr,)*) => {$(
        #[test]
        fn $name() {
            snapshot(stringify!($name), &Profiler::new(), $line);
        }
    )*};
}

snapshots! {
    report_calls: "report valgrind/shop.callgrind --width 80",
    report_cache: "report valgrind/shop-before.cachegrind --sort d1mr -n 5",
    report_calls_and_cache: "report valgrind/c-cache-sim.callgrind -n 3",
    report_coloured: "report small/siblings.callgrind --color always",
    report_cache_coloured: "report valgrind/shop-before.cachegrind --sort d1mr -n 2 --color always",
    report_show: "report valgrind/shop-before.cachegrind --show Ir,L1m -n 3",
    report_inclusive_per_call: "report valgrind/c-plain.callgrind --inclusive --per-call --filter '^(fib|even|odd|main)$'",
    report_estimates: "report valgrind/c-one-recursion-level.callgrind --filter '^(fib|even|odd)$'",
    report_by_module: "report valgrind/shop.callgrind --by module -n 6",
    report_by_type: "report valgrind/shop.callgrind --by type --mine -n 4",
    report_by_thread: "report valgrind/c-combined-threads.callgrind --by thread",
    report_within: "report valgrind/shop.callgrind --within app::parser",
    report_json: "report small/recursion.callgrind --format json",
    report_csv: "report small/names.callgrind --format csv",
    report_markdown: "report small/names.callgrind --format markdown",
    report_partial: "report broken/cut.callgrind --color always",
    report_nothing_collected: "report valgrind/c-nothing-collected.callgrind",
    function: "function words::count valgrind/shop.callgrind",
    function_without_calls: "function app::main valgrind/shop-before.cachegrind --show Ir,D1mr",
    callers: "callers malloc valgrind/shop-stacks.callgrind --mine --sort calls",
    tree: "tree valgrind/shop.callgrind --threshold 5 --width 100",
    tree_inverted: "tree small/siblings.callgrind --invert",
    cycles: "cycles valgrind/c-plain.callgrind --threshold 0",
    cycles_csv: "cycles valgrind/c-plain.callgrind --threshold 0 --format csv",
    diff: "diff valgrind/shop-before.cachegrind valgrind/shop-after.cachegrind --sort D1mr",
    diff_coloured: "diff small/old.cachegrind small/new.cachegrind --color always",
    diff_markdown_with_breach: "diff small/old.cachegrind small/new.cachegrind --format markdown --limit Ir=1",
    diff_csv_with_breach: "diff small/old.cachegrind small/new.cachegrind --format csv --limit Ir=1",
    saved_runs: "runs --store ../store-v1",
    saved_report: "report before --store ../store-v1 -n 3 --width 120",
    saved_source: "report before --store ../store-v1 --mine --source -n 2",
    saved_annotate: "annotate before --store ../store-v1 --function distinct",
    saved_annotate_coloured: "annotate before --store ../store-v1 --mine -n 1 --context 1 --color always",
    saved_sweep: "sweep --from-runs --x n --store ../store-v1 --filter growth::",
    error_undefined_id: "report broken/undefined-id.callgrind",
    error_not_a_profile: "report expected.json",
    error_missing_file: "report ./missing.callgrind",
    error_no_runs: "report",
    error_unknown_run: "report yesterday",
    error_unknown_event: "report small/siblings.callgrind --sort D1mr",
    error_bad_pattern: "report small/siblings.callgrind --filter (",
    error_no_such_function: "function words::cuont valgrind/shop.callgrind",
    error_inlined_function: "function scramble before --store ../store-v1",
    error_several_functions: "function strcmp valgrind/shop.callgrind",
    error_no_calls: "tree valgrind/shop-before.cachegrind",
    error_unwritable_output: "html small/siblings.callgrind -o /no/such/folder/page.html",
    error_no_valgrind: "callgrind --valgrind /no/such/valgrind",
    error_bad_run_name: "callgrind --save ../outside",
    error_cachegrind_only: "cachegrind --only main",
    error_gate_on_partial: "report broken/cut.callgrind --limit Ir=1000",
    error_gate_without_baseline: "report small/siblings.callgrind --limit Ir=2%",
    error_sweep_one_size: "sweep --param n=5 -- {n}",
    error_sweep_not_a_number: "sweep --param n=5,many -- {n}",
    error_sweep_unused: "sweep --param n=5,10 -- 5",
}

#[test]
fn damaged_profiles() {
    let profiler = Profiler::new();
    let bodies = [
        "fn=f\n1 x",
        "fn=f\n1 2 3",
        "1 2",
        "fn=f\ncalls=1 2\n1 2",
        "fn=f\n-1 2",
        "fn=(1",
        "what",
        "fn=f\nrec=1",
        "fn=f\n1 2\ntotals: 3",
    ];
    for (at, body) in bodies.into_iter().enumerate() {
        profiler.write("damaged", format!("events: Ir\n{body}\n"));
        snapshot(
            &format!("error_damaged_{at}"),
            &profiler,
            "report $T/damaged",
        );
    }
}
