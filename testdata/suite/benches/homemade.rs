fn main() {
    suite::spin(suite::STEPS);
}
