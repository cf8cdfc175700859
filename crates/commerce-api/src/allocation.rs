//! The one place where money is rounded or split. Amounts are never negative, and parts always add up to the whole.

use contract::{Money, Overflow};

/// Splits `amount` in proportion to `weights`, giving the odd minor units to the largest remainders. With no weight
/// at all, the parts are equal. No part exceeds its weight unless `amount` exceeds their sum.
pub fn spread(amount: Money, weights: &[Money]) -> Result<Vec<Money>, Overflow> {
    let weightless = weights.iter().all(Money::is_zero);
    let weights: Vec<i128> = weights.iter().map(|weight| if weightless { 1 } else { weight.0.into() }).collect();
    let (amount, whole) = (i128::from(amount.0), weights.iter().sum::<i128>());
    let mut parts: Vec<_> = weights.iter().map(|weight| (amount * weight / whole, amount * weight % whole)).collect();

    let odd = amount - parts.iter().map(|(part, _)| part).sum::<i128>();
    let mut by_remainder: Vec<_> = parts.iter_mut().collect();
    by_remainder.sort_by_key(|(_, remainder)| -remainder);
    by_remainder.into_iter().zip(0..odd).for_each(|((part, _), _)| *part += 1);
    parts.into_iter().map(|(part, _)| money(part)).collect()
}

/// What the first `taken` of `units` carry of `amount`, when the earlier units get the odd minor units.
pub fn first_units(amount: Money, taken: u32, units: u32) -> Money {
    let (taken, units) = (i64::from(taken.min(units)), i64::from(units.max(1)));
    Money(amount.0 / units * taken + (amount.0 % units).min(taken))
}

/// `amount` times a rate, rounded half up.
pub fn per_million(amount: Money, rate: u32) -> Result<Money, Overflow> {
    money((i128::from(amount.0) * i128::from(rate) + 500_000) / 1_000_000)
}

/// `amount` times `to / from`, rounded half up. With nothing to scale from, it stays as it is.
pub fn rescale(amount: Money, from: Money, to: Money) -> Result<Money, Overflow> {
    let (scaled, from) = (i128::from(amount.0) * i128::from(to.0), i128::from(from.0));
    (scaled + from / 2).checked_div(from).map_or(Ok(amount), money)
}

fn money(minor_units: i128) -> Result<Money, Overflow> {
    minor_units.try_into().map(Money).map_err(|_| Overflow)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn parts_add_up_and_stay_within_one_unit_of_their_exact_share() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..2_000 {
            let weights: Vec<_> = (0..rng.random_range(1..8)).map(|_| Money(rng.random_range(1..500))).collect();
            let whole = Money::sum(weights.iter().copied()).unwrap().0;
            let amount = Money(rng.random_range(0..=whole));
            let parts = spread(amount, &weights).unwrap();
            assert_eq!(Money::sum(parts.iter().copied()).unwrap(), amount);
            for (part, weight) in parts.iter().zip(&weights) {
                assert!(
                    (part.0 * whole - amount.0 * weight.0).abs() < whole && part <= weight,
                    "{parts:?} {weights:?}"
                );
            }
        }
    }

    #[test]
    fn free_lines_share_equally() {
        assert_eq!(spread(Money(5), &[Money::ZERO; 2]).unwrap(), [Money(3), Money(2)]);
    }

    #[test]
    fn a_rate_rounds_half_up() {
        assert_eq!(per_million(Money(1_000), 88_750).unwrap(), Money(89));
        assert_eq!(per_million(Money(10), 50_000).unwrap(), Money(1));
        assert_eq!(per_million(Money(9), 50_000).unwrap(), Money(0));
    }
}
