//! Whether growth since a baseline means anything.

use super::limit::Limit;
use super::measurement::Measurement;
use crate::profile::{Circumstances, Iteration};
use crate::session::Session;
use crate::store::PickedBy;

pub fn why_unfair(old: &Measurement, new: &Measurement, limit: &Limit) -> Option<String> {
    if let Some(doubt) = old.doubt_about(&limit.event) {
        return Some(format!("in the baseline, {doubt}"));
    }
    if limit.is_on_time() {
        return None;
    }
    if old.is_empty() {
        return Some("the baseline is empty; record it again".to_owned());
    }
    if let (Some(old), Some(new)) = (old.session(), new.session())
        && let Some(reason) = why_wrong_pick(old, new).or_else(|| why_unlike_batches(old, new))
    {
        return Some(reason);
    }
    why_unlike_iterations(old.iteration()?, new.iteration()?).map(str::to_owned)
}

/// Two batches give the same mean, more or less. One iteration may be far from it.
fn why_unlike_batches(old: &Session, new: &Session) -> Option<String> {
    let [old, new] = [old, new].map(|side| &side.profile().provenance.recording);
    let is_steady = old.iteration == Some(Iteration::Steady) && old.iteration == new.iteration;
    if !is_steady
        || old.iterations() == new.iterations()
        || (old.batch.is_some() && new.batch.is_some())
    {
        return None;
    }
    let reason = "one side counts a batch, and the other a single iteration, as earlier releases did; \
                  `bench --baseline` measures in the baseline's way";
    Some(reason.to_owned())
}

/// A steady count held against a first iteration could hide any regression.
fn why_unlike_iterations(old: Iteration, new: Iteration) -> Option<&'static str> {
    match (old, new) {
        _ if old == new => None,
        (Iteration::Tested, _) | (_, Iteration::Tested) => Some(
            "only one side could be given a warm-up, and the other's count includes its harness's \
             clock. If the baseline was saved by an earlier release, save it again",
        ),
        (Iteration::First, _) => Some(
            "the baseline counts a first iteration, and the run a steady one; \
             measure the run with `bench --cold`",
        ),
        (Iteration::Steady, _) => Some(
            "the baseline counts a steady iteration, and the run a first one; \
             measure both in the same way",
        ),
    }
}

/// A baseline that the user names is theirs to choose, and the report says how it differs. One
/// that was picked by its age must be comparable.
fn why_wrong_pick(old: &Session, new: &Session) -> Option<String> {
    if old.is_same_run(new) && (old.is_latest() || new.is_latest()) {
        let reason = "the baseline is the latest run, so nothing newer was saved; record the \
                      change first";
        return Some(reason.to_owned());
    }
    let found = old.first_run()?;
    let problem = match found.picked_by {
        PickedBy::Name | PickedBy::Measuring => return None,
        _ if old.suite().unwrap_or(&found.run.record).failed_gate => {
            "the latest run did not pass its own gate"
        }
        _ if are_comparable(old, new) => return None,
        PickedBy::Latest => "the latest run is not comparable",
        PickedBy::Previous => "no earlier run is comparable",
    };
    Some(format!(
        "{problem}; to check against run {0} all the same, name it as `{0}`",
        found.run.id
    ))
}

/// Benchmarks are as comparable as their suites. Their own arguments are the harness's business.
fn are_comparable(old: &Session, new: &Session) -> bool {
    if let (Some(old), Some(new)) = (old.suite(), new.suite()) {
        return old.circumstances().is_comparable_with(&new.circumstances());
    }
    let circumstances = |side: &Session| Circumstances::of(&side.profile().provenance.recording);
    circumstances(old).is_comparable_with(&circumstances(new))
}
