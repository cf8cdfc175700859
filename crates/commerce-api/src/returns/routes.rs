//! The routes through which staff and the shop's tools look after returns.

use actix_web::{get, post, web};
use contract::{
    Currency, CustomerId, Decision, OrderNumber, Return, ReturnAction, ReturnId, ReturnStatus, access::Scope,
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

use super::{ReturnRecord, change, transition::ReturnEvent};
use crate::{
    Service,
    access::Caller,
    orders::{
        self,
        locked::LockedOrder,
        store::{OrderRecord, Target},
    },
    refusal::decision_note,
    shop::policy::Rules,
};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(list_returns).service(get_return).service(decide_return);
}

fn show(order: &OrderRecord, id: ReturnId) -> Result<web::Json<Return>, Problem> {
    Ok(web::Json(order.ledger.0.sent_back(id)?.show(&order.customer, &order.number, order.currency, &order.rules.0)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ReturnFilter {
    /// `pending_review` unless given.
    status: Option<ReturnStatus>,
}

/// The returns, exchanges and replacements with one status, oldest first.
#[utoipa::path(
    tag = "returns",
    params(ReturnFilter, Paging),
    security(("service" = ["manage"])),
    responses((status = 200, description = "A page of returns.", body = Page<Return>))
)]
#[get("/v1/returns")]
async fn list_returns(
    caller: Caller,
    service: web::Data<Service>,
    filter: web::Query<ReturnFilter>,
    paging: web::Query<Paging>,
) -> Result<web::Json<Page<Return>>, Problem> {
    type Found = (Json<ReturnRecord>, CustomerId, OrderNumber, Currency, Json<Rules>);
    caller.require(Scope::Manage)?;
    let found: Vec<Found> = statement::<(sql::Json, sql::Text, sql::Text, sql::Text, sql::Json)>(
        "SELECT to_json(r), customer, number, currency, (SELECT rules FROM policies WHERE version = policy_version)
         FROM returns r JOIN orders ON key = order_key
         WHERE r.status = $1 AND ($2::text[] IS NULL OR customer = ANY($2)) AND ($3::uuid IS NULL OR id > $3)
         ORDER BY id LIMIT $4",
    )
    .bind::<sql::Text, _>(filter.status.unwrap_or(ReturnStatus::PendingReview))
    .bind::<sql::Nullable<sql::Array<sql::Text>>, _>(caller.limited_to())
    .bind::<sql::Nullable<sql::Uuid>, _>(paging.cursor::<ReturnId>()?)
    .bind::<sql::BigInt, _>(paging.rows_to_fetch())
    .load(&mut *service.db.conn().await?)
    .await?;
    let show = |(sent, customer, order, currency, rules): Found| sent.0.show(&customer, &order, currency, &rules.0);
    Ok(web::Json(paging.page(found, |found| found.0.0.id).map(show)))
}

/// One return, exchange or replacement.
#[utoipa::path(tag = "returns", security(("service" = ["manage"])), responses((status = 200, description = "The return.", body = Return)))]
#[get("/v1/returns/{id}")]
async fn get_return(
    caller: Caller,
    service: web::Data<Service>,
    id: web::Path<ReturnId>,
) -> Result<web::Json<Return>, Problem> {
    show(&orders::read_to_manage(&service, &caller, Target::Return(*id)).await?, *id)
}

/// Approves a claim, rejects a return, marks its goods received or lets the customer keep them. A repeat changes nothing.
#[utoipa::path(
    tag = "returns",
    request_body = Decision,
    security(("service" = ["manage"])),
    responses((status = 200, description = "The return as it now stands.", body = Return))
)]
#[post("/v1/returns/{id}/{decision}")]
async fn decide_return(
    caller: Caller,
    service: web::Data<Service>,
    path: web::Path<(ReturnId, ReturnAction)>,
    body: Body<Decision>,
) -> Result<web::Json<Return>, Problem> {
    let (id, action) = path.into_inner();
    let event = match action {
        ReturnAction::Approve => ReturnEvent::Approve,
        ReturnAction::Reject => ReturnEvent::Reject,
        ReturnAction::Receive => ReturnEvent::Receive,
        ReturnAction::KeepItems => ReturnEvent::Waive,
    };
    let (service, conn): (&Service, &mut AsyncPgConnection) = (&service, &mut *service.db.conn().await?);
    let decided = conn.transaction(async |conn| {
        let mut locked = LockedOrder::manage(conn, service, &caller, Target::Return(id)).await?;
        let note = decision_note(&body.0, event == ReturnEvent::Reject)?;
        change::apply(conn, &mut locked, id, event, note.as_deref()).await?;
        show(&locked.order, id)
    });
    decided.await.inspect(|_| service.feed.wake())
}
