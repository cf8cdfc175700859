//! Which of a customer's conversations hears a piece of news.

use contract::{ConversationId, CustomerId, Language};
use diesel::{
    OptionalExtension,
    sql_types::{Nullable, Text, Uuid},
};
use diesel_async::RunQueryDsl;
use platform::{Problem, db::statement};

use super::{Subject, wording::Topic};
use crate::{
    app::App,
    conversations::{self, language},
};

/// The one in which the alert, the refund or the return was asked for, else one that acted on the order, else the newest.
const CHOOSE: &str = "
    SELECT id, language FROM conversations WHERE customer_id = $1
    ORDER BY
        id IS NOT DISTINCT FROM $2 DESC,
        (SELECT max(CASE WHEN strpos(outcome::text, $4) > 0 THEN 2 ELSE 1 END)
         FROM cards WHERE conversation_id = conversations.id AND outcome->>'order' = $3) DESC NULLS LAST,
        id DESC
    LIMIT 1";

/// A customer who has never chatted gets a conversation only for news that they asked for or that staff must act on.
pub async fn find(
    app: &App,
    customer: &CustomerId,
    topic: Topic,
    subject: &Subject,
) -> Result<Option<(ConversationId, Language)>, Problem> {
    let shopper = app.commerce.shopper(customer, Language::En);
    let asked_in = match subject.alert {
        Some(alert) => shopper.alert(alert).await?.conversation,
        None => None,
    };
    let request = subject.return_id.map(|id| id.to_string()).or(subject.refund.map(|id| id.to_string()));
    let choose = statement::<(Uuid, Text)>(CHOOSE)
        .bind::<Text, _>(customer)
        .bind::<Nullable<Uuid>, _>(asked_in)
        .bind::<Nullable<Text>, _>(subject.order.as_ref())
        .bind::<Nullable<Text>, _>(request);
    let found = choose.get_result(&mut *app.db.conn().await?).await.optional()?;
    if found.is_some() || !(topic.needs_staff() || topic == Topic::Alert) {
        return Ok(found);
    }
    let language = language::detect(&shopper.profile().await?.name).unwrap_or(Language::En);
    let created = conversations::create(&mut *app.db.conn().await?, customer, language).await?;
    Ok(Some((created.id, language)))
}
