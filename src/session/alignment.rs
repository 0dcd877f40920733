//! Makes the costs of a profile and its baseline fit to be shown side by side.

use super::workloads::{self, Pairing, Workload};
use super::{Input, OpenError, Session};
use crate::analysis::select::Rename;
use crate::profile::Warning;

impl Session {
    /// Afterwards both are sums over the same benchmarks, and over as many iterations of each. A gate
    /// owes a verdict on the other benchmarks too, so it must come first.
    pub fn align(&mut self, old: Option<&mut Self>, renames: &[Rename]) -> Result<(), OpenError> {
        let Some(old) = old else {
            return Ok(());
        };
        if let Some([before, after]) = common_benchmarks(old, self, renames) {
            old.narrow_to(before)?;
            self.narrow_to(after)?;
        }
        let batch = self.batch().max(old.batch());
        self.raise_batch_to(batch)?;
        old.raise_batch_to(batch)
    }

    fn narrow_to(&mut self, mut inputs: Vec<Input>) -> Result<(), OpenError> {
        let mut left_out =
            Vec::from_iter(self.summands.iter().filter_map(|it| it.input.benchmark()));
        left_out.retain(|&it| {
            !inputs
                .iter()
                .filter_map(Input::benchmark)
                .any(|kept| kept.is_same(it))
        });
        let subject = match &left_out[..] {
            [] => return Ok(()),
            [only] => format!("`{}` is", only.name),
            [first, more @ ..] => format!("`{}` and {} more are", first.name, more.len()),
        };
        let Some(Input::Run(first)) = inputs.first_mut() else {
            return Err(OpenError::NothingInCommon);
        };
        // A suite's own warnings travel with its first benchmark.
        first.warnings = self
            .first_run()
            .map(|found| found.warnings.clone())
            .unwrap_or_default();
        first.warnings.push(Warning::notice(format!(
            "{subject} left out of these figures, for lack of a run on the other side"
        )));
        let narrowed = Self::open(&inputs, self.reading, |file| file)?;
        *self = narrowed.with_sources(self.source_options.clone());
        Ok(())
    }
}

/// The inputs of each side that the other has too. `None` unless sets of benchmarks are compared.
fn common_benchmarks(old: &Session, new: &Session, renames: &[Rename]) -> Option<[Vec<Input>; 2]> {
    let mut summands = old.summands.iter().chain(new.summands.iter());
    if !summands.all(|summand| summand.input.benchmark().is_some()) {
        return None;
    }
    let Pairing::Each(pairs) = workloads::pair(old, new, renames) else {
        return None;
    };
    let mut common = [Vec::new(), Vec::new()];
    for pair in pairs
        .iter()
        .filter(|pair| pair.old.is_some() && pair.new.is_some())
    {
        common[0].extend(pair.old.iter().flat_map(Workload::inputs));
        common[1].extend(pair.new.iter().flat_map(Workload::inputs));
    }
    Some(common)
}
