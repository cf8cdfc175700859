//! The page's buttons for alerts: "tell me when it is back", the list, and removing one.

use actix_web::{
    HttpRequest, delete, get, post,
    web::{Data, Json, Path, Query},
};
use contract::{Alert, AlertId, NewAlert};
use platform::{
    Problem,
    http::Body,
    page::{Page, Paging},
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    app::App,
    audit::{self, Actor, Record},
    conversations,
    identity::customer::Customer,
};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(create_alert).service(list_alerts).service(remove_alert);
}

/// Ask to be told once, in `conversation` or else in the newest one. Asking twice gives the same alert.
#[utoipa::path(tag = "alerts", security(("customer" = [])), request_body = NewAlert, responses((status = 200, body = Alert)))]
#[post("/v1/alerts")]
async fn create_alert(
    app: Data<App>,
    customer: Customer,
    request: HttpRequest,
    Body(new): Body<NewAlert>,
) -> Result<Json<Alert>, Problem> {
    app.limits.messages.count(customer.id.as_ref())?;
    if let Some(conversation) = new.conversation {
        conversations::owned(&mut *app.db.conn().await?, conversation, &customer.id).await?;
    }
    let mut record = Record::begin(new.conversation, Actor::Customer(&customer.id), "create_alert", audit::json(&new));
    record.start(&app.db).await?;
    let created = customer.shopper(&app, &request).create_alert(&new).await;
    record.conclude(&app.db, created).await.map(Json)
}

/// The customer's alerts that have not fired yet.
#[utoipa::path(tag = "alerts", security(("customer" = [])), params(Paging), responses((status = 200, body = Page<Alert>)))]
#[get("/v1/alerts")]
async fn list_alerts(
    app: Data<App>,
    customer: Customer,
    request: HttpRequest,
    paging: Query<Paging>,
) -> Result<Json<Page<Alert>>, Problem> {
    customer.shopper(&app, &request).alerts(&paging).await.map(Json)
}

/// Remove an alert. A repeat changes nothing.
#[utoipa::path(tag = "alerts", security(("customer" = [])), responses((status = 200, body = Alert)))]
#[delete("/v1/alerts/{alert}")]
async fn remove_alert(
    app: Data<App>,
    customer: Customer,
    request: HttpRequest,
    id: Path<AlertId>,
) -> Result<Json<Alert>, Problem> {
    let arguments = audit::json(&serde_json::json!({"alert": *id}));
    let mut record = Record::begin(None, Actor::Customer(&customer.id), "remove_alert", arguments);
    record.start(&app.db).await?;
    let removed = customer.shopper(&app, &request).remove_alert(*id).await;
    record.conversation_id = removed.as_ref().ok().and_then(|alert| alert.conversation);
    record.conclude(&app.db, removed).await.map(Json)
}
