//! Follows the Commerce API's feed, and tells customers what has become of their orders, refunds, returns and alerts.
//!
//! Every replica follows it. An event's notice commits together with the shared cursor's move past that event, so each
//! is told once, in order, whoever gets there first.

mod audience;
mod wording;

use std::{sync::Arc, time::Duration};

use contract::{
    AlertId, Currency, CustomerId, DraftId, DraftStatus, Event, Language, Money, OrderNumber, PaymentId, RefundId,
    ReturnId, ReturnStatus, TicketId,
};
use diesel::prelude::*;
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::Problem;
use serde::Deserialize;

use self::wording::Topic;
use crate::{
    app::App,
    audit::{self, Actor, Record},
    conversations::{
        log::{self, NewEntry},
        message::{Card, Detail, Role},
    },
    handoff::{self, Handoff},
    schema::{cards, feed_cursor},
};

const RETRY_GAP: Duration = Duration::from_secs(1);
const SETTLING_GAP: Duration = Duration::from_millis(50);

/// The members of an event's `data` that say what it is about.
#[derive(Default, Deserialize)]
struct Subject {
    order: Option<OrderNumber>,
    refund: Option<RefundId>,
    #[serde(rename = "return")]
    return_id: Option<ReturnId>,
    payment: Option<PaymentId>,
    alert: Option<AlertId>,
    ticket: Option<TicketId>,
    draft: Option<DraftId>,
    amount: Option<Money>,
    currency: Option<Currency>,
    /// Staff wrote a note with this change.
    #[serde(default)]
    noted: bool,
}

pub async fn follow(app: Arc<App>) {
    loop {
        // A failure has been logged, and the cursor has not passed the event.
        if read_page(&app).await.is_err() {
            tokio::time::sleep(RETRY_GAP).await;
        }
    }
}

async fn read_page(app: &Arc<App>) -> Result<(), Problem> {
    let position = feed_cursor::table.select(feed_cursor::position).first(&mut *app.db.conn().await?).await?;
    let events = app.commerce.events_after(position).await?;
    for event in &events {
        match handle(app, event).await {
            // What it is about has gone, which must not hold up everyone else's news.
            Err(refusal) if refusal.is_refusal() => {
                tracing::warn!(event = %event.id, "passing over an event: {}", refusal.code)
            }
            handled => handled?,
        }
    }
    if let Some(last) = events.last() {
        advance(&mut *app.db.conn().await?, last.position).await?;
    }
    Ok(())
}

/// False if another replica has passed `position` already.
async fn advance(conn: &mut AsyncPgConnection, position: i64) -> Result<bool, Problem> {
    let behind = feed_cursor::table.filter(feed_cursor::position.lt(position));
    Ok(diesel::update(behind).set(feed_cursor::position.eq(position)).execute(conn).await? > 0)
}

async fn handle(app: &Arc<App>, event: &Event) -> Result<(), Problem> {
    let subject = Subject::deserialize(&event.data).unwrap_or_default();
    if let Some(ticket) = subject.ticket {
        // Whoever changed it has most likely done this already, but a call can land after its caller gave up.
        return handoff::follow(app, &app.commerce.tickets().get(ticket).await?).await;
    }
    let Some((topic, customer)) = Topic::of(&event.kind).zip(event.customer.as_ref()) else { return Ok(()) };
    if has_a_card(app, subject.draft).await? && !topic.adds_to_a_confirmation() {
        return Ok(());
    }
    tell(app, event.position, customer, topic, &subject).await
}

/// Waits while the card is being confirmed, so that no news comes before the confirmation's own notice.
async fn has_a_card(app: &App, draft: Option<DraftId>) -> Result<bool, Problem> {
    let Some(draft) = draft else { return Ok(false) };
    loop {
        let status =
            cards::table.find(draft).select(cards::status).first(&mut *app.db.conn().await?).await.optional()?;
        match status {
            Some(DraftStatus::Confirming) => tokio::time::sleep(SETTLING_GAP).await,
            status => return Ok(status == Some(DraftStatus::Confirmed)),
        }
    }
}

async fn tell(
    app: &Arc<App>,
    position: i64,
    customer: &CustomerId,
    topic: Topic,
    subject: &Subject,
) -> Result<(), Problem> {
    let Some((conversation, language)) = audience::find(app, customer, topic, subject).await? else { return Ok(()) };
    let shopper = app.commerce.shopper(customer, language);
    let (words, card) = match (subject.alert, &subject.order) {
        (Some(alert), _) => {
            let alert = shopper.alert(alert).await?;
            let card = match shopper.inventory(&alert.sku, None).await {
                Err(withdrawn) if withdrawn.is_refusal() => None,
                stock => Some(Card::product(stock?.product, &app.shop.get(language).await.regions)),
            };
            ([language, Language::En].map(|language| Some(wording::alert(&alert, language))), card)
        }
        (None, Some(number)) => {
            let order = shopper.order(number).await?;
            let completed = subject.return_id.filter(|_| topic == Topic::Return(ReturnStatus::Completed));
            let made = order.returns.iter().find(|it| Some(it.id) == completed).and_then(|it| it.new_order.as_ref());
            let new_order = match made {
                Some(number) => Some(shopper.order(number).await?),
                None => None,
            };
            let words = |language| wording::order(topic, subject, &order, new_order.as_ref(), language);
            ([language, Language::En].map(words), Some(new_order.unwrap_or(order).into()))
        }
        (None, None) => return Ok(()),
    };
    let [Some(text), Some(in_english)] = words else { return Ok(()) };

    let notice = NewEntry::new(Role::Notice, text.clone(), Detail { cards: Vec::from_iter(card), ..Detail::default() });
    let notice = notice.telling_the_model(&format!("The customer was told: {in_english}"));
    let handoff = topic.needs_staff().then(|| {
        let record = Record::begin(Some(conversation), Actor::Local, "request_handoff", audit::json(&subject.order));
        Handoff::new(conversation, customer, &text, record)
    });
    let store = async |conn: &mut AsyncPgConnection| {
        if !advance(conn, position).await? {
            return Ok::<_, Problem>(None);
        }
        if let Some(handoff) = &handoff {
            handoff.record.save(conn).await?;
        }
        log::append(conn, conversation, notice).await.map(Some)
    };
    let Some(message) = (*app.db.conn().await?).transaction(store).await? else { return Ok(()) };
    app.hub.stored(conversation, [&message]);
    if let Some(handoff) = handoff {
        // Its intent is committed, so after a failure the sweep carries on.
        let _ = handoff.carry_out(app).await;
    }
    Ok(())
}
