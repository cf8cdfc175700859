//! Asking for a person, and keeping a conversation in step with its ticket.
//!
//! The Commerce API owns the ticket. [`follow`] is the only writer of the conversation's copy, and takes only a newer
//! revision, so repeats and late answers change nothing.

use std::sync::Arc;

use actix_web::{
    post,
    web::{Data, Json, Path},
};
use contract::{ConversationId, CustomerId, Language, OpenTicket, Ticket, TicketId, TicketStatus};
use diesel::{
    dsl::{IntervalDsl, now},
    prelude::*,
    sql_types::Timestamptz,
};
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{Problem, db, http::Body};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    app::App,
    audit::{Actor, Intent, Record},
    conversations::{
        self,
        log::{self, NewEntry},
        message::{Detail, Message, Role, TicketState},
        routes::Empty,
    },
    identity::customer::Customer,
    schema::{self, entries},
    turn::{self, lease::Lease},
};

const MAX_SUMMARY_CHARS: usize = 1_000;

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(request_handoff);
}

/// A request for a person that is ready to be stored and then carried out.
pub struct Handoff {
    ticket: OpenTicket,
    pub record: Record,
}

impl Handoff {
    pub fn new(conversation: ConversationId, customer: &CustomerId, summary: &str, mut record: Record) -> Self {
        let summary = summary.trim().chars().take(MAX_SUMMARY_CHARS).collect();
        let ticket = OpenTicket { id: TicketId::mint(), conversation, customer: customer.clone(), summary };
        record.intend(Intent::Handoff(ticket.clone()));
        Self { ticket, record }
    }

    pub fn resume(ticket: OpenTicket, record: Record) -> Self {
        Self { ticket, record }
    }

    /// Its record must have been saved. After a failure the sweep tries again.
    pub async fn carry_out(self, app: &Arc<App>) -> Result<Ticket, Problem> {
        let opened = app.commerce.tickets().open(&self.ticket).await;
        if let Ok(ticket) = &opened {
            follow(app, ticket).await?;
        }
        self.record.conclude(&app.db, opened).await
    }
}

/// Ask for a person. A conversation has one unclosed ticket, which a repeat reuses.
#[utoipa::path(tag = "conversations", security(("customer" = [])), request_body = Empty,
    responses((status = 200, body = TicketState)))]
#[post("/v1/conversations/{id}/handoff")]
async fn request_handoff(
    app: Data<App>,
    customer: Customer,
    id: Path<ConversationId>,
    _: Body<Empty>,
) -> Result<Json<TicketState>, Problem> {
    let id = *id;
    let ticket = app.see_through(async move |app| {
        let handoff = {
            let conn = &mut *app.db.conn().await?;
            conversations::owned(conn, id, &customer.id).await?;
            let record = Record::begin(Some(id), Actor::Customer(&customer.id), "request_handoff", "{}".to_owned());
            let handoff = Handoff::new(id, &customer.id, &last_words(conn, id).await?, record);
            handoff.record.save(conn).await?;
            handoff
        };
        handoff.carry_out(&app).await
    });
    Ok(Json(TicketState::from(&ticket.await?)))
}

/// With no model to write a summary, the queue shows what the customer last wrote.
pub async fn last_words(conn: &mut AsyncPgConnection, conversation: ConversationId) -> Result<String, Problem> {
    let written =
        entries::table.filter(entries::conversation_id.eq(conversation).and(entries::role.eq(Role::Customer)));
    let mut texts: Vec<String> = written.order(entries::seq.desc()).limit(3).select(entries::text).load(conn).await?;
    texts.reverse();
    Ok(texts.join(" / "))
}

/// Brings the conversation up to `ticket`. A claim takes the fence from the model; a close or a release starts a turn
/// for whatever staff left unanswered.
pub async fn follow(app: &Arc<App>, ticket: &Ticket) -> Result<(), Problem> {
    let followed = app.db.conn().await?.transaction(async |conn| apply(conn, app, ticket).await).await?;
    let Some((notice, lease)) = followed else { return Ok(()) };
    app.hub.stored(ticket.conversation, [&notice]);
    app.hub.queue_changed();
    if let Some(lease) = lease {
        turn::start(app, lease);
    }
    Ok(())
}

async fn apply(
    conn: &mut AsyncPgConnection,
    app: &App,
    ticket: &Ticket,
) -> Result<Option<(Message, Option<Lease>)>, Problem> {
    use schema::conversations::dsl as row;
    let head = conversations::lock(conn, ticket.conversation).await?;
    if ticket.revision <= head.ticket_revision {
        return Ok(None);
    }
    let state = TicketState::from(ticket);
    let assignee = ticket.assignee.as_ref().filter(|_| ticket.status == TicketStatus::Assigned).map(|staff| staff.id);
    let copy = (row::ticket.eq(db::Json(&state)), row::ticket_revision.eq(ticket.revision), row::assignee.eq(assignee));
    let update = diesel::update(row::conversations.find(head.id));

    let is_stranded = assignee.is_none() && head.fence.is_none() && head.asked_seq > head.answered_seq;
    let lease = is_stranded.then(|| Lease::new(head.id, head.customer_id.clone()));
    if let Some(lease) = &lease {
        let until = now.into_sql::<Timestamptz>() + i32::from(app.turn.lease_seconds.get()).seconds();
        update.set((copy, row::fence.eq(lease.fence), row::lease_until.eq(until.nullable()))).execute(conn).await?;
    } else if assignee.is_some() {
        let no_lease = (row::fence.eq(None::<uuid::Uuid>), row::lease_until.eq(None::<chrono::DateTime<chrono::Utc>>));
        update.set((copy, no_lease, row::takeovers.eq(0))).execute(conn).await?;
    } else {
        update.set(copy).execute(conn).await?;
    }

    let was_released = head.ticket.as_ref().is_some_and(|earlier| earlier.0.id == ticket.id);
    let (text, event) = announcement(&state, was_released, head.language);
    let notice = NewEntry::new(Role::Notice, text, Detail { ticket: Some(state), ..Detail::default() });
    Ok(Some((log::append(conn, head.id, notice.telling_the_model(event)).await?, lease)))
}

/// What the customer is told, and what the model is.
fn announcement(ticket: &TicketState, was_released: bool, language: Language) -> (String, &'static str) {
    const WAITING: &str =
        "The customer is in the queue for a person. Keep helping meanwhile, and do not hand off again.";
    let name = ticket.assignee.as_deref().unwrap_or_default();
    let (zh, en, event) = match ticket.status {
        TicketStatus::Open if was_released => {
            ("您已回到人工客服队列，请稍候。", "You are back in the queue for a person.", WAITING)
        }
        TicketStatus::Open => (
            "已为您排队等待人工客服。等待期间可以继续提问。",
            "You are in the queue for a person. You can keep asking while you wait.",
            WAITING,
        ),
        TicketStatus::Assigned => {
            let text =
                language.pick(format!("人工客服 {name} 已加入对话。"), format!("{name} has joined the conversation."));
            return (text, "A member of staff took over the conversation.");
        }
        TicketStatus::Closed => (
            "人工服务已结束，智能助手继续为您服务。",
            "Our staff have closed this request. The assistant is here again.",
            "Staff closed the ticket. The request for a person is finished, and you are answering again. \
             Hand off only if there is a new need.",
        ),
    };
    (language.pick(zh, en).to_owned(), event)
}
