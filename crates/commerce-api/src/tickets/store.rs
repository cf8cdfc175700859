//! Reads and writes tickets. Changes to one conversation's tickets take turns, so its revisions commit in order.

use contract::{
    ConversationId, NextStep, OpenTicket, Ticket, TicketAction, TicketActor, TicketFilter, TicketId, TicketStatus,
};
use diesel::{OptionalExtension, QueryResult, sql_types as sql};
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
    page::{Page, Paging},
};
use serde_json::json;

use super::transition;
use crate::{feed, refusal::Refusal};

type Found = (i64, Json<Ticket>);

macro_rules! tickets {
    ($before:literal, $after:literal) => {
        statement::<(sql::BigInt, sql::Json)>(concat!(
            $before,
            " position, json_build_object(
                 'id', id, 'conversation', conversation, 'customer', customer,
                 'customer_name', (SELECT name FROM customers WHERE customers.id = customer),
                 'status', status, 'summary', summary,
                 'assignee', CASE WHEN assignee IS NOT NULL THEN json_build_object('id', assignee, 'name', assignee_name) END,
                 'revision', revision, 'created_at', created_at, 'updated_at', updated_at) ",
            $after
        ))
    };
}

fn ticket((_, Json(ticket)): Found) -> Ticket {
    ticket
}

pub async fn find(conn: &mut AsyncPgConnection, id: TicketId) -> Result<Ticket, Problem> {
    let found = tickets!("SELECT", "FROM tickets WHERE id = $1").bind::<sql::Uuid, _>(id).get_result(conn).await;
    found.optional()?.map(ticket).ok_or_else(|| {
        Problem::not_found("ticket_not_found", "There is no such ticket. Look at the list again.")
            .next(&[NextStep::Reload])
    })
}

pub async fn list(
    conn: &mut AsyncPgConnection,
    filter: &TicketFilter,
    paging: &Paging,
) -> Result<Page<Ticket>, Problem> {
    let after = paging.cursor()?;
    let (query, after) = if filter.status == Some(TicketStatus::Open) {
        let oldest_first = tickets!(
            "SELECT",
            "FROM tickets WHERE status = $1 AND ($2::uuid IS NULL OR assignee = $2) AND position > $3
             ORDER BY position LIMIT $4"
        );
        (oldest_first, after.unwrap_or(0))
    } else {
        let newest_first = tickets!(
            "SELECT",
            "FROM tickets WHERE ($1::text IS NULL OR status = $1) AND ($2::uuid IS NULL OR assignee = $2) AND position < $3
             ORDER BY position DESC LIMIT $4"
        );
        (newest_first, after.unwrap_or(i64::MAX))
    };
    let found: Vec<Found> = query
        .bind::<sql::Nullable<sql::Text>, _>(filter.status)
        .bind::<sql::Nullable<sql::Uuid>, _>(filter.assignee)
        .bind::<sql::BigInt, _>(after)
        .bind::<sql::BigInt, _>(paging.rows_to_fetch())
        .load(conn)
        .await?;
    Ok(paging.page(found, |(position, _)| *position).map(ticket))
}

/// The ticket, and whether this call made it.
pub async fn open(conn: &mut AsyncPgConnection, request: &OpenTicket) -> Result<(Ticket, bool), Problem> {
    conn.transaction(async |conn| {
        lock(conn, request.conversation).await?;
        let existing = tickets!(
            "SELECT",
            "FROM tickets WHERE conversation = $2 AND id = $1 OR conversation = $2 AND status <> 'closed'
             ORDER BY id = $1 DESC LIMIT 1"
        );
        let existing = existing.bind::<sql::Uuid, _>(request.id).bind::<sql::Uuid, _>(request.conversation);
        if let Some(found) = existing.get_result(conn).await.optional()? {
            return Ok((ticket(found), false));
        }
        let inserted = tickets!(
            "INSERT INTO tickets (id, conversation, customer, summary) VALUES ($1, $2, $3, $4)
             ON CONFLICT (id) DO NOTHING RETURNING",
            ""
        )
        .bind::<sql::Uuid, _>(request.id)
        .bind::<sql::Uuid, _>(request.conversation)
        .bind::<sql::Text, _>(&request.customer)
        .bind::<sql::Text, _>(&request.summary);
        let opened = inserted.get_result(conn).await.optional()?.map(ticket).ok_or_else(|| {
            let detail = "Another conversation's ticket has this id. Choose a new one.";
            Problem::conflict("ticket_id_taken", detail).next(&[NextStep::FixRequest])
        })?;
        record(conn, "ticket.opened", &opened, None).await?;
        Ok((opened, true))
    })
    .await
}

pub async fn act(
    conn: &mut AsyncPgConnection,
    id: TicketId,
    action: TicketAction,
    actor: &TicketActor,
) -> Result<Ticket, Problem> {
    conn.transaction(async |conn| {
        let conversation = find(conn, id).await?.conversation;
        lock(conn, conversation).await?;
        let before = find(conn, id).await?;
        let status = transition::next(&before, action, actor)?;
        if status == before.status {
            return Ok(before);
        }
        let assignee = (status != TicketStatus::Open).then_some(&actor.staff);
        let updated = tickets!(
            "UPDATE tickets SET status = $3, assignee = $4, assignee_name = $5,
                                revision = nextval('ticket_revisions'), updated_at = now()
             WHERE id = $1 AND revision = $2 RETURNING",
            ""
        )
        .bind::<sql::Uuid, _>(id)
        .bind::<sql::BigInt, _>(before.revision)
        .bind::<sql::Text, _>(status)
        .bind::<sql::Nullable<sql::Uuid>, _>(assignee.map(|staff| staff.id))
        .bind::<sql::Nullable<sql::Text>, _>(assignee.map(|staff| &staff.name));
        let after = ticket(updated.get_result(conn).await?);
        let event = match action {
            TicketAction::Claim => "ticket.claimed",
            TicketAction::Release => "ticket.released",
            TicketAction::Close => "ticket.closed",
        };
        record(conn, event, &after, Some(actor)).await?;
        Ok(after)
    })
    .await
}

async fn lock(conn: &mut AsyncPgConnection, conversation: ConversationId) -> QueryResult<()> {
    let lock = statement::<()>("SELECT pg_advisory_xact_lock(hashtextextended('tickets ' || $1::text, 0))");
    lock.bind::<sql::Uuid, _>(conversation).execute(conn).await.map(drop)
}

async fn record(
    conn: &mut AsyncPgConnection,
    event: &str,
    ticket: &Ticket,
    by: Option<&TicketActor>,
) -> QueryResult<()> {
    let staff = by.map(|actor| actor.staff.id);
    let data =
        json!({"ticket": ticket.id, "conversation": ticket.conversation, "revision": ticket.revision, "staff": staff});
    feed::record(conn, event, Some(&ticket.customer), data).await
}
