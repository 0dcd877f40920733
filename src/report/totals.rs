//! The totals and miss rates at the top of a report.

use super::document::{Block, Cell, Document, Total};
use crate::profile::{Profile, meta_key};

#[derive(Clone, Debug)]
struct Line {
    label: String,
    value: i128,
    remark: String,
}

#[derive(Clone, Debug)]
pub struct Totals {
    paragraphs: Vec<Vec<Line>>,
    cache: Option<String>,
}

impl Totals {
    pub fn new(profile: &Profile) -> Self {
        let events = &profile.events;
        let total = |name: &str| {
            events
                .position(name)
                .map(|column| i128::from(profile.totals[column]))
        };
        // An event that a line explains gets no line of its own.
        let explained = std::cell::RefCell::new(Vec::new());
        let sum = |names: &[&'static str]| {
            let sum = names.iter().map(|name| total(name)).sum::<Option<i128>>();
            sum.inspect(|_| explained.borrow_mut().extend(names.iter().copied()))
        };
        let line = |label: &str, names: &[&'static str]| {
            Some(Line {
                label: format!("Total {label}"),
                value: sum(names)?,
                remark: String::new(),
            })
        };
        let rated = |label: &str, names: &[&'static str], of: &[&'static str], what: &str| {
            let line = line(label, names)?;
            let rate = sum(of)
                .and_then(|whole| rate(line.value, whole))
                .unwrap_or_else(|| "-".to_owned());
            Some(Line {
                remark: format!("{rate}{what}"),
                ..line
            })
        };
        let data = ["Dr", "Dw"];
        let paragraphs = [
            vec![
                line("Instructions", &["Ir"]),
                line("Memory Accesses", &["Ir", "Dr", "Dw"]),
            ],
            vec![
                rated(
                    "L1 I-Cache Misses",
                    &["I1mr"],
                    &["Ir"],
                    " of instruction fetches",
                ),
                rated("LL I-Cache Misses", &["ILmr"], &["Ir"], "")
                    .or_else(|| rated("LL I-Cache Misses", &["I2mr"], &["Ir"], "")),
                rated(
                    "L1 D-Cache Misses",
                    &["D1mr", "D1mw"],
                    &data,
                    " of data accesses",
                ),
                rated("LL D-Cache Misses", &["DLmr", "DLmw"], &data, "")
                    .or_else(|| rated("LL D-Cache Misses", &["D2mr", "D2mw"], &data, "")),
            ],
            vec![
                line("Branches", &["Bc", "Bi"]),
                rated(
                    "Branch Mispredictions",
                    &["Bcm", "Bim"],
                    &["Bc", "Bi"],
                    " of branches",
                ),
            ],
        ];
        let mut paragraphs: Vec<Vec<Line>> = paragraphs
            .map(|lines| lines.into_iter().flatten().collect())
            .into();
        let others = events
            .names
            .iter()
            .zip(&profile.totals)
            .filter(|(name, _)| !explained.borrow().contains(&name.as_str()));
        paragraphs.push(Vec::from_iter(others.map(|(name, &value)| Line {
            label: format!("Total {name}"),
            value: value.into(),
            remark: events.descriptions.get(name).cloned().unwrap_or_default(),
        })));
        paragraphs.retain(|lines| !lines.is_empty());
        Self {
            paragraphs,
            cache: profile
                .provenance
                .recording
                .meta
                .get(meta_key::CACHE)
                .cloned(),
        }
    }

    /// Each label, value and remark.
    pub fn lines(&self) -> impl Iterator<Item = (&str, i128, &str)> {
        self.paragraphs
            .iter()
            .flatten()
            .map(|line| (line.label.as_str(), line.value, line.remark.as_str()))
    }

    pub fn lay_out(&self, document: &mut Document) {
        let total = |line: &Line| Total {
            label: line.label.clone(),
            // A sum of several events can pass what one counter holds.
            value: i64::try_from(line.value).map_or_else(
                |_| Cell::text(Some(super::document::separated(line.value))),
                |value| Cell::count(value, false),
            ),
            remark: line.remark.clone(),
        };
        document.push(Block::Totals(
            self.paragraphs
                .iter()
                .map(|lines| lines.iter().map(total).collect())
                .collect(),
        ));
        if let Some(cache) = &self.cache {
            document.note(format!("Simulated cache: {cache}"));
        }
    }
}

/// A percentage with two decimals. As in valgrind, an exact tie is rounded down.
fn rate(part: i128, whole: i128) -> Option<String> {
    let (part, whole) = (
        part * whole.signum(),
        Some(whole.abs()).filter(|&whole| whole != 0)?,
    );
    let hundredths = (part.abs() * 20_000 + whole - 1) / (2 * whole);
    Some(format!(
        "{}{}.{:02}%",
        if part < 0 && hundredths > 0 { "-" } else { "" },
        hundredths / 100,
        hundredths % 100
    ))
}

#[cfg(test)]
mod tests {
    use super::rate;

    #[test]
    fn rates_round_to_nearest_with_ties_down() {
        assert_eq!(
            [rate(1, 800), rate(2, 3), rate(1, 0)],
            [Some("0.12%".into()), Some("66.67%".into()), None]
        );
    }
}
