//! Writes a profile as one compact callgrind file.
//!
//! What the format has no place for, such as metadata and inline frames, goes into comments that
//! other readers skip. `parse/notes.rs` describes them.
//!
//! KCachegrind sets two rules that the specification does not. A `thread:` line starts a new part,
//! which needs its own `events:` line and remembers no ids. And a function's id stands for its
//! object and file as well as its name.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use foldhash::{HashMap, HashSet};
use ndarray::{Array1, ArrayView1};

use super::printable;
use crate::parse::notes::{self, Details};
use crate::profile::{
    DebugInfo, FileId, FrameId, Id, Inlining, Node, NodeId, ObjectId, Profile, Site, SiteId,
    Strings, SymbolId,
};
use crate::source::symbol::Symbol;

/// The notes are cut into lines of this length, because other readers limit the length of a line.
const PIECE_CHARACTERS: usize = 900;

pub fn render(profile: &Profile) -> String {
    let mut writer = Writer {
        profile,
        text: String::new(),
        calls_by_site: calls_by_site(profile),
        objects: Names::new(&profile.objects),
        files: Names::new(&profile.files),
        defined_functions: HashSet::default(),
        first_nodes: HashMap::default(),
        node: None,
        file: FileId::UNKNOWN,
        frame: None,
    };
    writer.write_file().expect("writing to a string succeeds");
    writer.text
}

fn calls_by_site(profile: &Profile) -> Vec<Vec<usize>> {
    let mut calls = vec![Vec::new(); profile.sites.len()];
    for (row, call) in profile.calls.iter().enumerate() {
        calls[call.site].push(row);
    }
    calls
}

/// Compresses names: each is spelled out once, and after that only its id is written.
struct Names<'p, I> {
    strings: &'p Strings<I>,
    defined_numbers: HashSet<usize>,
}

impl<'p, I: Id> Names<'p, I> {
    fn new(strings: &'p Strings<I>) -> Self {
        Self {
            strings,
            defined_numbers: HashSet::default(),
        }
    }

    fn spell(&mut self, id: I) -> String {
        let number = id.index() + 1;
        if !self.defined_numbers.insert(number) {
            return format!("({number})");
        }
        format!("({number}) {}", self.strings.get(id).replace('\n', " "))
    }
}

struct Writer<'p> {
    profile: &'p Profile,
    text: String,
    /// For each site, the rows of its calls.
    calls_by_site: Vec<Vec<usize>>,
    objects: Names<'p, ObjectId>,
    files: Names<'p, FileId>,
    defined_functions: HashSet<usize>,
    /// For each symbol, the first node that was written with it.
    first_nodes: HashMap<SymbolId, NodeId>,
    // A reader gives the next cost line to these, so they are written only when they change.
    node: Option<NodeId>,
    file: FileId,
    frame: Option<FrameId>,
}

impl Writer<'_> {
    fn write_file(&mut self) -> fmt::Result {
        let profile = self.profile;
        let mut sites: Vec<SiteId> = (0..profile.sites.len()).map(SiteId::new).collect();
        sites.sort_by_key(|&site| (profile.sites[site].thread, profile.sites[site].node));
        let parts = split_by_thread(profile, &sites);

        writeln!(self.text, "# callgrind format")?;
        writeln!(self.text, "version: 1")?;
        writeln!(self.text, "creator: cargo-profiler")?;
        self.write_notes(parts.len())?;
        if let Some(command) = &profile.provenance.command {
            writeln!(self.text, "cmd: {command}")?;
        }
        self.write_event_definitions()?;

        for (number, &(thread, sites)) in parts.iter().enumerate() {
            self.start_part(thread)?;
            // `callgrind_annotate` sums all parts, and takes the last summary for their total.
            if number == 0 {
                self.write_totals("summary", profile.totals.view())?;
            }
            self.write_sites(sites)?;
        }
        Ok(())
    }

    fn start_part(&mut self, thread: u32) -> fmt::Result {
        self.objects.defined_numbers.clear();
        self.files.defined_numbers.clear();
        self.defined_functions.clear();
        self.node = None;

        if thread != 0 {
            writeln!(self.text, "\nthread: {thread}")?;
        }
        writeln!(self.text, "positions: line")?;
        writeln!(self.text, "events: {}", self.profile.events.names.join(" "))
    }

    fn write_notes(&mut self, parts: usize) -> fmt::Result {
        let details = details(self.profile, parts);
        let json = serde_json::to_string(&details).map_err(|_| fmt::Error)?;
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

    /// Writes the costs and calls of one part, and its closing line.
    fn write_sites(&mut self, sites: &[SiteId]) -> fmt::Result {
        let profile = self.profile;
        let mut totals = Array1::zeros(profile.events.len());
        for &id in sites {
            let site = profile.sites[id];
            let costs = profile.site_costs.row(id.index());
            totals += &costs;
            self.move_to(site)?;
            self.write_cost_line(site.line, costs)?;
            for row in std::mem::take(&mut self.calls_by_site[id]) {
                self.write_call(site.line, row)?;
            }
        }
        writeln!(self.text)?;
        self.write_totals("totals", totals.view())
    }

    /// Writes the lines that make a reader give the next costs to `site`.
    fn move_to(&mut self, site: Site) -> fmt::Result {
        if self.node != Some(site.node) {
            let node = self.profile.nodes[site.node];
            writeln!(self.text, "\nob={}", self.objects.spell(node.object))?;
            writeln!(self.text, "fl={}", self.files.spell(node.file))?;
            let function = self.spell_function(site.node);
            writeln!(self.text, "fn={function}")?;
            if let Some(closure) = node.closure {
                writeln!(self.text, "{}{}", notes::CLOSURE, closure.index())?;
            }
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
        let function = self.spell_function(call.callee);
        writeln!(self.text, "cfn={function}")?;
        if let Some(closure) = callee.closure {
            writeln!(self.text, "{}{}", notes::CALLED_CLOSURE, closure.index())?;
        }
        writeln!(self.text, "calls={} 0", call.count)?;
        self.write_cost_line(line, profile.call_costs.row(row))
    }

    fn spell_function(&mut self, node: NodeId) -> String {
        let Node { symbol, chain, .. } = self.profile.nodes[node];
        let whole_stacks = self.profile.capabilities().whole_stacks;
        let number = if whole_stacks {
            node.index() + 1
        } else if *self.first_nodes.entry(symbol).or_insert(node) == node {
            symbol.index() + 1
        } else {
            // Where several nodes have one symbol, all but the first get a number beyond the
            // symbols'.
            self.profile.symbols.len() + node.index() + 1
        };
        if !self.defined_functions.insert(number) {
            return format!("({number})");
        }

        let name = self.profile.symbols.get(symbol);
        if whole_stacks {
            // A reader would merge the nodes that share a name. So each gets its number as a
            // suffix, in the place where callgrind writes a chain of callers.
            let name = Symbol::without_callers(name).replace('\n', " ");
            return format!("({number}) {name}'stack {number}");
        }
        let name = name.replace('\n', " ");
        match chain {
            Some(chain) => format!("({number}) {name}{chain}"),
            None => format!("({number}) {name}"),
        }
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

/// Each part's thread and sites. The thread is 0 if the part does not name it. `sites` must be
/// sorted by thread.
fn split_by_thread<'a>(profile: &Profile, sites: &'a [SiteId]) -> Vec<(u32, &'a [SiteId])> {
    if profile.provenance.threads.len() <= 1 || sites.is_empty() {
        return vec![(0, sites)];
    }
    let thread = |site: SiteId| profile.sites[site].thread;
    let parts = sites.chunk_by(|&one, &next| thread(one) == thread(next));
    parts.map(|sites| (thread(sites[0]), sites)).collect()
}

fn details(profile: &Profile, parts: usize) -> Details {
    // An export is committed and passed around, so the user's source stays out of it.
    let inlining = Inlining {
        declarations: profile.inlining.declarations.clone(),
        frames: profile.inlining.frames.clone(),
        std_functions: profile.inlining.std_functions.clone(),
        std_chains: profile.inlining.std_chains.clone(),
        declared: profile.inlining.declared.clone(),
        ..Inlining::default()
    };
    let mut files = Vec::new();
    if !inlining.declarations.is_empty() {
        files.extend(profile.files.iter().map(str::to_owned));
    }
    Details {
        recording: profile.provenance.recording.clone(),
        debug: DebugInfo {
            files,
            inlining,
            ..DebugInfo::default()
        },
        parts: if parts > 1 { Some(parts) } else { None },
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::render;
    use crate::parse::parse;
    use crate::profile::{Detail, Profile, WarningKind};

    /// Both threads run a `len` in the program and another in a library.
    const THREADS: &str = "thread: 1\nevents: Ir\n\
                           ob=app\nfn=len\n1 5\ncob=lib\ncfn=len\ncalls=1 1\n1 3\n\
                           ob=lib\nfn=len\n1 3\n\
                           thread: 2\nob=app\nfn=len\n1 20\nob=lib\nfn=len\n1 10\n";

    fn read(text: &str) -> Profile {
        parse("file", text.as_bytes(), Detail::Lines).unwrap()
    }

    fn costs_by_thread(profile: &Profile) -> BTreeMap<u32, i64> {
        let mut costs = BTreeMap::new();
        for (site, cost) in profile.sites.iter().zip(profile.site_costs.column(0)) {
            *costs.entry(site.thread).or_default() += cost;
        }
        costs
    }

    #[test]
    fn each_thread_is_a_part_that_can_be_read_alone() {
        let export = render(&read(THREADS));
        let parts = export.split("\nthread: ").skip(1);
        let profiles: Vec<Profile> = parts.map(|part| read(&format!("thread: {part}"))).collect();
        let costs: Vec<_> = profiles.iter().map(costs_by_thread).collect();
        assert_eq!(costs, [[(1, 8)].into(), [(2, 30)].into()]);

        let whole = read(&export);
        assert_eq!(costs_by_thread(&whole), [(1, 8), (2, 30)].into());
        assert_eq!(whole.provenance.recording.warnings, []);
    }

    #[test]
    fn an_export_cut_between_threads_is_partial() {
        let export = render(&read(THREADS));
        let (first_thread, _) = export.split_once("thread: 2").unwrap();
        let warnings = read(first_thread).provenance.recording.warnings;
        assert_eq!(warnings[0].kind, WarningKind::Partial);
    }

    #[test]
    fn functions_of_one_name_have_different_ids() {
        let export = render(&read(THREADS));
        let functions: Vec<&str> = export.lines().filter(|line| line.contains("fn=")).collect();
        assert_eq!(functions[..3], ["fn=(2) len", "cfn=(4) len", "fn=(4)"]);
    }

    #[test]
    fn an_older_export_with_its_threads_in_one_part_opens_whole() {
        let older = read(
            "# callgrind format\nversion: 1\ncreator: cargo-profiler\n\
             positions: line\nevents: Ir\nsummary: 38\n\
             thread: 1\nfn=(2) len\n1 8\nthread: 2\n1 30\ntotals: 38\n",
        );
        assert_eq!(costs_by_thread(&older), [(1, 8), (2, 30)].into());
        assert_eq!(older.provenance.recording.warnings, []);
    }
}
