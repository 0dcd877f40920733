//! What the browser has open: a profile or a suite, and perhaps its baseline.

use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result};

use crate::analysis::select::Rename;
use crate::profile::Detail;
use crate::query::bench::{self, OpenSuite, SuiteReport};
use crate::query::gate::Verdict;
use crate::query::{Answer, QueryError};
use crate::session::{Session, SourceOptions};

pub enum Opened {
    Profile(Arc<Compared<Session>>),
    Suite(Box<Suites>),
}

pub struct Suites {
    pub compared: Compared<OpenSuite>,
    pub renames: Vec<Rename>,
    /// `None` unless a gate has just been checked.
    pub verdict: Option<Verdict>,
    /// Its benchmarks are opened with these.
    pub sources: SourceOptions,
}

impl Suites {
    pub fn new(new: OpenSuite, old: Option<OpenSuite>, sources: SourceOptions) -> Self {
        Self {
            compared: Compared { new, old },
            renames: Vec::new(),
            verdict: None,
            sources,
        }
    }

    pub fn report(&self) -> Result<Answer<SuiteReport<'_>>, QueryError> {
        let mut answer = bench::query(
            &self.compared.new,
            self.compared.old.as_ref(),
            &self.renames,
        )?;
        if let Some(verdict) = &self.verdict {
            answer.data.mark(&Ok(verdict.clone()));
        }
        Ok(answer)
    }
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

    pub fn session(&self) -> Option<&Session> {
        match self {
            Self::Profile(profiles) => Some(&profiles.new),
            Self::Suite(..) => None,
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Profile(profiles) => profiles.describe(profile_name),
            Self::Suite(suites) => suites
                .compared
                .describe(|suite| format!("suite {}", suite.run.id)),
        }
    }

    /// One benchmark of a suite, with the same benchmark of the baseline if that ran.
    pub fn benchmark(&self, index: usize) -> Result<Self> {
        let Self::Suite(suites) = self else {
            anyhow::bail!("only a suite has benchmarks");
        };
        let report = suites.report()?.data;
        let row = report.rows.get(index).context("no benchmark")?;
        let cause = row.benchmark.error.as_deref().unwrap_or_default();
        let (old, new) = row
            .open(&suites.sources)?
            .with_context(|| format!("it failed: {cause}"))?;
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
