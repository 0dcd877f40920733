#[divan::bench]
fn spin() {
    others::spin(1000);
}

fn main() {
    divan::main();
}
