//! What staff can read: the queues, and a ticket's conversation and audit trail.

use std::sync::Arc;

use actix_web::{
    HttpRequest, HttpResponse, get,
    web::{Data, Json, Path, Query},
};
use async_stream::stream;
use bytes::Bytes;
use chrono::Utc;
use contract::{Ticket, TicketFilter, TicketId, TicketStatus};
use platform::{
    Problem,
    page::{Page, Paging},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    app::App,
    audit::trail::{self, AuditEntry},
    conversations::{
        self, Conversation,
        hub::{Signal, Topic},
        log::{self, Before},
        message::Message,
        stream::{self as sse, HEARTBEAT},
    },
    identity::staff::Staff,
};

/// A stream's reader must then reconnect, which a session that has ended cannot.
const STREAM_LIFETIME: chrono::Duration = chrono::Duration::minutes(1);
const QUEUE_CHANGED: Bytes = Bytes::from_static(b"event: queue\ndata: {}\n\n");

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(list_tickets).service(queue_events).service(get_ticket);
    config.service(ticket_messages).service(ticket_events).service(ticket_audit);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct QueueChoice {
    #[serde(default)]
    #[param(inline)]
    queue: Queue,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Queue {
    #[default]
    Open,
    Mine,
    All,
    Closed,
}

/// A queue. `open` has the longest wait first, and the others the newest.
#[utoipa::path(tag = "desk", security(("staff" = [])), params(QueueChoice, Paging), responses((status = 200, body = Page<Ticket>)))]
#[get("/v1/desk/tickets")]
async fn list_tickets(
    app: Data<App>,
    staff: Staff,
    choice: Query<QueueChoice>,
    paging: Query<Paging>,
) -> Result<Json<Page<Ticket>>, Problem> {
    let (status, assignee) = match choice.queue {
        Queue::Open => (Some(TicketStatus::Open), None),
        Queue::Mine => (Some(TicketStatus::Assigned), Some(staff.id)),
        Queue::All => (None, None),
        Queue::Closed => (Some(TicketStatus::Closed), None),
    };
    app.commerce.tickets().list(&TicketFilter { status, assignee }, &paging).await.map(Json)
}

/// Says when to read the queues again.
#[utoipa::path(tag = "desk", security(("staff" = [])), responses((status = 200, content_type = "text/event-stream", body = String,
    description = "`queue`, at once and then whenever a ticket changes. It ends after a minute or so: reconnect.")))]
#[get("/v1/desk/events")]
async fn queue_events(app: Data<App>, _: Staff) -> HttpResponse {
    let mut listener = app.hub.listen(Topic::Queue);
    let until = Utc::now() + STREAM_LIFETIME;
    sse::respond(stream! {
        yield QUEUE_CHANGED;
        while let Some(signal) = listener.next().await.filter(|_| Utc::now() < until) {
            yield if matches!(*signal, Signal::Heartbeat) { HEARTBEAT } else { QUEUE_CHANGED };
        }
    })
}

#[derive(Serialize, ToSchema)]
struct TicketView {
    ticket: Ticket,
    conversation: Conversation,
}

/// A ticket and its conversation.
#[utoipa::path(tag = "desk", security(("staff" = [])), responses((status = 200, body = TicketView)))]
#[get("/v1/desk/tickets/{id}")]
async fn get_ticket(app: Data<App>, _: Staff, id: Path<TicketId>) -> Result<Json<TicketView>, Problem> {
    let ticket = app.commerce.tickets().get(*id).await?;
    let conn = &mut *app.db.conn().await?;
    let head = conversations::head(conn, ticket.conversation).await?;
    Ok(Json(TicketView { ticket, conversation: conversations::describe(conn, head).await? }))
}

/// The whole conversation's messages, oldest first.
#[utoipa::path(tag = "desk", security(("staff" = [])), params(Paging, Before), responses((status = 200, body = Page<Message>)))]
#[get("/v1/desk/tickets/{id}/messages")]
async fn ticket_messages(
    app: Data<App>,
    _: Staff,
    id: Path<TicketId>,
    paging: Query<Paging>,
    before: Query<Before>,
) -> Result<Json<Page<Message>>, Problem> {
    let ticket = app.commerce.tickets().get(*id).await?;
    log::page(&mut *app.db.conn().await?, ticket.conversation, &paging, &before).await.map(Json)
}

/// The conversation's events, as its customer gets them. It ends after a minute or so: resume with `Last-Event-ID`.
#[utoipa::path(tag = "desk", security(("staff" = [])), params(("Last-Event-ID" = Option<i64>, Header)),
    responses((status = 200, content_type = "text/event-stream", body = String)))]
#[get("/v1/desk/tickets/{id}/events")]
async fn ticket_events(
    app: Data<App>,
    _: Staff,
    id: Path<TicketId>,
    request: HttpRequest,
) -> Result<HttpResponse, Problem> {
    let sent = sse::resume_after(&request)?;
    let conversation = app.commerce.tickets().get(*id).await?.conversation;
    let listener = app.hub.listen(Topic::Conversation(conversation));
    let head = conversations::head(&mut *app.db.conn().await?, conversation).await?;
    Ok(sse::respond(sse::lasting(Arc::clone(&app), listener, &head, sent, Utc::now() + STREAM_LIFETIME)))
}

/// Every tool call, confirmation and staff action in the conversation, newest first.
#[utoipa::path(tag = "desk", security(("staff" = [])), params(Paging), responses((status = 200, body = Page<AuditEntry>)))]
#[get("/v1/desk/tickets/{id}/audit")]
async fn ticket_audit(
    app: Data<App>,
    _: Staff,
    id: Path<TicketId>,
    paging: Query<Paging>,
) -> Result<Json<Page<AuditEntry>>, Problem> {
    let ticket = app.commerce.tickets().get(*id).await?;
    trail::of_conversation(&mut *app.db.conn().await?, ticket.conversation, &paging).await.map(Json)
}
