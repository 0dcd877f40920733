//! `browse` in a real terminal, which tmux provides.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::harness::*;

const PROMPT: &str = "ready>";
/// A recording may have to wait for other tests' builds.
const PATIENCE: Duration = Duration::from_secs(240);
const POLL: Duration = Duration::from_millis(30);

struct Tmux {
    profiler: Profiler,
}

impl Tmux {
    /// Starts a shell in the profiler's folder.
    fn start(profiler: Profiler) -> Self {
        require("tmux");
        let tmux = Self { profiler };
        let shell = format!("PS1='{PROMPT} ' exec bash --norc --noprofile");
        tmux.run(&["new-session", "-d", "-x", "80", "-y", "24", &shell]);
        tmux.await_text(PROMPT);
        tmux
    }

    fn run(&self, arguments: &[&str]) -> String {
        let mut tmux = self.profiler.program("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"]);
        tmux.arg(self.profiler.path("socket")).args(arguments);
        Output::of(tmux.envs([("SHELL", "/bin/sh"), ("HISTFILE", "/dev/null")])).stdout
    }

    fn press(&self, keys: &str) -> &Self {
        self.run(&["send-keys", keys]);
        self
    }

    fn enter(&self, line: &str) -> &Self {
        self.run(&["send-keys", "-l", line]);
        self.press("Enter")
    }

    #[track_caller]
    fn await_output(&self, arguments: &[&str], text: &str) -> &Self {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let output = self.run(arguments);
            if output.contains(text) {
                return self;
            }
            assert!(Instant::now() < deadline, "no `{text}` in\n{output}");
            sleep(POLL);
        }
    }

    #[track_caller]
    fn await_text(&self, text: &str) -> &Self {
        self.await_output(&["capture-pane", "-p"], text)
    }

    /// The shell has the normal screen, a cursor, no mouse reports, and lines that echo.
    #[track_caller]
    fn assert_restored(&self) -> &Self {
        let modes = "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{pane_current_command}";
        self.await_output(&["display-message", "-p", modes], "0 1 0 bash")
            .enter("echo status=$? $(stty -a | grep -o ' icanon .* echo ' | wc -l)-cooked")
            .await_text(" 1-cooked")
    }

    /// Starts `browse`, and returns its process id.
    fn browse(&self) -> String {
        let file = self.profiler.path("pid");
        let start = "exec $PROFILER browse valgrind/shop.callgrind";
        self.enter(&format!(
            "clear; sh -c 'echo $$ > {}; {start}'",
            file.display()
        ))
        .await_text("app::words::stats");
        self.profiler.read("pid").trim().to_owned()
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}

#[test]
fn without_a_terminal_it_names_report() {
    expect! { Profiler::new();
        "browse valgrind/shop.callgrind" => 1, says "cargo profiler report";
        "callgrind --browse" => 1, says "cargo profiler report";
        "bench --browse" => 1, says "cargo profiler report";
    }
}

#[test]
fn a_run_is_explored_and_edited_at_a_line() {
    let tmux = Tmux::start(Profiler::in_demo());
    let arguments = tmux.profiler.path("arguments");
    tmux.profiler
        .write("editor", format!("echo \"$@\" > {}", arguments.display()));
    let editor = tmux.profiler.path("editor");
    tmux.enter(&format!("export EDITOR='sh {}'", editor.display()))
        .enter("$PROFILER callgrind --release --browse -- 200")
        .await_text("[1 Lines]")
        .press("Down")
        .press("o");
    // Keys would go to the editor for as long as it has the terminal.
    let deadline = Instant::now() + PATIENCE;
    while !arguments.exists() {
        assert!(Instant::now() < deadline, "the editor was not started");
        sleep(POLL);
    }
    tmux.await_text("[1 Lines]")
        .press("Enter")
        .await_text("262,144 bounds checks");
    let opened = tmux.profiler.read("arguments");
    assert!(
        opened.starts_with("+6 /") && opened.ends_with("app/src/matrix.rs\n"),
        "{opened}"
    );

    tmux.run(&["resize-window", "-x", "150", "-y", "30"]);
    tmux.await_text("│ app/src/matrix.rs")
        .press("q")
        .assert_restored()
        .await_text("status=0");
}

#[test]
fn the_terminal_is_restored_after_a_signal_and_while_stopped() {
    let tmux = Tmux::start(Profiler::new());
    for (name, status) in [("TERM", 143), ("INT", 130), ("HUP", 129)] {
        tmux.profiler
            .shell(&format!("kill -{name} {}", tmux.browse()));
        tmux.assert_restored()
            .await_text(&format!("status={status}"));
    }

    let process = tmux.browse();
    tmux.press("C-z").assert_restored();
    tmux.enter("clear; fg").await_text("app::words::stats");
    tmux.profiler.shell(&format!("kill -TSTP {process}"));
    tmux.assert_restored();
    tmux.enter("clear; fg").await_text("app::words::stats");
    tmux.press("C-c").assert_restored();
}

#[test]
fn nothing_is_written_over_a_pager() {
    let tmux = Tmux::start(Profiler::new());
    // It stands in for a pager, and shows that the messages arrive through the pipe.
    tmux.profiler.write_script("bin/less", "sed 's/^/paged: /'");
    let pager = tmux.profiler.path("bin/less").display().to_string();
    let report = "$PROFILER report valgrind/shop.callgrind -n 1";
    for (filter, has_hint) in [("", true), ("| cat", false)] {
        tmux.enter(&format!(
            "clear; {report} {filter} | {pager}; echo paged: end of {has_hint}"
        ));
        tmux.await_text(&format!("\npaged: end of {has_hint}"));
        let screen = tmux.run(&["capture-pane", "-p", "-J"]);
        let mut lines = screen
            .lines()
            .take_while(|line| !line.starts_with(PROMPT.trim_end()));
        assert!(lines.all(|line| line.starts_with("paged:")), "{screen}");
        assert!(screen.starts_with("paged: Total"), "{screen}");
        assert_eq!(screen.contains("hint:"), has_hint, "{screen}");
    }
}
