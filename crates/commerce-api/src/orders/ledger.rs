//! An order's ledger: what was collected, and which units and how much money are already on their way back.
//!
//! Every refund that is not rejected or cancelled, and every return that has not fallen through, binds its amount and
//! its hold's units. Each new share is cut from what is left, so shares add up to exactly what was paid, whichever
//! earlier ones were released.

use chrono::{DateTime, Utc};
use contract::{MethodId, Money, NextStep, Overflow, Payment, PaymentId, PaymentStatus, ReturnKind, Sku, Units};
use platform::Problem;
use serde::{Deserialize, Serialize};

use super::lines::{OrderLine, Share};
use crate::{allocation::first_units, refunds::RefundRecord, refusal::Refusal, returns::ReturnRecord};

platform::uuid_id!(HoldId);

/// The units and shipping that one request pays back or exchanges.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hold {
    pub id: HoldId,
    pub shares: Vec<Share>,
    pub shipping: Money,
    /// Those of its units that were refunded before they left, and so never ship.
    pub dropped: Vec<Units>,
}

/// What falls on one payment method.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub method: MethodId,
    pub amount: Money,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PaymentRecord {
    pub id: PaymentId,
    pub method: MethodId,
    pub amount: Money,
    pub status: PaymentStatus,
    pub reference: Option<String>,
    pub url: Option<String>,
    pub due_at: Option<DateTime<Utc>>,
    /// Collected on the order that this one replaces.
    pub carried: bool,
}

impl PaymentRecord {
    pub fn new(method: MethodId, amount: Money, status: PaymentStatus) -> Self {
        Self { id: PaymentId::mint(), method, amount, status, reference: None, url: None, due_at: None, carried: false }
    }

    /// A charge that was voided whole is no longer one.
    pub fn show(self) -> Option<Payment> {
        let Self { id, method, amount, status, reference, url, due_at, carried } = self;
        let voided = status == PaymentStatus::Due && amount.is_zero();
        (!voided).then_some(Payment { id, method, amount, status, reference, url, due_at, carried })
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Ledger {
    pub payments: Vec<PaymentRecord>,
    pub refunds: Vec<RefundRecord>,
    pub returns: Vec<ReturnRecord>,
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
        self.paid(PaymentStatus::Collected)?.minus(Money::sum(self.bound().map(|(_, amount)| amount))?)
    }

    /// What each method has paid, or still has to.
    pub fn by_method(&self, status: PaymentStatus) -> Result<Vec<Part>, Overflow> {
        let mut parts: Vec<Part> = Vec::new();
        for payment in self.payments.iter().filter(|payment| payment.status == status && !payment.amount.is_zero()) {
            match parts.iter_mut().find(|part| part.method == payment.method) {
                Some(part) => part.amount = part.amount.plus(payment.amount)?,
                None => parts.push(Part { method: payment.method.clone(), amount: payment.amount }),
            }
        }
        Ok(parts)
    }

    /// What each method has paid and not had back. Together that is at least [`Self::refundable`].
    pub fn standing(&self) -> Result<Vec<Part>, Overflow> {
        let mut parts = self.by_method(PaymentStatus::Collected)?;
        for part in &mut parts {
            let back = self.bound().filter(|(method, _)| **method == part.method).map(|(_, amount)| amount);
            part.amount = part.amount.minus(Money::sum(back)?)?.max(Money::ZERO);
        }
        Ok(parts)
    }

    /// Splits `amount`, which is at most [`Self::refundable`], over the methods that paid, none getting more than it gave.
    pub fn route_back(&self, amount: Money) -> Result<Vec<Part>, Overflow> {
        Ok(take(&mut self.standing()?, amount))
    }

    /// The rows of the one refund request that is under review.
    pub fn under_review(&self) -> impl Iterator<Item = &RefundRecord> {
        self.refunds.iter().filter(|refund| refund.is_under_review())
    }

    pub fn shares(&self, hold: Option<HoldId>) -> &[Share] {
        self.holds.iter().find(|stored| Some(stored.id) == hold).map_or(&[], |hold| &hold.shares)
    }

    pub fn shipping_left(&self, shipping: Money) -> Money {
        self.binding_holds().fold(shipping, |left, hold| Money(left.0 - hold.shipping.0))
    }

    /// What no request holds of each line, in the order of `lines`.
    pub fn left(&self, lines: &[OrderLine]) -> Vec<Share> {
        let left_of = |line: &OrderLine| {
            let held = self.binding_holds().flat_map(|hold| &hold.shares).filter(|held| held.line == line.whole.line);
            held.fold(line.whole, |left, held| left.without(*held))
        };
        lines.iter().map(left_of).collect()
    }

    /// A hold on `units`, or on all that is left. The one that leaves the customer no goods also takes the shipping.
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
        let keeps_new_goods = self.returns.iter().any(|sent| sent.kind != ReturnKind::Return && sent.binds());
        let is_last = !keeps_new_goods && left.iter().all(|left| left.quantity == 0);
        let shipping = if is_last { self.shipping_left(shipping) } else { Money::ZERO };
        Ok(Hold { id: HoldId::mint(), shares, shipping, dropped: Vec::new() })
    }

    /// A request that pays the shipping back counts on all other goods going back too. While the customer can still
    /// withdraw that one, they may withdraw no other.
    pub fn require_withdrawable(&self, hold: Option<HoldId>) -> Result<(), Problem> {
        let Some(holder) = self.binding_holds().find(|other| {
            hold.is_some_and(|hold| hold != other.id) && !other.shipping.is_zero() && !other.shares.is_empty()
        }) else {
            return Ok(());
        };
        let detail = "Another request on this order pays the shipping back because nothing is kept. Withdraw that one \
                      first, then this one, and ask again for what should still go back.";
        let refusal = || Problem::conflict("shipping_held", detail).next(&[NextStep::ChooseAction, NextStep::Handoff]);
        if let Some(sent) = self.returns.iter().find(|sent| sent.hold == holder.id && sent.is_unfinished()) {
            return Err(refusal().with("return", sent.id));
        }
        let request = self.under_review().find(|refund| refund.hold == Some(holder.id));
        request.map_or(Ok(()), |refund| Err(refusal().with("refund", refund.id)))
    }

    fn bound(&self) -> impl Iterator<Item = (&MethodId, Money)> {
        let refunds = self.refunds.iter().filter(|refund| refund.binds()).map(|refund| (&refund.method, refund.amount));
        refunds.chain(self.returns.iter().flat_map(ReturnRecord::bound).map(|part| (&part.method, part.amount)))
    }

    fn binding_holds(&self) -> impl Iterator<Item = &Hold> {
        self.holds.iter().filter(|hold| {
            !hold.dropped.is_empty()
                || self.refunds.iter().any(|refund| refund.hold == Some(hold.id) && refund.binds())
                || self.returns.iter().any(|sent| sent.hold == hold.id && sent.binds())
        })
    }
}

/// Takes up to `amount` out of `parts`, from the first on.
pub fn take(parts: &mut [Part], mut amount: Money) -> Vec<Part> {
    let take_from = |part: &mut Part| {
        let taken = part.amount.min(amount);
        (part.amount, amount) = (Money(part.amount.0 - taken.0), Money(amount.0 - taken.0));
        (taken > Money::ZERO).then(|| Part { method: part.method.clone(), amount: taken })
    };
    parts.iter_mut().filter_map(take_from).collect()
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

    pub fn without(self, part: Self) -> Self {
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
    use contract::RefundStatus;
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
                reserved: 0,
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
                let amount = Money::sum(values).unwrap().plus(hold.shipping).unwrap();
                let refund = RefundRecord::new("card".parse().unwrap(), amount, RefundStatus::Approved);
                ledger.refunds.push(RefundRecord { hold: Some(hold.id), ..refund });
                ledger.holds.push(hold);
                if round > 0 && rng.random_bool(0.3) {
                    let rejected = rng.random_range(0..ledger.refunds.len());
                    ledger.refunds[rejected].status = RefundStatus::Rejected;
                }
            }
            let paid_back = Money::sum(ledger.bound().map(|(_, amount)| amount)).unwrap();
            assert_eq!(paid_back, lines::total(&lines, shipping).unwrap());
        }
    }
}
