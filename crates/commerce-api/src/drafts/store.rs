//! Reads and writes drafts. A draft's request and preview never change, and its status changes once.

use chrono::{DateTime, Utc};
use contract::{Change, CustomerId, Draft, DraftId, DraftRequest, DraftStatus, Language, Outcome, Preview};
use diesel::{OptionalExtension, QueryResult, Queryable, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};

use super::kind::Context;

#[derive(Queryable)]
pub struct DraftRecord {
    pub id: DraftId,
    pub status: DraftStatus,
    /// By the database's clock, which all replicas share.
    pub overdue: bool,
    pub expires_at: DateTime<Utc>,
    pub language: Option<Language>,
    pub request: Json<DraftRequest>,
    pub preview: Json<Preview>,
    changes: Json<Vec<Change>>,
    outcome: Option<Json<Outcome>>,
    pub refusal: Option<Json<Problem>>,
}

type Row = (
    sql::Uuid,
    sql::Text,
    sql::Bool,
    sql::Timestamptz,
    sql::Nullable<sql::Text>,
    sql::Json,
    sql::Json,
    sql::Json,
    sql::Nullable<sql::Json>,
    sql::Nullable<sql::Json>,
);

macro_rules! drafts {
    ($before:literal, $after:literal) => {
        statement::<Row>(concat!(
            $before,
            " id, status, expires_at <= now(), expires_at, language, request, preview, changes, outcome, refusal ",
            $after
        ))
    };
}

impl DraftRecord {
    pub fn show(self) -> Draft {
        Draft {
            id: self.id,
            kind: self.request.0.kind(),
            status: if self.status == DraftStatus::Pending && self.overdue {
                DraftStatus::Expired
            } else {
                self.status
            },
            expires_at: self.expires_at,
            preview: self.preview.0,
            changes: self.changes.0,
            outcome: self.outcome.map(|Json(outcome)| outcome),
        }
    }
}

pub async fn insert(
    conn: &mut AsyncPgConnection,
    context: &Context<'_>,
    request: &DraftRequest,
    preview: &Preview,
    changes: &[Change],
) -> QueryResult<DraftRecord> {
    drafts!(
        "INSERT INTO drafts (id, customer, language, request, preview, changes, created_by, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, now() + $8 * interval '1 minute') RETURNING",
        ""
    )
    .bind::<sql::Uuid, _>(DraftId::mint())
    .bind::<sql::Text, _>(&context.customer.id)
    .bind::<sql::Nullable<sql::Text>, _>(context.language)
    .bind::<sql::Json, _>(Json(request))
    .bind::<sql::Json, _>(Json(preview))
    .bind::<sql::Json, _>(Json(changes))
    .bind::<sql::Text, _>(context.actor.name)
    .bind::<sql::BigInt, _>(i64::from(context.shop.rules.draft_lifetime_minutes))
    .get_result(conn)
    .await
}

pub async fn find(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    id: DraftId,
) -> QueryResult<Option<DraftRecord>> {
    let draft = drafts!("SELECT", "FROM drafts WHERE id = $1 AND customer = $2");
    draft.bind::<sql::Uuid, _>(id).bind::<sql::Text, _>(customer).get_result(conn).await.optional()
}

pub async fn lock(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    id: DraftId,
) -> QueryResult<Option<DraftRecord>> {
    let draft = drafts!("SELECT", "FROM drafts WHERE id = $1 AND customer = $2 FOR NO KEY UPDATE");
    draft.bind::<sql::Uuid, _>(id).bind::<sql::Text, _>(customer).get_result(conn).await.optional()
}

pub enum Ending {
    Confirmed(Outcome),
    Outdated(Problem),
    Declined,
    Expired,
}

pub async fn end(conn: &mut AsyncPgConnection, id: DraftId, by: &str, ending: Ending) -> QueryResult<DraftRecord> {
    let (status, outcome, refusal) = match ending {
        Ending::Confirmed(outcome) => (DraftStatus::Confirmed, Some(Json(outcome)), None),
        Ending::Outdated(refusal) => (DraftStatus::Outdated, None, Some(Json(refusal))),
        Ending::Declined => (DraftStatus::Declined, None, None),
        Ending::Expired => (DraftStatus::Expired, None, None),
    };
    drafts!(
        "UPDATE drafts SET status = $2, outcome = $3, refusal = $4, decided_by = $5, decided_at = now()
         WHERE id = $1 AND status = 'pending' RETURNING",
        ""
    )
    .bind::<sql::Uuid, _>(id)
    .bind::<sql::Text, _>(status)
    .bind::<sql::Nullable<sql::Json>, _>(outcome)
    .bind::<sql::Nullable<sql::Json>, _>(refusal)
    .bind::<sql::Text, _>(by)
    .get_result(conn)
    .await
}
