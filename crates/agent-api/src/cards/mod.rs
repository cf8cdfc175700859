//! Confirmation cards. A draft can be confirmed only through a card that is committed to the customer's conversation
//! and still pending, so the drafts of an abandoned attempt are never live.

pub mod decide;
mod outcome;
pub mod routes;
pub mod summary;

use contract::{Draft, DraftStatus, Preview};
use diesel::prelude::*;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::Problem;

use crate::{
    conversations::{
        Head,
        log::{self, NewEntry},
        message::{Detail, DraftUpdate, Message, Role},
    },
    schema::cards,
};

/// What a card acts on. Purchases have no order yet and so share a target: a customer has one in view at a time.
pub fn target(Preview { order, refund, return_id, .. }: &Preview) -> String {
    let request = refund.map(|id| id.to_string()).or(return_id.map(|id| id.to_string()));
    request.or(order.as_ref().map(ToString::to_string)).unwrap_or_default()
}

/// Appends `draft` as a message of its own, which replaces the pending cards of its kind and target up to
/// `head.last_seq`. `head` must be locked. `complete` adds what the caller knows of the message.
pub async fn present(
    conn: &mut AsyncPgConnection,
    head: &Head,
    draft: &Draft,
    detail: Detail,
    complete: impl FnOnce(NewEntry) -> NewEntry,
) -> Result<Message, Problem> {
    let target = target(&draft.preview);
    let alike = (cards::conversation_id.eq(head.id), cards::kind.eq(draft.kind), cards::target.eq(&target));
    let earlier = cards::table
        .filter(alike.0.and(alike.1).and(alike.2))
        .filter(cards::status.eq(DraftStatus::Pending).and(cards::seq.le(head.last_seq)));
    let replace = diesel::update(earlier).set(cards::status.eq(DraftStatus::Replaced)).returning(cards::draft_id);
    let replaced = replace.load(conn).await?.into_iter();

    let draft_updates = replaced.map(|id| DraftUpdate { id, status: DraftStatus::Replaced, outcome: None }).collect();
    let detail = Detail { draft: Some(Box::new(draft.clone())), draft_updates, ..detail };
    let entry = complete(NewEntry::new(Role::Assistant, summary::of(draft, head.language), detail));
    let message = log::append(conn, head.id, entry).await?;

    let card =
        (alike, cards::draft_id.eq(draft.id), cards::seq.eq(message.seq), cards::status.eq(DraftStatus::Pending));
    diesel::insert_into(cards::table).values(card).execute(conn).await?;
    Ok(message)
}
