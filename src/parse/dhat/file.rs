//! DHAT's JSON, as valgrind and the dhat crate write it, and the events that it holds.

use std::io::Read;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::parse::error::Problem;
use crate::parse::limits;
use crate::profile::{Kind, dhat_event};

const VERSION: u64 = 2;
/// A block that has doubled twice is 1.7 times as large as its three sizes are on average.
const RESIZED_FACTOR: f64 = 1.5;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Deserialize)]
pub struct File {
    #[serde(rename = "dhatFileVersion")]
    version: u64,
    mode: String,
    /// Blocks that live no longer than this are short-lived.
    #[serde(rename = "tuth")]
    short_life: Option<f64>,
    #[serde(rename = "cmd")]
    pub command: Option<String>,
    #[serde(rename = "pps")]
    pub stacks: Vec<Stack>,
    /// The text of each frame.
    #[serde(rename = "ftbl")]
    pub frames: Vec<String>,
}

/// All the blocks that were allocated with one stack.
#[derive(Deserialize)]
pub struct Stack {
    #[serde(rename = "tb")]
    pub bytes: u64,
    #[serde(rename = "tbk")]
    blocks: u64,
    #[serde(rename = "tl")]
    lifetimes: Option<f64>,
    /// When the stack's own blocks held the most.
    #[serde(rename = "mb", default)]
    most_bytes: u64,
    #[serde(rename = "mbk", default)]
    most_blocks: u64,
    #[serde(rename = "gb")]
    at_peak: Option<u64>,
    #[serde(rename = "eb")]
    at_end: Option<u64>,
    #[serde(rename = "rb")]
    read: Option<u64>,
    #[serde(rename = "wb")]
    written: Option<u64>,
    /// Valgrind has it only for small blocks that all kept one size.
    #[serde(rename = "acc")]
    accesses: Option<IgnoredAny>,
    /// Indexes into the file's frames, innermost first.
    #[serde(rename = "fs")]
    pub frames: Box<[u32]>,
}

impl Stack {
    /// DHAT counts each resizing as one more block of the stack that made the first.
    fn is_resized(&self, file: &File) -> bool {
        let is_under = |function: &str| {
            let mut frames = self
                .frames
                .iter()
                .filter_map(|&it| file.frames.get(it as usize));
            frames.any(|frame| frame.contains(function))
        };
        // Valgrind leaves the most at zero for many stacks. But `push` starts each vector at one size.
        if self.most_blocks == 0 {
            return self.accesses.is_none() && is_under("grow_one");
        }
        let largest = self.most_bytes as f64 / self.most_blocks as f64;
        largest >= RESIZED_FACTOR * self.bytes as f64 / self.blocks as f64
            && (is_under("finish_grow") || is_under("reserve_rehash"))
    }
}

/// An event, and how to get it from a stack. A file may lack the figures for it.
pub struct Event {
    pub name: &'static str,
    value: fn(&Stack, &File) -> Option<u64>,
}

const fn event(name: &'static str, value: fn(&Stack, &File) -> Option<u64>) -> Event {
    Event { name, value }
}

static OF_THE_HEAP: [Event; 9] = [
    event(dhat_event::BYTES, |stack, _| Some(stack.bytes)),
    event(dhat_event::BLOCKS, |stack, _| Some(stack.blocks)),
    event(dhat_event::PEAK, |stack, _| stack.at_peak),
    event(dhat_event::LEAKED, |stack, _| stack.at_end),
    event(dhat_event::READ, |stack, _| stack.read),
    event(dhat_event::WRITTEN, |stack, _| stack.written),
    event(dhat_event::NEVER_READ, |stack, _| {
        Some(stack.blocks * u64::from(stack.read? == 0 && stack.bytes > 0))
    }),
    event(dhat_event::SHORT_LIVED, |stack, file| {
        let average = stack.lifetimes? / stack.blocks as f64;
        Some(stack.blocks * u64::from(average <= file.short_life?))
    }),
    event(dhat_event::RESIZED, |stack, file| {
        Some(stack.blocks * u64::from(stack.is_resized(file)))
    }),
];
static AD_HOC: [Event; 2] = [
    event(dhat_event::UNITS, |stack, _| Some(stack.bytes)),
    event(dhat_event::EVENTS, |stack, _| Some(stack.blocks)),
];

pub fn is_start_of_json(bytes: &[u8]) -> bool {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    bytes.trim_ascii_start().starts_with(b"{")
}

impl File {
    pub fn read(input: impl Read) -> Result<Self, Problem> {
        let mut bytes = Vec::new();
        let mut input = input.take(limits::DHAT_BYTES.most as u64 + 1);
        match input.read_to_end(&mut bytes) {
            Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
                return Err(Problem::CutDhat);
            }
            outcome => outcome.map_err(Problem::Io)?,
        };
        limits::DHAT_BYTES.check(bytes.len())?;

        // Valgrind copies paths and arguments as they are, in whatever encoding.
        let text = String::from_utf8_lossy(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes));
        let file: Self = match serde_json::from_str(&text) {
            Ok(file) => file,
            Err(error) if error.is_eof() => return Err(Problem::CutDhat),
            Err(_) if !text.contains("\"dhatFileVersion\"") => {
                return Err(Problem::NotAProfile("it is JSON, but not DHAT's"));
            }
            Err(error) => return Err(Problem::BadDhat(error.to_string())),
        };
        if file.version != VERSION {
            let version = format!("version {}", file.version);
            return Err(Problem::UnsupportedDhat(version));
        }
        limits::NAMES.check(file.frames.len())?;
        Ok(file)
    }

    pub fn kind(&self) -> Result<Kind, Problem> {
        match self.mode.trim_start_matches("rust-") {
            "heap" => Ok(Kind::Heap),
            "copy" => Ok(Kind::Copies),
            "ad-hoc" => Ok(Kind::AdHoc),
            _ => Err(Problem::UnsupportedDhat(format!(
                "the mode `{:.40}`",
                self.mode
            ))),
        }
    }

    /// The events that the first stack has the figures for.
    pub fn events(&self, kind: Kind) -> Vec<&'static Event> {
        let possible = match kind {
            Kind::AdHoc => &AD_HOC[..],
            Kind::Copies => &OF_THE_HEAP[..2],
            Kind::Heap | Kind::Instructions => &OF_THE_HEAP[..],
        };
        let first = self.stacks.first();
        let is_given =
            |event: &&Event| first.is_none_or(|stack| (event.value)(stack, self).is_some());
        possible.iter().filter(is_given).collect()
    }

    pub fn cost(&self, stack: &Stack, event: &Event) -> Result<i64, Problem> {
        let Some(value) = (event.value)(stack, self) else {
            let reason = format!("only some stacks have {}", event.name);
            return Err(Problem::BadDhat(reason));
        };
        i64::try_from(value).map_err(|_| Problem::TooLarge(value.to_string()))
    }
}
