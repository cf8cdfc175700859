//! The customer's answer to a card. The Commerce API decides between rival answers and repeats, so every step here is
//! safe to run twice.

use std::sync::Arc;

use contract::{ConversationId, CustomerId, DRAFT_CHANGED, DRAFT_EXPIRED, Draft, DraftId, DraftStatus, Language};
use diesel::prelude::*;
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{Problem, db::Json};
use serde::{Deserialize, Serialize};

use super::{outcome, summary};
use crate::{
    app::App,
    audit::{self, Actor, Intent, Record},
    conversations::{
        self,
        log::{self, NewEntry},
        message::{Detail, DraftUpdate, LocalIntent, Message, Role},
    },
    schema::cards,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Confirm,
    Decline,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    pub conversation: ConversationId,
    pub customer: CustomerId,
    pub draft: DraftId,
    pub decision: Decision,
}

pub async fn decide(app: Arc<App>, choice: Choice) -> Result<Draft, Problem> {
    let action = match choice.decision {
        Decision::Confirm => "confirm_draft",
        Decision::Decline => "decline_draft",
    };
    let arguments = audit::json(&serde_json::json!({"draft": choice.draft}));
    let mut record = Record::begin(Some(choice.conversation), Actor::Customer(&choice.customer), action, arguments);
    record.intend(Intent::Decide(choice.clone()));
    let admitted = app.db.conn().await?.transaction(async |conn| admit(conn, &choice, &record).await).await;
    match admitted {
        Ok(()) => carry_out(&app, &choice, record).await,
        Err(refusal) if refusal.is_refusal() => {
            // A stranger's attempt does not belong in the owner's trail.
            record.conversation_id.take_if(|_| refusal == conversations::not_found());
            Err(record.refuse(&app.db, refusal).await)
        }
        Err(failure) => Err(failure),
    }
}

/// Checks the card and stores the intent. A card that is being confirmed can no longer be replaced.
async fn admit(conn: &mut AsyncPgConnection, choice: &Choice, record: &Record) -> Result<(), Problem> {
    conversations::owned(conn, choice.conversation, &choice.customer).await?;
    let card = cards::table.find(choice.draft).filter(cards::conversation_id.eq(choice.conversation));
    let status = card.select(cards::status).for_no_key_update().first(conn).await.optional()?;
    match (status, choice.decision) {
        (None, _) => return Err(Problem::not_found("draft_not_found", "This conversation has no such card.")),
        (Some(DraftStatus::Replaced), _) => {
            return Err(Problem::conflict("draft_replaced", "A newer card has replaced this one. Use that."));
        }
        (Some(DraftStatus::Pending), Decision::Confirm) => {
            diesel::update(card).set(cards::status.eq(DraftStatus::Confirming)).execute(conn).await?;
        }
        _ => {}
    }
    record.save(conn).await
}

/// Also how the sweep finishes a choice whose process died.
pub async fn carry_out(app: &App, choice: &Choice, mut record: Record) -> Result<Draft, Problem> {
    let confirmer = app.commerce.confirmer(&choice.customer);
    let answer = match choice.decision {
        Decision::Confirm => confirmer.confirm(choice.draft).await,
        Decision::Decline => confirmer.decline(choice.draft).await,
    };
    if answer.as_ref().is_err_and(|problem| !problem.is_refusal()) {
        return answer;
    }
    record.finish(&answer);
    let settled = async |conn: &mut AsyncPgConnection| {
        let messages = settle(conn, choice, &answer).await?;
        record.save(conn).await.map(|()| messages)
    };
    let messages = (*app.db.conn().await?).transaction(settled).await?;
    if !messages.is_empty() {
        app.hub.stored(choice.conversation, &messages);
    }
    answer
}

/// Gives the card its final status and tells the conversation, unless an earlier answer has.
async fn settle(
    conn: &mut AsyncPgConnection,
    choice: &Choice,
    answer: &Result<Draft, Problem>,
) -> Result<Vec<Message>, Problem> {
    let (status, outcome) = match answer.as_ref().map_err(|refusal| refusal.code.as_str()) {
        Ok(draft) => (draft.status, draft.outcome.clone()),
        // A decline that lost to a confirmation, which settles the card itself.
        Err("draft_confirmed") => return Ok(Vec::new()),
        Err("draft_declined") => (DraftStatus::Declined, None),
        Err(DRAFT_EXPIRED) => (DraftStatus::Expired, None),
        Err(_) => (DraftStatus::Outdated, None),
    };
    let head = conversations::lock(conn, choice.conversation).await?;
    let open = cards::status.eq(DraftStatus::Pending).or(cards::status.eq(DraftStatus::Confirming));
    let close = diesel::update(cards::table.find(choice.draft).filter(open));
    if close.set((cards::status.eq(status), cards::outcome.eq(outcome.as_ref().map(Json)))).execute(conn).await? == 0 {
        return Ok(Vec::new());
    }

    let refusal = answer.as_ref().err();
    let words = |language| match answer {
        Ok(draft) if status == DraftStatus::Confirmed => outcome::confirmed(draft, language),
        _ => outcome::not_done(status, refusal, language),
    };
    let why = refusal.map_or("", |refusal| &refusal.detail);
    let event = format!("Card {} is now {status}. The customer was told: {} {why}", choice.draft, words(Language::En));
    let detail = Detail { draft_updates: vec![DraftUpdate { id: choice.draft, status, outcome }], ..Detail::default() };
    let notice = NewEntry::new(Role::Notice, words(head.language), detail).telling_the_model(event.trim_end());
    let mut messages = vec![log::append(conn, head.id, notice).await?];

    if let Some(successor) =
        refusal.filter(|refusal| refusal.code == DRAFT_CHANGED).and_then(|it| it.facts.get("draft"))
    {
        let successor = Draft::deserialize(successor).map_err(Problem::internal)?;
        let event =
            format!("New card {} awaits the customer:\n{}", successor.id, summary::of(&successor, Language::En));
        let detail = Detail::local(LocalIntent::Draft);
        messages.push(super::present(conn, &head, &successor, detail, |entry| entry.telling_the_model(&event)).await?);
    }
    Ok(messages)
}
