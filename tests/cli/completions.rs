//! Asks real shells to complete command lines with the scripts that `completions` prints.

use crate::harness::*;

/// Command lines, and the one word that each should be completed to.
const CASES: [(&str, &str); 6] = [
    ("cargo profiler flam", "flamegraph"),
    ("cargo profiler callgrind --determ", "--deterministic"),
    ("cargo +stable profiler report --format mark", "markdown"),
    ("cargo-profiler callgrind --determ", "--deterministic"),
    ("cargo made-up own", "own-word"),
    ("cargo made-up profiler own", "own-word"),
];

/// Sets up a stand-in for cargo's completion, loads ours twice, and does what the Tab key does.
const BASH: &str = r#"
    _cargo() { COMPREPLY=(own-word); }
    complete -F _cargo cargo
    source "$SCRIPT"
    source "$SCRIPT"
    COMP_WORDS=($LINE)
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    [[ $(complete -p "${COMP_WORDS[0]}") =~ -F\ ([^ ]+) ]]
    "${BASH_REMATCH[1]}" "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[@]}"
"#;

const FISH: &str = r"
    set fish_complete_path
    complete -c cargo -f -a own-word
    source $SCRIPT
    complete --do-complete=$LINE | cut -f1
";

fn assert_completes(shell: &str, program: &str) {
    let profiler = Profiler::new();
    let script = profiler.run(&format!("completions {shell}")).exits(0);
    profiler.write("script", script.stdout);
    // Fish completes only commands that it can find.
    let mut path = std::env::var_os("PATH").unwrap();
    path.push(":");
    path.push(std::path::Path::new(BINARY).parent().unwrap());

    for (line, word) in CASES {
        let mut command = profiler.program(shell);
        command
            .args(["-c", program])
            .env("HOME", profiler.scratch.path())
            .env("PATH", &path)
            .env("SCRIPT", profiler.path("script"))
            .env("LINE", line);
        let output = Output::of(&mut command).exits(0);
        assert_eq!(output.stdout.trim(), word, "{line}\n{}", output.stderr);
    }
}

#[test]
fn bash_completes_cargo_profiler_and_keeps_cargos_own_completion() {
    assert_completes("bash", BASH);
}

#[test]
fn fish_completes_cargo_profiler_and_keeps_cargos_own_completion() {
    require("fish");
    assert_completes("fish", FISH);
}

#[test]
fn zsh_gets_the_function_that_cargos_own_script_calls() {
    expect! { Profiler::new(); "completions zsh" => 0, prints "\n_cargo-profiler() {{" }
}
