//! How numbers are written, in tables and in sentences alike.

use std::fmt;

/// Writes `1234567` as `1,234,567`.
pub fn separated(value: impl Into<i128>) -> String {
    let value: i128 = value.into();
    let digits = value.unsigned_abs().to_string();
    let mut text = String::new();
    if value < 0 {
        text.push('-');
    }
    for (at, digit) in digits.char_indices() {
        if at > 0 && (digits.len() - at).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// What a number counts. Where two are added, the one that says more wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    #[default]
    Count,
    Bytes,
}

impl Unit {
    /// Writes `1,536` or `1.5 KiB`.
    pub fn spell(self, value: impl Into<i128>) -> String {
        let value: i128 = value.into();
        if self == Self::Count {
            return separated(value);
        }
        let mut size = value as f64;
        let mut name = "B";
        for larger in ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] {
            // Just under the next unit, rounding would give `1024.0`.
            if size.abs() < 1023.95 {
                break;
            }
            size /= 1024.0;
            name = larger;
        }
        let decimals = usize::from(name != "B");
        format!("{size:.decimals$} {name}")
    }

    /// Writes a change: `+1,200`, `-3 B` or `0`.
    pub fn signed(self, change: i128) -> String {
        let sign = if change > 0 { "+" } else { "" };
        format!("{sign}{}", self.spell(change))
    }
}

/// Writes a small number with one decimal, and a large one, where that is noise, with none.
pub fn decimal(value: f64) -> String {
    if value.abs() < 999.95 {
        format!("{value:.1}")
    } else {
        separated(value.round() as i128)
    }
}

/// What one iteration of a batch costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mean {
    pub sum: i64,
    pub batch: u32,
}

impl Mean {
    pub fn rounded(self) -> i64 {
        let batch = i64::from(self.batch);
        self.sum.div_euclid(batch) + i64::from(2 * self.sum.rem_euclid(batch) >= batch)
    }

    pub fn value(self) -> f64 {
        self.sum as f64 / f64::from(self.batch)
    }

    /// Whether rounding would hide much of it.
    pub fn needs_decimals(self) -> bool {
        self.sum % i64::from(self.batch) != 0 && self.value().abs() < 10.0
    }

    /// What this many iterations cost. It is a multiple of the batch.
    pub fn times(self, iterations: u32) -> i64 {
        self.sum.saturating_mul((iterations / self.batch).into())
    }
}

/// Displays as `4,412`, or as `0.004`.
impl fmt::Display for Mean {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.needs_decimals() {
            return write!(f, "{:.3}", self.value());
        }
        f.write_str(&separated(self.rounded()))
    }
}

/// Writes `1 line` or `3 lines`. The noun may have words before it, as in `3 more lines`.
pub fn counted(count: impl TryInto<i128>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(i128::MAX);
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", separated(count))
}

/// `None` if there is nothing to divide by.
pub fn percent(part: impl Into<i128>, whole: impl Into<i128>) -> Option<f64> {
    let whole: i128 = whole.into();
    if whole == 0 {
        return None;
    }
    // Adding zero turns `-0.0` into `0.0`.
    Some(part.into() as f64 * 100.0 / whole as f64 + 0.0)
}

/// Writes a change in percent, with as many decimals as it takes not to read as zero.
pub fn signed_percent(old: i64, new: i64) -> Option<String> {
    let change = percent(i128::from(new) - i128::from(old), i128::from(old).abs())?;
    if old == new {
        return Some("0.0%".to_owned());
    }
    let decimals = if change.abs() < 1.0 {
        (-change.abs().log10()).ceil().max(2.0) as usize
    } else {
        1
    };
    Some(format!("{change:+.decimals$}%"))
}

/// Writes a time with three digits: `21.4 µs`.
pub fn duration(nanoseconds: f64) -> String {
    let (mut size, mut unit) = (nanoseconds, "ns");
    for larger in ["µs", "ms", "s"] {
        if size < 999.5 {
            break;
        }
        size /= 1000.0;
        unit = larger;
    }
    let decimals = usize::from(size < 99.95) + usize::from(size < 9.995);
    format!("{size:.decimals$} {unit}")
}

/// Writes two fractions as `+12.0% ± 1.8%`. The margin is rounded up.
pub fn change_with_margin(change: f64, margin: f64) -> String {
    let margin = (margin * 1000.0).ceil() / 10.0;
    // Adding zero turns `-0.0` into `0.0`.
    let change = (change * 1000.0).round() / 10.0 + 0.0;
    format!("{change:+.1}% ± {margin:.1}%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_work_at_any_magnitude() {
        let written = [0, 999, -1000, i64::MAX].map(separated);
        assert_eq!(written, ["0", "999", "-1,000", "9,223,372,036,854,775,807"]);
    }

    #[test]
    fn a_time_has_three_digits() {
        let written = [0.25, 999.6, 21_432.0, 301_000.0, 6.1e6, 4e12].map(duration);
        let expected = [
            "0.25 ns", "1.00 µs", "21.4 µs", "301 µs", "6.10 ms", "4000 s",
        ];
        assert_eq!(written, expected);
    }

    #[test]
    fn bytes_take_binary_units() {
        let written =
            [0, 1023, 1024, -1536, (1 << 20) - 1, i64::MAX].map(|size| Unit::Bytes.spell(size));
        assert_eq!(
            written,
            ["0 B", "1023 B", "1.0 KiB", "-1.5 KiB", "1.0 MiB", "8.0 EiB"]
        );
    }

    #[test]
    fn a_small_change_does_not_read_as_none() {
        let changes = [(1000, 657), (1000, 1001), (1_000_000, 1_000_003), (5, 5)];
        let written = changes.map(|(old, new)| signed_percent(old, new).unwrap());
        assert_eq!(written, ["-34.3%", "+0.10%", "+0.0003%", "0.0%"]);
    }
}
