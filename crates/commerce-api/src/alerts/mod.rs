//! Alerts: a customer's wish to be told, once, that a variant is back in stock or has become cheaper.
//!
//! Triggers in the schema note each variant that has changed for the better, whoever changed it. Readers of the feed
//! then run `fire_alerts`, which judges by what has committed: stock that has gone again by then fires nothing.

mod condition;
mod store;

use actix_web::{HttpResponse, delete, get, post, web};
use contract::{Alert, AlertId, CustomerId, Language, NewAlert, NextStep, access::Scope};
use diesel_async::{AsyncConnection, AsyncPgConnection};
use platform::{
    Problem,
    http::Body,
    page::{Page, Paging},
};
use utoipa_actix_web::service_config::ServiceConfig;

use self::store::AlertRecord;
use crate::{
    Service,
    access::Caller,
    customers::{self, CustomerRecord},
    refusal::Refusal,
    shop::ShopRecord,
};

/// For each customer. Alerts that have fired or been removed do not count.
const MAX_WAITING: u8 = 50;

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(create_alert).service(list_alerts).service(get_alert).service(remove_alert);
}

fn not_found() -> Problem {
    Problem::not_found("alert_not_found", "The customer has no alert with that id. Check it against their list.")
        .next(&[NextStep::ListAlerts])
}

/// The alert, and whether it is new.
async fn create(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    asked: &NewAlert,
    language: Option<Language>,
) -> Result<(AlertId, bool), Problem> {
    // Makes a customer's requests take turns, so that none passes the cap or repeats another.
    customers::lock(conn, customer).await?;
    CustomerRecord::load(conn, customer).await?;
    let watch = condition::resolve(conn, customer, asked, language).await?;
    let waiting = store::waiting(conn, customer, None, MAX_WAITING.into()).await?;
    if let Some(same) = waiting.iter().find(|alert| alert.watch == watch) {
        if let Some(conversation) = asked.conversation {
            store::move_to(conn, same.id, conversation).await?;
        }
        return Ok((same.id, false));
    }
    if waiting.len() >= usize::from(MAX_WAITING) {
        let detail = format!("A customer can have {MAX_WAITING} alerts waiting. Remove one first.");
        return Err(Problem::conflict("too_many_alerts", detail)
            .with("limit", MAX_WAITING)
            .next(&[NextStep::ListAlerts]));
    }
    Ok((store::insert(conn, customer, asked.conversation, &watch).await?, true))
}

async fn show(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    id: AlertId,
    language: Option<Language>,
) -> Result<Alert, Problem> {
    let alert = store::find(conn, customer, id).await?.ok_or_else(not_found)?;
    alert.show(&ShopRecord::load(conn).await?, language)
}

/// Asks to be told once, by an `alert.fired` event, when the condition comes to hold.
#[utoipa::path(
    tag = "alerts",
    request_body = NewAlert,
    security(("service" = ["draft"])),
    responses(
        (status = 201, description = "The new alert.", body = Alert),
        (status = 200, description = "The same alert, which was waiting already.", body = Alert),
    )
)]
#[post("/v1/customers/{customer}/alerts")]
async fn create_alert(
    caller: Caller,
    service: web::Data<Service>,
    customer: web::Path<CustomerId>,
    body: Result<Body<NewAlert>, Problem>,
) -> Result<HttpResponse, Problem> {
    caller.require_for(Scope::Draft, &customer, customers::not_found)?;
    let Body(asked) = body?;
    let mut conn = service.db.conn().await?;
    let (id, is_new) = conn.transaction(async |conn| create(conn, &customer, &asked, caller.language).await).await?;
    let mut response = if is_new { HttpResponse::Created() } else { HttpResponse::Ok() };
    Ok(response.json(show(&mut conn, &customer, id, caller.language).await?))
}

/// The alerts that are still waiting, newest first.
#[utoipa::path(
    tag = "alerts",
    params(Paging),
    security(("service" = ["read"])),
    responses((status = 200, description = "A page of alerts.", body = Page<Alert>))
)]
#[get("/v1/customers/{customer}/alerts")]
async fn list_alerts(
    caller: Caller,
    service: web::Data<Service>,
    customer: web::Path<CustomerId>,
    paging: web::Query<Paging>,
) -> Result<web::Json<Page<Alert>>, Problem> {
    caller.require_for(Scope::Read, &customer, customers::not_found)?;
    let mut conn = service.db.conn().await?;
    let alerts = store::waiting(&mut conn, &customer, paging.cursor()?, paging.rows_to_fetch()).await?;
    if alerts.is_empty() {
        // Tells a customer with no alerts from no customer.
        CustomerRecord::load(&mut conn, &customer).await?;
    }
    let shop = ShopRecord::load(&mut conn).await?;
    let show = |alert: AlertRecord| alert.show(&shop, caller.language);
    Ok(web::Json(paging.page(alerts.into_iter().map(show).collect::<Result<_, _>>()?, |alert| alert.id)))
}

/// One alert, whatever its status.
#[utoipa::path(tag = "alerts", security(("service" = ["read"])), responses((status = 200, description = "The alert.", body = Alert)))]
#[get("/v1/customers/{customer}/alerts/{alert}")]
async fn get_alert(
    caller: Caller,
    service: web::Data<Service>,
    path: web::Path<(CustomerId, AlertId)>,
) -> Result<web::Json<Alert>, Problem> {
    let (customer, id) = path.into_inner();
    caller.require_for(Scope::Read, &customer, not_found)?;
    show(&mut *service.db.conn().await?, &customer, id, caller.language).await.map(web::Json)
}

/// Stops an alert from firing. One that has fired or been removed stays as it is.
#[utoipa::path(tag = "alerts", security(("service" = ["draft"])), responses((status = 200, description = "The alert.", body = Alert)))]
#[delete("/v1/customers/{customer}/alerts/{alert}")]
async fn remove_alert(
    caller: Caller,
    service: web::Data<Service>,
    path: web::Path<(CustomerId, AlertId)>,
) -> Result<web::Json<Alert>, Problem> {
    let (customer, id) = path.into_inner();
    caller.require_for(Scope::Draft, &customer, not_found)?;
    let mut conn = service.db.conn().await?;
    store::remove(&mut conn, &customer, id).await?;
    show(&mut conn, &customer, id, caller.language).await.map(web::Json)
}
