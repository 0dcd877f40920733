//! Follows a file's `key: value` lines: its producer, its parts, and whether they are whole.

use super::builder::Builder;
use super::error::{Fault, Problem, excerpt};
use super::numbers::{counter, tokens};
use super::scan::MARKER;
use crate::profile::{Recording, Warning, WarningKind, meta_key};

/// Opens a warning about one file. Where several are summed, its name takes this place.
pub const THE_PROFILE: &str = "the profile";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Producer {
    #[default]
    Unknown,
    Callgrind,
    Cachegrind,
    /// Valgrind's xtree, and this program's export.
    EndsWithTotals,
    Xdebug,
    Other,
}

impl Producer {
    /// The header that the producer ends every part with.
    fn trailer(self) -> Option<&'static str> {
        match self {
            Self::Callgrind | Self::EndsWithTotals => Some("totals"),
            Self::Cachegrind | Self::Xdebug => Some("summary"),
            Self::Unknown | Self::Other => None,
        }
    }
}

#[derive(Default)]
pub struct Headers {
    /// For each counter of a cost line, its column in the profile.
    pub columns: Vec<usize>,
    pub thread: u32,
    producer: Producer,
    has_command: bool,
    /// A header was seen that cachegrind does not write.
    unlike_cachegrind: bool,
    /// The self cost since the last trailer, by counter.
    sums: Vec<i64>,
    has_cost: bool,
    /// The last thing read was a trailer.
    is_closed: bool,
    is_partial: bool,
    caches: Vec<String>,
    skipped_key: Option<String>,
    recording: Recording,
}

impl Headers {
    pub fn is_callgrind(&self) -> bool {
        self.producer == Producer::Callgrind
    }

    pub fn is_cachegrind(&self) -> bool {
        self.producer == Producer::Cachegrind
    }

    /// Follows a marker line, which may start another file of a concatenation.
    pub fn restart(&mut self) {
        self.start_part();
        self.unlike_cachegrind = true;
        self.thread = 0;
    }

    fn start_part(&mut self) {
        if self.has_cost {
            self.is_partial |= self.producer.trailer().is_some();
            self.forget_cost();
        }
        self.is_closed = false;
    }

    fn forget_cost(&mut self) {
        self.sums.fill(0);
        self.has_cost = false;
    }

    /// The builder has checked that no sum of these overflows.
    pub fn count(&mut self, counters: &[i64]) {
        self.has_cost = true;
        // Xdebug 2 writes its summary in the middle of the last function.
        self.is_closed &= self.producer == Producer::Xdebug;
        self.sums
            .iter_mut()
            .zip(counters)
            .for_each(|(sum, counter)| *sum += counter);
    }

    pub fn skip(&mut self, key: &[u8]) {
        self.skipped_key.get_or_insert_with(|| excerpt(key));
    }

    pub fn read(&mut self, key: &[u8], value: &str, builder: &mut Builder) -> Result<(), Problem> {
        self.unlike_cachegrind |= matches!(
            key,
            b"version" | b"creator" | b"positions" | b"part" | b"pid"
        );
        match key {
            b"creator" => self.creator(value),
            b"cmd" => self.command(value, builder),
            b"desc" => self.description(value),
            b"part" => self.start_part(),
            b"thread" => {
                self.thread = value
                    .parse()
                    .map_err(|_| Problem::NotANumber(excerpt(value.as_bytes())))?;
                builder.threads.insert(self.thread);
            }
            b"event" => builder.describe_event(value)?,
            b"events" => {
                if self.producer == Producer::Unknown && self.has_command && !self.unlike_cachegrind
                {
                    self.producer = Producer::Cachegrind;
                    self.set(meta_key::TOOL, "cachegrind");
                }
                self.start_part();
                self.columns = builder.columns(value.split_ascii_whitespace())?;
                self.sums = vec![0; self.columns.len()];
            }
            b"totals" => self.check_totals("totals", value, builder)?,
            // Only cachegrind's summary is the sum of the body.
            b"summary" if self.is_cachegrind() && (self.has_cost || !self.is_closed) => {
                self.check_totals("summary", value, builder)?;
            }
            b"summary" if self.producer == Producer::Xdebug => {
                self.is_closed = true;
                self.forget_cost();
            }
            b"summary" | b"version" | b"pid" | b"positions" | b"arch" => {}
            _ => self.skip(key),
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: &str) {
        self.recording
            .meta
            .entry(key.to_owned())
            .or_insert_with(|| value.to_owned());
    }

    fn creator(&mut self, creator: &str) {
        self.producer = if let Some(version) = creator.strip_prefix("callgrind-") {
            self.set(meta_key::TOOL, "callgrind");
            self.set(meta_key::VALGRIND, version);
            Producer::Callgrind
        } else if creator.starts_with("xtree-") || creator.starts_with("cargo-profiler") {
            Producer::EndsWithTotals
        } else {
            self.set(
                meta_key::TOOL,
                creator.split(' ').next().unwrap_or_default(),
            );
            self.recording.literal_names = true;
            if creator.starts_with("xdebug") {
                Producer::Xdebug
            } else {
                Producer::Other
            }
        };
    }

    fn command(&mut self, command: &str, builder: &mut Builder) {
        self.has_command = true;
        self.is_closed &= !self.is_cachegrind();
        self.set(
            meta_key::ARGS,
            command.split_once(' ').map_or("", |(_, args)| args),
        );
        builder.command.get_or_insert_with(|| command.to_owned());
    }

    /// Keeps the shape of a cache from `I1 cache: 32768 B, 64 B, 8-way associative`.
    fn description(&mut self, description: &str) {
        self.is_closed &= !self.is_cachegrind();
        let Some((level @ ("I1" | "D1" | "LL" | "L2"), shape)) = description.split_once(" cache:")
        else {
            return;
        };
        let words: Vec<&str> = shape.split_ascii_whitespace().take(6).collect();
        if let [bytes, "B,", line, "B,", ways, ..] = words[..]
            && let Ok(bytes) = bytes.parse::<u64>()
            && !self.caches.iter().any(|cache| cache.starts_with(level))
        {
            let size = match bytes.trailing_zeros() {
                20.. => format!("{} MiB", bytes >> 20),
                10.. => format!("{} KiB", bytes >> 10),
                _ => format!("{bytes} B"),
            };
            let lines = if line == "64" {
                String::new()
            } else {
                format!(" with {line} B lines")
            };
            self.caches.push(format!("{level} {size} {ways}{lines}"));
        }
    }

    fn check_totals(&mut self, key: &str, value: &str, builder: &Builder) -> Result<(), Problem> {
        let mut stated: Vec<i64> = tokens(value.as_bytes())
            .take(self.sums.len())
            .map(counter)
            .collect::<Result<_, _>>()?;
        stated.resize(self.sums.len(), 0);
        let already_warned = self
            .recording
            .warnings
            .iter()
            .any(|warning| warning.kind == WarningKind::Totals);
        // A total ahead of the body is a header like `summary:`, with nothing to check yet.
        let is_ahead = !self.has_cost && self.producer.trailer().is_none();
        if let Some(at) = (0..stated.len())
            .find(|&at| stated[at] != self.sums[at])
            .filter(|_| !already_warned && !is_ahead)
        {
            let (event, stated, sum) = (
                &builder.events.names[self.columns[at]],
                stated[at],
                self.sums[at],
            );
            let message = format!(
                "{THE_PROFILE} disagrees with itself: its `{key}:` line says {stated} {event}, but its costs sum to {sum}; \
                 it may be damaged or partial"
            );
            self.recording.warn(Warning {
                kind: WarningKind::Totals,
                message,
            });
        }
        self.is_closed = true;
        self.forget_cost();
        Ok(())
    }

    /// Whether a last line without a line end must be the start of a longer one.
    pub fn is_cut_line(&self, line: &[u8]) -> bool {
        let line = line.trim_ascii();
        match self.producer.trailer() {
            _ if line.is_empty() => false,
            Some(_) if self.is_closed => MARKER.starts_with(line),
            Some(_) => !line.starts_with(b"totals:") && !line.starts_with(b"summary:"),
            None => false,
        }
    }

    pub fn finish(mut self, is_cut: bool, lines: u64) -> Result<Recording, Fault> {
        if self.columns.is_empty() {
            return Err(match lines {
                0 => Problem::NotAProfile(
                    "it is empty, as valgrind leaves it while it runs or when it is killed",
                )
                .into(),
                _ => Problem::NotAProfile("it ends without an `events:` line").at(lines),
            });
        }
        if is_cut || self.is_partial || (self.producer.trailer().is_some() && !self.is_closed) {
            let message = format!(
                "{THE_PROFILE} is cut short, so this report is partial; record or copy it again"
            );
            self.recording.warn(Warning {
                kind: WarningKind::Partial,
                message,
            });
        }
        if let Some(key) = &self.skipped_key {
            let message = format!(
                "{THE_PROFILE} has lines of an unknown kind, such as `{key}`, which were skipped"
            );
            self.recording.warn(Warning::notice(message));
        }
        if !self.caches.is_empty() {
            let caches = self.caches.join(", ");
            self.set(meta_key::CACHE, &caches);
        }
        Ok(self.recording)
    }
}

/// Completes what a file says about itself with what its recorder knew.
pub fn overlay(file: Recording, mut recorded: Recording) -> Recording {
    for (key, value) in file.meta {
        recorded.meta.entry(key).or_insert(value);
    }
    file.warnings
        .into_iter()
        .for_each(|warning| recorded.warn(warning));
    recorded
}
