use std::hint::black_box;

#[test]
fn counts_vowels() {
    assert_eq!(app::words::vowels(black_box(&["aaaa".to_owned()])), 40);
}

#[test]
fn works_on_a_thread() {
    assert_eq!(std::thread::spawn(|| app::words::invent(1000).len()).join().unwrap(), 1000);
}
