//! Making returns and moving them along, under the order's lock.

use chrono::{Days, SubsecRound, Utc};
use contract::{Fault, Money, NextStep, PaymentStatus, ReturnId, ReturnKind, ReturnStatus, Tracking};
use diesel::sql_types as sql;
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
    jobs::{self, Job, Next},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    ReturnRecord,
    transition::{ReturnEvent, Step, transition},
};
use crate::{
    Service,
    catalog::stock,
    orders::{
        goods::tally,
        ledger::{Hold, Ledger, Part, PaymentRecord},
        locked::LockedOrder,
        methods,
        place::{NewOrder, place},
        store::Target,
    },
    refunds,
    refusal::Refusal,
};

/// How long after its `send_by` a tracked parcel may take before staff are told.
const DAYS_IN_TRANSIT: Days = Days::new(14);

pub async fn add(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    mut sent: ReturnRecord,
    hold: Hold,
) -> Result<(), Problem> {
    stock::move_reserved(conn, &locked.order.region, &sent.new_lines, &[]).await?;
    if sent.status == ReturnStatus::Open {
        start_waiting(conn, locked, &mut sent).await?;
    }
    announce(conn, locked, &sent, sent.status.as_ref(), false).await?;
    locked.append(conn, Ledger { returns: vec![sent], holds: vec![hold], ..Ledger::default() }).await
}

/// An event that has taken effect before changes nothing, and one that the state rules out is refused. `note` is for the
/// customer.
pub async fn apply(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    id: ReturnId,
    event: ReturnEvent,
    note: Option<&str>,
) -> Result<(), Problem> {
    let mut sent = locked.ledger().sent_back(id)?.clone();
    // Goods that never came cannot be sent back.
    let missing = sent.fault == Some(Fault::Missing);
    let event = if event == ReturnEvent::Approve && missing { ReturnEvent::Waive } else { event };
    let before = sent.status;
    sent.status = match transition(before, event) {
        Step::To(next) => next,
        Step::Repeat => return Ok(()),
        Step::Illegal => return Err(wrong_status(&sent)),
    };
    sent.keep_items = event == ReturnEvent::Waive && !missing;
    sent.note = note.map(str::to_owned).or(sent.note);
    match sent.status {
        ReturnStatus::Open => start_waiting(conn, locked, &mut sent).await?,
        ReturnStatus::Completed if sent.kind != ReturnKind::Return => send_new_goods(conn, locked, &mut sent).await?,
        ReturnStatus::Completed => {}
        _ => {
            let reserved = tally(sent.new_lines.iter().map(|line| (&line.item.sku, line.reserved)));
            stock::move_reserved(conn, &locked.order.region, &[], &reserved).await?;
        }
    }
    save(conn, locked, &sent, before).await?;
    announce(conn, locked, &sent, sent.status.as_ref(), note.is_some()).await?;
    if sent.status == ReturnStatus::Completed {
        refunds::owe(conn, locked, &sent.payback, Some(sent.hold), sent.reason.as_deref()).await?;
    }
    Ok(())
}

/// For an open return.
pub async fn track(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    id: ReturnId,
    tracking: Option<Tracking>,
) -> Result<(), Problem> {
    let sent = ReturnRecord { tracking, ..locked.ledger().sent_back(id)?.clone() };
    save(conn, locked, &sent, ReturnStatus::Open).await?;
    announce(conn, locked, &sent, "tracked", false).await
}

pub fn wrong_status(sent: &ReturnRecord) -> Problem {
    let detail = format!("This {} is {}, which rules that out. A person can say more.", sent.kind, sent.status);
    let refusal = Problem::conflict("wrong_return_status", detail).with("return", sent.id);
    refusal.with("return_status", sent.status).next(&[NextStep::Reload, NextStep::Handoff])
}

async fn start_waiting(
    conn: &mut AsyncPgConnection,
    locked: &LockedOrder<'_>,
    sent: &mut ReturnRecord,
) -> Result<(), Problem> {
    let send_by = Utc::now().trunc_subsecs(0) + Days::new(locked.order.rules.0.return_within_days.into());
    sent.send_by = Some(send_by);
    Ok(jobs::enqueue_at(conn, &ExpireReturn { id: sent.id }, send_by).await?)
}

/// Makes the order for the new goods. It takes over their reservation, and what was paid for the old ones.
async fn send_new_goods(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    sent: &mut ReturnRecord,
) -> Result<(), Problem> {
    let LockedOrder { order, customer, actor } = &*locked;
    let carry = |Part { method, amount }: &Part| {
        let paid = order.ledger.0.payments.iter().filter(|paid| paid.status == PaymentStatus::Collected);
        let largest = paid.filter(|paid| paid.method == *method).max_by_key(|paid| paid.amount);
        let record = PaymentRecord::new(method.clone(), *amount, PaymentStatus::Collected);
        PaymentRecord { reference: largest.and_then(|paid| paid.reference.clone()), carried: true, ..record }
    };
    let mut charge = customer.transfer(sent.method.clone(), sent.balance);
    // The customer agreed to this method alone. If it can no longer pay, the new order waits until they choose another.
    if !methods::can_pay(actor.payments, customer, &charge) {
        charge = customer.transfer(methods::manual()?, sent.balance);
    }
    let new = NewOrder {
        region: order.region.clone(),
        lines: sent.new_lines.clone(),
        address: sent.address.clone().ok_or_else(|| Problem::internal("new goods have no address"))?,
        currency: order.currency,
        shipping: Money::ZERO,
        policy_version: order.policy_version,
        replaces: Some(order.number.clone()),
        carried: sent.carried.iter().map(carry).collect(),
        charge: Some(charge).filter(|charge| charge.amount > Money::ZERO),
    };
    let placed = place(conn, *actor, customer.clone(), new).await?;
    (sent.new_order, locked.customer) = (Some(placed.order.number), placed.customer);
    Ok(())
}

async fn save(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    sent: &ReturnRecord,
    before: ReturnStatus,
) -> Result<(), Problem> {
    let update = statement::<()>(
        "UPDATE returns SET (status, send_by, tracking, overdue, keep_items, note, new_order)
             = (new.status, new.send_by, new.tracking, new.overdue, new.keep_items, new.note, new.new_order)
         FROM json_populate_record(NULL::returns, $1) new WHERE returns.id = new.id AND returns.status = $2",
    );
    if update.bind::<sql::Json, _>(Json(sent)).bind::<sql::Text, _>(before).execute(conn).await? != 1 {
        return Err(Problem::internal("a return changed without its order's lock"));
    }
    let stored = locked.order.ledger.0.returns.iter_mut().filter(|stored| stored.id == sent.id);
    stored.for_each(|stored| stored.clone_from(sent));
    Ok(())
}

async fn announce(
    conn: &mut AsyncPgConnection,
    locked: &LockedOrder<'_>,
    sent: &ReturnRecord,
    what: &str,
    noted: bool,
) -> Result<(), Problem> {
    locked.announce_decision(conn, &format!("return.{what}"), json!({"return": sent.id}), noted).await
}

/// Ends an open return that has no tracking number by its `send_by`, and reports one whose parcel never comes.
#[derive(Serialize, Deserialize)]
pub(crate) struct ExpireReturn {
    id: ReturnId,
}

impl Job for ExpireReturn {
    const KIND: &'static str = "return.expire";
    type Context = Service;

    async fn run(self, service: &Service) -> anyhow::Result<Next> {
        let conn: &mut AsyncPgConnection = &mut *service.db.conn().await?;
        let expiring = conn.transaction(async |conn| {
            let mut locked = LockedOrder::open(conn, service.actor(Self::KIND), Target::Return(self.id)).await?;
            let sent = locked.ledger().sent_back(self.id)?.clone();
            let Some(send_by) = sent.send_by.filter(|_| sent.status == ReturnStatus::Open && !sent.overdue) else {
                return Ok(Next::Done);
            };
            let deadline = sent.expires_at().unwrap_or(send_by + DAYS_IN_TRANSIT);
            if deadline > Utc::now() {
                return Ok(Next::AgainAt(deadline));
            }
            if sent.tracking.is_none() {
                return apply(conn, &mut locked, self.id, ReturnEvent::Expire, None).await.map(|()| Next::Done);
            }
            let sent = ReturnRecord { overdue: true, ..sent };
            save(conn, &mut locked, &sent, ReturnStatus::Open).await?;
            announce(conn, &locked, &sent, "overdue", false).await.map(|()| Next::Done)
        });
        Ok(expiring.await?)
    }
}
