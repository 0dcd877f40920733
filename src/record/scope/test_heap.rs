//! Keeps the blocks of the tests in DHAT's file, and drops those of libtest.
//!
//! DHAT cannot be switched on and off, but it records the whole stack of each block, and that tells
//! whose the block is.

use std::path::Path;
use std::{fs, io};

use serde_json::Value;

use super::TEST_ENTRY;
use crate::notation::separated;

/// Outside a test's body, a frame with one of these in its text makes a block the harness's.
const HARNESS: [&str; 7] = [
    "library/test/src/",
    // The main thread runs no test.
    "std::rt::lang_start",
    "(below main)",
    ": _dl_init ",
    ": __run_exit_handlers ",
    // What std sets up in a new thread has the same stack whoever started the thread.
    "::stack_overflow::",
    "ChildSpawnHooks",
];
/// Libtest allocates in one of these whenever it runs a test or a benchmark.
const RUNS_A_TEST: [&str; 3] = [TEST_ENTRY, ": test::run_test::{", ": test::bench::"];

pub struct TestHeap {
    pub has_run_a_test: bool,
    /// The bytes of the tests that were live when the heap of the whole process was largest.
    at_peak: u64,
    /// The most that the tests can have held at any time.
    most: u64,
}

impl TestHeap {
    /// Rewrites the file. `None` if it is not DHAT's JSON, which the parser will report.
    pub fn keep_in(file: &Path) -> io::Result<Option<Self>> {
        // Valgrind copies paths and arguments as they are, in whatever encoding.
        let json = serde_json::from_str(&String::from_utf8_lossy(&fs::read(file)?));
        let mut json: Value = json.unwrap_or_default();
        let Some(heap) = Self::drop_harness(&mut json) else {
            return Ok(None);
        };
        fs::write(file, json.to_string())?;
        Ok(Some(heap))
    }

    fn drop_harness(json: &mut Value) -> Option<Self> {
        let frames = json.get("ftbl")?.as_array()?;
        let having = |signs: &[&str]| -> Vec<bool> {
            let texts = frames.iter().map(|text| text.as_str().unwrap_or_default());
            let has_sign = |text: &str| signs.iter().any(|sign| text.contains(sign));
            texts.map(has_sign).collect()
        };
        let has_run_a_test = having(&RUNS_A_TEST).contains(&true);
        let (of_a_test, of_the_harness) = (having(&[TEST_ENTRY]), having(&HARNESS));

        let stacks = json.get_mut("pps")?.as_array_mut()?;
        let peak_of_process = sum(stacks, "gb");
        stacks.retain(|stack| has_frame(stack, &of_a_test) || !has_frame(stack, &of_the_harness));
        Some(Self {
            has_run_a_test,
            at_peak: sum(stacks, "gb"),
            most: sum(stacks, "tb").min(peak_of_process),
        })
    }

    /// Why `Peak` may be less than the most that the tests held.
    pub fn doubt_about_peak(&self) -> Option<String> {
        (self.at_peak < self.most).then(|| {
            format!(
                "`Peak` is a lower bound, since DHAT takes it when the tests and libtest together \
                 hold the most; the tests' own peak is from {} to {} bytes. `--with-harness` gives \
                 the exact peak of both",
                separated(self.at_peak),
                separated(self.most)
            )
        })
    }
}

fn has_frame(stack: &Value, is_wanted: &[bool]) -> bool {
    let frames = stack["fs"].as_array().into_iter().flatten();
    let mut indexes = frames.filter_map(Value::as_u64);
    indexes.any(|index| is_wanted.get(index as usize) == Some(&true))
}

fn sum(stacks: &[Value], field: &str) -> u64 {
    let values = stacks.iter().filter_map(|stack| stack[field].as_u64());
    values.fold(0, u64::saturating_add)
}
