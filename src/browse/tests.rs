//! Presses keys in a browser that draws into memory.

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{
    Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::style::Color;

use super::browser::{Browser, Request};
use super::{Opened, Palette, draw};
use crate::parse::parse;
use crate::query::bench::OpenSuite;
use crate::session::{Input, Lookup, Session, SourceOptions};

const DEMO: &str = "testdata/store-v3/runs/2";

struct Tester {
    browser: Browser,
    size: (u16, u16),
    has_color: bool,
}

fn session(path: &str) -> Session {
    let inputs = Lookup::default().resolve(path.as_ref()).unwrap();
    Session::open(&inputs, Opened::DETAIL, |file| file).unwrap()
}

fn suite(name: &str) -> OpenSuite {
    let lookup = Lookup::in_store(Some("testdata/store-v2".into()));
    let Input::Run(found) = lookup.run(name).unwrap() else {
        panic!("{name} is no run");
    };
    OpenSuite::open(found.run.clone()).unwrap()
}

impl Tester {
    fn new(opened: Opened) -> Self {
        Self {
            browser: Browser::new(opened, None).unwrap(),
            size: (80, 24),
            has_color: true,
        }
    }

    fn of(path: &str) -> Self {
        Self::new(Opened::profile(session(path), None))
    }

    fn buffer(&mut self) -> Buffer {
        let palette = Palette {
            has_color: self.has_color,
        };
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        let drawn = terminal.draw(|frame| draw::draw(&mut self.browser, palette, frame));
        drawn.unwrap().buffer.clone()
    }

    fn screen(&mut self) -> String {
        let buffer = self.buffer();
        let mut screen = String::new();
        for row in buffer.area.rows() {
            let line: String = row.positions().map(|at| buffer[at].symbol()).collect();
            screen += line.trim_end();
            screen.push('\n');
        }
        screen
    }

    /// `↵` is Enter, and `⎋` is Esc. The screen is drawn before each key, as it is for a user.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
                '↵' => KeyCode::Enter,
                '⎋' => KeyCode::Esc,
                key => KeyCode::Char(key),
            };
            self.buffer();
            self.browser.handle(&Event::Key(code.into()));
        }
        self
    }

    fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) -> &mut Self {
        self.buffer();
        self.browser.handle(&Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        }));
        self
    }

    #[track_caller]
    fn is_on(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        let selected = screen.lines().find(|line| line.contains('▸'));
        assert!(
            selected.unwrap().contains(text),
            "not on `{text}` in\n{screen}"
        );
        self
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no `{text}` in\n{screen}");
        self
    }

    fn snapshot(&mut self, name: &str) -> &mut Self {
        insta::with_settings!(
            { snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(format!("browse_{name}"), self.screen()) }
        );
        self
    }
}

#[test]
fn each_pane_of_a_run() {
    let mut tester = Tester::of(DEMO);
    tester.snapshot("lines");
    tester.press("j↵").snapshot("explanation");
    tester.press("2jjj↵").snapshot("function");
    tester.press("3").snapshot("tree");
    tester.press("4jl").snapshot("flame");
    tester.press("?").snapshot("help");
    tester.size = (140, 16);
    tester.press("1⎋j").snapshot("wide");
}

#[test]
fn the_heap_a_diff_and_a_suite() {
    Tester::of("testdata/store-v3/runs/1")
        .press("ee")
        .snapshot("heap");

    let old = session("testdata/store-v1/runs/1");
    Tester::new(Opened::profile(session(DEMO), Some(old)))
        .press("5j")
        .snapshot("changes")
        .press("↵")
        .shows("of the run");

    let (new, old) = (suite("after"), suite("before"));
    let mut tester = Tester::new(Opened::Suite(Box::new(super::Suites::new(
        new,
        Some(old),
        SourceOptions::default(),
    ))));
    let benchmarks = tester.snapshot("suite").screen();
    tester.press("↵5").shows("+737,668     new  src/lib.rs:10");
    assert_eq!(tester.press("⎋").screen(), benchmarks);
}

#[test]
fn going_back_returns_to_the_same_row() {
    let mut tester = Tester::of(DEMO);
    let before = tester.press("2  jj").screen();
    assert_ne!(tester.press("↵↵").screen(), before);
    assert_eq!(tester.press("⎋⎋").screen(), before);

    let whole = tester.press("4jl").screen();
    assert_ne!(tester.press("↵").screen(), whole);
    assert_eq!(tester.press("⎋").screen(), whole);
}

#[test]
fn another_event_keeps_the_row_to_go_back_to() {
    let mut tester = Tester::of("testdata/store-v3/runs/1");
    tester.press("j").is_on("heap.rs:13");
    tester.press("↵ee⎋").is_on("heap.rs:13");
}

#[test]
fn the_filter_follows_each_key_and_takes_text_as_it_is() {
    let mut tester = Tester::of(DEMO);
    tester.press("2/VOW").is_on("{closure:22}");
    tester.press("els::{q").is_on("more functions");
    tester.press("⎋").is_on("sum_by_columns");
    tester.press("/_int_free↵⎋").is_on("_int_free");
}

#[test]
fn single_keys_regroup_or_say_that_they_cannot() {
    let mut tester = Tester::of(DEMO);
    tester.press("2i").is_on("100.0%");
    tester.press("im").shows("(not caused by your code)");
    tester.press("mbbbb").shows("by crate");
    tester.press("↵").shows("Within app").shows("app::main");
    tester.press("b").shows("does not apply");
    tester.press("e").shows("no other event");

    Tester::of("testdata/store-v1/runs/2")
        .shows("[2 Functions]")
        .press("i")
        .shows("needs calls")
        .press("1")
        .shows("std code inlined into yours");
}

#[test]
fn the_mouse_scrolls_selects_and_switches_tabs() {
    let click = MouseEventKind::Down(MouseButton::Left);
    let mut tester = Tester::of(DEMO);
    tester.mouse(MouseEventKind::ScrollDown, 0, 0);
    tester.is_on("matrix.rs:6");
    tester.mouse(click, 9, 5).is_on("words.rs:22");
    tester.mouse(click, 9, 5).shows("of the run");
    tester.mouse(click, 12, 0).shows("[2 Functions]");
}

#[test]
fn a_file_that_is_gone_is_not_opened() {
    let profile = parse(
        "t",
        &b"events: Ir\nfl=/gone/a.rs\nfn=f\n3 9\n"[..],
        Opened::DETAIL,
    );
    let mut tester = Tester::new(Opened::profile(Session::new(profile.unwrap()), None));
    tester.press("o").shows("a.rs was not found");
    let quit = tester
        .browser
        .handle(&Event::Key(KeyCode::Char('q').into()));
    assert_eq!(quit, Some(Request::Quit));
}

#[test]
fn without_colour_no_cell_has_one() {
    let mut tester = Tester::of(DEMO);
    tester.has_color = false;
    for keys in ["1", "↵", "3", "4", "b"] {
        for cell in tester.press(keys).buffer().content() {
            assert_eq!((cell.fg, cell.bg), (Color::Reset, Color::Reset));
        }
    }
}

#[test]
fn any_profile_at_any_size_is_drawn_without_escapes() {
    let hostile = "events: Ir\nfl=\x1b[2J.rs\nfn=\x1b]0;x\x07界\u{202e}\n1 -5\ncfn=g\ncalls=1 1\n1 9\nfn=g\n1 9\n";
    let mut sessions = Vec::new();
    for text in [hostile, "events: Ir\n"] {
        sessions.push(Session::new(
            parse("t", text.as_bytes(), Opened::DETAIL).unwrap(),
        ));
    }
    for path in ["small/siblings.callgrind", "heap/ad-hoc.json.gz"] {
        sessions.push(session(&format!("testdata/profiles/{path}")));
    }
    sessions.push(session(DEMO));

    for session in &sessions {
        for size in [(0, 0), (1, 1), (7, 5), (80, 24), (200, 15)] {
            let copy = || session.with_sources(SourceOptions::default());
            let mut tester = Tester::new(Opened::profile(copy(), Some(copy())));
            tester.size = size;
            for tab in "12345".chars() {
                for key in format!("{tab}Gjgkmj↵jlk↵xfo⎋⎋⎋⎋ib↵⎋em/g↵⎋").chars()
                {
                    let screen = tester.press(&key.to_string()).screen();
                    assert!(!screen.replace('\n', "").contains(char::is_control));
                }
            }
        }
    }
}
