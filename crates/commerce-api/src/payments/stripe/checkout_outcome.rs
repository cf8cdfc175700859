//! What the state of a Checkout page means for its order. Stock is released only once the page can no longer be paid.

use chrono::{Duration, Utc};
use contract::{OrderStatus, PaymentStatus, RefundStatus};
use diesel::sql_types as sql;
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{Problem, db::statement};

use super::{
    ACTOR,
    by_hand::is_recorded,
    checkout::{self, Checkout, Status},
};
use crate::{
    Service,
    orders::{
        cancel::cancel,
        ledger::{Ledger, PaymentRecord},
        locked::LockedOrder,
        store::Target,
    },
    payments::{self, manual::report_overdue},
    refunds::{self, RefundRecord},
};

/// How much longer an order waits for a method that takes days.
const SLOW_PAYMENT_WAIT: Duration = Duration::days(7);

pub enum Seen {
    /// Stripe will not make the page, or it is too late to.
    NoPage,
    /// At this address.
    Open(String),
    /// The customer has paid by a method that takes days.
    Processing,
    Unpaid,
    /// By this payment intent.
    Paid(String),
}

impl Seen {
    /// The status that it gives the checkout and whether that is still wanted, or none if it is no news.
    fn change(&self, checkout: &Checkout) -> Option<(Status, bool)> {
        let (status, wanted) = match self {
            Self::NoPage if checkout.status >= Status::Open => return None,
            Self::NoPage | Self::Unpaid => (Status::Closed, false),
            Self::Open(_) => (Status::Open, checkout.wanted),
            Self::Processing => (Status::Processing, checkout.wanted && !checkout.is_very_late),
            Self::Paid(_) if checkout.status >= Status::Paid => return None,
            Self::Paid(_) => (if checkout.wanted { Status::Paid } else { Status::Returned }, false),
        };
        (status > checkout.status || status == checkout.status && wanted != checkout.wanted).then_some((status, wanted))
    }
}

/// Gives the checkout as it is afterwards.
pub async fn apply(
    service: &Service,
    checkout: Checkout,
    seen: Seen,
    stripe_id: Option<String>,
) -> Result<Checkout, Problem> {
    if seen.change(&checkout).is_none() {
        return Ok(checkout);
    }
    let mut conn = service.db.conn().await?;
    conn.transaction(async |conn| {
        let mut locked = LockedOrder::open(conn, service.actor(ACTOR), Target::Order(&checkout.order)).await?;
        let mut checkout =
            checkout::load(conn, checkout.id).await?.ok_or_else(|| Problem::internal("the checkout is gone"))?;
        let Some((mut status, wanted)) = seen.change(&checkout) else { return Ok(checkout) };
        if matches!(&seen, Seen::Paid(intent) if is_recorded(locked.ledger(), intent)) {
            status = Status::Paid;
        }
        statement::<()>(
            "UPDATE stripe_checkouts SET status = $2, wanted = $3, stripe_id = $4, intent = $5 WHERE id = $1",
        )
        .bind::<sql::Uuid, _>(checkout.id)
        .bind::<sql::Text, _>(status)
        .bind::<sql::Bool, _>(wanted)
        .bind::<sql::Nullable<sql::Text>, _>(stripe_id)
        .bind::<sql::Nullable<sql::Text>, _>(if let Seen::Paid(intent) = &seen { Some(intent) } else { None })
        .execute(conn)
        .await?;
        match seen {
            seen if checkout.wanted => move_payment(conn, &mut locked, &checkout, seen).await?,
            Seen::Paid(intent) if status == Status::Returned => send_back(conn, &mut locked, &checkout, intent).await?,
            _ => {}
        }
        (checkout.status, checkout.wanted) = (status, wanted);
        Ok(checkout)
    })
    .await
}

async fn move_payment(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    checkout: &Checkout,
    seen: Seen,
) -> Result<(), Problem> {
    let payment = PaymentRecord { url: None, ..payments::find(locked, checkout.payment)? };
    match seen {
        Seen::Open(url) => {
            payments::announce(conn, locked, "payment.link_ready", &payment).await?;
            payments::save(conn, locked, PaymentRecord { url: Some(url), ..payment }).await
        }
        Seen::Paid(intent) => payments::mark_collected(conn, locked, payment, Some(intent)).await,
        Seen::Processing if !checkout.is_very_late => {
            let due_at = payment.due_at.map(|at| at + SLOW_PAYMENT_WAIT);
            payments::save(conn, locked, PaymentRecord { due_at, ..payment }).await
        }
        Seen::Processing | Seen::Unpaid if may_expire(conn, locked, checkout).await? => {
            cancel(conn, locked, "order.expired", None).await.map(drop)
        }
        // Also when the customer was never given a page, which is no fault of theirs.
        Seen::Processing | Seen::Unpaid | Seen::NoPage => {
            let due_at = payment.due_at.map(|at| at.min(Utc::now()));
            payments::save(conn, locked, PaymentRecord { due_at, ..payment }).await?;
            report_overdue(conn, locked, checkout.payment).await
        }
    }
}

/// Only an order that holds no money, and that waits for Stripe alone, is cancelled without a person.
async fn may_expire(
    conn: &mut AsyncPgConnection,
    locked: &LockedOrder<'_>,
    checkout: &Checkout,
) -> Result<bool, Problem> {
    let order = &locked.order;
    if order.status != OrderStatus::Pending || order.is_half_shipped() || order.external || order.replaces.is_some() {
        return Ok(false);
    }
    // Cancelling would pay a request that is under review.
    if !locked.ledger().refundable()?.is_zero() || locked.ledger().under_review().next().is_some() {
        return Ok(false);
    }
    let only_stripe = statement::<sql::Bool>(
        "SELECT NOT EXISTS (
             SELECT FROM payments other WHERE order_key = $1 AND status = 'due' AND amount > 0 AND id <> $2
                 AND NOT EXISTS (SELECT FROM stripe_checkouts WHERE payment = other.id AND wanted))",
    );
    let key = order.key();
    Ok(only_stripe.bind::<sql::Text, _>(key.as_str()).bind::<sql::Uuid, _>(checkout.payment).get_result(conn).await?)
}

/// The ledger shows both the money that nobody was asking for any more and its refund.
async fn send_back(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    checkout: &Checkout,
    intent: String,
) -> Result<(), Problem> {
    let Checkout { method, amount, .. } = checkout;
    let payment = PaymentRecord::new(method.clone(), *amount, PaymentStatus::Collected);
    let payments = vec![PaymentRecord { reference: Some(intent.clone()), ..payment.clone() }];
    let refund = RefundRecord::new(method.clone(), *amount, RefundStatus::Approved);
    let refunds = vec![RefundRecord { stripe_payment: Some(intent), ..refund }];
    payments::announce(conn, locked, "payment.collected", &payment).await?;
    refunds::add(conn, locked, Ledger { payments, refunds, ..Ledger::default() }).await.map(drop)
}
