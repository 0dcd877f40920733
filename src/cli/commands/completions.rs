//! The `completions` command, which prints a script for a shell.
//!
//! clap writes the script for the command `cargo-profiler`. Cargo's own script for zsh passes
//! `cargo profiler` on to that. Bash and fish need a few more lines of ours to do the same.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::output_file::to_stdout;
use crate::cli::{Cli, ExitReason};

/// Print shell completions for `cargo profiler`
#[derive(clap::Args)]
#[command(after_help = "\
Zsh also needs cargo's own completions, which `rustup completions zsh cargo` prints.

Examples:
  echo 'source <(cargo profiler completions bash)' >> ~/.bashrc
  cargo profiler completions zsh > ~/.zfunc/_cargo-profiler
  cargo profiler completions fish > ~/.config/fish/conf.d/cargo-profiler.fish")]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<ExitReason> {
        let (name, for_cargo) = match self.shell {
            // Given a name with a hyphen, clap's script for bash completes no subcommand's options.
            Shell::Bash => ("cargo_profiler", include_str!("completions/cargo.bash")),
            Shell::Fish => ("cargo-profiler", include_str!("completions/cargo.fish")),
            _ => ("cargo-profiler", ""),
        };
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), name, &mut script);
        script.extend_from_slice(for_cargo.as_bytes());
        to_stdout(&script)?;
        Ok(ExitReason::Success)
    }
}
