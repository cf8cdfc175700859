//! What staff do with a ticket. A change of state stores its intent, calls the Commerce API, updates the conversation
//! and then stores its result, so that once a claim has returned the model can add nothing.

use std::sync::Arc;

use actix_web::{
    post,
    web::{Data, Json, Path},
};
use contract::{Assignee, ConversationId, StaffId, Ticket, TicketAction, TicketActor, TicketId, TicketStatus};
use diesel::prelude::*;
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{Problem, http::Body};
use serde_json::json;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    app::App,
    audit::{self, Actor, AuditStatus, Intent, Record},
    conversations::{
        self,
        log::{self, NewEntry},
        message::{self, Detail, Message},
        routes::NewMessage,
    },
    handoff,
    identity::staff::{Role, Staff},
    schema,
};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(claim_ticket).service(release_ticket).service(close_ticket).service(reply_to_ticket);
}

/// Take the ticket, which silences the model. Whoever loses gets 409 `ticket_taken`.
#[utoipa::path(tag = "desk", security(("staff" = [])), responses((status = 200, body = Ticket)))]
#[post("/v1/desk/tickets/{id}/claim")]
async fn claim_ticket(app: Data<App>, staff: Staff, id: Path<TicketId>) -> Result<Json<Ticket>, Problem> {
    app.see_through(|app| act(app, staff, *id, TicketAction::Claim)).await.map(Json)
}

/// Put the ticket back in the queue. The model answers again while it waits.
#[utoipa::path(tag = "desk", security(("staff" = [])), responses((status = 200, body = Ticket)))]
#[post("/v1/desk/tickets/{id}/release")]
async fn release_ticket(app: Data<App>, staff: Staff, id: Path<TicketId>) -> Result<Json<Ticket>, Problem> {
    app.see_through(|app| act(app, staff, *id, TicketAction::Release)).await.map(Json)
}

/// Close the ticket. The model resumes, knowing what staff said, and answers whatever they left unanswered.
#[utoipa::path(tag = "desk", security(("staff" = [])), responses((status = 200, body = Ticket)))]
#[post("/v1/desk/tickets/{id}/close")]
async fn close_ticket(app: Data<App>, staff: Staff, id: Path<TicketId>) -> Result<Json<Ticket>, Problem> {
    app.see_through(|app| act(app, staff, *id, TicketAction::Close)).await.map(Json)
}

/// Starts the record of an action on a ticket, which is filed under the ticket's conversation.
async fn begin(app: &App, staff: &Staff, id: TicketId, action: &str) -> Result<(ConversationId, Record), Problem> {
    let mut record = Record::begin(None, Actor::Staff(staff), action, audit::json(&json!({"ticket": id})));
    match app.commerce.tickets().get(id).await {
        Ok(ticket) => {
            record.conversation_id = Some(ticket.conversation);
            Ok((ticket.conversation, record))
        }
        Err(problem) => Err(record.refuse(&app.db, problem).await),
    }
}

async fn act(app: Arc<App>, staff: Staff, id: TicketId, action: TicketAction) -> Result<Ticket, Problem> {
    let (_, mut record) = begin(&app, &staff, id, &format!("{action}_ticket")).await?;
    record.intend(Intent::Ticket { ticket: id, action, staff: staff.id });
    record.save(&mut *app.db.conn().await?).await?;
    let actor =
        TicketActor { supervisor: staff.role >= Role::Supervisor, staff: Assignee { id: staff.id, name: staff.name } };
    let changed = app.commerce.tickets().act(id, action, &actor).await;
    if let Ok(ticket) = &changed {
        handoff::follow(&app, ticket).await?;
    }
    record.conclude(&app.db, changed).await
}

/// Finishes an action whose process died. It is not repeated, which could undo a later one: the conversation just
/// follows whatever the ticket says now.
pub async fn reconcile(
    app: &Arc<App>,
    id: TicketId,
    action: TicketAction,
    staff: StaffId,
    mut record: Record,
) -> Result<(), Problem> {
    let ticket = app.commerce.tickets().get(id).await?;
    handoff::follow(app, &ticket).await?;
    let took_effect = match action {
        TicketAction::Claim => ticket.assignee.as_ref().is_some_and(|holder| holder.id == staff),
        TicketAction::Release => ticket.status == TicketStatus::Open,
        TicketAction::Close => ticket.status == TicketStatus::Closed,
    };
    record.close(if took_effect { AuditStatus::Ok } else { AuditStatus::Interrupted }, Some(audit::json(&ticket)));
    record.save(&mut *app.db.conn().await?).await
}

/// Write to the customer. Only the ticket's holder can, and a repeated `client_id` stores nothing.
#[utoipa::path(tag = "desk", security(("staff" = [])), request_body = NewMessage, responses((status = 200, body = Message)))]
#[post("/v1/desk/tickets/{id}/replies")]
async fn reply_to_ticket(
    app: Data<App>,
    staff: Staff,
    id: Path<TicketId>,
    Body(new): Body<NewMessage>,
) -> Result<Json<Message>, Problem> {
    new.check(&app)?;
    app.see_through(|app| reply(app, staff, *id, new)).await.map(Json)
}

async fn reply(app: Arc<App>, staff: Staff, id: TicketId, new: NewMessage) -> Result<Message, Problem> {
    let (conversation, mut record) = begin(&app, &staff, id, "reply").await?;
    let store = async |conn: &mut AsyncPgConnection| {
        let message = store_reply(conn, conversation, id, &staff, new).await?;
        record.finish(&Ok(json!({"seq": message.seq})));
        record.save(conn).await.map(|()| message)
    };
    let stored = (*app.db.conn().await?).transaction(store).await;
    match stored {
        Ok(message) => {
            app.hub.stored(conversation, [&message]);
            Ok(message)
        }
        Err(problem) => Err(record.refuse(&app.db, problem).await),
    }
}

async fn store_reply(
    conn: &mut AsyncPgConnection,
    conversation: ConversationId,
    ticket: TicketId,
    staff: &Staff,
    NewMessage { text, client_id }: NewMessage,
) -> Result<Message, Problem> {
    use schema::conversations::dsl as row;
    let head = conversations::lock(conn, conversation).await?;
    if let Some(earlier) = log::sent_before(conn, conversation, message::Role::Staff, &client_id).await? {
        return log::check_repeat(earlier, &text);
    }
    match head.ticket.map(|state| state.0).filter(|state| state.id == ticket).map(|state| state.status) {
        None | Some(TicketStatus::Closed) => return Err(Problem::conflict("ticket_closed", "This ticket is closed.")),
        Some(TicketStatus::Open) => {
            return Err(Problem::conflict("ticket_unclaimed", "Claim the ticket before replying."));
        }
        Some(TicketStatus::Assigned) if head.assignee != Some(staff.id) => {
            return Err(Problem::forbidden("not_assignee", "Only the ticket's holder can reply."));
        }
        Some(TicketStatus::Assigned) => {}
    }
    diesel::update(row::conversations.find(conversation))
        .set(row::answered_seq.eq(head.asked_seq))
        .execute(conn)
        .await?;
    let event = format!("{}, of the shop's staff, wrote to the customer: {text}", staff.name);
    let entry =
        NewEntry::new(message::Role::Staff, text, Detail { author: Some(staff.name.clone()), ..Detail::default() });
    let entry =
        NewEntry { client_id: Some(client_id), reply_to: Some(head.asked_seq), ..entry.telling_the_model(&event) };
    log::append(conn, conversation, entry).await
}
