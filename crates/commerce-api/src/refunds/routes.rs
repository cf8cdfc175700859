//! The routes that list refunds, and those through which staff and the shop's tools decide on them.

use actix_web::{get, post, web};
use contract::{
    Currency, CustomerId, Decision, NextStep, OrderNumber, Refund, RefundAction, RefundId, RefundStatus, access::Scope,
};
use diesel::sql_types as sql;
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
    http::Body,
    page::{Page, Paging},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{RefundEvent, RefundRecord, change, credit::credit_order};
use crate::{
    Service,
    access::Caller,
    customers::{self, CustomerRecord},
    orders::{
        self, allowed,
        locked::LockedOrder,
        store::{OrderRecord, Target},
    },
    payments,
    refusal::{Refusal, decision_note},
};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(list_customer_refunds).service(list_refunds).service(get_refund).service(decide_refund);
    config.service(credit_order);
}

type Row = (sql::Json, sql::Text, sql::Text, sql::Text);
type Found = (Json<RefundRecord>, CustomerId, OrderNumber, Currency);

fn page(paging: &Paging, found: Vec<Found>) -> web::Json<Page<Refund>> {
    let show = |(refund, customer, order, currency): Found| refund.0.show(&customer, &order, currency);
    web::Json(paging.page(found, |found| found.0.0.id).map(show))
}

fn show(order: &OrderRecord, id: RefundId) -> Result<web::Json<Refund>, Problem> {
    Ok(web::Json(order.ledger.0.refund(id)?.show(&order.customer, &order.number, order.currency)))
}

/// The refunds on all of the customer's orders, newest first.
#[utoipa::path(
    tag = "refunds",
    params(Paging),
    security(("service" = ["read"])),
    responses((status = 200, description = "A page of refunds.", body = Page<Refund>))
)]
#[get("/v1/customers/{customer}/refunds")]
async fn list_customer_refunds(
    caller: Caller,
    service: web::Data<Service>,
    customer: web::Path<CustomerId>,
    paging: web::Query<Paging>,
) -> Result<web::Json<Page<Refund>>, Problem> {
    caller.require_for(Scope::Read, &customer, customers::not_found)?;
    let mut conn = service.db.conn().await?;
    let found: Vec<Found> = statement::<Row>(
        "WITH own AS (SELECT r, id, created_at, customer, number, currency
                      FROM refunds r JOIN orders ON key = order_key WHERE customer = $1)
         SELECT to_json(r), customer, number, currency FROM own
         WHERE $2::uuid IS NULL OR (created_at, id) < (SELECT created_at, id FROM own WHERE id = $2)
         ORDER BY created_at DESC, id DESC LIMIT $3",
    )
    .bind::<sql::Text, _>(&*customer)
    .bind::<sql::Nullable<sql::Uuid>, _>(paging.cursor::<RefundId>()?)
    .bind::<sql::BigInt, _>(paging.rows_to_fetch())
    .load(&mut *conn)
    .await?;
    if found.is_empty() {
        // Tells a customer with no refunds from no customer.
        CustomerRecord::load(&mut conn, &customer).await?;
    }
    Ok(page(&paging, found))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RefundFilter {
    /// `pending_review` unless given.
    status: Option<RefundStatus>,
}

/// The refunds with one status, oldest first.
#[utoipa::path(
    tag = "refunds",
    params(RefundFilter, Paging),
    security(("service" = ["manage"])),
    responses((status = 200, description = "A page of refunds.", body = Page<Refund>))
)]
#[get("/v1/refunds")]
async fn list_refunds(
    caller: Caller,
    service: web::Data<Service>,
    filter: web::Query<RefundFilter>,
    paging: web::Query<Paging>,
) -> Result<web::Json<Page<Refund>>, Problem> {
    caller.require(Scope::Manage)?;
    let found = statement::<Row>(
        "SELECT to_json(r), customer, number, currency FROM refunds r JOIN orders ON key = order_key
         WHERE r.status = $1 AND ($2::text[] IS NULL OR customer = ANY($2))
           AND ($3::uuid IS NULL OR (created_at, id) > (SELECT created_at, id FROM refunds WHERE id = $3))
         ORDER BY created_at, id LIMIT $4",
    )
    .bind::<sql::Text, _>(filter.status.unwrap_or(RefundStatus::PendingReview))
    .bind::<sql::Nullable<sql::Array<sql::Text>>, _>(caller.limited_to())
    .bind::<sql::Nullable<sql::Uuid>, _>(paging.cursor::<RefundId>()?)
    .bind::<sql::BigInt, _>(paging.rows_to_fetch());
    Ok(page(&paging, found.load(&mut *service.db.conn().await?).await?))
}

/// One refund.
#[utoipa::path(tag = "refunds", security(("service" = ["manage"])), responses((status = 200, description = "The refund.", body = Refund)))]
#[get("/v1/refunds/{id}")]
async fn get_refund(
    caller: Caller,
    service: web::Data<Service>,
    id: web::Path<RefundId>,
) -> Result<web::Json<Refund>, Problem> {
    show(&orders::read_to_manage(&service, &caller, Target::Refund(*id)).await?, *id)
}

/// Moves a refund along. While it is under review, so are the other refunds of its request. A repeat changes nothing.
#[utoipa::path(
    tag = "refunds",
    request_body = Decision,
    security(("service" = ["manage"])),
    responses((status = 200, description = "The refund as it now stands.", body = Refund))
)]
#[post("/v1/refunds/{id}/{decision}")]
async fn decide_refund(
    caller: Caller,
    service: web::Data<Service>,
    path: web::Path<(RefundId, RefundAction)>,
    body: Body<Decision>,
) -> Result<web::Json<Refund>, Problem> {
    let (id, action) = path.into_inner();
    let event = match action {
        RefundAction::HandOff => RefundEvent::HandOff,
        RefundAction::Approve => RefundEvent::Approve,
        RefundAction::Reject => RefundEvent::Reject,
        RefundAction::Retry => RefundEvent::Retry,
        RefundAction::Cancel => RefundEvent::Cancel,
        RefundAction::MarkPaid => RefundEvent::Pay,
        RefundAction::MarkFailed => RefundEvent::Fail,
    };
    let (service, conn): (&Service, &mut AsyncPgConnection) = (&service, &mut *service.db.conn().await?);
    let decided = conn.transaction(async |conn| {
        let mut locked = LockedOrder::manage(conn, service, &caller, Target::Refund(id)).await?;
        let note = decision_note(&body.0, event == RefundEvent::Reject)?;
        allowed::require_ours(&locked.order)?;
        let refund = locked.ledger().refund(id)?;
        let settles = refund.status == RefundStatus::Approved && matches!(event, RefundEvent::Pay | RefundEvent::Fail);
        if settles && !payments::is_paid_by_hand(refund) {
            let detail = "The payment provider is paying this refund, and only it can say how that ends.";
            return Err(Problem::conflict("paid_by_provider", detail).with("refund", id).next(&[NextStep::Wait]));
        }
        change::apply(conn, &mut locked, id, event, note.as_deref()).await?;
        show(&locked.order, id)
    });
    decided.await.inspect(|_| service.feed.wake())
}
