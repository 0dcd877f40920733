use std::collections::HashSet;

#[inline(never)]
pub fn invent(count: usize) -> Vec<String> {
    let mut words = Vec::with_capacity(count);
    for number in 0..count {
        let word = format!("w{:x}", scramble(number)); // allocation in a loop
        words.push(word);
    }
    words
}

#[inline(always)]
fn scramble(number: usize) -> usize {
    number.wrapping_mul(2_654_435_761) % 1_000_003
}

#[inline(never)]
pub fn vowels(words: &[String]) -> usize {
    let mut count = 0;
    for word in words {
        count += word.chars().cycle().take(40).filter(|c| "aeiou".contains(*c)).count(); // iterator chain
    }
    count
}

#[inline(never)]
pub fn longest(mut words: Vec<String>) -> String {
    words.sort_by(|one, other| {
        let weight = |word: &str| word.bytes().map(u32::from).sum::<u32>(); // sort callback
        weight(one).cmp(&weight(other))
    });
    words.pop().unwrap_or_default()
}

#[inline(never)]
pub fn distinct(words: &[String]) -> usize {
    if words.is_empty() {
        eprintln!("no words"); // never runs
    }
    words.iter().collect::<HashSet<_>>().len()
}
