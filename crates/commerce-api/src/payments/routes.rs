//! How staff and tools settle what no provider will.

use actix_web::{post, web};
use contract::{Money, NextStep, Order, OrderNumber, PaymentId, PaymentStatus, Refund, RefundId, access::Scope};
use diesel_async::AsyncConnection;
use platform::{Problem, http::Body};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use super::stripe;
use crate::{
    Service,
    access::Caller,
    orders::{self, allowed, locked::LockedOrder, store::Target},
    refusal::{Refusal, words},
};

const MAX_REFERENCE_CHARS: usize = 255;

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(collect_payment).service(retry_refund_by_hand).service(stripe::receive_stripe_event);
}

#[derive(Deserialize, ToSchema)]
struct Collected {
    /// What was received. It must be what is due on this payment, which may have changed since it was read.
    amount: Money,
    /// The bank's or provider's id for it.
    reference: Option<String>,
}

/// Records that a due payment has been received. Any link to pay it by is expired.
#[utoipa::path(
    tag = "payments",
    request_body = Collected,
    security(("service" = ["manage"])),
    responses((status = 200, description = "The order afterwards.", body = Order))
)]
#[post("/v1/orders/{number}/payments/{id}/collect")]
async fn collect_payment(
    caller: Caller,
    service: web::Data<Service>,
    path: web::Path<(OrderNumber, PaymentId)>,
    body: Body<Collected>,
) -> Result<web::Json<Order>, Problem> {
    caller.require(Scope::Manage)?;
    let ((number, id), Body(Collected { amount, reference })) = (path.into_inner(), body);
    let reference = reference.map(|text| words("reference", &text, MAX_REFERENCE_CHARS)).transpose()?;
    let order = orders::read_to_manage(&service, &caller, Target::Order(&number)).await?;
    let links = stripe::check_links(&service, &order).await?;
    let mut conn = service.db.conn().await?;
    let collecting = conn.transaction(async |conn| {
        let mut locked = LockedOrder::manage(conn, &service, &caller, Target::Order(&number)).await?;
        allowed::require_ours(&locked.order)?;
        let (payment, currency) = (super::find(&locked, id)?, locked.order.currency);
        let refuse = |code, detail: String| Err(Problem::conflict(code, detail).next(&[NextStep::Reload]));
        if payment.amount != amount || amount.is_zero() {
            let detail = format!("This payment is now for {}. Read the order again.", currency.format(payment.amount));
            return refuse("amount_differs", detail);
        }
        if payment.status == PaymentStatus::Due {
            links.require_new_money(locked.ledger(), reference.as_deref())?;
            stripe::retire_link(conn, id).await?;
            super::mark_collected(conn, &mut locked, payment, reference).await?;
        } else if payment.reference != reference {
            let detail = "This payment was collected under another reference, so it may have been paid twice.";
            return refuse("already_collected", detail.to_owned());
        }
        Ok(locked.order)
    });
    let order = collecting.await?;
    service.feed.wake();
    orders::show(order, caller.language).map(web::Json)
}

/// Makes a refund that Stripe failed to pay `approved` again, for staff to pay another way.
#[utoipa::path(
    tag = "payments",
    security(("service" = ["manage"])),
    responses((status = 200, description = "The refund afterwards.", body = Refund))
)]
#[post("/v1/refunds/{id}/retry_by_hand")]
async fn retry_refund_by_hand(
    caller: Caller,
    service: web::Data<Service>,
    refund: web::Path<RefundId>,
) -> Result<web::Json<Refund>, Problem> {
    let id = refund.into_inner();
    let mut conn = service.db.conn().await?;
    let retrying = conn.transaction(async |conn| {
        let mut locked = LockedOrder::manage(conn, &service, &caller, Target::Refund(id)).await?;
        allowed::require_ours(&locked.order)?;
        stripe::retry_by_hand(conn, &mut locked, id).await?;
        let order = &locked.order;
        Ok::<_, Problem>(locked.ledger().refund(id)?.show(&order.customer, &order.number, order.currency))
    });
    let refund = retrying.await?;
    service.feed.wake();
    Ok(web::Json(refund))
}
