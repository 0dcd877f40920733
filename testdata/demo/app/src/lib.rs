pub mod formula;
pub mod matrix;
pub mod words;

#[cfg(test)]
mod tests {
    #[test]
    fn invents_words() {
        assert_eq!(super::words::invent(std::hint::black_box(100)).len(), 100);
    }
}
