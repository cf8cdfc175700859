//! A customer's routes to their conversations.

use std::sync::Arc;

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::header,
    post,
    web::{Data, Json, Path, Query},
};
use contract::ConversationId;
use futures_util::StreamExt;
use platform::{
    Problem,
    http::Body,
    page::{Page, Paging},
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    Conversation,
    accept::accept,
    hub::Topic,
    language,
    log::{self, Before},
    message::Message,
    stream,
};
use crate::{app::App, identity::customer::Customer, limits};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(send_message).service(create_conversation).service(list_conversations).service(get_conversation);
    config.service(list_messages).service(conversation_events);
}

#[derive(Deserialize, ToSchema)]
pub struct NewMessage {
    pub text: String,
    /// Chosen by the sender, and kept when retrying: a repeat stores and starts nothing.
    pub client_id: String,
}

impl NewMessage {
    pub fn check(&self, app: &App) -> Result<(), Problem> {
        app.limits.check_text(&self.text)?;
        limits::check_client_id(&self.client_id)
    }
}

/// The body of a request that needs no fields.
#[derive(Deserialize, ToSchema)]
pub struct Empty {}

/// Start a conversation. Until the customer writes, its language is that of `Accept-Language`.
#[utoipa::path(tag = "conversations", security(("customer" = [])), request_body = Empty,
    responses((status = 201, body = Conversation)))]
#[post("/v1/conversations")]
async fn create_conversation(
    app: Data<App>,
    customer: Customer,
    request: HttpRequest,
    _: Body<Empty>,
) -> Result<HttpResponse, Problem> {
    let created = super::create(&mut *app.db.conn().await?, &customer.id, language::preferred(&request)).await?;
    Ok(HttpResponse::Created().json(created))
}

/// The customer's conversations, newest first.
#[utoipa::path(tag = "conversations", security(("customer" = [])), params(Paging),
    responses((status = 200, body = Page<Conversation>)))]
#[get("/v1/conversations")]
async fn list_conversations(
    app: Data<App>,
    customer: Customer,
    paging: Query<Paging>,
) -> Result<Json<Page<Conversation>>, Problem> {
    Ok(Json(super::list(&mut *app.db.conn().await?, &customer.id, &paging).await?))
}

/// One conversation.
#[utoipa::path(tag = "conversations", security(("customer" = [])), responses((status = 200, body = Conversation)))]
#[get("/v1/conversations/{id}")]
async fn get_conversation(
    app: Data<App>,
    customer: Customer,
    id: Path<ConversationId>,
) -> Result<Json<Conversation>, Problem> {
    let conn = &mut *app.db.conn().await?;
    let head = super::owned(conn, *id, &customer.id).await?;
    Ok(Json(super::describe(conn, head).await?))
}

/// The conversation's messages, oldest first.
#[utoipa::path(tag = "conversations", security(("customer" = [])), params(Paging, Before),
    responses((status = 200, body = Page<Message>)))]
#[get("/v1/conversations/{id}/messages")]
async fn list_messages(
    app: Data<App>,
    customer: Customer,
    id: Path<ConversationId>,
    paging: Query<Paging>,
    before: Query<Before>,
) -> Result<Json<Page<Message>>, Problem> {
    let conn = &mut *app.db.conn().await?;
    super::owned(conn, *id, &customer.id).await?;
    Ok(Json(log::page(conn, *id, &paging, &before).await?))
}

/// Send a message. It is stored before it is answered, and answered even if the caller goes away.
#[utoipa::path(tag = "conversations", security(("customer" = [])), request_body = NewMessage, responses(
    (status = 202, body = Message, description = "The stored message. The reply comes by the conversation's events."),
    (status = 200, content_type = "text/event-stream", body = String,
        description = "With `Accept: text/event-stream`: `activity` and `delta`, then the reply as `message`, then `done`."),
))]
#[post("/v1/conversations/{id}/messages")]
async fn send_message(
    app: Data<App>,
    customer: Customer,
    id: Path<ConversationId>,
    request: HttpRequest,
    Body(new): Body<NewMessage>,
) -> Result<HttpResponse, Problem> {
    let id = *id;
    new.check(&app)?;
    app.limits.messages.count(customer.id.as_ref())?;
    let accepts = request.headers().get(header::ACCEPT).and_then(|accepts| accepts.to_str().ok()).unwrap_or_default();
    let listener = accepts.contains("text/event-stream").then(|| app.hub.listen(Topic::Conversation(id)));
    let accepted = app.see_through(|app| accept(app, id, customer.id, new.text, new.client_id)).await?;
    Ok(match listener {
        Some(listener) => stream::respond(stream::of_turn(Arc::clone(&app), listener, id, &accepted)),
        None => HttpResponse::Accepted().json(accepted.message),
    })
}

/// The lasting event stream. It ends when the token expires.
#[utoipa::path(tag = "conversations", security(("customer" = [])),
    params(("Last-Event-ID" = Option<i64>, Header, description = "Resume after this message. Without it, start from the first.")),
    responses((status = 200, content_type = "text/event-stream", body = String,
        description = "`message`, with its sequence number as `id`; `activity` and `delta` from turns on this replica.")))]
#[get("/v1/conversations/{id}/events")]
async fn conversation_events(
    app: Data<App>,
    customer: Customer,
    id: Path<ConversationId>,
    request: HttpRequest,
) -> Result<HttpResponse, Problem> {
    let sent = stream::resume_after(&request)?;
    let open = app.limits.open_stream(&customer.id)?;
    let listener = app.hub.listen(Topic::Conversation(*id));
    let head = super::owned(&mut *app.db.conn().await?, *id, &customer.id).await?;
    let frames = stream::lasting(Arc::clone(&app), listener, &head, sent, customer.expires_at());
    Ok(stream::respond(frames.inspect(move |_| {
        let _counts_while_the_stream_lives = &open;
    })))
}
