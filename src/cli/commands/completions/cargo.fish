
# The command line up to the cursor, with `cargo profiler` spelled as `cargo-profiler`.
# It fails for every other cargo command.
function __fish_cargo_profiler_line
    commandline --current-process --cut-at-cursor |
        string replace --filter --regex '^.*?\bcargo\s+(\+\S+\s+)?profiler\s' 'cargo-profiler '
end

complete -c cargo -n '__fish_cargo_profiler_line >/dev/null' -f \
    -a '(complete --do-complete=(__fish_cargo_profiler_line))'
