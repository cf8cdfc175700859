//! Making refunds and moving them along, under the order's lock.

use contract::{Money, NextStep, OrderStatus, PaymentStatus, RefundId, RefundStatus};
use diesel::sql_types as sql;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};
use serde_json::json;

use super::{RefundEvent, RefundRecord, Step, transition};
use crate::{
    catalog::stock,
    orders::{
        cancel::cancel,
        ledger::{HoldId, Ledger, Part, take},
        lines,
        locked::LockedOrder,
        store,
    },
    payments,
    refusal::Refusal,
};

/// Owes money back with no review: a refund for each part, `approved` at once. The parts are within
/// [`Ledger::refundable`], and `hold` is in the ledger.
pub async fn owe(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    parts: &[Part],
    hold: Option<HoldId>,
    reason: Option<&str>,
) -> Result<Vec<RefundId>, Problem> {
    let refunds = parts.iter().map(|part| RefundRecord { reason: reason.map(str::to_owned), ..owed(part, hold) });
    add(conn, locked, Ledger { refunds: refunds.collect(), ..Ledger::default() }).await
}

pub(super) fn owed(part: &Part, hold: Option<HoldId>) -> RefundRecord {
    RefundRecord { hold, ..RefundRecord::new(part.method.clone(), part.amount, RefundStatus::Approved) }
}

pub async fn add(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    entries: Ledger,
) -> Result<Vec<RefundId>, Problem> {
    let noted = entries.refunds.iter().any(|refund| refund.note.is_some());
    add_rows(conn, locked, entries, noted).await
}

async fn add_rows(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    entries: Ledger,
    noted: bool,
) -> Result<Vec<RefundId>, Problem> {
    let mut ids: Vec<_> = entries.refunds.iter().map(|refund| refund.id).collect();
    if !ids.is_empty() {
        locked.append(conn, entries).await?;
    }
    if locked.ledger().refundable()?.0 < 0 {
        return Err(Problem::internal("more would be refunded than was collected"));
    }
    for id in ids.clone() {
        ids.extend(follow_up(conn, locked, id, noted).await?);
    }
    Ok(ids)
}

/// Applies `event` to a refund, or to all the rows of its request while that is under review. An event that has taken
/// effect before changes nothing, and one that the state rules out is refused. `note` is for the customer.
pub async fn apply(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    id: RefundId,
    event: RefundEvent,
    note: Option<&str>,
) -> Result<(), Problem> {
    let refund = locked.ledger().refund(id)?.clone();
    let next = match transition(refund.status, event) {
        Step::To(next) => next,
        Step::Repeat => return Ok(()),
        Step::Illegal => return Err(wrong_status(&refund)),
    };
    let in_review = refund.is_under_review();
    let mut ids = Vec::new();
    for row in locked.order.ledger.0.refunds.iter_mut().filter(|row| row.id == id || in_review && row.is_under_review())
    {
        row.retries += i32::from(event == RefundEvent::Retry);
        row.note = note.map(str::to_owned).or(row.note.take());
        let updated =
            statement::<()>("UPDATE refunds SET status = $3, retries = $4, note = $5 WHERE id = $1 AND status = $2")
                .bind::<sql::Uuid, _>(row.id)
                .bind::<sql::Text, _>(row.status)
                .bind::<sql::Text, _>(next)
                .bind::<sql::Integer, _>(row.retries)
                .bind::<sql::Nullable<sql::Text>, _>(&row.note);
        if updated.execute(conn).await? != 1 {
            return Err(Problem::internal("a refund changed without its order's lock"));
        }
        row.status = next;
        ids.push(row.id);
    }
    for id in ids {
        follow_up(conn, locked, id, note.is_some()).await?;
    }
    if event == RefundEvent::Cancel && !in_review && refund.hold.is_none() {
        set_against_due(conn, locked, refund.amount).await?;
    }
    if event == RefundEvent::Approve && locked.order.status == OrderStatus::Pending {
        Box::pin(keep_from_shipping(conn, locked, &refund)).await?;
    }
    Ok(())
}

pub(super) fn wrong_status(refund: &RefundRecord) -> Problem {
    let detail = format!("This refund is {}, which rules that out. A person can say more.", refund.status);
    let refusal = Problem::conflict("wrong_refund_status", detail).with("refund", refund.id);
    refusal.with("refund_status", refund.status).next(&[NextStep::Reload, NextStep::Handoff])
}

/// Announces a refund's new status, and pays it out if that is `approved`. Gives any refunds split off it.
async fn follow_up(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    id: RefundId,
    noted: bool,
) -> Result<Vec<RefundId>, Problem> {
    let rest = payments::assign(conn, locked, id).await?;
    let &RefundRecord { status, amount, .. } = locked.ledger().refund(id)?;
    let data = json!({"refund": id, "amount": amount});
    locked.announce_decision(conn, &format!("refund.{status}"), data, noted).await?;
    if status == RefundStatus::Approved {
        payments::pay_out(conn, locked, id).await?;
    }
    let Some(rest) = rest else { return Ok(Vec::new()) };
    Box::pin(add_rows(conn, locked, Ledger { refunds: vec![rest], ..Ledger::default() }, noted)).await
}

/// Money that a change was to give back and that the shop now keeps pays for the order, so it is not asked for again.
async fn set_against_due(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    kept: Money,
) -> Result<(), Problem> {
    let (order, ledger) = (&locked.order, locked.ledger());
    let charged = ledger.paid(PaymentStatus::Collected)?.plus(ledger.paid(PaymentStatus::Due)?)?;
    let excess = charged.minus(lines::total(&order.lines.0, order.shipping)?)?.max(Money::ZERO);
    for due in take(&mut ledger.by_method(PaymentStatus::Due)?, kept.min(excess)) {
        payments::void_due(conn, locked, &due.method, due.amount).await?;
    }
    Ok(())
}

/// Drops a request's units from what is still to ship, and ends the order's wait if none are left.
async fn keep_from_shipping(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    refund: &RefundRecord,
) -> Result<(), Problem> {
    let (key, order) = (locked.order.key(), &mut locked.order);
    let (ledger, dropped) = (&order.ledger.0, order.dropped_by(refund));
    // An imported request may name no units.
    let all_paid_back = refund.hold.is_none() && ledger.refundable()?.is_zero();
    if let Some(hold) = order.ledger.0.holds.iter_mut().find(|hold| Some(hold.id) == refund.hold) {
        hold.dropped = dropped;
        let update = statement::<()>("UPDATE holds SET dropped = $3 WHERE order_key = $1 AND id = $2");
        let update = update.bind::<sql::Text, _>(key.as_str());
        update.bind::<sql::Uuid, _>(hold.id).bind::<sql::Json, _>(Json(&hold.dropped)).execute(conn).await?;
    }
    let none_waiting = order.unshipped().is_empty();
    if !order.is_half_shipped() && (none_waiting || all_paid_back) {
        return cancel(conn, locked, "order.cancelled", refund.reason.as_deref()).await.map(drop);
    }
    if none_waiting {
        order.follow_parcels();
    }
    let released = order.release_spare();
    store::save(conn, order).await?;
    stock::move_reserved(conn, &order.region, &[], &released).await
}
