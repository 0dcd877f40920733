//! Where a report goes: a terminal, a pager, a file, or one stream with the messages.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::harness::*;

const LONG_REPORT: &str = "report valgrind/c-plain.callgrind -n 20";
const SHORT_REPORT: &str = "report small/nosummary.callgrind -n 1";
const ESCAPE: char = '\x1b';

/// What a terminal of 12 lines receives. util-linux's `script` provides the terminal.
fn in_terminal(line: &str, variables: &[(&str, &str)]) -> String {
    let mut script = Command::new("script");
    script
        .args(["--quiet", "--return", "--command"])
        .arg(format!("stty rows 12 cols 200; '{BINARY}' {line}"))
        .arg("/dev/null")
        .current_dir(testdata("profiles"))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("TERM", "xterm")
        .envs(variables.iter().copied());
    Output::of(&mut script)
        .exits(0)
        .stdout
        .replace("\r\n", "\n")
}

#[test]
fn only_a_report_longer_than_the_screen_is_paged() {
    let pager = [("PAGER", "sed 's/^/paged: /'")];
    let unpaged = in_terminal(&format!("{LONG_REPORT} --no-pager"), &pager);
    assert!(!unpaged.contains("paged: "), "{unpaged}");

    let expected = unpaged.lines().map(|line| format!("paged: {line}\n"));
    assert_eq!(
        in_terminal(LONG_REPORT, &pager),
        String::from_iter(expected)
    );

    let short = in_terminal(SHORT_REPORT, &pager);
    assert!(
        short.contains("Ir") && !short.contains("paged: "),
        "{short}"
    );
}

#[test]
fn the_pager_is_a_shell_command() {
    let whole = in_terminal(LONG_REPORT, &[("PAGER", "cat")]);
    let start = in_terminal(LONG_REPORT, &[("PAGER", "cat | head -3")]);
    assert_eq!(start.lines().count(), 3);
    assert!(whole.starts_with(&start), "{start}");
}

#[test]
fn the_report_is_printed_when_there_is_no_pager() {
    let whole = in_terminal(LONG_REPORT, &[("PAGER", "cat")]);
    assert_eq!(in_terminal(LONG_REPORT, &[("PAGER", "")]), whole);
    let missing = in_terminal(LONG_REPORT, &[("PAGER", "no-such-pager")]);
    assert!(missing.contains("no-such-pager") && missing.ends_with(&whole));
}

#[test]
fn less_is_told_to_show_colour_and_keeps_the_users_options() {
    let pager = ("PAGER", "printenv LESS");
    assert_eq!(in_terminal(LONG_REPORT, &[pager]), "-R -FX\n");
    assert_eq!(in_terminal(LONG_REPORT, &[pager, ("LESS", "S")]), "-R S\n");
}

#[test]
fn a_terminal_gets_colour_unless_it_is_refused() {
    assert!(in_terminal(SHORT_REPORT, &[]).contains(ESCAPE));
    for refusal in [
        ("CLICOLOR", "0"),
        ("NO_COLOR", "1"),
        ("CARGO_TERM_COLOR", "never"),
        ("TERM", "dumb"),
    ] {
        let screen = in_terminal(SHORT_REPORT, &[refusal]);
        assert!(!screen.contains(ESCAPE), "{refusal:?}");
    }
}

#[test]
fn only_the_flag_puts_colour_into_a_file() {
    let profiler = Profiler::new();
    for (option, is_coloured) in [("", false), ("--color always", true)] {
        for variable in ["CARGO_TERM_COLOR", "CLICOLOR_FORCE"] {
            profiler.text(&format!(
                "{variable}=always {SHORT_REPORT} -o $T/out {option}"
            ));
            assert_eq!(profiler.read("out").contains(ESCAPE), is_coloured);
        }
    }
}

#[test]
fn a_replaced_file_keeps_its_permissions() {
    let profiler = Profiler::new();
    let path = profiler.path("out");
    for (view, mode) in [("report", 0o600), ("html", 0o640), ("flamegraph", 0o666)] {
        profiler.write("out", "earlier");
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        expect! { profiler; "{view} small/siblings.callgrind -o $T/out" => 0 }
        assert!(profiler.read("out").contains("heavy"));
        let permissions = fs::metadata(&path).unwrap().permissions();
        assert_eq!(permissions.mode() & 0o777, mode, "{view}");
    }
}

#[test]
fn a_warning_is_printed_once_in_each_place() {
    let profiler = Profiler::new();
    let warning = profiler.json("report broken/cut.callgrind")["warnings"][0].clone();
    let warning = warning.text();
    for format in ["text", "json", "csv"] {
        let line = format!("report broken/cut.callgrind --format {format}");
        expect! { profiler; "{line}" => 0, prints "{warning}", says "{warning}" }

        let log = File::create(profiler.path("log")).unwrap();
        let mut command = profiler.command(&line);
        command.stdout(log.try_clone().unwrap()).stderr(log);
        assert!(command.status().unwrap().success());
        assert_eq!(profiler.read("log").matches(warning).count(), 1, "{format}");
    }
}

#[test]
fn a_breach_is_printed_once_on_a_terminal() {
    let line = "diff small/old.cachegrind small/new.cachegrind --limit Ir=0; test $? = 3";
    let screen = in_terminal(line, &[("PAGER", "")]);
    assert_eq!(screen.matches("limit exceeded").count(), 1, "{screen}");
}
