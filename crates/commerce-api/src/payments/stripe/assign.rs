//! Which Stripe payment a refund is paid against. A refund has at most one, so that it succeeds or fails whole: one that
//! needs several, or is partly for money that Stripe did not take, is split.

use contract::{MethodId, Money, NextStep, Overflow, PaymentStatus, RefundId, RefundStatus};
use diesel::sql_types as sql;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{Problem, db::statement};

use crate::{
    orders::{
        ledger::Ledger,
        locked::LockedOrder,
        store::{self, OrderKey},
    },
    refunds::{self, RefundEvent, RefundRecord},
    refusal::Refusal,
};

/// The parameter by which Stripe's refund calls take this reference, if it is one of Stripe's.
pub fn parameter_for(reference: &str) -> Option<&'static str> {
    match reference.split_once('_')?.0 {
        "pi" => Some("payment_intent"),
        "ch" | "py" => Some("charge"),
        _ => None,
    }
}

/// A Stripe payment, and how much of it can still be refunded.
struct Pot {
    reference: String,
    left: Money,
}

/// Ties a refund that has just become `approved` to a Stripe payment, if one is left on its method. If that covers only
/// a part, the refund shrinks, and the rest comes back as a new one for the caller to add.
pub async fn assign(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    id: RefundId,
) -> Result<Option<RefundRecord>, Problem> {
    let refund = locked.ledger().refund(id)?.clone();
    let is_open = refund.status == RefundStatus::Approved && refund.stripe_payment.is_none() && !refund.by_hand;
    if !is_open || locked.actor.payments.stripe.is_none() || locked.customer.gift_balance(&refund.method).is_some() {
        return Ok(None);
    }
    let mut pots = pots(conn, locked, &refund).await?;
    pots.retain(|pot| pot.left > Money::ZERO && super::can_move(pot.left.min(refund.amount), locked.order.currency));
    let Some(pot) = pots.iter().find(|pot| pot.left >= refund.amount).or(pots.first()) else { return Ok(None) };
    let amount = pot.left.min(refund.amount);
    let rest = RefundRecord { id: RefundId::mint(), amount: refund.amount.minus(amount)?, ..refund.clone() };
    save(conn, locked, RefundRecord { amount, stripe_payment: Some(pot.reference.clone()), ..refund }).await?;
    Ok((!rest.amount.is_zero()).then_some(rest))
}

/// Oldest first. Money that an exchange carried over was taken on an earlier order, which the customer's lock covers.
async fn pots(
    conn: &mut AsyncPgConnection,
    locked: &LockedOrder<'_>,
    refund: &RefundRecord,
) -> Result<Vec<Pot>, Problem> {
    let mut ledgers = vec![locked.ledger().clone()];
    let mut replaced = locked.order.replaces.clone();
    while let Some(number) = replaced {
        let Some(order) = store::find(conn, &locked.customer.id, &OrderKey::of(&number)).await? else { break };
        replaced = order.replaces;
        ledgers.insert(0, order.ledger.0);
    }
    let (mut pots, mut unexplained) = taken(&ledgers, &refund.method, refund.id)?;
    for pot in &mut pots {
        let assigned = statement::<sql::BigInt>(
            "SELECT coalesce(sum(amount), 0)::bigint FROM refunds WHERE stripe_payment = $1 AND status <> 'cancelled'",
        );
        pot.left = pot.left.minus(assigned.bind::<sql::Text, _>(&pot.reference).get_result(conn).await?)?;
        let used = unexplained.min(pot.left).max(Money::ZERO);
        (pot.left, unexplained) = (pot.left.minus(used)?, unexplained.minus(used)?);
    }
    Ok(pots)
}

/// What Stripe took on `method`, and how much of that must have gone back without us, as an imported refund did.
fn taken(ledgers: &[Ledger], method: &MethodId, except: RefundId) -> Result<(Vec<Pot>, Money), Overflow> {
    let went_back = ledgers.iter().flat_map(|ledger| &ledger.refunds).filter(|refund| {
        let is_granted = matches!(refund.status, RefundStatus::Approved | RefundStatus::Refunded);
        is_granted && refund.id != except && refund.method == *method && refund.stripe_payment.is_none()
    });
    let mut unexplained = Money::sum(went_back.map(|refund| refund.amount))?;
    let mut pots: Vec<Pot> = Vec::new();
    let payments = ledgers.iter().flat_map(|ledger| &ledger.payments);
    for paid in payments.filter(|it| it.status == PaymentStatus::Collected && !it.carried && it.method == *method) {
        match paid.reference.clone().filter(|reference| parameter_for(reference).is_some()) {
            None => unexplained = unexplained.minus(paid.amount)?,
            Some(reference) => match pots.iter_mut().find(|pot| pot.reference == reference) {
                Some(pot) => pot.left = pot.left.plus(paid.amount)?,
                None => pots.push(Pot { reference, left: paid.amount }),
            },
        }
    }
    Ok((pots, unexplained))
}

/// Stripe has several codes for a dispute, such as `charge_disputed` and `charge_for_pending_refund_disputed`.
fn may_have_gone_back(failure: &str) -> bool {
    failure == "charge_already_refunded" || failure.contains("dispute")
}

/// Only a failed refund can leave Stripe: any other may still be paid by it.
pub async fn retry_by_hand(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    id: RefundId,
) -> Result<(), Problem> {
    let refund = locked.ledger().refund(id)?.clone();
    if refund.status == RefundStatus::Failed {
        if let Some(failure) = refund.failure.as_deref().filter(|failure| may_have_gone_back(failure)) {
            let detail = "Stripe says that this payment was already refunded or is disputed, so paying by hand could \
                          pay twice. Look it up in Stripe, then retry or cancel this refund.";
            return Err(Problem::conflict("may_be_paid_already", detail).with("refund", id).with("failure", failure));
        }
        save(conn, locked, RefundRecord { stripe_payment: None, failure: None, by_hand: true, ..refund }).await?;
    } else if refund.stripe_payment.is_some() {
        let detail = "Stripe has not failed to pay this refund, so it must not be paid by hand.";
        return Err(Problem::conflict("paid_by_provider", detail).with("refund", id).next(&[NextStep::Wait]));
    }
    refunds::apply(conn, locked, id, RefundEvent::Retry, None).await
}

pub async fn save(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    refund: RefundRecord,
) -> Result<(), Problem> {
    statement::<()>("UPDATE refunds SET amount = $2, stripe_payment = $3, by_hand = $4, failure = $5 WHERE id = $1")
        .bind::<sql::Uuid, _>(refund.id)
        .bind::<sql::BigInt, _>(refund.amount)
        .bind::<sql::Nullable<sql::Text>, _>(&refund.stripe_payment)
        .bind::<sql::Bool, _>(refund.by_hand)
        .bind::<sql::Nullable<sql::Text>, _>(&refund.failure)
        .execute(conn)
        .await?;
    let held = locked.order.ledger.0.refunds.iter_mut().find(|held| held.id == refund.id);
    *held.ok_or_else(refunds::not_found)? = refund;
    Ok(())
}
