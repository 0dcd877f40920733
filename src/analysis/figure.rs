//! Counts that know whether they are exact, and the rows that hold them.
//!
//! Whatever is summed from an estimate is an estimate. These types carry that along, so that no
//! view has to keep track of it.

use std::fmt;
use std::ops::{AddAssign, SubAssign};

use ndarray::ArrayView1;
use smallvec::SmallVec;

use crate::notation::{Mean, Unit};
use crate::profile::{Measure, Profile, add_costs, dhat_event};

/// A count, and whether it is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Figure {
    /// The count.
    pub value: i64,
    /// The profile does not say exactly how the cost divides. Reports mark this with `~`.
    pub estimated: bool,
    pub(crate) unit: Unit,
}

impl Figure {
    pub(crate) fn new(value: i64, estimated: bool) -> Self {
        Self {
            value,
            estimated,
            unit: Unit::Count,
        }
    }

    pub(crate) fn in_unit(self, unit: Unit) -> Self {
        Self { unit, ..self }
    }

    /// The same, and an estimate if `is_estimate` says so too.
    pub(crate) fn marked(self, is_estimate: bool) -> Self {
        Self {
            estimated: self.estimated || is_estimate,
            ..self
        }
    }

    /// For a sentence: `1,200 Ir`, `1.2 KiB`, or `1.2 KiB of Peak`.
    pub(crate) fn with_event(self, event: &Measure) -> String {
        match event.unit {
            Unit::Count => format!("{self} {}", event.name),
            Unit::Bytes if event.name == dhat_event::BYTES => self.to_string(),
            Unit::Bytes => format!("{self} of {}", event.name),
        }
    }

    pub(crate) fn exact(value: i64) -> Self {
        Self::new(value, false)
    }
}

/// The sum saturates, because the costs of nested calls can add up to more than any true cost.
impl AddAssign for Figure {
    fn add_assign(&mut self, other: Self) {
        self.value = self.value.saturating_add(other.value);
        self.estimated = self.estimated || other.estimated;
        self.unit = self.unit.max(other.unit);
    }
}

/// Displays as reports do: `1,234` or `1.2 KiB`, or `~1,234` for an estimate.
impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mark = if self.estimated { "~" } else { "" };
        write!(f, "{mark}{}", self.unit.spell(self.value))
    }
}

/// A cost in each of a profile's recorded events, and whether it is exact.
///
/// The default is zero in every event, however many there are.
#[derive(Clone, Debug, Default)]
pub struct Costs {
    /// In the order of the profile's events. Missing values at the end are zero.
    values: SmallVec<[i64; 2]>,
    pub estimated: bool,
}

impl Costs {
    /// Takes one row of a cost matrix.
    pub fn exact(row: ArrayView1<i64>) -> Self {
        // A matrix's row is nearly always contiguous, and copying it whole is far faster.
        let values = match row.as_slice() {
            Some(values) => SmallVec::from_slice(values),
            None => row.iter().copied().collect(),
        };
        Self {
            values,
            estimated: false,
        }
    }

    /// The cost in one recorded or derived event.
    pub fn of(&self, measure: &Measure) -> Figure {
        Figure::new(measure.of(self.view()), self.estimated).in_unit(measure.unit)
    }

    pub fn is_zero(&self) -> bool {
        self.values.iter().all(|&value| value == 0)
    }

    /// Adds one row of a cost matrix.
    pub fn add_row(&mut self, row: ArrayView1<i64>) {
        self.make_room(row.len());
        add_costs(&mut self.values, row);
    }

    /// Adds to the recorded event in the given column.
    pub fn add_to_event(&mut self, column: usize, figure: Figure) {
        self.make_room(column + 1);
        self.values[column] = self.values[column].saturating_add(figure.value);
        self.estimated |= figure.estimated;
    }

    /// Turns the sums over a batch into what one iteration costs.
    pub fn divide(&mut self, batch: u32) {
        for value in &mut self.values {
            *value = Mean { sum: *value, batch }.rounded();
        }
    }

    /// Raises each event to what `least` has.
    pub fn raise_to(&mut self, least: &Self) {
        self.combine(least, i64::max);
    }

    /// Lowers each event to what `most` has. A negative cost, as `cg_diff` writes, bounds nothing.
    pub fn lower_to(&mut self, most: &Self) {
        for (value, &most) in self.values.iter_mut().zip(&most.values) {
            if most >= 0 {
                *value = most.min(*value);
            }
        }
    }

    /// Keeps a sum of call costs within the cost of the whole run. Valgrind's own call costs can
    /// exceed that by an instruction or two.
    pub fn cap_at_run(&mut self, profile: &Profile) {
        for (value, &most) in self.values.iter_mut().zip(&profile.magnitudes) {
            *value = (*value).clamp(-most, most);
        }
    }

    fn combine(&mut self, other: &Self, operation: fn(i64, i64) -> i64) {
        self.make_room(other.values.len());
        for (value, &other) in self.values.iter_mut().zip(&other.values) {
            *value = operation(*value, other);
        }
    }

    fn view(&self) -> ArrayView1<'_, i64> {
        ArrayView1::from(self.values.as_slice())
    }

    fn make_room(&mut self, event_count: usize) {
        if self.values.len() < event_count {
            self.values.resize(event_count, 0);
        }
    }
}

impl AddAssign<&Self> for Costs {
    fn add_assign(&mut self, other: &Self) {
        self.add_row(other.view());
        self.estimated = self.estimated || other.estimated;
    }
}

impl SubAssign<&Self> for Costs {
    fn sub_assign(&mut self, other: &Self) {
        self.combine(other, i64::saturating_sub);
        self.estimated = self.estimated || other.estimated;
    }
}

/// Some calls: how many there were, and what they cost with their callees.
#[derive(Clone, Debug, Default)]
pub struct CallCosts {
    pub calls: Figure,
    pub inclusive: Costs,
}

impl AddAssign<&Self> for CallCosts {
    fn add_assign(&mut self, other: &Self) {
        self.calls += other.calls;
        self.inclusive += &other.inclusive;
    }
}

/// One row of an answer. The key says what the row is about, and can be handed to the next query.
#[derive(Clone, Debug)]
pub struct Row<K, F> {
    pub key: K,
    pub figures: F,
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_sum_with_an_estimate_in_it_is_an_estimate() {
        let mut sum = Figure::exact(2);
        sum += Figure::exact(3);
        assert_eq!(sum, Figure::exact(5));
        sum += Figure::new(0, true);
        assert_eq!(sum, Figure::new(5, true));
    }

    #[test]
    fn default_costs_are_zero_in_any_number_of_events() {
        let mut sum = Costs::default();
        sum.add_to_event(1, Figure::new(7, true));
        sum += &Costs::exact(array![1, 2, i64::MAX].view());
        sum += &Costs::exact(array![0, 0, 1].view());
        assert_eq!(sum.values.as_slice(), [1, 9, i64::MAX]);
        assert!(sum.estimated);
    }
}
