//! Reads and writes alerts. Only a waiting alert ever changes.

use chrono::{DateTime, Utc};
use contract::{Alert, AlertId, AlertStatus, ConversationId, CustomerId, Language, Money, Options};
use diesel::{OptionalExtension, QueryResult, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};
use serde::Deserialize;

use super::condition::Watch;
use crate::{
    shop::ShopRecord,
    translations::{Translations, Wording},
};

#[derive(Deserialize)]
pub struct AlertRecord {
    pub id: AlertId,
    #[serde(flatten)]
    pub watch: Watch,
    conversation: Option<ConversationId>,
    status: AlertStatus,
    fired_price: Option<Money>,
    created_at: DateTime<Utc>,
    name: String,
    options: Options,
    translations: Translations,
}

impl AlertRecord {
    pub fn show(self, shop: &ShopRecord, language: Option<Language>) -> Result<Alert, Problem> {
        let Watch { sku, kind, region, below, percent } = self.watch;
        let wording = Wording::of(&self.translations, language);
        Ok(Alert {
            id: self.id,
            sku,
            name: wording.name(&self.name),
            options: wording.options(&self.options),
            conversation: self.conversation,
            kind,
            region: region.and_then(|id| shop.regions.find(id.as_ref())).map(|region| region.show(language)),
            below,
            percent,
            currency: shop.selling_currency()?,
            status: self.status,
            fired_price: self.fired_price,
            created_at: self.created_at,
        })
    }
}

macro_rules! select_alerts {
    ($rest:literal) => {
        statement::<sql::Json>(concat!(
            "SELECT to_json(found) FROM (
                 SELECT alerts.*, name, options, translations
                 FROM alerts JOIN variants USING (sku) JOIN products ON products.id = product ",
            $rest,
            ") found"
        ))
    };
}

pub async fn find(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    id: AlertId,
) -> QueryResult<Option<AlertRecord>> {
    let alert = select_alerts!("WHERE customer = $1 AND alerts.id = $2");
    let found = alert.bind::<sql::Text, _>(customer).bind::<sql::Uuid, _>(id).get_result(conn).await.optional()?;
    Ok(found.map(|Json(alert)| alert))
}

/// Newest first.
pub async fn waiting(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    after: Option<AlertId>,
    rows: i64,
) -> QueryResult<Vec<AlertRecord>> {
    let alerts: Vec<Json<AlertRecord>> = select_alerts!(
        "WHERE customer = $1 AND status = 'waiting' AND ($2::uuid IS NULL OR alerts.id < $2)
         ORDER BY alerts.id DESC LIMIT $3"
    )
    .bind::<sql::Text, _>(customer)
    .bind::<sql::Nullable<sql::Uuid>, _>(after)
    .bind::<sql::BigInt, _>(rows)
    .load(conn)
    .await?;
    Ok(alerts.into_iter().map(|Json(alert)| alert).collect())
}

pub async fn insert(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    conversation: Option<ConversationId>,
    watch: &Watch,
) -> QueryResult<AlertId> {
    statement::<sql::Uuid>(
        "INSERT INTO alerts (id, customer, conversation, sku, kind, region, below, percent)
         SELECT $1, $2, $3, sku, kind, region, below, percent FROM json_populate_record(NULL::alerts, $4) RETURNING id",
    )
    .bind::<sql::Uuid, _>(AlertId::mint())
    .bind::<sql::Text, _>(customer)
    .bind::<sql::Nullable<sql::Uuid>, _>(conversation)
    .bind::<sql::Json, _>(Json(watch))
    .get_result(conn)
    .await
}

/// The customer expects to be told where they last asked.
pub async fn move_to(conn: &mut AsyncPgConnection, id: AlertId, conversation: ConversationId) -> QueryResult<()> {
    let update = statement::<()>("UPDATE alerts SET conversation = $2 WHERE id = $1 AND status = 'waiting'");
    update.bind::<sql::Uuid, _>(id).bind::<sql::Uuid, _>(conversation).execute(conn).await.map(drop)
}

pub async fn remove(conn: &mut AsyncPgConnection, customer: &CustomerId, id: AlertId) -> QueryResult<()> {
    let update =
        statement::<()>("UPDATE alerts SET status = 'removed' WHERE customer = $1 AND id = $2 AND status = 'waiting'");
    update.bind::<sql::Text, _>(customer).bind::<sql::Uuid, _>(id).execute(conn).await.map(drop)
}
