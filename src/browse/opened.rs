//! What the browser has open: a profile or a suite, and perhaps its baseline.

use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result};

use crate::profile::Detail;
use crate::query::bench::OpenSuite;
use crate::session::{Session, SourceOptions, pairing};
use crate::store::Run;

pub enum Opened {
    Profile(Arc<Compared<Session>>),
    /// Its benchmarks are opened with these options.
    Suite(Box<Compared<OpenSuite>>, SourceOptions),
}

pub struct Compared<T> {
    pub new: T,
    pub old: Option<T>,
}

impl Opened {
    /// How finely to read the profile, so that every pane can be shown.
    pub const DETAIL: Detail = Detail::Instructions;
    pub const BASELINE_DETAIL: Detail = Detail::Lines;

    pub fn profile(new: Session, old: Option<Session>) -> Self {
        let profiles = Arc::new(Compared { new, old });
        // Several keys need to know whose each function is, which takes a while in a large profile.
        // Without the thread, the first of them finds it out.
        let shared = Arc::clone(&profiles);
        let _ = thread::Builder::new().spawn(move || {
            let analysis = shared.new.analysis();
            analysis.functions.ids().any(|id| analysis.is_users(id))
        });
        Self::Profile(profiles)
    }

    pub fn suite(new: OpenSuite, old: Option<OpenSuite>, sources: SourceOptions) -> Self {
        Self::Suite(Box::new(Compared { new, old }), sources)
    }

    pub fn session(&self) -> Option<&Session> {
        match self {
            Self::Profile(profiles) => Some(&profiles.new),
            Self::Suite(..) => None,
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Profile(profiles) => profiles.describe(profile_name),
            Self::Suite(suites, _) => suites.describe(|suite| format!("suite {}", suite.run.id)),
        }
    }

    /// One benchmark of a suite, with the same benchmark of the baseline if that ran.
    pub fn benchmark(&self, index: usize) -> Result<Self> {
        let Self::Suite(suites, sources) = self else {
            anyhow::bail!("only a suite has benchmarks");
        };
        let open = |run: &Run, index, detail| -> Result<Session> {
            let inputs = [run.benchmark(index)?.into()];
            Ok(Session::open(&inputs, detail, |file| file)?.with_sources(sources.clone()))
        };
        let run = &suites.new.run;
        let benchmark = run.record.benchmarks.get(index).context("no benchmark")?;

        let mut old = None;
        if let Some(suite) = &suites.old {
            let run = &suite.run;
            let partners = pairing::pair(&run.record.benchmarks, &[benchmark], &[]);
            if let [Some(index)] = partners[..]
                && run.record.benchmarks[index].error.is_none()
            {
                old = Some(open(run, index, Self::BASELINE_DETAIL)?);
            }
        }
        let mut new = open(run, index, Self::DETAIL)?;
        new.align(old.as_mut())?;
        Ok(Self::profile(new, old))
    }
}

impl<T> Compared<T> {
    fn describe(&self, name: impl Fn(&T) -> String) -> String {
        match &self.old {
            Some(old) => format!("{} against {}", name(&self.new), name(old)),
            None => name(&self.new),
        }
    }
}

fn profile_name(session: &Session) -> String {
    match &session.profile().provenance.recording.benchmark {
        Some(benchmark) => format!("{benchmark}, {}", session.name()),
        None => session.name(),
    }
}
