//! What may differ between runs of one build.

use std::ffi::OsString;

use crate::profile::Meta;
use crate::record::pace::Pace;
use crate::record::process::stdin::Stdin;
use crate::record::scope::Timer;

#[derive(Clone, Default)]
pub struct Invocation {
    pub arguments: Vec<OsString>,
    pub environment: Vec<(String, String)>,
    pub meta: Meta,
    pub stdin: Stdin,
    pub mode: Mode,
    /// The name of the benchmark, in every mode but the first.
    pub benchmark: Option<String>,
}

/// The ways to run.
#[derive(Clone, Default)]
pub enum Mode {
    /// A program of the user's, which leaves a run even if it fails.
    #[default]
    Program,
    /// A whole program as a benchmark.
    Whole,
    /// One of libtest's tests as a benchmark.
    Test,
    /// The harness runs one iteration, as a test. Only what it times is counted.
    Unpaced(Timer),
    /// The harness is made to run these turns.
    Paced(Pace),
}

impl Mode {
    pub fn timer(&self) -> Option<Timer> {
        match self {
            Self::Program | Self::Whole | Self::Test => None,
            Self::Unpaced(timer) => Some(*timer),
            Self::Paced(pace) => Some(pace.timekeeping.timer),
        }
    }

    pub fn pace(&self) -> Option<&Pace> {
        match self {
            Self::Paced(pace) => Some(pace),
            Self::Program | Self::Whole | Self::Test | Self::Unpaced(_) => None,
        }
    }

    /// Libtest starts a thread for what it runs as a test, and none for what it measures.
    pub fn gets_a_thread(&self) -> bool {
        match self {
            Self::Program | Self::Whole => false,
            Self::Test => true,
            Self::Unpaced(timer) => *timer == Timer::Libtest,
            Self::Paced(pace) => pace.is_test && pace.timekeeping.timer == Timer::Libtest,
        }
    }
}

impl Invocation {
    pub fn paced(&self, pace: Pace) -> Self {
        Self {
            arguments: pace.arguments(&self.arguments),
            mode: Mode::Paced(pace),
            ..self.clone()
        }
    }
}
