
# The function above serves `cargo-profiler`, and the rest of this script `cargo profiler`.
complete -r cargo_profiler
complete -F _cargo_profiler -o bashdefault -o default cargo-profiler

# Completes `cargo profiler`, and leaves every other cargo command to cargo's own function.
_cargo_profiler_dispatch() {
    local subcommand=1
    if [[ ${COMP_WORDS[1]-} == +* ]]; then
        subcommand=2
    fi
    if [[ ${COMP_WORDS[subcommand]-} != profiler ]] || ((COMP_CWORD <= subcommand)); then
        "$_cargo_profiler_wrapped" "$@"
        return
    fi
    local words=(cargo-profiler "${COMP_WORDS[@]:subcommand+1}")
    local COMP_CWORD=$((COMP_CWORD - subcommand))
    local COMP_WORDS=("${words[@]}")
    compopt -o bashdefault -o default 2>/dev/null
    _cargo_profiler cargo-profiler "$2" "$3"
}

# Bash has one completion for each command, so ours takes the place of cargo's and calls it.
_cargo_profiler_wrap_cargo() {
    # bash-completion loads cargo's only when it is first used, and never once ours is there.
    if ! complete -p cargo &>/dev/null; then
        if declare -F _comp_load >/dev/null; then
            _comp_load cargo
        elif declare -F __load_completion >/dev/null; then
            __load_completion cargo
        fi
    fi
    local spec
    spec=$(complete -p cargo 2>/dev/null) || spec='complete -o default -F : cargo'
    if [[ $spec =~ -F\ ([^ ]+) && ${BASH_REMATCH[1]} != _cargo_profiler_dispatch ]]; then
        _cargo_profiler_wrapped=${BASH_REMATCH[1]}
        eval "${spec/"${BASH_REMATCH[0]}"/-F _cargo_profiler_dispatch}"
    fi
}
_cargo_profiler_wrap_cargo
