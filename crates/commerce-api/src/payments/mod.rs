//! The only functions through which orders touch money. Each runs in its caller's transaction, under the order's lock,
//! and calls no other service: a provider that must, or that waits, enqueues a job in that transaction.

mod gift_card;
mod manual;
mod routes;
mod stripe;

use chrono::Utc;
use contract::{MethodId, MethodKind, Money, PaymentId, PaymentStatus, RefundId, Transfer};
use diesel::sql_types as sql;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use futures_util::future::BoxFuture;
use platform::{Problem, db::statement, settings::Source};
use serde_json::json;

use self::{gift_card::GiftCard, manual::Manual, stripe::Stripe};
pub(crate) use self::{
    manual::ReportOverdue,
    routes::routes,
    stripe::{ReportStalled, SyncCheckout, SyncRefund, assign},
};
use crate::{
    orders::{
        ledger::{Ledger, PaymentRecord},
        locked::LockedOrder,
        store::OrderRecord,
    },
    refunds::RefundRecord,
};

type Work<'a> = BoxFuture<'a, Result<(), Problem>>;

/// A way to move money. None may record that money has moved before it knows so.
trait Provider: Sync {
    /// Collects a due payment, or arranges for that. The caller stores `payment` afterwards.
    fn collect<'a>(
        &'a self,
        conn: &'a mut AsyncPgConnection,
        locked: &'a mut LockedOrder<'_>,
        payment: &'a mut PaymentRecord,
    ) -> Work<'a>;

    /// Pays an approved refund, or arranges for that.
    fn pay_out<'a>(
        &'a self,
        conn: &'a mut AsyncPgConnection,
        locked: &'a mut LockedOrder<'_>,
        refund: &'a RefundRecord,
    ) -> Work<'a>;
}

/// How this shop moves money. Every plan and every locked order has it, as `actor.payments`.
pub struct Payments {
    manual: Manual,
    stripe: Option<Stripe>,
}

impl Payments {
    pub fn new(source: &Source) -> anyhow::Result<Self> {
        Ok(Self { manual: Manual::new(source)?, stripe: Stripe::new(source)? })
    }

    fn stripe(&self) -> Result<&Stripe, Problem> {
        let detail = "Stripe is not set up. Set the COUNTERHAND_STRIPE__ variables, and start the service again.";
        self.stripe.as_ref().ok_or_else(|| Problem::conflict("stripe_off", detail))
    }

    fn stripe_for(&self, kind: MethodKind) -> Option<&Stripe> {
        self.stripe.as_ref().filter(|_| matches!(kind, MethodKind::Card | MethodKind::Wallet))
    }

    fn collector(&self, locked: &LockedOrder<'_>, payment: &PaymentRecord) -> &dyn Provider {
        let kind = locked.customer.transfer(payment.method.clone(), payment.amount).kind;
        match self.stripe_for(kind) {
            Some(stripe) if stripe::can_move(payment.amount, locked.order.currency) => stripe,
            _ if locked.customer.gift_balance(&payment.method).is_some() => &GiftCard,
            _ => &self.manual,
        }
    }

    fn payer(&self, locked: &LockedOrder<'_>, refund: &RefundRecord) -> Result<&dyn Provider, Problem> {
        Ok(match refund.stripe_payment {
            Some(_) => self.stripe()?,
            None if locked.customer.gift_balance(&refund.method).is_some() => &GiftCard,
            None => &self.manual,
        })
    }
}

#[derive(Clone, Copy)]
pub enum Movement<'a> {
    Charge,
    PayBack(&'a OrderRecord),
}

/// Whether the transfer's method can be charged, or be paid back that amount on the order. Whether it is the
/// customer's, and whether a gift card covers it, is the caller's to check.
pub fn supports(payments: &Payments, transfer: &Transfer, movement: Movement<'_>) -> bool {
    match movement {
        // Stripe can only give back what a method has paid.
        Movement::PayBack(order) if payments.stripe_for(transfer.kind).is_some() => {
            let standing = order.ledger.0.standing().unwrap_or_default();
            let paid = standing.iter().find(|part| part.method == transfer.method);
            paid.map_or(Money::ZERO, |part| part.amount) >= transfer.amount
        }
        _ => true,
    }
}

/// Whether Stripe could collect all that is `due` on a method, but has no link for it, made or in the making, and no
/// payment under way. Each of those has a `due_at` that is still to come, or a `url`.
pub fn needs_link(payments: &Payments, order: &OrderRecord, due: &Transfer) -> bool {
    let mut on_method = order.ledger.0.payments.iter().filter(|it| is_due(it) && it.method == due.method);
    payments.stripe_for(due.kind).is_some()
        && stripe::can_move(due.amount, order.currency)
        && on_method.all(|payment| payment.url.is_none() && payment.due_at.is_none_or(|at| at <= Utc::now()))
}

/// Whether staff pay this refund out, and so are the ones to say that it was paid or has failed.
pub fn is_paid_by_hand(refund: &RefundRecord) -> bool {
    refund.stripe_payment.is_none()
}

/// Records a charge. A gift card, which must cover it, is debited; anything else is left due.
pub async fn charge(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    charge: &Transfer,
) -> Result<(), Problem> {
    if charge.amount.is_zero() {
        return Ok(());
    }
    let payments = locked.actor.payments;
    let mut payment = PaymentRecord::new(charge.method.clone(), charge.amount, PaymentStatus::Due);
    if payments.stripe_for(charge.kind).is_some() {
        // One link pays all that is due on a method. What an import says is due has no date, and is left alone.
        for earlier in due_on(locked, &charge.method).into_iter().filter(|earlier| earlier.due_at.is_some()) {
            payment.amount = payment.amount.plus(earlier.amount)?;
            lower(conn, locked, earlier, Money::ZERO).await?;
        }
    }
    payments.collector(locked, &payment).collect(conn, locked, &mut payment).await?;
    locked.append(conn, Ledger { payments: vec![payment], ..Ledger::default() }).await
}

/// Drops `amount` of what is still due on `method`, from the latest charge back.
pub async fn void_due(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    method: &MethodId,
    mut amount: Money,
) -> Result<(), Problem> {
    for payment in due_on(locked, method) {
        let voided = payment.amount.min(amount);
        if !voided.is_zero() {
            amount = amount.minus(voided)?;
            let left = payment.amount.minus(voided)?;
            lower(conn, locked, payment, left).await?;
        }
    }
    Ok(())
}

/// Called whenever a refund becomes `approved`, after [`assign`].
pub async fn pay_out(conn: &mut AsyncPgConnection, locked: &mut LockedOrder<'_>, id: RefundId) -> Result<(), Problem> {
    let refund = locked.ledger().refund(id)?.clone();
    locked.actor.payments.payer(locked, &refund)?.pay_out(conn, locked, &refund).await
}

/// Latest first.
fn due_on(locked: &LockedOrder<'_>, method: &MethodId) -> Vec<PaymentRecord> {
    locked.ledger().payments.iter().rev().filter(|it| is_due(it) && it.method == *method).cloned().collect()
}

fn is_due(payment: &PaymentRecord) -> bool {
    payment.status == PaymentStatus::Due && !payment.amount.is_zero()
}

fn find(locked: &LockedOrder<'_>, id: PaymentId) -> Result<PaymentRecord, Problem> {
    let found = locked.ledger().payments.iter().find(|payment| payment.id == id);
    let detail = "The order has no such payment. Check the id against its `payments`.";
    found.cloned().ok_or_else(|| Problem::not_found("payment_not_found", detail))
}

/// A link is for one amount, so what is left gets a new one.
async fn lower(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    mut payment: PaymentRecord,
    left: Money,
) -> Result<(), Problem> {
    (payment.amount, payment.url) = (left, None);
    if stripe::retire_link(conn, payment.id).await? && !left.is_zero() {
        locked.actor.payments.collector(locked, &payment).collect(conn, locked, &mut payment).await?;
    }
    save(conn, locked, payment).await
}

async fn mark_collected(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    payment: PaymentRecord,
    reference: Option<String>,
) -> Result<(), Problem> {
    announce(conn, locked, "payment.collected", &payment).await?;
    let collected = PaymentRecord { status: PaymentStatus::Collected, reference, url: None, due_at: None, ..payment };
    save(conn, locked, collected).await
}

async fn announce(
    conn: &mut AsyncPgConnection,
    locked: &LockedOrder<'_>,
    kind: &str,
    payment: &PaymentRecord,
) -> Result<(), Problem> {
    locked.announce(conn, kind, json!({"payment": payment.id, "amount": payment.amount})).await
}

/// Only a due payment ever changes.
async fn save(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    payment: PaymentRecord,
) -> Result<(), Problem> {
    let update = statement::<()>(
        "UPDATE payments SET amount = $2, status = $3, reference = $4, url = $5, due_at = $6
         WHERE id = $1 AND status = 'due'",
    )
    .bind::<sql::Uuid, _>(payment.id)
    .bind::<sql::BigInt, _>(payment.amount)
    .bind::<sql::Text, _>(payment.status)
    .bind::<sql::Nullable<sql::Text>, _>(&payment.reference)
    .bind::<sql::Nullable<sql::Text>, _>(&payment.url)
    .bind::<sql::Nullable<sql::Timestamptz>, _>(payment.due_at);
    let updated = update.execute(conn).await?;
    let held = locked.order.ledger.0.payments.iter_mut().find(|held| held.id == payment.id && updated == 1);
    *held.ok_or_else(|| Problem::internal("a payment changed without its order's lock"))? = payment;
    Ok(())
}
