//! Tells the workloads in a sum of profiles apart, and pairs them with those of another sum.
//!
//! A folder can hold the files of one run, such as one for each thread, or those of several
//! programs and inputs. A sum of the latter hides that a small one has doubled.

use indexmap::IndexMap;

use super::summand::Summand;
use super::{Input, Session, pairing};
use crate::analysis::Costs;
use crate::analysis::select::Rename;
use crate::profile::{Recording, meta_key};
use crate::source::paths::file_name;
use crate::store::Benchmark;

/// The inputs that belong to one run of one program.
pub struct Workload<'a> {
    /// There is at least one.
    summands: Vec<&'a Summand>,
}

impl<'a> Workload<'a> {
    pub fn name(&self) -> String {
        let file = self.summands[0].input.file_name();
        let name = self.chosen_name().or(self.command()).or(file);
        name.unwrap_or_else(|| "standard input".to_owned())
    }

    pub fn totals(&self) -> Costs {
        let mut totals = Costs::default();
        for summand in &self.summands {
            totals += &summand.totals;
        }
        totals
    }

    pub fn recording(&self) -> &'a Recording {
        &self.summands[0].facts.recording
    }

    pub fn inputs(&self) -> Vec<Input> {
        let summands = self.summands.iter();
        summands.map(|summand| summand.input.clone()).collect()
    }

    pub fn benchmark(&self) -> Option<&'a Benchmark> {
        self.summands[0].input.benchmark()
    }

    /// The file's name, unless valgrind made it up from a process id.
    fn chosen_name(&self) -> Option<String> {
        let name = self.summands[0].input.file_name()?;
        let is_made_up = name
            .split_once(".out.")
            .is_some_and(|(_, rest)| rest.starts_with(|first: char| first.is_ascii_digit()));
        if is_made_up { None } else { Some(name) }
    }

    /// What ran, without the parts that differ from one build to the next.
    fn command(&self) -> Option<String> {
        if let Some(description) = self.recording().workload() {
            return Some(description);
        }
        let command = self.summands[0].facts.command.as_ref()?;
        let (program, arguments) = command.split_once(' ').unwrap_or((command, ""));
        let program = without_cargos_hash(file_name(program));
        Some(format!("{program} {arguments}").trim_end().to_owned())
    }
}

fn without_cargos_hash(program: &str) -> &str {
    match program.rsplit_once('-') {
        Some((name, hash)) if hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok() => name,
        _ => program,
    }
}

/// One workload for each input, except that the threads and dumps of a process stay together.
pub fn split(summands: &[Summand]) -> Vec<Workload<'_>> {
    let mut workloads: Vec<Workload> = Vec::new();
    let mut workload_of_process = IndexMap::new();
    for summand in summands {
        let facts = &summand.facts;
        // An export is a whole run, whatever process it came from.
        let is_ours = facts.recording.meta.contains_key(meta_key::TARGET);
        let mut index = workloads.len();
        if let Some(process_id) = facts.process_id
            && !is_ours
        {
            let process = (process_id, &facts.command);
            index = *workload_of_process.entry(process).or_insert(index);
        }
        match workloads.get_mut(index) {
            Some(workload) => workload.summands.push(summand),
            None => workloads.push(Workload {
                summands: vec![summand],
            }),
        }
    }
    workloads
}

/// A workload before and after. A side is `None` where it has no such workload.
pub struct Pair<'a> {
    pub name: String,
    pub old: Option<Workload<'a>>,
    pub new: Option<Workload<'a>>,
}

/// How two sums are compared.
pub enum Pairing<'a> {
    Wholes,
    Each(Vec<Pair<'a>>),
}

/// Pairs workloads by the names of their files, and the rest by what ran.
pub fn pair<'a>(old: &'a Session, new: &'a Session, renames: &[Rename]) -> Pairing<'a> {
    let (old, new) = (split(&old.summands), split(&new.summands));
    let mut pairs = Vec::new();
    let (old, new) = take_benchmarks(old, new, renames, &mut pairs);
    let (old, new) = take_pairs(old, new, Workload::chosen_name, &mut pairs);
    let (old, new) = (merge_by_command(old), merge_by_command(new));
    let (old, new) = take_pairs(old, new, Workload::command, &mut pairs);

    let has_one_each = pairs.len() + old.len() <= 1 && pairs.len() + new.len() <= 1;
    if has_one_each || (pairs.is_empty() && (may_be_sum(&old) || may_be_sum(&new))) {
        return Pairing::Wholes;
    }
    for workload in old {
        pairs.push(Pair {
            name: workload.name(),
            old: Some(workload),
            new: None,
        });
    }
    for workload in new {
        pairs.push(Pair {
            name: workload.name(),
            old: None,
            new: Some(workload),
        });
    }
    Pairing::Each(pairs)
}

/// Whether a side is one profile that does not say that it is of a single program.
fn may_be_sum(workloads: &[Workload]) -> bool {
    match workloads {
        [] => true,
        [only] => only.command().is_none() || only.recording().is_sum(),
        _ => false,
    }
}

/// Moves the workloads whose keys are equal into `pairs`, and returns the others.
fn take_pairs<'a>(
    old: Vec<Workload<'a>>,
    mut new: Vec<Workload<'a>>,
    key: fn(&Workload<'a>) -> Option<String>,
    pairs: &mut Vec<Pair<'a>>,
) -> (Vec<Workload<'a>>, Vec<Workload<'a>>) {
    let mut new_keys: Vec<Option<String>> = new.iter().map(key).collect();
    let mut unpaired = Vec::new();
    for workload in old {
        let wanted = key(&workload);
        if wanted.is_some()
            && let Some(index) = new_keys.iter().position(|key| *key == wanted)
        {
            new_keys.remove(index);
            let partner = new.remove(index);
            pairs.push(Pair {
                name: partner.name(),
                old: Some(workload),
                new: Some(partner),
            });
        } else {
            unpaired.push(workload);
        }
    }
    (unpaired, new)
}

/// The same for the benchmarks of two suites.
fn take_benchmarks<'a>(
    old: Vec<Workload<'a>>,
    new: Vec<Workload<'a>>,
    renames: &[Rename],
    pairs: &mut Vec<Pair<'a>>,
) -> (Vec<Workload<'a>>, Vec<Workload<'a>>) {
    let benchmarks = |side: &[Workload<'a>]| -> Option<Vec<&Benchmark>> {
        side.iter().map(Workload::benchmark).collect()
    };
    let (Some(earlier), Some(later)) = (benchmarks(&old), benchmarks(&new)) else {
        return (old, new);
    };
    let mut old: Vec<Option<Workload>> = old.into_iter().map(Some).collect();
    let mut unpaired = Vec::new();
    for (workload, partner) in new
        .into_iter()
        .zip(pairing::pair(&earlier, &later, renames))
    {
        match partner {
            Some(index) => pairs.push(Pair {
                name: workload.name(),
                old: old[index].take(),
                new: Some(workload),
            }),
            None => unpaired.push(workload),
        }
    }
    (old.into_iter().flatten().collect(), unpaired)
}

/// Forks of a program have its command, and no name by which they could be paired one by one.
fn merge_by_command(workloads: Vec<Workload>) -> Vec<Workload> {
    let mut merged: IndexMap<Option<String>, Vec<&Summand>> = IndexMap::new();
    for workload in workloads {
        let summands = merged.entry(workload.command()).or_default();
        summands.extend(workload.summands);
    }
    let groups = merged.into_values();
    groups.map(|summands| Workload { summands }).collect()
}
