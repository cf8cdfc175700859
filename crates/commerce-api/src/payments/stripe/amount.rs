//! Our amounts are in ISO 4217 minor units, and Stripe's differ from those for a few currencies.

use contract::{Currency, Money};

const ZERO_DECIMAL: [&str; 15] =
    ["BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF"];

/// The amount as Stripe counts it. None where it cannot be said exactly, or where Stripe's rule is in doubt (UGX, and
/// currencies with three decimals): a guess could be wrong a hundredfold.
pub fn for_stripe(Money(amount): Money, currency: Currency) -> Option<i64> {
    let code = currency.as_ref();
    match (currency.decimals(), ZERO_DECIMAL.contains(&code)) {
        (0, true) | (2, false) => Some(amount),
        (2, true) => (amount % 100 == 0).then_some(amount / 100),
        (0, false) if code == "ISK" => amount.checked_mul(100),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_converted_exactly_or_not_at_all() {
        let same = ["USD", "CNY", "HUF", "TWD", "JPY", "KRW", "XPF"].map(|code| (code, 1_234, Some(1_234)));
        let refused = ["UGX", "BHD", "JOD", "KWD", "OMR", "TND", "MGA"].map(|code| (code, 1_234, None));
        let scaled = [("ISK", 500, Some(50_000)), ("ISK", i64::MAX, None), ("MGA", 1_200, Some(12))];
        for (code, ours, theirs) in same.into_iter().chain(refused).chain(scaled) {
            assert_eq!(for_stripe(Money(ours), code.parse().unwrap()), theirs, "{code}");
        }
    }
}
