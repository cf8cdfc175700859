//! An order's ledger: what was collected, and which units and how much money are already on their way back.
//!
//! Every refund that is not rejected or cancelled binds its amount and its hold's units. Each new share is cut from
//! what is left, so shares add up to exactly what was paid, whichever earlier ones were released.

use contract::{Fault, MethodId, Money, Overflow, Payment, PaymentStatus, Refund, RefundId, RefundStatus, Sku, Units};
use serde::{Deserialize, Serialize};

use super::lines::{OrderLine, Share};
use crate::allocation::first_units;

platform::uuid_id!(HoldId);

/// The units and shipping that one request pays back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hold {
    pub id: HoldId,
    pub shares: Vec<Share>,
    pub shipping: Money,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RefundRecord {
    pub id: RefundId,
    pub hold: Option<HoldId>,
    pub method: MethodId,
    pub amount: Money,
    pub status: RefundStatus,
    pub reason: Option<String>,
    pub fault: Option<Fault>,
    pub created_at: chrono::DateTime<chrono::Utc>,
}

impl RefundRecord {
    pub fn binds(&self) -> bool {
        !matches!(self.status, RefundStatus::Rejected | RefundStatus::Cancelled)
    }

    pub fn is_under_review(&self) -> bool {
        matches!(self.status, RefundStatus::PendingReview | RefundStatus::HandedOff)
    }

    pub fn show(self) -> Refund {
        let Self { id, method, amount, status, reason, fault, created_at, .. } = self;
        Refund { id, method, amount, status, reason, fault, created_at }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Ledger {
    pub payments: Vec<Payment>,
    pub refunds: Vec<RefundRecord>,
    pub holds: Vec<Hold>,
}

/// More units were asked for than are left.
pub struct Shortfall {
    pub sku: Sku,
    pub left: u32,
}

impl Ledger {
    pub fn paid(&self, status: PaymentStatus) -> Result<Money, Overflow> {
        Money::sum(self.payments.iter().filter(|payment| payment.status == status).map(|payment| payment.amount))
    }

    /// What was collected and is not on its way back. Negative only while an import is checking a file.
    pub fn refundable(&self) -> Result<Money, Overflow> {
        self.paid(PaymentStatus::Collected)?.minus(Money::sum(self.binding().map(|refund| refund.amount))?)
    }

    /// Splits `amount`, which is at most [`Self::refundable`], over the methods that paid, none getting more than it gave.
    pub fn route_back(&self, mut amount: Money) -> Result<Vec<(MethodId, Money)>, Overflow> {
        let collected = || self.payments.iter().filter(|payment| payment.status == PaymentStatus::Collected);
        let mut routes: Vec<(MethodId, Money)> = Vec::new();
        for method in collected().map(|payment| &payment.method) {
            let gave = Money::sum(collected().filter(|paid| paid.method == *method).map(|paid| paid.amount))?;
            let got = Money::sum(self.binding().filter(|back| back.method == *method).map(|back| back.amount))?;
            let part = gave.minus(got)?.min(amount);
            if part > Money::ZERO && routes.iter().all(|(routed, _)| routed != method) {
                amount = amount.minus(part)?;
                routes.push((method.clone(), part));
            }
        }
        Ok(routes)
    }

    /// What no request holds of each line, in the order of `lines`.
    pub fn left(&self, lines: &[OrderLine]) -> Vec<Share> {
        let left_of = |line: &OrderLine| {
            let held = self.binding_holds().flat_map(|hold| &hold.shares).filter(|held| held.line == line.whole.line);
            held.fold(line.whole, |left, held| left.without(*held))
        };
        lines.iter().map(left_of).collect()
    }

    /// A hold on `units`, or on all that is left. The one that takes the last units also takes the shipping.
    pub fn hold(&self, lines: &[OrderLine], shipping: Money, units: Option<&[Units]>) -> Result<Hold, Shortfall> {
        let mut left = self.left(lines);
        let mut shares = Vec::new();
        let everything = || lines.iter().zip(&left).map(|(line, left)| (&line.item.sku, left.quantity)).collect();
        let asked: Vec<_> = units.map_or_else(everything, |units| units.iter().map(|u| (&u.sku, u.quantity)).collect());
        for (sku, quantity) in asked {
            let mut wanted = quantity;
            for (_, left) in lines.iter().zip(&mut left).filter(|(line, _)| line.item.sku == *sku) {
                let share = left.first(wanted);
                wanted -= share.quantity;
                *left = left.without(share);
                shares.extend((share.quantity > 0).then_some(share));
            }
            if wanted > 0 {
                return Err(Shortfall { sku: sku.clone(), left: quantity - wanted });
            }
        }
        let is_last = left.iter().all(|left| left.quantity == 0);
        let shipping_left = self.binding_holds().fold(shipping, |left, hold| Money(left.0 - hold.shipping.0));
        Ok(Hold { id: HoldId::mint(), shares, shipping: if is_last { shipping_left } else { Money::ZERO } })
    }

    fn binding(&self) -> impl Iterator<Item = &RefundRecord> {
        self.refunds.iter().filter(|refund| refund.binds())
    }

    fn binding_holds(&self) -> impl Iterator<Item = &Hold> {
        self.holds.iter().filter(|hold| self.binding().any(|refund| refund.hold == Some(hold.id)))
    }
}

/// Both operations only ever take a part from its whole, so neither can overflow.
impl Share {
    /// Up to `wanted` of these units. Odd minor units favour the earlier request: its tax rounds up, its discount down.
    fn first(self, wanted: u32) -> Self {
        let quantity = wanted.min(self.quantity);
        let discount_on_rest = first_units(self.discount, self.quantity - quantity, self.quantity);
        let tax = first_units(self.tax, quantity, self.quantity);
        Self { line: self.line, quantity, discount: Money(self.discount.0 - discount_on_rest.0), tax }
    }

    fn without(self, part: Self) -> Self {
        Self {
            line: self.line,
            quantity: self.quantity - part.quantity,
            discount: Money(self.discount.0 - part.discount.0),
            tax: Money(self.tax.0 - part.tax.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::orders::lines::{self, Item};

    fn random_lines(rng: &mut StdRng) -> Vec<OrderLine> {
        let line = |line| {
            let sku = format!("S{}", rng.random_range(0..3)).parse().unwrap();
            OrderLine {
                item: Item { sku, name: String::new(), options: Default::default(), translations: Default::default() },
                unit_price: Money(rng.random_range(0..400)),
                whole: Share { line, quantity: rng.random_range(1..6), discount: Money::ZERO, tax: Money::ZERO },
                reserved: false,
            }
        };
        let mut lines: Vec<_> = (0..4).map(line).collect();
        let goods = lines::total(&lines, Money::ZERO).unwrap();
        lines::allocate(&mut lines, Money(rng.random_range(0..=goods.0)), Money(rng.random_range(0..99))).unwrap();
        lines
    }

    #[test]
    fn any_mix_of_requests_and_rejections_pays_back_exactly_the_total() {
        let mut rng = StdRng::seed_from_u64(2);
        for _ in 0..500 {
            let (lines, shipping) = (random_lines(&mut rng), Money(rng.random_range(0..50)));
            let mut ledger = Ledger::default();
            for round in (0..12).rev() {
                let some =
                    [Units { sku: lines[rng.random_range(0..4)].item.sku.clone(), quantity: rng.random_range(1..4) }];
                let Ok(hold) = ledger.hold(&lines, shipping, (round > 0).then_some(&some)) else { continue };
                let values = hold.shares.iter().map(|share| lines[usize::try_from(share.line).unwrap()].value(*share));
                let values: Vec<_> = values.map(Result::unwrap).collect();
                assert!(values.iter().all(|value| *value >= Money::ZERO));
                ledger.refunds.push(RefundRecord {
                    id: RefundId::mint(),
                    hold: Some(hold.id),
                    method: "card".parse().unwrap(),
                    amount: Money::sum(values).unwrap().plus(hold.shipping).unwrap(),
                    status: RefundStatus::Approved,
                    reason: None,
                    fault: None,
                    created_at: chrono::Utc::now(),
                });
                ledger.holds.push(hold);
                if round > 0 && rng.random_bool(0.3) {
                    let rejected = rng.random_range(0..ledger.refunds.len());
                    ledger.refunds[rejected].status = RefundStatus::Rejected;
                }
            }
            let paid_back = Money::sum(ledger.binding().map(|refund| refund.amount)).unwrap();
            assert_eq!(paid_back, lines::total(&lines, shipping).unwrap());
        }
    }
}
