//! Writes a profile as one compact callgrind file.
//!
//! What the format has no place for, such as metadata and inline frames, goes into comments that
//! other readers skip. `parse/notes.rs` describes them.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use ndarray::ArrayView1;

use super::printable;
use crate::parse::notes::{self, Details};
use crate::profile::{
    DebugInfo, FileId, FrameId, Id, Inlining, NodeId, ObjectId, Profile, Site, Strings, SymbolId,
};

/// The notes are cut into lines of this length, because other readers limit the length of a line.
const PIECE_CHARACTERS: usize = 900;

pub fn render(profile: &Profile) -> String {
    let mut writer = Writer {
        profile,
        text: String::new(),
        objects: Names::new(&profile.objects),
        files: Names::new(&profile.files),
        symbols: Names::new(&profile.symbols),
        thread: 0,
        node: None,
        file: FileId::UNKNOWN,
        frame: None,
    };
    writer.write_file().expect("writing to a string succeeds");
    writer.text
}

/// Compresses names: each is spelled out once, and after that only its id is written.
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
        if self.is_defined[id.index()] {
            return format!("({number})");
        }
        self.is_defined[id.index()] = true;
        format!("({number}) {}", self.strings.get(id).replace('\n', " "))
    }
}

struct Writer<'p> {
    profile: &'p Profile,
    text: String,
    objects: Names<'p, ObjectId>,
    files: Names<'p, FileId>,
    symbols: Names<'p, SymbolId>,
    // A reader gives the next cost line to these, so they are written only when they change.
    thread: u32,
    node: Option<NodeId>,
    file: FileId,
    frame: Option<FrameId>,
}

impl Writer<'_> {
    fn write_file(&mut self) -> fmt::Result {
        let profile = self.profile;
        writeln!(self.text, "# callgrind format")?;
        writeln!(self.text, "version: 1")?;
        writeln!(self.text, "creator: cargo-profiler")?;
        self.write_notes()?;
        if let Some(command) = &profile.provenance.command {
            writeln!(self.text, "cmd: {command}")?;
        }
        self.write_event_definitions()?;
        writeln!(self.text, "positions: line")?;
        writeln!(self.text, "events: {}", profile.events.names.join(" "))?;
        self.write_totals("summary", profile.totals.view())?;
        self.write_sites()?;
        writeln!(self.text)?;
        self.write_totals("totals", profile.totals.view())
    }

    fn write_notes(&mut self) -> fmt::Result {
        let json = serde_json::to_string(&details(self.profile)).map_err(|_| fmt::Error)?;
        // Readers trim lines, so a space would be lost if a piece happened to end with it.
        let json = printable::json(json).replace(' ', "\\u0020");
        let characters: Vec<char> = json.chars().collect();
        writeln!(self.text, "{}{}", notes::OPENING, notes::FORMAT)?;
        for piece in characters.chunks(PIECE_CHARACTERS) {
            writeln!(self.text, "{} {}", notes::DETAILS, String::from_iter(piece))?;
        }
        writeln!(self.text, "{}", notes::DETAILS)
    }

    fn write_event_definitions(&mut self) -> fmt::Result {
        let events = &self.profile.events;
        let mut names: BTreeSet<&String> = events.formulas.keys().collect();
        names.extend(events.descriptions.keys());
        for name in names {
            write!(self.text, "event: {name}")?;
            if let Some(formula) = events.formulas.get(name) {
                write!(self.text, " = {formula}")?;
            }
            if let Some(description) = events.descriptions.get(name) {
                write!(self.text, " : {description}")?;
            }
            writeln!(self.text)?;
        }
        Ok(())
    }

    fn write_sites(&mut self) -> fmt::Result {
        let profile = self.profile;
        let mut calls_by_site = vec![Vec::new(); profile.sites.len()];
        for (row, call) in profile.calls.iter().enumerate() {
            calls_by_site[call.site].push(row);
        }
        let mut order: Vec<usize> = (0..profile.sites.len()).collect();
        order.sort_by_key(|&row| (profile.sites[row].thread, profile.sites[row].node));

        for row in order {
            let site = profile.sites[row];
            self.move_to(site)?;
            self.write_cost_line(site.line, profile.site_costs.row(row))?;
            for &call_row in &calls_by_site[row] {
                self.write_call(site.line, call_row)?;
            }
        }
        Ok(())
    }

    /// Writes the lines that make a reader give the next costs to `site`.
    fn move_to(&mut self, site: Site) -> fmt::Result {
        // With one thread, a `thread:` line says nothing, and some readers take it for a new part.
        if site.thread != self.thread && self.profile.provenance.threads.len() > 1 {
            writeln!(self.text, "\nthread: {}", site.thread)?;
            self.thread = site.thread;
        }
        if self.node != Some(site.node) {
            let node = self.profile.nodes[site.node];
            writeln!(self.text, "\nob={}", self.objects.spell(node.object))?;
            writeln!(self.text, "fl={}", self.files.spell(node.file))?;
            writeln!(self.text, "fn={}", self.symbols.spell(node.symbol))?;
            self.node = Some(site.node);
            self.file = node.file;
        }
        if site.file != self.file {
            writeln!(self.text, "fi={}", self.files.spell(site.file))?;
            self.file = site.file;
        }
        if site.frame != self.frame {
            match site.frame {
                Some(frame) => writeln!(self.text, "{}{}", notes::FRAME, frame.index())?,
                None => writeln!(self.text, "{}", notes::FRAME)?,
            }
            self.frame = site.frame;
        }
        Ok(())
    }

    fn write_call(&mut self, line: u32, row: usize) -> fmt::Result {
        let profile = self.profile;
        let call = profile.calls[row];
        let callee = profile.nodes[call.callee];
        writeln!(self.text, "cob={}", self.objects.spell(callee.object))?;
        writeln!(self.text, "cfi={}", self.files.spell(callee.file))?;
        writeln!(self.text, "cfn={}", self.symbols.spell(callee.symbol))?;
        writeln!(self.text, "calls={} 0", call.count)?;
        self.write_cost_line(line, profile.call_costs.row(row))
    }

    /// Leaves out the zeros at the end, but always writes one counter.
    fn write_cost_line(&mut self, line: u32, costs: ArrayView1<i64>) -> fmt::Result {
        let last_used = costs.iter().rposition(|&cost| cost != 0).unwrap_or(0);
        write!(self.text, "{line}")?;
        for cost in costs.iter().take(last_used + 1) {
            write!(self.text, " {cost}")?;
        }
        writeln!(self.text)
    }

    fn write_totals(&mut self, key: &str, totals: ArrayView1<i64>) -> fmt::Result {
        write!(self.text, "{key}:")?;
        for total in totals {
            write!(self.text, " {total}")?;
        }
        writeln!(self.text)
    }
}

fn details(profile: &Profile) -> Details {
    // An export is committed and passed around, so the user's source stays out of it.
    let inlining = Inlining {
        declarations: profile.inlining.declarations.clone(),
        frames: profile.inlining.frames.clone(),
        declared: profile.inlining.declared.clone(),
        ..Inlining::default()
    };
    let mut files = Vec::new();
    if !inlining.frames.is_empty() {
        files.extend(profile.files.iter().map(str::to_owned));
    }
    Details {
        recording: profile.provenance.recording.clone(),
        debug: DebugInfo {
            files,
            inlining,
            ..DebugInfo::default()
        },
    }
}
