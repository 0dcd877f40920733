//! A saved suite, read back.

use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

use crate::profile::Detail;
use crate::query::gate::{Measurement, Results};
use crate::session::{OpenError, Session};
use crate::store::{Found, Run};

pub struct OpenSuite {
    pub run: Run,
    pub results: Results,
}

impl OpenSuite {
    pub fn open(suite: impl Into<Found>) -> Result<Self, OpenError> {
        let suite: Found = suite.into();
        let record = &suite.run.record;
        let benchmarks = record.benchmarks.par_iter().enumerate();
        let measurements = benchmarks.map(|(index, benchmark)| match benchmark.error {
            Some(_) => Ok(None),
            None => measurement(suite.benchmark(index)?).map(Some),
        });
        let results = Results {
            measurements: measurements.collect::<Result<_, OpenError>>()?,
            benchmarks: record.benchmarks.clone(),
            coverage: record.coverage(),
        };
        let run = suite.run;
        Ok(Self { run, results })
    }

    /// Reads one of its sessions again. The files may have moved since, when the suite was saved.
    pub(super) fn reopen(&self, session: &Session, detail: Detail) -> Result<Session, OpenError> {
        let Some((_, index)) = session.first_run().and_then(|found| found.suite.as_ref()) else {
            return Ok(session.clone());
        };
        let mut found = Found::from(self.run.clone()).benchmark(*index)?;
        let counted = self.results.measurements[*index].as_ref();
        if counted.and_then(Measurement::iteration) != session.iteration()
            && let Some(first) = found.run.first_iteration()?
        {
            found.run = first;
        }
        Session::open(&[found.into()], detail, |file| file)
    }
}

fn measurement(found: Found) -> Result<Measurement, OpenError> {
    let session = Session::open(&[found.clone().into()], Detail::Lines, |file| file)?;
    let mut measured = Measurement::of(&session);
    if let Some(run) = found.run.first_iteration()? {
        measured.first = Some(Box::new(measurement(Found { run, ..found })?));
    }
    Ok(measured)
}
