//! The only functions through which orders touch money. Each runs in its caller's transaction, under the order's lock.

use contract::{MethodId, Money, PaymentStatus, RefundId, Transfer};
use diesel::sql_types as sql;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{Problem, db::statement};

use crate::{
    customers,
    orders::{
        ledger::{Ledger, PaymentRecord},
        locked::LockedOrder,
        store::OrderRecord,
    },
    refunds::{self, RefundEvent, RefundRecord},
};

/// How this shop moves money. Every plan and every locked order has it, as `actor.payments`.
pub struct Payments;

#[derive(Clone, Copy)]
pub enum Movement<'a> {
    Charge,
    PayBack(&'a OrderRecord),
}

/// Whether the transfer's method can be charged, or be paid back that amount on the order. Whether it is the
/// customer's, and whether a gift card covers it, is the caller's to check.
pub fn supports(_: &Payments, _: &Transfer, _: Movement<'_>) -> bool {
    true
}

/// Whether staff pay this refund out, and so are the ones to say that it was paid or has failed.
pub fn is_paid_by_hand(_: &LockedOrder<'_>, _: &RefundRecord) -> bool {
    true
}

/// Records a charge. A gift card, which must cover it, is debited; anything else is left due.
pub async fn charge(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    charge: &Transfer,
) -> Result<(), Problem> {
    let status = if locked.customer.gift_balance(&charge.method).is_some() {
        customers::move_balance(conn, &mut locked.customer, &charge.method, Money::ZERO.minus(charge.amount)?).await?;
        PaymentStatus::Collected
    } else {
        PaymentStatus::Due
    };
    let payments = vec![PaymentRecord::new(charge.method.clone(), charge.amount, status)];
    locked.append(conn, Ledger { payments, ..Ledger::default() }).await
}

/// Drops `amount` of what is still due on `method`, from the latest charge back.
pub async fn void_due(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    method: &MethodId,
    mut amount: Money,
) -> Result<(), Problem> {
    for payment in locked.order.ledger.0.payments.iter_mut().rev() {
        let voided = payment.amount.min(amount);
        if payment.status == PaymentStatus::Due && payment.method == *method && !voided.is_zero() {
            (payment.amount, amount) = (payment.amount.minus(voided)?, amount.minus(voided)?);
            let void = statement::<()>("UPDATE payments SET amount = $2 WHERE id = $1");
            void.bind::<sql::Uuid, _>(payment.id).bind::<sql::BigInt, _>(payment.amount).execute(conn).await?;
        }
    }
    Ok(())
}

/// Called whenever a refund becomes `approved`. A gift card is credited at once; anything else waits for staff.
pub async fn pay_out(conn: &mut AsyncPgConnection, locked: &mut LockedOrder<'_>, id: RefundId) -> Result<(), Problem> {
    let RefundRecord { method, amount, .. } = locked.ledger().refund(id)?.clone();
    if locked.customer.gift_balance(&method).is_some() {
        customers::move_balance(conn, &mut locked.customer, &method, amount).await?;
        refunds::apply(conn, locked, id, RefundEvent::Pay, None).await?;
    }
    Ok(())
}
