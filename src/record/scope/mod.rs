//! Decides what of a run counts: all of it, one function, the bodies of its tests, or what a
//! benchmark's harness times.

mod children;
mod dump_watch;
mod function;
mod readings;
mod region;
mod test_heap;
mod timed;
mod toggle;

use std::io;

use super::build::launch::Launch;
use super::tool::dumps;
use super::tool::outputs::{CountedDumps, Outputs};
use super::{Invocation, RecordError, Settings, Tool};
use crate::profile::{Profile, TIMED_REGION, Warning};
use crate::source::debug_file;
use crate::source::executable::Executable;
pub use children::not_counted as children_not_counted;
pub use dump_watch::DumpWatch;
use function::OnlyFunction;
pub use readings::{ClockReading, Program, is_clock_function, is_time_code, reads_the_clock};
pub use test_heap::TestHeap;
pub use timed::{Mark, Timer, custom_regions, times_nothing};

/// Libtest calls every test and benchmark through an instance of this.
const TEST_ENTRY: &str = "test::__rust_begin_short_backtrace";
const TEST_THREADS: &str = "RUST_TEST_THREADS";
/// Rust's runtime has this function parse `/proc/self/maps`, where valgrind's own mappings vary.
/// With collection on at the start, the toggle switches it off inside the function.
const SKIP_MEMORY_MAP: [&str; 2] = [
    "--toggle-collect=pthread_getattr_np*",
    "--collect-atstart=yes",
];

/// The piece of a program that is measured.
#[derive(Clone)]
enum MeasuredPart {
    Function(OnlyFunction),
    TestBodies,
}

impl MeasuredPart {
    pub fn name(&self) -> &str {
        match self {
            Self::Function(function) => &function.name,
            Self::TestBodies => "test bodies",
        }
    }

    /// Whether a call of the function with this name is an activation of the part.
    fn starts_at(&self, name: &str) -> bool {
        match self {
            Self::Function(function) => function.is_called(name),
            Self::TestBodies => name.starts_with(TEST_ENTRY),
        }
    }

    /// The same functions as callgrind's patterns.
    fn patterns(&self) -> Vec<String> {
        match self {
            Self::Function(function) => function.patterns(),
            Self::TestBodies => vec![format!("{TEST_ENTRY}*")],
        }
    }
}

/// How the cost that counts is told from the rest.
#[derive(Clone)]
enum Method {
    /// Everything counts.
    Whole,
    /// The run is cut into dumps, as `region` explains.
    Cut(MeasuredPart),
    /// Counting is switched on and off, as `toggle` explains.
    Toggle(OnlyFunction),
    /// The run is cut at readings of the clock, as `timed` explains.
    Timed(Timer),
    /// DHAT's stacks are sorted after the run, as `test_heap` explains.
    TestStacks,
}

#[derive(Clone)]
pub struct Scope {
    method: Method,
    has_libtest: bool,
}

impl Scope {
    pub fn new(
        settings: &Settings,
        launch: &Launch,
        executable: &Executable,
    ) -> Result<Self, RecordError> {
        let has_libtest = launch.is_test && has_test_entry(executable);
        // A user who passes a toggle has chosen the part in their own way.
        let skips_harness = has_libtest
            && settings.tool == Tool::Callgrind
            && !settings.with_harness
            && !settings.passes("--toggle-collect");

        let method = if let Some(pattern) = &settings.only {
            // A stripped program's symbols are in its separate debug file.
            let separate = debug_file::read(executable);
            let symbols = separate.as_ref().unwrap_or(executable);
            let function = OnlyFunction::find(pattern, symbols)?;
            if settings.many_calls {
                Method::Toggle(function)
            } else {
                Method::Cut(MeasuredPart::Function(function))
            }
        } else if skips_harness {
            Method::Cut(MeasuredPart::TestBodies)
        } else if has_libtest && settings.tool == Tool::Dhat && !settings.with_harness
            // A stack that is cut short does not show whose it is.
            && !settings.passes("--num-callers")
        {
            Method::TestStacks
        } else {
            Method::Whole
        };
        Ok(Self {
            method,
            has_libtest,
        })
    }

    /// The scope of one run, which may be that of a benchmark.
    pub fn for_run(&self, invocation: &Invocation) -> Self {
        let mut scope = self.clone();
        if let Some(timer) = invocation.mode.timer() {
            scope.method = Method::Timed(timer);
        }
        scope
    }

    /// The name of the function at each of whose calls the run is cut.
    pub fn cut_function(&self) -> Option<&str> {
        match &self.method {
            Method::Cut(MeasuredPart::Function(function)) => Some(&function.name),
            _ => None,
        }
    }

    pub fn sorts_stacks(&self) -> bool {
        matches!(self.method, Method::TestStacks)
    }

    pub fn has_libtest(&self) -> bool {
        self.has_libtest
    }

    /// The function of `--only`.
    fn function(&self) -> Option<&OnlyFunction> {
        match &self.method {
            Method::Cut(MeasuredPart::Function(function)) | Method::Toggle(function) => {
                Some(function)
            }
            Method::Cut(MeasuredPart::TestBodies)
            | Method::Whole
            | Method::Timed(_)
            | Method::TestStacks => None,
        }
    }

    /// What is measured. It is empty where that is everything.
    pub fn name(&self) -> &str {
        match &self.method {
            Method::Whole => "",
            Method::Timed(_) => TIMED_REGION,
            Method::Cut(part) => part.name(),
            Method::TestStacks => MeasuredPart::TestBodies.name(),
            Method::Toggle(function) => &function.name,
        }
    }

    /// Variables for the program. Tests that run side by side would count one another's set-up,
    /// and valgrind runs one thread at a time in any case.
    pub fn variables(&self) -> Vec<(String, String)> {
        if self.has_libtest && !matches!(self.method, Method::Whole) {
            return vec![(TEST_THREADS.to_owned(), "1".to_owned())];
        }
        Vec::new()
    }

    pub fn valgrind_options(&self, invocation: &Invocation) -> Vec<String> {
        match &self.method {
            Method::Whole if invocation.benchmark.is_some() => {
                SKIP_MEMORY_MAP.map(str::to_owned).into()
            }
            Method::Whole | Method::TestStacks => Vec::new(),
            // The pacing has its own.
            Method::Timed(_) if invocation.mode.pace().is_some() => Vec::new(),
            Method::Timed(_) => timed::valgrind_options(),
            Method::Toggle(function) => toggle::options(function),
            Method::Cut(part) => {
                let mut options = dumps::cut_options(&part.patterns(), &part.patterns());
                // This keeps libtest's waiting thread out. But valgrind reuses thread numbers, so
                // with tests side by side, it would mix up a test's threads with the harness's.
                if matches!(part, MeasuredPart::TestBodies) && !asks_for_parallel_tests(invocation)
                {
                    options.push("--separate-threads=yes".to_owned());
                }
                options
            }
        }
    }

    /// Picks the dumps that count.
    pub fn count<'a>(
        &self,
        outputs: &'a Outputs,
        settings: &Settings,
        program: Program,
    ) -> io::Result<CountedDumps<'a>> {
        if let Method::Timed(timer) = self.method {
            return timed::count(timer, outputs, program, settings.trace_children);
        }
        if let Method::Cut(part) = &self.method {
            return region::count(part, outputs, self.has_libtest, settings.trace_children);
        }
        let mut counted = CountedDumps {
            launched: outputs.launched.dumps.iter().collect(),
            ..CountedDumps::default()
        };
        children::count_whole(outputs, settings.trace_children, &mut counted)?;
        Ok(counted)
    }

    /// What the reader must know about how `profile` was measured.
    pub fn warnings(&self, profile: &Profile) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if let Some(notice) = self.function().and_then(OnlyFunction::merge_notice) {
            warnings.push(notice);
        }
        if let Method::Toggle(function) = &self.method {
            warnings.extend(toggle::warnings(function, profile, self.has_libtest));
        }
        warnings
    }

    /// Fails if a program that ended well left nothing to report.
    pub fn check(&self, settings: &Settings, profile: &Profile) -> Result<(), RecordError> {
        let is_timed = matches!(self.method, Method::Timed(_));
        if is_timed && profile.is_empty() {
            return Err(RecordError::NothingCollected(timed::NOT_FOUND.to_owned()));
        }
        // The user's own options for valgrind may hide the tests that ran.
        let would_show_tests =
            self.has_libtest && settings.only.is_none() && settings.extra.is_empty() && !is_timed;
        let mut symbols = profile.symbols.iter();
        // DHAT names a test only if it allocates, and a program may allocate nothing.
        if settings.tool == Tool::Dhat {
            return Ok(());
        }
        if would_show_tests && !symbols.any(|name| name.starts_with(TEST_ENTRY)) {
            return Err(RecordError::NoTestRan);
        }
        if !profile.is_empty() {
            return Ok(());
        }

        let name = self.name();
        let cause = if name.is_empty() {
            "check that a `--toggle-collect` gives the full name of a function that runs, or use \
             `--only`"
                .to_owned()
        } else if self.has_libtest {
            format!("`{name}` never ran; check the test filter, and mark it `#[inline(never)]`")
        } else {
            format!("`{name}` never ran, or only where it was inlined; mark it `#[inline(never)]`")
        };
        Err(RecordError::NothingCollected(cause))
    }
}

fn has_test_entry(executable: &Executable) -> bool {
    let functions = executable.functions();
    let mut names = functions.iter().flat_map(|(_, names)| names);
    names.any(|name| name.starts_with(TEST_ENTRY))
}

/// Whether the user overrules the one test thread of [`Scope::variables`].
fn asks_for_parallel_tests(invocation: &Invocation) -> bool {
    let mut threads = None;
    for (key, value) in &invocation.environment {
        if key == TEST_THREADS {
            threads = Some(value.as_str());
        }
    }
    let mut arguments = invocation.arguments.iter().filter_map(|word| word.to_str());
    while let Some(argument) = arguments.next() {
        if argument == "--test-threads" {
            threads = arguments.next();
        } else if let Some(value) = argument.strip_prefix("--test-threads=") {
            threads = Some(value);
        }
    }
    threads.is_some_and(|threads| threads != "1")
}
