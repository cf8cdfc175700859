//! Appends to a conversation's log and reads it.

use chrono::{DateTime, Utc};
use contract::{ConversationId, DraftStatus, Outcome};
use diesel::{
    pg::Pg,
    prelude::*,
    sql_types::{self, BigInt, Nullable, Text, Timestamptz},
};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
    page::{Page, Paging},
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::message::{Detail, Message, Role};
use crate::{
    schema::{cards, entries},
    turn::history,
};

pub struct NewEntry {
    pub role: Role,
    pub text: String,
    pub client_id: Option<String>,
    pub reply_to: Option<i64>,
    pub detail: Detail,
    /// What the model is told of this entry in later turns.
    pub transcript: Vec<llm::Message>,
}

impl NewEntry {
    pub fn new(role: Role, text: String, detail: Detail) -> Self {
        Self { role, text, client_id: None, reply_to: None, detail, transcript: Vec::new() }
    }

    #[must_use]
    pub fn telling_the_model(self, event: &str) -> Self {
        Self { transcript: vec![history::event(event)], ..self }
    }

    pub fn stored(self, seq: i64, created_at: DateTime<Utc>) -> Message {
        let Self { role, text, client_id, reply_to, detail, .. } = self;
        Message { seq, role, text, client_id, reply_to, created_at, detail }
    }
}

pub async fn append(
    conn: &mut AsyncPgConnection,
    conversation: ConversationId,
    entry: NewEntry,
) -> Result<Message, Problem> {
    const APPEND: &str = "
        WITH head AS (UPDATE conversations SET last_seq = last_seq + 1, updated_at = now() WHERE id = $1 RETURNING last_seq)
        INSERT INTO entries (conversation_id, seq, role, text, client_id, reply_to, detail, transcript)
        SELECT $1, last_seq, $2, $3, $4, $5, $6, $7 FROM head
        RETURNING seq, created_at";
    let (seq, created_at) = statement::<(BigInt, Timestamptz)>(APPEND)
        .bind::<sql_types::Uuid, _>(conversation)
        .bind::<Text, _>(entry.role)
        .bind::<Text, _>(&entry.text)
        .bind::<Nullable<Text>, _>(&entry.client_id)
        .bind::<Nullable<BigInt>, _>(entry.reply_to)
        .bind::<sql_types::Json, _>(Json(&entry.detail))
        .bind::<sql_types::Json, _>(Json(&entry.transcript))
        .get_result(conn)
        .await?;
    Ok(entry.stored(seq, created_at))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Before {
    /// Gives the messages just before this sequence number, still oldest first, in place of those after a cursor.
    before: Option<i64>,
}

pub async fn page(
    conn: &mut AsyncPgConnection,
    conversation: ConversationId,
    paging: &Paging,
    Before { before }: &Before,
) -> Result<Page<Message>, Problem> {
    let Some(before) = *before else {
        let messages = after(conn, conversation, paging.cursor()?.unwrap_or(0), paging.rows_to_fetch()).await?;
        return Ok(paging.page(messages, |message| message.seq));
    };
    let newest =
        of(conversation).filter(entries::seq.lt(before)).order(entries::seq.desc()).limit(paging.limit().into());
    let mut items = load(conn, newest).await?;
    items.reverse();
    Ok(Page { items, next: None })
}

pub async fn after(
    conn: &mut AsyncPgConnection,
    conversation: ConversationId,
    seq: i64,
    limit: i64,
) -> Result<Vec<Message>, Problem> {
    load(conn, of(conversation).filter(entries::seq.gt(seq)).order(entries::seq).limit(limit)).await
}

/// The assistant's reply to the customer's message `asked`, with its drafts.
pub async fn answer_to(
    conn: &mut AsyncPgConnection,
    conversation: ConversationId,
    asked: i64,
) -> Result<Vec<Message>, Problem> {
    let later = entries::seq.gt(asked);
    let answers =
        entries::table.filter(entries::conversation_id.eq(conversation)).filter(later.and(entries::reply_to.ge(asked)));
    let reply_to: Option<i64> =
        answers.order(entries::seq).select(entries::reply_to).first(conn).await.optional()?.flatten();
    let reply =
        of(conversation).filter(later.and(entries::reply_to.eq(reply_to))).filter(entries::role.eq(Role::Assistant));
    load(conn, reply.order(entries::seq)).await
}

/// The message that an earlier request with this `client_id` stored.
pub async fn sent_before(
    conn: &mut AsyncPgConnection,
    conversation: ConversationId,
    role: Role,
    client_id: &str,
) -> Result<Option<Message>, Problem> {
    Ok(load(conn, of(conversation).filter(entries::role.eq(role)).filter(entries::client_id.eq(client_id)))
        .await?
        .pop())
}

/// A repeat must be the same message: taking another text for one would lose it.
pub fn check_repeat(earlier: Message, text: &str) -> Result<Message, Problem> {
    if earlier.text == text { Ok(earlier) } else { Err(client_id_reused()) }
}

pub fn client_id_reused() -> Problem {
    Problem::conflict("client_id_reused", "This `client_id` was used for something else. Send a new one.")
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = entries)]
struct Row {
    seq: i64,
    role: Role,
    text: String,
    client_id: Option<String>,
    reply_to: Option<i64>,
    created_at: DateTime<Utc>,
    detail: Option<Json<Detail>>,
    #[diesel(select_expression = cards::status.nullable())]
    draft_status: Option<DraftStatus>,
    #[diesel(select_expression = cards::outcome.nullable())]
    draft_outcome: Option<Json<Outcome>>,
}

#[diesel::dsl::auto_type(type_name = "WithCards")]
fn with_cards() -> _ {
    entries::table.left_join(
        cards::table.on(cards::conversation_id.eq(entries::conversation_id).and(cards::seq.eq(entries::seq))),
    )
}

type Entries<'a> = diesel::dsl::IntoBoxed<'a, WithCards, Pg>;

fn of<'a>(conversation: ConversationId) -> Entries<'a> {
    with_cards().into_boxed().filter(entries::conversation_id.eq(conversation))
}

async fn load(conn: &mut AsyncPgConnection, query: Entries<'_>) -> Result<Vec<Message>, Problem> {
    Ok(query.select(Row::as_select()).load(conn).await?.into_iter().map(Message::from).collect())
}

impl From<Row> for Message {
    fn from(row: Row) -> Self {
        let mut detail = row.detail.unwrap_or_default().0;
        if let Some((draft, status)) = detail.draft.as_mut().zip(row.draft_status) {
            let has_lapsed = status == DraftStatus::Pending && draft.expires_at <= Utc::now();
            draft.status = if has_lapsed { DraftStatus::Expired } else { status };
            draft.outcome = row.draft_outcome.map(|outcome| outcome.0);
        }
        let Row { seq, role, text, client_id, reply_to, created_at, .. } = row;
        Self { seq, role, text, client_id, reply_to, created_at, detail }
    }
}
