//! Commits a reply with its cards and audit rows, if the turn still holds the fence, and then tells the listeners.

use chrono::{DateTime, Utc};
use diesel::{
    OptionalExtension,
    sql_types::{self, BigInt, Bool, Double, Text, Timestamptz},
};
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};

use super::{history::History, lease::Lease, reply::Reply};
use crate::{
    app::App,
    audit::{self, Record},
    cards,
    conversations::{
        self, Head,
        hub::{Signal, Topic},
        log::NewEntry,
        message::{Card, Detail, Message},
    },
    tools::{Proposal, Work},
};

pub enum Next {
    Nothing,
    /// The customer wrote again meanwhile, and the lease is still held.
    MoreToAnswer,
}

const COMMIT: &str = concat!(
    "WITH head AS (
        UPDATE conversations SET
            last_seq = last_seq + 1, answered_seq = $3, takeovers = 0, updated_at = now(),
            fence = CASE WHEN asked_seq > $3 THEN fence END,
            lease_until = CASE WHEN asked_seq > $3 THEN now() + make_interval(secs => $5) END
        WHERE id = $1 AND fence = $2 AND (asked_seq = $3 OR NOT $4)
        RETURNING last_seq, fence
    ), entry AS (
        INSERT INTO entries (conversation_id, seq, role, text, reply_to, detail, transcript, usage)
        SELECT $1, last_seq, 'assistant', $6, $3, $7, $8, $9 FROM head
    ), records AS (",
    audit::save_sql!("$10", "WHERE EXISTS (SELECT FROM head)"),
    ") SELECT last_seq, now(), fence IS NOT NULL FROM head"
);

/// None if nothing was committed: the fence has moved, or `yields_to_newer` and the customer has written again.
pub async fn commit(
    app: &std::sync::Arc<App>,
    lease: &Lease,
    history: &History,
    mut reply: Reply,
    work: &mut Work,
    yields_to_newer: bool,
) -> Result<Option<Next>, Problem> {
    let asked_seq = history.asked_seq;
    reply.entry.reply_to = Some(asked_seq);
    if work.drafts.is_empty() {
        // Beside a confirmation card, what was looked up on the way to it would only distract.
        reply.entry.detail.cards = std::mem::take(&mut work.cards);
        let detail = &mut reply.entry.detail;
        detail.offer_handoff |= work.handoff.is_none() && detail.cards.iter().any(Card::shows_an_overdue_parcel);
    }
    let records: Vec<&Record> = work.records.iter().chain(work.handoff.iter().map(|handoff| &handoff.record)).collect();
    let store = async |conn: &mut AsyncPgConnection| {
        let stored = statement::<(BigInt, Timestamptz, Bool)>(COMMIT)
            .bind::<sql_types::Uuid, _>(lease.conversation)
            .bind::<sql_types::Uuid, _>(lease.fence)
            .bind::<BigInt, _>(asked_seq)
            .bind::<Bool, _>(yields_to_newer)
            .bind::<Double, _>(app.lease_time().as_secs_f64())
            .bind::<Text, _>(&reply.entry.text)
            .bind::<sql_types::Json, _>(Json(&reply.entry.detail))
            .bind::<sql_types::Json, _>(Json(&reply.entry.transcript))
            .bind::<sql_types::Json, _>(Json(reply.cost))
            .bind::<sql_types::Json, _>(Json(&records))
            .get_result::<(i64, DateTime<Utc>, bool)>(conn)
            .await;
        let Some((seq, created_at, more_to_answer)) = stored.optional()? else { return Ok(None) };
        let mut messages = vec![reply.entry.stored(seq, created_at)];
        messages.extend(present_drafts(conn, lease, history, &work.drafts).await?);
        Ok::<_, Problem>(Some((messages, more_to_answer)))
    };
    let stored = {
        let conn = &mut *app.db.conn().await?;
        // One statement is atomic by itself, and spares two round trips.
        if work.drafts.is_empty() { store(conn).await? } else { conn.transaction(store).await? }
    };
    let Some((messages, more_to_answer)) = stored else { return Ok(None) };

    app.hub.stored(lease.conversation, &messages);
    if let Some(handoff) = std::mem::take(work).handoff {
        // Its intent is committed, so after a failure the sweep carries on.
        let _ = handoff.carry_out(app).await;
    }
    app.hub.send(Topic::Conversation(lease.conversation), Signal::Settled { answered_seq: asked_seq });
    Ok(Some(if more_to_answer { Next::MoreToAnswer } else { Next::Nothing }))
}

async fn present_drafts(
    conn: &mut AsyncPgConnection,
    lease: &Lease,
    history: &History,
    drafts: &[Proposal],
) -> Result<Vec<Message>, Problem> {
    let mut messages = Vec::new();
    if !drafts.is_empty() {
        // A card from a button pressed since the turn began is newer than these, and stays.
        let head = Head { last_seq: history.last_seq(), ..conversations::lock(conn, lease.conversation).await? };
        for Proposal { draft, .. } in drafts {
            let in_reply = |entry| NewEntry { reply_to: Some(history.asked_seq), ..entry };
            messages.push(cards::present(conn, &head, draft, Detail::model(), in_reply).await?);
        }
    }
    Ok(messages)
}
