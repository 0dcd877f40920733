use std::process::Command;

#[test]
fn starts_a_program() {
    let status = Command::new(env!("CARGO_BIN_EXE_parts")).args(["spin", "100000"]).status();
    assert!(status.unwrap().success());
}
