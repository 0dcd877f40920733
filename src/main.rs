//! The `cargo profiler` command.

fn main() -> std::process::ExitCode {
    cargo_profiler::run_command_line()
}
