//! The totals and miss rates of a whole run.

use crate::notation::{Unit, counted};
use crate::profile::{Kind, Profile, dhat_event};

/// A total that valgrind's own log has too. It is given if the profile has all its events.
struct Definition {
    label: &'static str,
    /// The events to sum. Of several choices, the first that the profile has is taken.
    choices: &'static [&'static [&'static str]],
    /// The events that its rate is a share of. Empty if it has no rate.
    rate_of: &'static [&'static str],
    /// What those events count, where the line above does not say so already.
    rate_noun: Option<&'static str>,
}

const fn sum(label: &'static str, choices: &'static [&'static [&'static str]]) -> Definition {
    Definition {
        label,
        choices,
        rate_of: &[],
        rate_noun: None,
    }
}

impl Definition {
    const fn rated(mut self, events: &'static [&'static str], noun: Option<&'static str>) -> Self {
        (self.rate_of, self.rate_noun) = (events, noun);
        self
    }
}

const FETCHES: &[&str] = &["Ir"];
const DATA: &[&str] = &["Dr", "Dw"];
const BRANCHES: &[&str] = &["Bc", "Bi"];

/// Old versions of valgrind call the last level of the cache `2`, and not `L`.
const SECTIONS: [&[Definition]; 3] = [
    &[
        sum("Instructions", &[FETCHES]),
        sum("Memory Accesses", &[&["Ir", "Dr", "Dw"]]),
    ],
    &[
        sum("L1 I-Cache Misses", &[&["I1mr"]]).rated(FETCHES, Some("instruction fetches")),
        sum("LL I-Cache Misses", &[&["ILmr"], &["I2mr"]]).rated(FETCHES, None),
        sum("L1 D-Cache Misses", &[&["D1mr", "D1mw"]]).rated(DATA, Some("data accesses")),
        sum("LL D-Cache Misses", &[&["DLmr", "DLmw"], &["D2mr", "D2mw"]]).rated(DATA, None),
    ],
    &[
        sum("Branches", &[BRANCHES]),
        sum("Branch Mispredictions", &[&["Bcm", "Bim"]]).rated(BRANCHES, Some("branches")),
    ],
];

pub struct RunTotal {
    pub label: String,
    pub unit: Unit,
    /// A sum of several events can be more than one counter holds.
    pub value: i128,
    /// Its rate, its exact size, or what the profile says that the event counts. It may be empty.
    pub remark: String,
}

/// The totals, in sections that are not empty. Every recorded event is in at least one total.
pub fn query(profile: &Profile) -> Vec<Vec<RunTotal>> {
    if profile.capabilities().counts_amounts {
        return vec![of_amounts(profile)];
    }
    let mut sections = Vec::new();
    let mut covered: Vec<&str> = Vec::new();
    for definitions in SECTIONS {
        let mut section = Vec::new();
        for definition in definitions {
            section.extend(evaluate(profile, definition, &mut covered));
        }
        sections.push(section);
    }

    let mut others = Vec::new();
    for (name, &value) in profile.events.names.iter().zip(&profile.totals) {
        if covered.contains(&name.as_str()) || profile.kind().is_hidden(name) {
            continue;
        }
        let description = profile.events.descriptions.get(name);
        others.push(RunTotal {
            label: format!("Total {name}"),
            unit: Unit::Count,
            value: value.into(),
            remark: description.cloned().unwrap_or_default(),
        });
    }
    sections.push(others);
    sections.retain(|section| !section.is_empty());
    sections
}

/// The figures with which DHAT's own log ends.
fn of_amounts(profile: &Profile) -> Vec<RunTotal> {
    let mut totals = Vec::new();
    for event in profile.events.recorded() {
        let label = match (profile.kind(), event.name.as_str()) {
            (Kind::Copies, dhat_event::BYTES) => "Total Copied".to_owned(),
            (_, dhat_event::BYTES) => "Total Allocated".to_owned(),
            (_, dhat_event::PEAK) => "Live at the Peak".to_owned(),
            (_, dhat_event::LEAKED) => "Left at Exit".to_owned(),
            (_, name) => format!("Total {name}"),
        };
        let value = profile.total(&event).into();
        let remark = match event.unit {
            // Valgrind's own log has the exact number.
            Unit::Bytes if value >= 1024 => counted(value, "byte"),
            _ => String::new(),
        };
        totals.push(RunTotal {
            label,
            unit: event.unit,
            value,
            remark,
        });
    }
    totals
}

/// Adds the events that it uses to `covered`.
fn evaluate(
    profile: &Profile,
    definition: &Definition,
    covered: &mut Vec<&str>,
) -> Option<RunTotal> {
    let mut choices = definition.choices.iter();
    let (events, value) = choices.find_map(|&events| Some((events, sum_of(profile, events)?)))?;
    covered.extend(events);

    let mut remark = String::new();
    if !definition.rate_of.is_empty() {
        let whole = sum_of(profile, definition.rate_of);
        if whole.is_some() {
            covered.extend(definition.rate_of);
        }
        remark = rate(value, whole.unwrap_or(0));
    }
    if let Some(noun) = definition.rate_noun {
        remark += &format!(" of {noun}");
    }
    Some(RunTotal {
        label: format!("Total {}", definition.label),
        unit: Unit::Count,
        value,
        remark,
    })
}

fn sum_of(profile: &Profile, events: &[&str]) -> Option<i128> {
    let mut sum = 0;
    for event in events {
        sum += i128::from(profile.totals[profile.events.position(event)?]);
    }
    Some(sum)
}

/// A percentage with two decimals. As in valgrind, an exact tie is rounded towards zero.
fn rate(part: i128, whole: i128) -> String {
    if whole == 0 {
        return "-".to_owned();
    }
    let hundredths = (part.abs() * 20_000 + whole.abs() - 1) / (2 * whole.abs());
    let is_negative = hundredths > 0 && part.signum() != whole.signum();
    let sign = if is_negative { "-" } else { "" };
    format!("{sign}{}.{:02}%", hundredths / 100, hundredths % 100)
}

#[cfg(test)]
mod tests {
    use super::rate;

    #[test]
    fn rates_round_to_nearest_with_ties_down() {
        assert_eq!(
            [rate(1, 800), rate(2, 3), rate(1, 0)],
            ["0.12%", "66.67%", "-"]
        );
    }
}
