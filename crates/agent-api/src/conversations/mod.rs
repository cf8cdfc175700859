//! A conversation is an append-only log with a gapless sequence number. Its row says how far it has been answered
//! and who may answer; whoever appends updates that row first, which puts all writers in one order.

pub mod accept;
pub mod hub;
pub mod language;
pub mod log;
pub mod message;
pub mod routes;
pub mod stream;

use chrono::{DateTime, Utc};
use contract::{ConversationId, CustomerId, Language, StaffId};
use diesel::prelude::*;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::Json,
    page::{Page, Paging},
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use self::message::{Role, TicketState};
use crate::schema::{conversations, entries};

const TITLE_CHARS: usize = 60;

/// A conversation's row.
#[derive(Queryable, Selectable)]
#[diesel(table_name = conversations)]
pub struct Head {
    pub id: ConversationId,
    pub customer_id: CustomerId,
    pub language: Language,
    pub last_seq: i64,
    pub asked_seq: i64,
    pub answered_seq: i64,
    pub fence: Option<Uuid>,
    pub ticket: Option<Json<TicketState>>,
    pub ticket_revision: i64,
    pub assignee: Option<StaffId>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

#[derive(Serialize, ToSchema)]
pub struct Conversation {
    pub id: ConversationId,
    /// How the customer's first message begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    last_seq: i64,
    /// Whether the assistant is working on a reply.
    answering: bool,
    /// The newest request for a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    ticket: Option<TicketState>,
    created_at: DateTime<Utc>,
    updated_at: DateTime<Utc>,
}

impl Conversation {
    fn new((head, first_message): (Head, Option<String>)) -> Self {
        Self {
            id: head.id,
            title: first_message.map(|text| text.trim().chars().take(TITLE_CHARS).collect()),
            last_seq: head.last_seq,
            answering: head.fence.is_some(),
            ticket: head.ticket.map(|ticket| ticket.0),
            created_at: head.created_at,
            updated_at: head.updated_at,
        }
    }
}

pub fn not_found() -> Problem {
    Problem::not_found("conversation_not_found", "There is no such conversation. Start a new one.")
}

pub async fn create(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    language: Language,
) -> Result<Conversation, Problem> {
    use conversations::dsl as row;
    let new = (row::id.eq(ConversationId::mint()), row::customer_id.eq(customer), row::language.eq(language));
    let head =
        diesel::insert_into(row::conversations).values(new).returning(Head::as_returning()).get_result(conn).await?;
    Ok(Conversation::new((head, None)))
}

pub async fn head(conn: &mut AsyncPgConnection, id: ConversationId) -> Result<Head, Problem> {
    conversations::table.find(id).select(Head::as_select()).first(conn).await.optional()?.ok_or_else(not_found)
}

/// Another customer's conversation is as missing as one that never existed.
pub async fn owned(conn: &mut AsyncPgConnection, id: ConversationId, customer: &CustomerId) -> Result<Head, Problem> {
    Some(head(conn, id).await?).filter(|head| head.customer_id == *customer).ok_or_else(not_found)
}

/// Holds off every other writer until the transaction ends.
pub async fn lock(conn: &mut AsyncPgConnection, id: ConversationId) -> Result<Head, Problem> {
    let locked = conversations::table.find(id).select(Head::as_select()).for_no_key_update();
    locked.first(conn).await.optional()?.ok_or_else(not_found)
}

#[diesel::dsl::auto_type(no_type_alias)]
fn first_message() -> _ {
    let customer: Role = Role::Customer;
    entries::table
        .filter(entries::conversation_id.eq(conversations::id))
        .filter(entries::role.eq(customer))
        .order(entries::seq)
        .select(entries::text)
        .single_value()
}

pub async fn describe(conn: &mut AsyncPgConnection, head: Head) -> Result<Conversation, Problem> {
    let first = conversations::table.find(head.id).select(first_message()).first(conn).await?;
    Ok(Conversation::new((head, first)))
}

/// Newest first.
pub async fn list(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    paging: &Paging,
) -> Result<Page<Conversation>, Problem> {
    let rows = conversations::table
        .filter(conversations::customer_id.eq(customer))
        .filter(conversations::id.lt(paging.cursor()?.unwrap_or(Uuid::max())))
        .order(conversations::id.desc())
        .limit(paging.rows_to_fetch())
        .select((Head::as_select(), first_message()));
    Ok(paging.page(rows.load(conn).await?, |(head, _): &(Head, _)| head.id).map(Conversation::new))
}
