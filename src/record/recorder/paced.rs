//! Runs of a benchmark whose harness is led through its turns.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::{Invocation, Made, Recorder};
use crate::profile::Iteration;
use crate::record::error::cannot;
use crate::record::pace::{Pace, PacedCount, Server, Socket};
use crate::record::process::environment::Environment;
use crate::record::process::run::Finished;
use crate::record::process::supervise::Supervisor;
use crate::record::tool::outputs::Outputs;
use crate::record::{RecordError, Tool};
use crate::store::FIRST_ITERATION;

/// What one thread keeps from one benchmark to the next.
#[derive(Default)]
pub struct Worker(Option<Started>);

struct Started {
    server: Server,
    environment: Environment,
    socket: Socket,
    /// The program, and whether it is refused a thread. All else is the same for its benchmarks.
    serves: (PathBuf, bool),
}

impl Recorder {
    /// Runs a benchmark once, and saves what the pace counts in `folder`. Its first iteration goes
    /// into a folder inside that, unless it is all that is wanted. The pace is left as it turned out.
    pub(in crate::record) fn record_paced(
        &self,
        worker: &mut Worker,
        folder: &Path,
        invocation: &Invocation,
        pace: &mut Pace,
        supervisor: &Supervisor,
    ) -> Result<Made, RecordError> {
        let serves = (
            self.executable.path.clone(),
            invocation.mode.gets_a_thread(),
        );
        // After a time-out, the next benchmark gets a new server.
        let mut started = match worker.0.take().filter(|it| it.serves == serves) {
            Some(started) => {
                // A new server would lose the temporary files that it starts with.
                started.environment.clear()?;
                started
            }
            None => self.start_server(invocation, serves)?,
        };
        let finished = self.run_in(&mut started, invocation, pace, supervisor)?;
        let made = self.save_paced(&finished, pace, folder, invocation, &started.environment);
        if started.server.is_running() {
            worker.0 = Some(started);
        }
        made
    }

    fn save_paced(
        &self,
        finished: &Finished,
        pace: &Pace,
        folder: &Path,
        invocation: &Invocation,
        environment: &Environment,
    ) -> Result<Made, RecordError> {
        let save = |iteration, folder: &Path| {
            self.save(finished, Some(iteration), folder, invocation, environment)
        };
        if !pace.is_steady() {
            return save(Iteration::First, folder);
        }
        if pace.counts_first() {
            let first = folder.join(FIRST_ITERATION);
            fs::create_dir_all(&first).map_err(cannot("make a folder in the store"))?;
            let made = save(Iteration::First, &first)?;
            if !pace.counts_batch() {
                return Ok(made);
            }
        }
        save(Iteration::Steady, folder)
    }

    fn start_server(
        &self,
        invocation: &Invocation,
        serves: (PathBuf, bool),
    ) -> Result<Started, RecordError> {
        let (environment, Some(mut socket)) = self.environment(invocation, true)? else {
            return Err(RecordError::NoPreload);
        };
        let run = self.run(invocation, &self.settings, &environment);
        let options = PacedCount::valgrind_options(run.needs_repair);
        let server = Server::start(|folder| run.process(options, &[], folder));
        let server = server.map_err(cannot("run valgrind"))?;
        socket.parent = server.id();
        Ok(Started {
            server,
            environment,
            socket,
            serves,
        })
    }

    fn run_in(
        &self,
        started: &mut Started,
        invocation: &Invocation,
        pace: &mut Pace,
        supervisor: &Supervisor,
    ) -> Result<Finished, RecordError> {
        let (server, socket) = (&mut started.server, &started.socket);
        let run = self.run(invocation, &self.settings, &started.environment);
        let may_pause = !run.needs_repair && !self.settings.cache_sim && !self.settings.branch_sim;
        let mut count = PacedCount::new(pace, self.program(), may_pause);
        let start = Instant::now();
        let mut lead = || {
            server.request(&invocation.arguments)?;
            loop {
                supervisor.check_time(start)?;
                if let Some(request) = socket.next(|| false)? {
                    let (files, child) = (server.files(), server.child()?.unwrap_or_default());
                    count.answer(request, || Outputs::read(&files, Tool::Callgrind, child))?;
                } else if let Some(exit) = server.exit()? {
                    return Ok(Some((exit, server.take_files()?)));
                }
                if supervisor.interrupts.signal().is_some() {
                    return Ok(None);
                }
            }
        };
        let ended = lead();
        supervisor
            .relay
            .output(&server.take_output().unwrap_or_default());
        let ended = ended.map_err(cannot("follow the harness"))?;
        let (exit, files) = ended.ok_or(RecordError::Interrupted)?;
        let regions = count.finish();
        pace.clone_from(&regions.pace);
        run.finish(exit, Some(regions), files)
    }
}
