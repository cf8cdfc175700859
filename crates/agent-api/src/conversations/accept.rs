//! Takes a customer's message. The statement that stores it also takes the turn's lease, so there is no moment at
//! which a message is stored and nobody owes it an answer.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use contract::{ConversationId, CustomerId};
use diesel::{
    result::{DatabaseErrorKind, Error},
    sql_types::{self, BigInt, Double, Nullable, Text, Timestamptz},
};
use diesel_async::RunQueryDsl;
use platform::{Problem, db::statement};
use uuid::Uuid;

use super::{
    language,
    log::{self, NewEntry},
    message::{Detail, Message, Role},
};
use crate::{
    app::App,
    turn::{self, lease::Lease},
};

pub struct Accepted {
    pub message: Message,
    /// False for a repeat, and while staff hold the conversation.
    pub reply_is_coming: bool,
}

const ACCEPT: &str = "
    WITH head AS (
        UPDATE conversations SET
            last_seq = last_seq + 1, asked_seq = last_seq + 1, language = coalesce($5, language), updated_at = now(),
            fence = CASE WHEN assignee IS NULL THEN coalesce(fence, $6) END,
            lease_until = CASE WHEN assignee IS NULL THEN coalesce(lease_until, now() + make_interval(secs => $7)) END
        WHERE id = $1 AND customer_id = $2
        RETURNING last_seq, fence
    ), entry AS (
        INSERT INTO entries (conversation_id, seq, role, text, client_id) SELECT $1, last_seq, 'customer', $3, $4 FROM head
    )
    SELECT last_seq, fence, now() FROM head";

pub async fn accept(
    app: Arc<App>,
    conversation: ConversationId,
    customer: CustomerId,
    text: String,
    client_id: String,
) -> Result<Accepted, Problem> {
    let lease = Lease::new(conversation, customer);
    let conn = &mut *app.db.conn().await?;
    let stored = statement::<(BigInt, Nullable<sql_types::Uuid>, Timestamptz)>(ACCEPT)
        .bind::<sql_types::Uuid, _>(conversation)
        .bind::<Text, _>(&lease.customer)
        .bind::<Text, _>(&text)
        .bind::<Text, _>(&client_id)
        .bind::<Nullable<Text>, _>(language::detect(&text))
        .bind::<sql_types::Uuid, _>(lease.fence)
        .bind::<Double, _>(app.lease_time().as_secs_f64())
        .get_result::<(i64, Option<Uuid>, DateTime<Utc>)>(conn)
        .await;
    let (seq, fence, created_at) = match stored {
        Err(Error::NotFound) => return Err(super::not_found()),
        Err(Error::DatabaseError(DatabaseErrorKind::UniqueViolation, _)) => {
            let earlier = log::sent_before(conn, conversation, Role::Customer, &client_id).await?;
            let message = log::check_repeat(earlier.ok_or_else(log::client_id_reused)?, &text)?;
            return Ok(Accepted { message, reply_is_coming: false });
        }
        stored => stored?,
    };

    let entry = NewEntry { client_id: Some(client_id), ..NewEntry::new(Role::Customer, text, Detail::default()) };
    let message = entry.stored(seq, created_at);
    app.hub.stored(conversation, [&message]);
    if fence == Some(lease.fence) {
        turn::start(&app, lease);
    }
    Ok(Accepted { message, reply_is_coming: fence.is_some() })
}
