//! Resolves a PROFILE: `-`, a path, or a saved run's name, its id, `latest` or `previous`.

use std::path::{Path, PathBuf};

use super::{Condition, Input, OpenError, suite};
use crate::analysis::select::Rename;
use crate::profile::Warning;
use crate::store::{Found, LATEST, PREVIOUS, PickedBy, Run, Runs, StoreChoice};

/// Where to look for saved runs, and which of them count.
#[derive(Clone, Debug, Default)]
pub struct Lookup {
    pub store: StoreChoice,
    pub conditions: Vec<Condition>,
    /// A pattern for the one benchmark to take of each suite.
    pub benchmark: Option<String>,
}

impl Lookup {
    /// Looks among all the runs in a folder, or with none in the default store.
    pub fn in_store(folder: Option<PathBuf>) -> Self {
        let mut lookup = Self::default();
        lookup.store.folder = folder;
        lookup
    }

    /// Whether a PROFILE stands for a saved run. An existing path wins over a name.
    pub fn is_run_name(profile: &Path) -> bool {
        profile != "-" && !profile.exists() && !profile.to_string_lossy().contains('/')
    }

    pub fn runs(&self) -> Result<Runs, OpenError> {
        let mut runs = self.store.find()?.runs()?;
        for condition in &self.conditions {
            runs.retain(|run| condition.holds(run));
        }
        Ok(runs)
    }

    /// The inputs that one PROFILE stands for. There is at least one.
    pub fn resolve(&self, profile: &Path) -> Result<Vec<Input>, OpenError> {
        let inputs = self.resolve_whole(profile)?.into_iter();
        inputs.map(|input| self.pick_benchmark(input)).collect()
    }

    /// The same for the baseline of `new`. If that is one benchmark, a suite stands for the same one.
    pub fn resolve_baseline(
        &self,
        profile: &Path,
        new: &[Input],
        renames: &[Rename],
    ) -> Result<Vec<Input>, OpenError> {
        let inputs = self.resolve_whole(profile)?;
        if let ([old], [new]) = (&inputs[..], new)
            && let (Some(suite), Some(benchmark)) = (old.as_suite(), new.benchmark())
        {
            return Ok(vec![suite::partner(suite, benchmark, renames)?]);
        }
        inputs
            .into_iter()
            .map(|input| self.pick_benchmark(input))
            .collect()
    }

    fn resolve_whole(&self, profile: &Path) -> Result<Vec<Input>, OpenError> {
        let text = profile.to_string_lossy();
        let is_benchmark_id = Run::parse_benchmark_id(&text).is_some() && !profile.exists();
        if Self::is_run_name(profile) || is_benchmark_id {
            Ok(vec![self.whole_run(&text)?])
        } else if profile == "-" {
            Ok(vec![Input::Stdin])
        } else {
            Input::at(profile)
        }
    }

    /// The inputs of all the PROFILEs. With none, it is the runs that meet the conditions, or else
    /// the latest.
    pub fn resolve_all(&self, profiles: &[PathBuf]) -> Result<Vec<Input>, OpenError> {
        if profiles.is_empty() && self.conditions.is_empty() {
            return Ok(vec![self.run(LATEST)?]);
        }
        if profiles.is_empty() {
            return self.all_matching();
        }
        let mut inputs = Vec::new();
        for profile in profiles {
            inputs.extend(self.resolve(profile)?);
        }
        Ok(inputs)
    }

    /// The saved run with this name or id, `latest` or `previous`.
    pub fn run(&self, name: &str) -> Result<Input, OpenError> {
        self.pick_benchmark(self.whole_run(name)?)
    }

    fn whole_run(&self, name: &str) -> Result<Input, OpenError> {
        let mut runs = self.runs()?;
        if let Some((suite, index)) = Run::parse_benchmark_id(name) {
            return Ok(runs.find(&suite.to_string())?.benchmark(index)?.into());
        }
        // Whoever names a benchmark means the latest suite, even if other runs have followed it.
        let is_by_age = name == LATEST || name == PREVIOUS;
        if self.benchmark.is_some() && is_by_age && runs.runs.iter().any(Run::is_suite) {
            runs.runs.retain(Run::is_suite);
        }
        Ok(runs.find(name)?.into())
    }

    fn pick_benchmark(&self, input: Input) -> Result<Input, OpenError> {
        match &self.benchmark {
            Some(pattern) => suite::pick(input, pattern),
            None => Ok(input),
        }
    }

    fn all_matching(&self) -> Result<Vec<Input>, OpenError> {
        let runs = self.runs()?.at_least_one()?;
        let mut warnings = Vec::new();
        if runs.len() > 1 {
            warnings.push(Warning::notice(format!(
                "this is the sum of the {} runs that match `--where`; \
                 add `latest` for only the newest",
                runs.len()
            )));
        }
        let mut inputs = Vec::new();
        for run in runs {
            inputs.push(self.pick_benchmark(Input::from(Found {
                picked_by: PickedBy::Latest,
                warnings: warnings.clone(),
                ..run.into()
            }))?);
        }
        Ok(inputs)
    }
}
