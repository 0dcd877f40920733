//! An opened profile. The command line, the library and the page all start from a [`Session`].

mod alignment;
mod condition;
mod input;
mod lookup;
pub mod pairing;
mod suite;
mod summand;
pub mod workloads;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

pub use condition::Condition;
pub use input::{Input, Reader};
pub use lookup::Lookup;

use crate::analysis::select::pattern::IndentedList;
use crate::analysis::{Analysis, Siblings};
use crate::parse::{ParseError, Parser};
use crate::profile::{
    Circumstances, Detail, Iteration, Profile, Provenance, Reading, Warning, dhat_event,
};
use crate::source::finder::{Search, Sources};
use crate::source::paths::Owned;
use crate::store::{Found, PickedBy, Record, StoreError};
use summand::Summand;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot open {}: {cause}; check the path", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} holds no profile; name a file such as `callgrind.out.1234`", .0.display())]
    EmptyFolder(PathBuf),
    #[error("`--benchmark` needs a suite, and this run is none; `cargo profiler bench` saves one")]
    NoSuite,
    #[error(
        "the two sides have no benchmark in common; if they were renamed, pass `--rename` to `diff`"
    )]
    NothingInCommon,
    #[error("{problem}:{list}")]
    WhichBenchmark { problem: String, list: IndentedList },
    #[error(transparent)]
    Parse(#[from] ParseError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// What the user says about where source code is.
#[derive(Clone, Debug, Default)]
pub struct SourceOptions {
    /// The folders that hold the user's code. They overrule the workspace of the recording.
    pub roots: Vec<String>,
    /// The dependencies that count as the user's code.
    pub crates: Vec<String>,
    /// More folders in which to look for source files.
    pub include: Vec<PathBuf>,
    /// If set, source files are read only from these folders, those above, and cargo's own.
    pub confine_to: Option<Vec<PathBuf>>,
}

/// A profile, its analysis, and the way to its source files. It is `Send + Sync`, and its clones
/// share all of that.
#[derive(Clone)]
pub struct Session {
    profile: Arc<Profile>,
    /// Empty for a profile that was not opened from inputs.
    summands: Arc<[Summand]>,
    reading: Reading,
    source_options: SourceOptions,
    analysis: Arc<OnceLock<Analysis>>,
    analysis_by_name: Arc<OnceLock<Analysis>>,
}

impl Session {
    pub fn new(profile: Profile) -> Self {
        Self {
            profile: Arc::new(profile),
            summands: Arc::default(),
            reading: Detail::Lines.into(),
            source_options: SourceOptions::default(),
            analysis: Arc::default(),
            analysis_by_name: Arc::default(),
        }
    }

    /// Reads and sums at least one input. `watch` may wrap each file, to follow the progress.
    pub fn open(
        inputs: &[Input],
        reading: impl Into<Reading>,
        watch: impl Fn(Reader) -> Reader,
    ) -> Result<Self, OpenError> {
        let reading = reading.into();
        let inputs = suite::expand(inputs)?;
        let (mut profile, summands) = read(inputs.iter().map(|input| (input, 1)), reading, watch)?;
        for warning in doubts(&summands, &profile) {
            profile.provenance.recording.warn(warning);
        }
        let mut session = Self {
            summands: summands.into(),
            reading,
            ..Self::new(profile)
        };
        session.raise_batch_to(session.batch())?;
        Ok(session)
    }

    /// The same profile in more detail. It stays as it is if its inputs cannot be read twice.
    pub fn read_again(&self, detail: Detail) -> Self {
        let inputs = Vec::from_iter(self.summands.iter().map(|summand| summand.input.clone()));
        let is_file =
            |input: &Input| input.is_run() || matches!(input, Input::File(path) if path.is_file());
        if self.reading.detail == detail || inputs.is_empty() || !inputs.iter().all(is_file) {
            return self.clone();
        }
        match Self::open(&inputs, detail, |file| file) {
            Ok(session) => session.with_sources(self.source_options.clone()),
            Err(_) => self.clone(),
        }
    }

    /// How many iterations of each benchmark the costs are the sum of.
    pub fn batch(&self) -> u32 {
        self.profile.provenance.batch
    }

    /// Batches are powers of two, so each input is taken a whole number of times.
    fn raise_batch_to(&mut self, batch: u32) -> Result<(), OpenError> {
        let weight = |summand: &Summand| batch / summand.facts.recording.iterations();
        if self.summands.iter().all(|summand| weight(summand) <= 1) {
            return Ok(());
        }
        let weighted = self.summands.iter().map(|it| (&it.input, weight(it)));
        let (mut profile, summands) = read(weighted, self.reading, |file| file)?;
        profile.provenance = Provenance {
            batch,
            ..self.profile.provenance.clone()
        };
        *self = Self {
            summands: summands.into(),
            reading: self.reading,
            source_options: self.source_options.clone(),
            ..Self::new(profile)
        };
        Ok(())
    }

    /// The same profile, with another idea of where the source is and whose it is.
    pub fn with_sources(&self, source_options: SourceOptions) -> Self {
        Self {
            profile: Arc::clone(&self.profile),
            summands: Arc::clone(&self.summands),
            reading: self.reading,
            source_options,
            analysis: Arc::default(),
            analysis_by_name: Arc::default(),
        }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn analysis(&self) -> &Analysis {
        self.analysis.get_or_init(|| self.analyse(Siblings::Apart))
    }

    /// The analysis in which a name stands for one function, with all of its sibling closures.
    pub fn analysis_by_name(&self) -> &Analysis {
        if self.profile.inlining.declarations.is_empty() {
            return self.analysis();
        }
        self.analysis_by_name
            .get_or_init(|| self.analyse(Siblings::Joined))
    }

    /// The analyses of a baseline and of this profile. They tell closures apart only if both can.
    pub fn analyses_since<'a>(&'a self, old: &'a Self) -> (&'a Analysis, &'a Analysis) {
        if old.profile.tells_closures_apart() && self.profile.tells_closures_apart() {
            (old.analysis(), self.analysis())
        } else {
            (old.analysis_by_name(), self.analysis_by_name())
        }
    }

    fn analyse(&self, siblings: Siblings) -> Analysis {
        let owned = Owned {
            roots: self.roots().to_vec(),
            crates: self.source_options.crates.clone(),
        };
        Analysis::new(Arc::clone(&self.profile), &owned, siblings)
    }

    /// A reader of source files. Each query takes its own, and warns about the files that it read.
    pub fn sources(&self) -> Sources<'_> {
        let mut bases: Vec<PathBuf> = self.roots().iter().map(PathBuf::from).collect();
        // A relative path may also start from the folder of the profile's file.
        for summand in self.summands.iter() {
            if let Input::File(path) = &summand.input
                && let Some(folder) = path.parent()
            {
                bases.push(folder.to_owned());
            }
        }
        bases.dedup();
        let search = Search {
            include: self.source_options.include.clone(),
            bases,
            confine_to: self.source_options.confine_to.clone(),
        };
        Sources::new(&self.profile, search)
    }

    /// What to call it in a message.
    pub fn name(&self) -> String {
        match self.summands.first().map(|summand| &summand.input) {
            Some(Input::Run(found)) => match &found.run.record.name {
                Some(name) => format!("run `{name}`"),
                None if found.picked_by == PickedBy::Measuring => "the new run".to_owned(),
                // A run outside its store has no id.
                None if found.run.id == 0 => found.run.folder.display().to_string(),
                None => format!("run {}", found.run.id),
            },
            Some(Input::File(path)) => path.display().to_string(),
            _ => "the input".to_owned(),
        }
    }

    /// Which iteration of a benchmark was counted. `None` for a test or a whole program.
    pub fn iteration(&self) -> Option<Iteration> {
        Circumstances::of(&self.profile().provenance.recording).iteration
    }

    /// Whether both are the same saved run.
    pub fn is_same_run(&self, other: &Self) -> bool {
        let (Some(one), Some(another)) = (self.first_run(), other.first_run()) else {
            return false;
        };
        let is_same = same_file::is_same_file(&one.run.folder, &another.run.folder);
        self.summands.len() == other.summands.len() && is_same.unwrap_or(false)
    }

    /// Whether it is whichever saved run was the newest, and not one that the user named.
    pub fn is_latest(&self) -> bool {
        self.first_run()
            .is_some_and(|found| found.picked_by == PickedBy::Latest)
    }

    pub fn first_run(&self) -> Option<&Found> {
        match &self.summands.first()?.input {
            Input::Run(found) => Some(found),
            _ => None,
        }
    }

    /// The record of the suite that this is, or is a benchmark of.
    pub fn suite(&self) -> Option<&Record> {
        let (suite, _) = self.first_run()?.suite.as_ref()?;
        Some(suite)
    }

    fn roots(&self) -> &[String] {
        if self.source_options.roots.is_empty() {
            &self.profile.provenance.recording.roots
        } else {
            &self.source_options.roots
        }
    }
}

/// Each input comes with how many times it counts.
fn read<'a>(
    inputs: impl Iterator<Item = (&'a Input, u32)> + Clone,
    reading: Reading,
    watch: impl Fn(Reader) -> Reader,
) -> Result<(Profile, Vec<Summand>), OpenError> {
    let mut parser = Parser::new(reading);
    if inputs.clone().any(|(input, _)| input.is_run()) {
        parser.expect_run();
    }
    let mut summands = Vec::new();
    for (input, weight) in inputs {
        parser.set_weight(weight);
        summands.push(Summand::read(input, &mut parser, &watch)?);
    }
    Ok((parser.finish(), summands))
}

/// What can only be seen by looking at the inputs one by one.
fn doubts(summands: &[Summand], sum: &Profile) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for summand in summands {
        warnings.extend(summand.warnings(sum));
    }
    let benchmarks = summands.iter().filter(|it| it.input.benchmark().is_some());
    if let count @ 2.. = benchmarks.count() {
        warnings.push(Warning::notice(format!(
            "this is the sum of {count} benchmarks; `--benchmark NAME` picks one"
        )));
    }
    if summands.len() > 1
        && sum.events.position(dhat_event::PEAK).is_some()
        && sum.capabilities().counts_amounts
    {
        warnings.push(Warning::notice(
            "`Peak` is the sum of each profile's own peak",
        ));
    }
    let workloads = workloads::split(summands);
    if workloads.len() == 1 || sum.is_empty() {
        return warnings;
    }
    for workload in workloads {
        if workload.totals().is_zero() {
            warnings.push(Warning::partial(format!(
                "the profile of `{}` is empty, so the sum may lack its cost; \
                     record it again, or remove it",
                workload.name()
            )));
        }
    }
    warnings
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Session")
            .field("profile", &self.profile)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_can_share_a_session() {
        let inputs = [Input::File(
            "testdata/profiles/valgrind/shop.callgrind".into(),
        )];
        let session = Session::open(&inputs, Detail::Functions, |file| file).unwrap();
        let counts = std::thread::scope(|scope| {
            let threads = [(); 2].map(|()| scope.spawn(|| session.analysis().functions.len()));
            threads.map(|thread| thread.join().unwrap())
        });
        assert_eq!(counts, [489, 489]);
    }
}
