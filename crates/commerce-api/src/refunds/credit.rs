//! Credits: money that staff give back with no goods behind it. A credit's id is that of its hold, so it is made once.

use actix_web::{post, web};
use contract::{Credit, CreditKind, Money, NewCredit, NextStep, OrderNumber};
use diesel_async::{AsyncConnection, AsyncPgConnection};
use platform::{Problem, http::Body};

use super::{RefundRecord, change};
use crate::{
    Service,
    access::Caller,
    orders::{
        allowed,
        ledger::{Hold, HoldId, Ledger},
        locked::LockedOrder,
        store::Target,
    },
    refusal::{MAX_REASON_CHARS, Refusal, invalid_field, optional_words},
};

/// Owes the customer an order's shipping, or a goodwill amount, the way they paid. A repeat with the same id credits once.
#[utoipa::path(
    tag = "refunds",
    request_body = NewCredit,
    security(("service" = ["manage"])),
    responses((status = 200, description = "The credit, with its refunds as they now stand.", body = Credit))
)]
#[post("/v1/orders/{number}/credits")]
pub async fn credit_order(
    caller: Caller,
    service: web::Data<Service>,
    number: web::Path<OrderNumber>,
    body: Body<NewCredit>,
) -> Result<web::Json<Credit>, Problem> {
    let (credit, hold) = (&body.0, HoldId(body.0.id.0));
    let (service, conn): (&Service, &mut AsyncPgConnection) = (&service, &mut *service.db.conn().await?);
    let credited = conn.transaction(async |conn| {
        let mut locked = LockedOrder::manage(conn, service, &caller, Target::Order(&number)).await?;
        match locked.ledger().holds.iter().find(|earlier| earlier.id == hold) {
            Some(earlier) => check_repeat(locked.ledger(), earlier, credit)?,
            None => give(conn, &mut locked, hold, credit).await?,
        }
        let order = &locked.order;
        let refunds =
            rows(locked.ledger(), hold).map(|refund| refund.show(&order.customer, &order.number, order.currency));
        Ok(web::Json(Credit { id: credit.id, refunds: refunds.collect() }))
    });
    credited.await.inspect(|_| service.feed.wake())
}

fn rows(ledger: &Ledger, hold: HoldId) -> impl Iterator<Item = &RefundRecord> {
    ledger.refunds.iter().filter(move |refund| refund.hold == Some(hold))
}

fn check_repeat(ledger: &Ledger, earlier: &Hold, credit: &NewCredit) -> Result<(), Problem> {
    let given = Money::sum(rows(ledger, earlier.id).map(|refund| refund.amount))?;
    let same_kind = earlier.shipping.is_zero() == (credit.kind == CreditKind::Goodwill);
    if earlier.shares.is_empty() && same_kind && credit.amount.is_none_or(|amount| amount == given) {
        return Ok(());
    }
    let detail = "This order has a different credit with that id. Use a new id for a new credit.";
    Err(Problem::conflict("credit_id_taken", detail).next(&[NextStep::FixRequest]))
}

async fn give(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    id: HoldId,
    credit: &NewCredit,
) -> Result<(), Problem> {
    let note = optional_words("note", credit.note.as_deref(), MAX_REASON_CHARS)?;
    let (order, ledger, is_shipping) = (&locked.order, locked.ledger(), credit.kind == CreditKind::Shipping);
    if credit.amount.map_or(!is_shipping, |amount| amount <= Money::ZERO) {
        return Err(invalid_field("amount", "must be at least 1"));
    }
    allowed::require_ours(order)?;
    let refundable = ledger.refundable()?;
    let left = if is_shipping { refundable.min(ledger.shipping_left(order.shipping)) } else { refundable };
    let amount = credit.amount.unwrap_or(left);
    if amount > left || left.is_zero() {
        let detail =
            format!("Only {} is left for a {} credit on this order.", order.currency.format(left), credit.kind);
        let refusal = Problem::conflict("refund_exceeds_paid", detail).with("order", &order.number);
        return Err(refusal.with("refundable", left).with("currency", order.currency).next(&[NextStep::FixRequest]));
    }
    let shipping = if is_shipping { amount } else { Money::ZERO };
    let holds = vec![Hold { id, shares: Vec::new(), shipping, dropped: Vec::new() }];
    let parts = ledger.route_back(amount)?;
    let refunds =
        parts.iter().map(|part| RefundRecord { note: note.clone(), ..change::owed(part, Some(id)) }).collect();
    change::add(conn, locked, Ledger { refunds, holds, ..Ledger::default() }).await.map(drop)
}
