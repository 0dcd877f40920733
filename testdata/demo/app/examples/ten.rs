fn main() {
    println!("{}", app::words::invent(10).join(" "));
}
