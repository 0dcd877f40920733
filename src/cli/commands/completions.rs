//! `completions`

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::output::to_stdout;
use crate::cli::{Cli, Outcome};

/// Print shell completions for `cargo-profiler`
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo profiler completions bash > ~/.local/share/bash-completion/completions/cargo-profiler
  cargo profiler completions zsh > ~/.zfunc/_cargo-profiler
  cargo profiler completions fish > ~/.config/fish/completions/cargo-profiler.fish")]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut Cli::command(),
            "cargo-profiler",
            &mut script,
        );
        to_stdout(&script)?;
        Ok(Outcome::Success)
    }
}
