//! From numbers to a round bound.

use std::ops::RangeInclusive;

/// The range that stands for numbers from `least` to `most`. It has zero in it, and ends with one digit that is not 0.
pub(super) fn round_range(least: i64, most: i64) -> RangeInclusive<i64> {
    let low = away_from_zero(least.min(0));
    let high = away_from_zero(most.max(0));
    low..=high
}

/// A number too large to round stays as it is.
fn away_from_zero(number: i64) -> i64 {
    let size = number.unsigned_abs();
    let Some(digits) = size.checked_ilog10() else {
        return 0;
    };
    let rounded = size.next_multiple_of(10u64.pow(digits));
    i64::try_from(rounded).map_or(number, |rounded| rounded * number.signum())
}
