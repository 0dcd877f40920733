//! A profile as one compact callgrind file, with what is known of its run in comments.

use std::fmt::{self, Write};

use ndarray::ArrayView1;

use crate::parse::notes::{self, Details};
use crate::profile::{DebugInfo, FileId, FrameId, Id, Inlining, Node, Profile, Strings};

/// Other readers have limits on the length of a line.
const PIECE_CHARACTERS: usize = 900;

pub fn render(profile: &Profile) -> String {
    let mut writer = Writer {
        profile,
        text: String::new(),
        objects: Names::new(&profile.objects),
        files: Names::new(&profile.files),
        symbols: Names::new(&profile.symbols),
        frame: None,
    };
    writer.file().expect("writing to a string succeeds");
    writer.text
}

/// Spells each name out once, and by its id after that.
struct Names<'p, I> {
    strings: &'p Strings<I>,
    is_defined: Vec<bool>,
}

impl<'p, I: Id> Names<'p, I> {
    fn new(strings: &'p Strings<I>) -> Self {
        Self {
            strings,
            is_defined: vec![false; strings.len()],
        }
    }

    fn spell(&mut self, id: I) -> String {
        let number = id.index() + 1;
        match std::mem::replace(&mut self.is_defined[id.index()], true) {
            true => format!("({number})"),
            false => format!("({number}) {}", self.strings.get(id).replace('\n', " ")),
        }
    }
}

struct Writer<'p> {
    profile: &'p Profile,
    text: String,
    objects: Names<'p, crate::profile::ObjectId>,
    files: Names<'p, FileId>,
    symbols: Names<'p, crate::profile::SymbolId>,
    frame: Option<FrameId>,
}

impl Writer<'_> {
    fn file(&mut self) -> fmt::Result {
        let profile = self.profile;
        writeln!(
            self.text,
            "# callgrind format\nversion: 1\ncreator: cargo-profiler"
        )?;
        self.notes()?;
        profile
            .provenance
            .command
            .iter()
            .try_for_each(|command| writeln!(self.text, "cmd: {command}"))?;
        let events = &profile.events;
        for name in events
            .formulas
            .keys()
            .chain(events.descriptions.keys())
            .collect::<std::collections::BTreeSet<_>>()
        {
            let formula = events
                .formulas
                .get(name)
                .map(|formula| format!(" = {formula}"))
                .unwrap_or_default();
            let description = events
                .descriptions
                .get(name)
                .map(|text| format!(" : {text}"))
                .unwrap_or_default();
            writeln!(self.text, "event: {name}{formula}{description}")?;
        }
        writeln!(
            self.text,
            "positions: line\nevents: {}",
            events.names.join(" ")
        )?;
        self.counters("summary:", profile.totals.view(), true)?;
        self.body()?;
        self.text.push('\n');
        self.counters("totals:", profile.totals.view(), true)
    }

    fn notes(&mut self) -> fmt::Result {
        let profile = self.profile;
        // An export is committed and passed around, so the user's source stays out of it.
        let inlining = Inlining {
            sources: Default::default(),
            code_lines: Default::default(),
            ..profile.inlining.clone()
        };
        let files = profile
            .files
            .iter()
            .filter(|_| !inlining.frames.is_empty())
            .map(str::to_owned)
            .collect();
        let details = Details {
            recording: profile.provenance.recording.clone(),
            debug: DebugInfo {
                files,
                inlining,
                ..DebugInfo::default()
            },
        };
        // Readers trim lines, so no piece may end in a space.
        let json = super::printable::json(serde_json::to_string(&details).map_err(|_| fmt::Error)?)
            .replace(' ', "\\u0020");
        writeln!(self.text, "{}{}", notes::OPENING, notes::FORMAT)?;
        for piece in json.chars().collect::<Vec<_>>().chunks(PIECE_CHARACTERS) {
            writeln!(self.text, "{} {}", notes::DETAILS, String::from_iter(piece))?;
        }
        writeln!(self.text, "{}", notes::DETAILS)
    }

    fn body(&mut self) -> fmt::Result {
        let profile = self.profile;
        let mut calls_at = vec![Vec::new(); profile.sites.len()];
        profile
            .calls
            .iter()
            .enumerate()
            .for_each(|(row, call)| calls_at[call.site].push(row));
        let mut order: Vec<usize> = (0..profile.sites.len()).collect();
        order.sort_by_key(|&site| (profile.sites[site].thread, profile.sites[site].node));
        let (mut node, mut file, mut thread) = (None, FileId::UNKNOWN, 0);
        // With one thread, a `thread:` line says nothing, and some readers take it for a new part.
        let has_threads = profile.provenance.threads.len() > 1;
        for index in order {
            let site = profile.sites[index];
            if has_threads && std::mem::replace(&mut thread, site.thread) != thread {
                writeln!(self.text, "\nthread: {thread}")?;
            }
            if node.replace(site.node) != Some(site.node) {
                file = profile.nodes[site.node].file;
                self.text.push('\n');
                self.function("", profile.nodes[site.node])?;
            }
            if std::mem::replace(&mut file, site.file) != file {
                writeln!(self.text, "fi={}", self.files.spell(file))?;
            }
            if std::mem::replace(&mut self.frame, site.frame) != site.frame {
                writeln!(
                    self.text,
                    "{}{}",
                    notes::FRAME,
                    site.frame
                        .map(|frame| frame.index().to_string())
                        .unwrap_or_default()
                )?;
            }
            let line = site.line.to_string();
            self.counters(&line, profile.site_costs.row(index), false)?;
            for &row in &calls_at[index] {
                self.function("c", profile.nodes[profile.calls[row].callee])?;
                writeln!(self.text, "calls={} 0", profile.calls[row].count)?;
                self.counters(&line, profile.call_costs.row(row), false)?;
            }
        }
        Ok(())
    }

    fn function(&mut self, prefix: &str, node: Node) -> fmt::Result {
        let file_key = if prefix.is_empty() { "fl" } else { "cfi" };
        let (object, file, symbol) = (
            self.objects.spell(node.object),
            self.files.spell(node.file),
            self.symbols.spell(node.symbol),
        );
        writeln!(
            self.text,
            "{prefix}ob={object}\n{file_key}={file}\n{prefix}fn={symbol}"
        )
    }

    fn counters(&mut self, start: &str, costs: ArrayView1<i64>, in_full: bool) -> fmt::Result {
        let used = costs
            .iter()
            .rposition(|&cost| in_full || cost != 0)
            .unwrap_or(0)
            + 1;
        self.text.push_str(start);
        costs
            .iter()
            .take(used)
            .try_for_each(|cost| write!(self.text, " {cost}"))?;
        writeln!(self.text)
    }
}
