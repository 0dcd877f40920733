//! Follows a file's `key: value` lines: who wrote it, what it counts, and whether it is whole.
//!
//! A file has one or more *parts*, each a few headers and then costs. Most producers end a part
//! with a *closing line*, `totals:` or `summary:`. Where that line is missing the file was cut
//! short, and where it disagrees with the costs before it the file is damaged.

use super::arm64;
use super::builder::Builder;
use super::dumps::Dumps;
use super::error::{Fault, Problem, THE_PROFILE, excerpt};
use super::limits;
use super::numbers::{counter, tokens};
use super::scan::MARKER;
use crate::profile::{Recording, Warning, WarningKind, meta_key};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Producer {
    /// The file has not said, and does not look like cachegrind's.
    #[default]
    Unknown,
    Callgrind,
    Cachegrind,
    /// Valgrind's xtree and this program's export, which end with `totals:` as callgrind does.
    EndsWithTotals,
    Xdebug,
    Other,
}

impl Producer {
    fn writes_closing_line(self) -> bool {
        !matches!(self, Self::Unknown | Self::Other)
    }
}

/// What a file says about its run, apart from the costs.
#[derive(Default)]
pub struct FileInfo {
    /// What messages call the file.
    pub name: String,
    pub recording: Recording,
    pub dumps: Dumps,
    /// The first `cmd:` line.
    pub command: Option<String>,
}

#[derive(Default)]
pub struct Headers {
    /// For each counter of a cost line, its column in the profile.
    pub columns: Vec<usize>,
    pub thread: u32,
    pub producer: Producer,
    /// How many parts have had their closing line.
    pub closed_parts: usize,
    /// A header was seen that cachegrind does not write.
    unlike_cachegrind: bool,
    /// The file says that the false calls of arm64 were taken out.
    is_repaired: bool,
    /// The self cost of the current part so far, in the order of its counters.
    sums: Vec<i64>,
    /// The current part has had a cost line.
    has_cost: bool,
    /// A closing line was read, and no new part has begun since.
    is_closed: bool,
    /// An earlier part lacked its closing line.
    had_unclosed_part: bool,
    /// The simulated caches, as in `D1 32 KiB 8-way`.
    caches: Vec<String>,
    /// The first key that this reader did not know.
    skipped_key: Option<String>,
    info: FileInfo,
}

impl Headers {
    /// Follows the line that opens a file, which comes again where files were concatenated.
    pub fn restart(&mut self) {
        self.start_part();
        self.unlike_cachegrind = true;
        self.thread = 0;
    }

    fn start_part(&mut self) {
        if self.has_cost && !self.is_closed && self.producer.writes_closing_line() {
            self.had_unclosed_part = true;
        }
        self.forget_cost();
        self.is_closed = false;
    }

    fn close_part(&mut self) {
        self.forget_cost();
        self.is_closed = true;
        self.closed_parts += 1;
    }

    fn forget_cost(&mut self) {
        self.sums.fill(0);
        self.has_cost = false;
    }

    /// Counts self cost towards the closing line. The builder has already checked for overflow.
    pub fn add_cost(&mut self, counters: &[i64]) {
        self.has_cost = true;
        // Xdebug 2 writes its summary in the middle of the last function, so cost may follow it.
        if self.producer != Producer::Xdebug {
            self.is_closed = false;
        }
        for (sum, counter) in self.sums.iter_mut().zip(counters) {
            *sum += counter;
        }
    }

    /// Notes a line of an unknown kind, for one warning at the end.
    pub fn skip(&mut self, key: &[u8]) {
        self.skipped_key.get_or_insert_with(|| excerpt(key));
    }

    pub fn read(&mut self, key: &[u8], value: &str, builder: &mut Builder) -> Result<(), Problem> {
        if matches!(
            key,
            b"version" | b"creator" | b"positions" | b"part" | b"pid"
        ) {
            self.unlike_cachegrind = true;
        }
        // Cachegrind has no marker line, so one of these is the first sign of a second file.
        if self.producer == Producer::Cachegrind && matches!(key, b"cmd" | b"desc") {
            self.is_closed = false;
        }
        match key {
            b"creator" => self.read_creator(value),
            b"cmd" => self.read_command(value, builder),
            b"pid" => self.info.dumps.read_pid(value),
            b"desc" => self.read_description(value)?,
            b"part" => self.start_part(),
            b"thread" => self.read_thread(value, builder)?,
            b"event" => builder.describe_event(value)?,
            b"events" => self.read_events(value, builder)?,
            b"totals" => self.read_totals("totals", value, builder)?,
            b"summary" => self.read_summary(value, builder)?,
            b"version" | b"positions" | b"arch" => {}
            _ => self.skip(key),
        }
        Ok(())
    }

    /// Sets an item of metadata, unless an earlier part has set it.
    fn set_meta(&mut self, key: &str, value: &str) {
        if !self.info.recording.meta.contains_key(key) {
            self.info
                .recording
                .meta
                .insert(key.to_owned(), value.to_owned());
        }
    }

    fn read_creator(&mut self, creator: &str) {
        if let Some(version) = creator.strip_prefix("callgrind-") {
            self.producer = Producer::Callgrind;
            self.set_meta(meta_key::TOOL, "callgrind");
            self.set_meta(meta_key::VALGRIND, version);
            return;
        }
        if creator.starts_with("xtree-") || creator.starts_with("cargo-profiler") {
            self.producer = Producer::EndsWithTotals;
            return;
        }
        self.producer = if creator.starts_with("xdebug") {
            Producer::Xdebug
        } else {
            Producer::Other
        };
        let tool = creator.split(' ').next().unwrap_or_default();
        self.set_meta(meta_key::TOOL, tool);
        self.info.recording.literal_names = true;
    }

    fn read_command(&mut self, command: &str, builder: &mut Builder) {
        self.info.command.get_or_insert_with(|| command.to_owned());
        let (_program, arguments) = command.split_once(' ').unwrap_or_default();
        self.set_meta(meta_key::ARGS, arguments);
        builder.command.get_or_insert_with(|| command.to_owned());
    }

    fn read_description(&mut self, description: &str) -> Result<(), Problem> {
        if let Some(trigger) = description.strip_prefix("Trigger:")
            && self.producer == Producer::Callgrind
        {
            return self.info.dumps.read_trigger(trigger.trim());
        }
        self.is_repaired |= description == arm64::REPAIRED;
        self.read_cache(description);
        Ok(())
    }

    /// Keeps the shape of a cache from `I1 cache: 32768 B, 64 B, 8-way associative`.
    fn read_cache(&mut self, description: &str) {
        if let Some((level, shape)) = description.split_once(" cache:")
            && matches!(level, "I1" | "D1" | "LL" | "L2")
            && !self.caches.iter().any(|cache| cache.starts_with(level))
            && let Some(shape) = shorten_cache_shape(shape)
        {
            self.caches.push(format!("{level} {shape}"));
        }
    }

    fn read_thread(&mut self, value: &str, builder: &mut Builder) -> Result<(), Problem> {
        let Ok(thread) = value.parse() else {
            return Err(Problem::NotANumber(excerpt(value.as_bytes())));
        };
        self.thread = thread;
        builder.threads.insert(thread);
        limits::THREADS.check(builder.threads.len())
    }

    fn read_events(&mut self, names: &str, builder: &mut Builder) -> Result<(), Problem> {
        // Cachegrind does not name itself. It is known by writing `cmd:` and little else.
        if self.producer == Producer::Unknown
            && self.info.command.is_some()
            && !self.unlike_cachegrind
        {
            self.producer = Producer::Cachegrind;
            self.set_meta(meta_key::TOOL, "cachegrind");
        }
        self.start_part();
        self.columns = builder.add_events(names)?;
        self.sums = vec![0; self.columns.len()];
        Ok(())
    }

    fn read_summary(&mut self, value: &str, builder: &Builder) -> Result<(), Problem> {
        // Only cachegrind's summary is the sum of the costs. Callgrind's comes before them and
        // from other counters, and Xdebug's holds the wall time and the peak of memory.
        match self.producer {
            Producer::Cachegrind if !self.is_closed => {
                self.read_totals("summary", value, builder)?;
            }
            Producer::Xdebug => self.close_part(),
            _ => {}
        }
        Ok(())
    }

    /// Takes a closing line that should state the sum of the part's self costs.
    fn read_totals(&mut self, key: &str, value: &str, builder: &Builder) -> Result<(), Problem> {
        let mut stated = vec![0; self.sums.len()];
        for (total, token) in stated.iter_mut().zip(tokens(value.as_bytes())) {
            *total = counter(token)?;
        }
        // Some producers state their totals ahead of the costs, when there is nothing to check.
        if self.has_cost || self.producer.writes_closing_line() {
            self.check_totals(key, &stated, builder);
        }
        self.close_part();
        Ok(())
    }

    /// Warns of the first total in the file that is wrong.
    fn check_totals(&mut self, key: &str, stated: &[i64], builder: &Builder) {
        let mut warnings = self.info.recording.warnings.iter();
        if warnings.any(|warning| warning.kind == WarningKind::Totals) {
            return;
        }
        let Some(wrong) = (0..stated.len()).find(|&index| stated[index] != self.sums[index]) else {
            return;
        };
        let event = &builder.events.names[self.columns[wrong]];
        let message = format!(
            "{THE_PROFILE} disagrees with itself: its `{key}:` line says {} {event}, \
             but its costs sum to {}; it may be damaged or partial",
            stated[wrong], self.sums[wrong]
        );
        self.info.recording.warn(Warning {
            kind: WarningKind::Totals,
            message,
        });
    }

    /// Whether the file is as callgrind wrote it.
    pub fn is_plain_callgrind(&self) -> bool {
        self.producer == Producer::Callgrind && !self.is_repaired
    }

    /// Whether a last line that has no line end must be the start of a longer one.
    pub fn is_cut_line(&self, line: &[u8]) -> bool {
        let line = line.trim_ascii();
        if line.is_empty() || !self.producer.writes_closing_line() {
            return false;
        }
        // Xdebug 2 writes no closing line, so its files end with a cost line.
        if self.producer == Producer::Xdebug && line[0].is_ascii_digit() {
            return false;
        }
        if self.is_closed {
            // A piece of the marker would otherwise pass for a comment.
            return MARKER.starts_with(line);
        }
        !line.starts_with(b"totals:") && !line.starts_with(b"summary:")
    }

    /// Ends a file of `lines` lines, and returns what it says about its run. `is_cut` says that
    /// its last line or its gzip stream was seen to be incomplete.
    pub fn finish(mut self, is_cut: bool, lines: u64) -> Result<FileInfo, Fault> {
        if self.columns.is_empty() {
            return Err(missing_events(lines));
        }
        let lacks_closing_line = self.producer.writes_closing_line() && !self.is_closed;
        if is_cut || self.had_unclosed_part || lacks_closing_line {
            let message = format!(
                "{THE_PROFILE} is cut short, so this report is partial; record or copy it again"
            );
            self.info.recording.warn(Warning::partial(message));
        }
        if let Some(key) = &self.skipped_key {
            let message = format!(
                "{THE_PROFILE} has lines of an unknown kind, such as `{key}`, which were skipped"
            );
            self.info.recording.warn(Warning::notice(message));
        }
        if !self.caches.is_empty() {
            let caches = self.caches.join(", ");
            self.set_meta(meta_key::CACHE, &caches);
        }
        Ok(self.info)
    }
}

fn missing_events(lines: u64) -> Fault {
    if lines == 0 {
        let reason = "it is empty, as valgrind leaves it while it runs or when it is killed";
        return Problem::NotAProfile(reason).into();
    }
    Problem::NotAProfile("it ends without an `events:` line").on_line(lines)
}

/// Turns `32768 B, 64 B, 8-way associative` into `32 KiB 8-way`.
fn shorten_cache_shape(shape: &str) -> Option<String> {
    let words: Vec<&str> = shape.split_ascii_whitespace().take(5).collect();
    let [bytes, "B,", line_bytes, "B,", ways] = words[..] else {
        return None;
    };
    let bytes: u64 = bytes.parse().ok()?;
    let size = if bytes.is_multiple_of(1 << 20) {
        format!("{} MiB", bytes >> 20)
    } else if bytes.is_multiple_of(1 << 10) {
        format!("{} KiB", bytes >> 10)
    } else {
        format!("{bytes} B")
    };
    if line_bytes == "64" {
        Some(format!("{size} {ways}"))
    } else {
        Some(format!("{size} {ways} with {line_bytes} B lines"))
    }
}

/// Combines what a file's headers say with what was recorded about its run, which wins.
pub fn overlay(file: Recording, mut recorded: Recording) -> Recording {
    if file.kind.capabilities().whole_stacks {
        recorded.kind = file.kind;
        recorded.recursion_levels = true;
    }
    recorded.has_false_calls |= file.has_false_calls;
    for (key, value) in file.meta {
        recorded.meta.entry(key).or_insert(value);
    }
    for warning in file.warnings {
        recorded.warn(warning);
    }
    recorded
}
