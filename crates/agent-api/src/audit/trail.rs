//! The audit trail as staff read it.

use chrono::{DateTime, Utc};
use contract::ConversationId;
use diesel::prelude::*;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    page::{Page, Paging},
};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{ActorKind, AuditStatus};
use crate::schema::audit;

#[derive(Serialize, ToSchema, Queryable, Selectable)]
#[diesel(table_name = audit)]
pub struct AuditEntry {
    id: Uuid,
    at: DateTime<Utc>,
    actor: ActorKind,
    /// The member of staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    actor_name: Option<String>,
    /// A tool's name, or what a person did.
    action: String,
    #[serde(serialize_with = "as_json")]
    #[schema(value_type = Value)]
    arguments: String,
    #[serde(serialize_with = "as_json_or_null")]
    #[schema(value_type = Value)]
    result: Option<String>,
    status: AuditStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration_ms: Option<f64>,
}

fn as_json<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::from_str::<&RawValue>(text).map_err(serde::ser::Error::custom)?.serialize(serializer)
}

fn as_json_or_null<S: Serializer>(text: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    as_json(text.as_deref().unwrap_or("null"), serializer)
}

/// Newest first.
pub async fn of_conversation(
    conn: &mut AsyncPgConnection,
    conversation: ConversationId,
    paging: &Paging,
) -> Result<Page<AuditEntry>, Problem> {
    let entries = audit::table
        .filter(audit::conversation_id.eq(conversation))
        .filter(audit::id.lt(paging.cursor()?.unwrap_or(Uuid::max())))
        .order(audit::id.desc())
        .limit(paging.rows_to_fetch())
        .select(AuditEntry::as_select());
    Ok(paging.page(entries.load(conn).await?, |entry| entry.id))
}
