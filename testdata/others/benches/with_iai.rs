fn spin() {
    others::spin(1000);
}

iai::main!(spin);
