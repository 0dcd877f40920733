fn main() {
    std::hint::black_box(app::words::invent(500));
}
