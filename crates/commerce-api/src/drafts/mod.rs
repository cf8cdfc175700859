//! Drafts: the one way in which a conversation changes anything. A draft holds no stock and no money.

mod changes;
mod decide;
pub mod kind;
pub mod on_order;
mod store;

use actix_web::{HttpResponse, get, post, web};
use contract::{CustomerId, Draft, DraftId, DraftKind, DraftRequest, NextStep, access::Scope};
use platform::{
    Problem,
    http::{Body, parse_json},
};
use serde::Deserialize;
use serde_json::value::RawValue;
use utoipa_actix_web::service_config::ServiceConfig;

use self::kind::{Context, Kind, with_kind};
use crate::{Service, access::Caller, customers, refusal::Refusal};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(create_draft).service(get_draft).service(confirm_draft).service(decline_draft);
}

fn not_found() -> Problem {
    Problem::not_found("draft_not_found", "The customer has no such draft. Make a new one.")
        .next(&[NextStep::DraftAgain])
}

/// Reads the kind first, because serde cannot name the wrong field inside a tagged enum.
fn parse_request(body: &RawValue) -> Result<DraftRequest, Problem> {
    #[derive(Deserialize)]
    struct Tagged {
        kind: DraftKind,
    }
    let json = body.get().as_bytes();
    DraftRequest::parse(parse_json::<Tagged>(json)?.kind, json)
}

/// Checks the rules and previews an action. Nothing happens until the draft is confirmed.
#[utoipa::path(
    tag = "drafts",
    request_body = DraftRequest,
    security(("service" = ["draft"])),
    responses((status = 201, description = "The pending draft.", body = Draft))
)]
#[post("/v1/customers/{customer}/drafts")]
async fn create_draft(
    caller: Caller,
    service: web::Data<Service>,
    customer: web::Path<CustomerId>,
    body: Body<Box<RawValue>>,
) -> Result<HttpResponse, Problem> {
    caller.require_for(Scope::Draft, &customer, customers::not_found)?;
    let request = parse_request(&body.0).map_err(|problem| problem.next(&[NextStep::FixRequest]))?;
    let mut conn = service.db.conn().await?;
    let context = Context::load(&mut conn, service.actor(caller.name()), &customer, caller.language).await?;
    let preview = with_kind!(&request, |kind| kind.plan(&mut conn, &context).await?.0);
    let draft = store::insert(&mut conn, &context, &request, &preview, &[]).await?;
    Ok(HttpResponse::Created().json(draft.show()))
}

/// A draft as it stands, in the language in which it was made.
#[utoipa::path(tag = "drafts", security(("service" = ["read"])), responses((status = 200, description = "The draft.", body = Draft)))]
#[get("/v1/customers/{customer}/drafts/{draft}")]
async fn get_draft(
    caller: Caller,
    service: web::Data<Service>,
    path: web::Path<(CustomerId, DraftId)>,
) -> Result<web::Json<Draft>, Problem> {
    let (customer, id) = path.into_inner();
    caller.require_for(Scope::Read, &customer, not_found)?;
    let draft = store::find(&mut *service.db.conn().await?, &customer, id).await?;
    Ok(web::Json(draft.ok_or_else(not_found)?.show()))
}

/// Carries out a draft, once, if its preview still holds. A repeat gets the same answer.
#[utoipa::path(
    tag = "drafts",
    security(("service" = ["confirm"])),
    responses((status = 200, description = "The confirmed draft, with its outcome.", body = Draft))
)]
#[post("/v1/customers/{customer}/drafts/{draft}/confirm")]
async fn confirm_draft(
    caller: Caller,
    service: web::Data<Service>,
    path: web::Path<(CustomerId, DraftId)>,
) -> Result<web::Json<Draft>, Problem> {
    let (customer, id) = path.into_inner();
    caller.require_for(Scope::Confirm, &customer, not_found)?;
    let draft = decide::confirm(&mut *service.db.conn().await?, &customer, id, service.actor(caller.name())).await?;
    service.feed.wake();
    Ok(web::Json(draft))
}

/// Makes sure that a draft never runs. A repeat gets the same answer.
#[utoipa::path(
    tag = "drafts",
    security(("service" = ["confirm"])),
    responses((status = 200, description = "The draft: declined, or already expired or outdated.", body = Draft))
)]
#[post("/v1/customers/{customer}/drafts/{draft}/decline")]
async fn decline_draft(
    caller: Caller,
    service: web::Data<Service>,
    path: web::Path<(CustomerId, DraftId)>,
) -> Result<web::Json<Draft>, Problem> {
    let (customer, id) = path.into_inner();
    caller.require_for(Scope::Confirm, &customer, not_found)?;
    decide::decline(&mut *service.db.conn().await?, &customer, id, service.actor(caller.name())).await.map(web::Json)
}
