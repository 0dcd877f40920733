//! The public interface. It wraps the crate's own types, so that those are free to change.

mod error;
mod options;
mod rows;

use std::env;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use error::{Error, ErrorKind};
pub use options::ReportOptions;
pub use rows::{Change, Row, Table};

use crate::parse::parse;
use crate::profile::Detail;
use crate::query::compare::diff;
use crate::query::gate::{Gate, Limit, Status};
use crate::query::top;
use crate::render::render;
use crate::session::{Input, Lookup, Session};
use crate::store::StoreChoice;

/// A callgrind or cachegrind profile.
#[derive(Debug)]
pub struct Profile {
    session: Session,
}

impl Profile {
    /// Reads a file, plain or gzipped; a folder of profiles, which are summed; or a saved run's
    /// folder.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is not a valid profile. One that is only cut short is read,
    /// and its reports say that they are partial.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_inputs(&Input::at(path.as_ref()).map_err(Error::from_open)?)
    }

    /// Reads a saved run by its name, its id, `latest` or `previous`.
    ///
    /// Without a `store`, it looks where the command line would: in `CARGO_PROFILER_STORE`, or
    /// else in the project around the current folder.
    ///
    /// # Errors
    ///
    /// If there is no such run, or it is damaged.
    pub fn open_run(name: &str, store: Option<&Path>) -> Result<Self, Error> {
        let folder = match store {
            Some(folder) => Some(folder.to_owned()),
            None => env::var_os(StoreChoice::VARIABLE).map(PathBuf::from),
        };
        let lookup = Lookup::in_store(folder);
        Self::from_inputs(&[lookup.run(name).map_err(Error::from_open)?])
    }

    fn from_inputs(inputs: &[Input]) -> Result<Self, Error> {
        let session = Session::open(inputs, Detail::Lines, |file| file);
        Ok(Self {
            session: session.map_err(Error::from_open)?,
        })
    }

    /// Reads from anywhere. `name` stands for the input in errors.
    ///
    /// # Errors
    ///
    /// As for [`Profile::open`].
    pub fn read(name: &str, input: impl Read + Send) -> Result<Self, Error> {
        let profile = parse(name, input, Detail::Lines);
        let session = Session::new(profile.map_err(|error| Error::from_open(error.into()))?);
        Ok(Self { session })
    }

    /// The total of a recorded or derived event, such as `Ir` or `L1m`, if the profile has it.
    pub fn total(&self, event: &str) -> Option<i64> {
        let profile = self.session.profile();
        Some(profile.total(&profile.measure(event).ok()?))
    }

    /// Renders what `cargo profiler report` prints.
    ///
    /// # Errors
    ///
    /// If an option names an event that the profile lacks, needs calls that it lacks, or is not a
    /// valid regular expression.
    pub fn report(&self, options: &ReportOptions) -> Result<String, Error> {
        let session = self.session.with_sources(options.sources());
        let top_options = options.for_top()?;
        let answer = top::query(&session, &top_options).map_err(Error::from_query)?;
        Ok(render(&answer, options.style()))
    }

    /// The rows of [`Profile::report`], as figures.
    ///
    /// # Errors
    ///
    /// As for [`Profile::report`].
    pub fn rows(&self, options: &ReportOptions) -> Result<Table<Row>, Error> {
        let session = self.session.with_sources(options.sources());
        let top_options = options.for_top()?;
        let answer = top::query(&session, &top_options).map_err(Error::from_query)?;
        Ok(rows::of_top(answer))
    }

    /// The rows of `cargo profiler diff`: what has changed since `baseline`, the largest first.
    ///
    /// # Errors
    ///
    /// As for [`Profile::report`], and if the two have no event in common.
    pub fn diff(&self, baseline: &Self, options: &ReportOptions) -> Result<Table<Change>, Error> {
        let mut old = baseline.session.with_sources(options.sources());
        let mut new = self.session.with_sources(options.sources());
        new.align(Some(&mut old), &[]).map_err(Error::from_open)?;
        let answer = diff::query(&old, &new, &options.for_diff()?).map_err(Error::from_query)?;
        Ok(rows::of_diff(answer))
    }

    /// Checks a limit as `--limit` does, such as `Ir=5000000@parse` or, with a baseline, `Ir=2%`.
    ///
    /// # Errors
    ///
    /// With [`ErrorKind::LimitExceeded`] if a cost is past the limit. A limit that cannot be
    /// checked is an error of another kind, so a test never passes by accident.
    pub fn check(&self, limit: &str, baseline: Option<&Self>) -> Result<(), Error> {
        let limit = limit
            .parse::<Limit>()
            .map_err(|error| Error::new(ErrorKind::InvalidOption, error))?;
        let old = baseline.map(|baseline| &baseline.session);
        let gate = Gate {
            limits: vec![limit],
            ..Gate::default()
        };
        let verdict = gate.judge(old, &self.session).map_err(Error::from_query)?;
        match verdict.status() {
            Status::Passed => return Ok(()),
            Status::NoVerdict | Status::Failed => {
                return Err(Error::from_query(verdict.why_unchecked()));
            }
            Status::Over => {}
        }
        let violations = verdict.violations.into_iter();
        let breaches: Vec<String> = violations.map(|violation| violation.message).collect();
        Err(Error::new(ErrorKind::LimitExceeded, breaches.join("\n")))
    }
}
