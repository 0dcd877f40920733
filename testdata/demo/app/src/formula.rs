//! A recursive-descent parser.

pub fn evaluate(text: &str) -> u32 {
    sum(&mut text.as_bytes())
}

fn take(text: &mut &[u8], byte: u8) -> bool {
    text.strip_prefix(&[byte]).map(|rest| *text = rest).is_some()
}

#[inline(never)]
fn sum(text: &mut &[u8]) -> u32 {
    let mut value = product(text);
    while take(text, b'+') {
        value = value.wrapping_add(product(text));
    }
    value
}

#[inline(never)]
fn product(text: &mut &[u8]) -> u32 {
    let mut value = atom(text);
    while take(text, b'*') {
        value = value.wrapping_mul(atom(text));
    }
    value
}

#[inline(never)]
fn atom(text: &mut &[u8]) -> u32 {
    if take(text, b'(') {
        let value = sum(text);
        take(text, b')');
        return value;
    }
    text.split_off_first().map_or(1, |digit| u32::from(digit - b'0'))
}
