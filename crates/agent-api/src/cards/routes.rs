//! The buttons of product, order and confirmation cards. None of them needs a model.

use std::sync::Arc;

use actix_web::{
    HttpResponse, post,
    web::{Data, Json, Path},
};
use contract::{ConversationId, CustomerId, Draft, DraftId, DraftRequest, Language};
use diesel_async::{AsyncConnection, AsyncPgConnection};
use platform::{Problem, http::Body};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    decide::{Choice, Decision, decide},
    summary,
};
use crate::{
    app::App,
    audit::{self, Actor, Record},
    conversations::{
        self,
        log::{self, NewEntry},
        message::{Detail, LocalIntent, Message, Role},
    },
    identity::customer::Customer,
    limits,
};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(create_draft).service(confirm_draft).service(decline_draft);
}

#[derive(Deserialize, ToSchema)]
struct NewDraft {
    /// Kept when retrying: a repeat gives the same card.
    client_id: String,
    draft: DraftRequest,
}

/// Put a confirmation card in the conversation, as a product's or an order's button does.
#[utoipa::path(tag = "drafts", security(("customer" = [])), request_body = NewDraft, responses((status = 201, body = Message)))]
#[post("/v1/conversations/{id}/drafts")]
async fn create_draft(
    app: Data<App>,
    customer: Customer,
    id: Path<ConversationId>,
    Body(new): Body<NewDraft>,
) -> Result<HttpResponse, Problem> {
    limits::check_client_id(&new.client_id)?;
    app.limits.messages.count(customer.id.as_ref())?;
    let id = *id;
    Ok(HttpResponse::Created().json(app.see_through(|app| from_button(app, id, customer.id, new)).await?))
}

async fn from_button(
    app: Arc<App>,
    id: ConversationId,
    customer: CustomerId,
    new: NewDraft,
) -> Result<Message, Problem> {
    let language = {
        let conn = &mut *app.db.conn().await?;
        let head = conversations::owned(conn, id, &customer).await?;
        if let Some(earlier) = made_before(conn, id, &new).await? {
            return Ok(earlier);
        }
        head.language
    };
    let mut record = Record::begin(Some(id), Actor::Customer(&customer), "create_draft", audit::json(&new.draft));
    record.start(&app.db).await?;
    let proposed = app.commerce.shopper(&customer, language).draft(&new.draft).await;
    let draft = record.conclude(&app.db, proposed).await?;

    let event = format!("The customer's button made card {}:\n{}", draft.id, summary::of(&draft, Language::En));
    let present = async |conn: &mut AsyncPgConnection| {
        let head = conversations::lock(conn, id).await?;
        if let Some(twin) = made_before(conn, id, &new).await? {
            return Ok(twin);
        }
        let complete = |entry: NewEntry| NewEntry { client_id: Some(new.client_id), ..entry.telling_the_model(&event) };
        let detail = Detail { request: Some(Box::new(new.draft)), ..Detail::local(LocalIntent::Draft) };
        super::present(conn, &head, &draft, detail, complete).await
    };
    let message = (*app.db.conn().await?).transaction(present).await?;
    app.hub.stored(id, [&message]);
    Ok(message)
}

async fn made_before(
    conn: &mut AsyncPgConnection,
    id: ConversationId,
    new: &NewDraft,
) -> Result<Option<Message>, Problem> {
    match log::sent_before(conn, id, Role::Assistant, &new.client_id).await? {
        Some(earlier) if earlier.detail.request.as_deref() != Some(&new.draft) => Err(log::client_id_reused()),
        earlier => Ok(earlier),
    }
}

/// Carry out exactly what the card shows. A repeat gives the same answer.
///
/// 409 `draft_changed` comes with a new card. After a 503 the outcome is not known yet, and a notice will tell it.
#[utoipa::path(tag = "drafts", security(("customer" = [])), responses((status = 200, body = Draft)))]
#[post("/v1/conversations/{id}/drafts/{draft}/confirm")]
async fn confirm_draft(
    app: Data<App>,
    customer: Customer,
    path: Path<(ConversationId, DraftId)>,
) -> Result<Json<Draft>, Problem> {
    answer(&app, customer, *path, Decision::Confirm).await
}

/// Turn the card down, for good.
#[utoipa::path(tag = "drafts", security(("customer" = [])), responses((status = 200, body = Draft)))]
#[post("/v1/conversations/{id}/drafts/{draft}/decline")]
async fn decline_draft(
    app: Data<App>,
    customer: Customer,
    path: Path<(ConversationId, DraftId)>,
) -> Result<Json<Draft>, Problem> {
    answer(&app, customer, *path, Decision::Decline).await
}

async fn answer(
    app: &Arc<App>,
    customer: Customer,
    (conversation, draft): (ConversationId, DraftId),
    decision: Decision,
) -> Result<Json<Draft>, Problem> {
    let choice = Choice { conversation, customer: customer.id, draft, decision };
    app.see_through(|app| decide(app, choice)).await.map(Json)
}
