//! Ends reservations. Units that have shipped leave what is on hand too, so what can be sold stays the same.

use contract::{OrderStatus, RegionId, Sku, Units};
use diesel::{QueryResult, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::db::{Json, statement};
use serde::Serialize;

use crate::orders::store::OrderRecord;

#[derive(Debug, Serialize)]
pub struct Settlement {
    pub sku: Sku,
    pub region: RegionId,
    reserved: u32,
    gone: u32,
}

impl Settlement {
    /// For units that were just taken off the order's reservations. They have shipped, unless it is cancelled.
    pub fn of(order: &OrderRecord, reserved: Vec<Units>) -> Vec<Self> {
        let settlement = |Units { sku, quantity }| Self {
            sku,
            region: order.region.clone(),
            reserved: quantity,
            gone: if order.status == OrderStatus::Cancelled { 0 } else { quantity },
        };
        reserved.into_iter().map(settlement).collect()
    }
}

pub async fn apply(conn: &mut AsyncPgConnection, settlements: &[Settlement]) -> QueryResult<()> {
    apply_before(conn, settlements, []).await
}

/// Also locks the rows that the transaction will write `later`, so that all of them lock in key order.
pub async fn apply_before<'a>(
    conn: &mut AsyncPgConnection,
    settlements: &'a [Settlement],
    later: impl IntoIterator<Item = (&'a Sku, &'a RegionId)>,
) -> QueryResult<()> {
    if settlements.is_empty() {
        return Ok(());
    }
    let (skus, regions): (Vec<_>, Vec<_>) = settlements.iter().map(|one| (&one.sku, &one.region)).chain(later).unzip();
    let lock = statement::<()>(
        "SELECT FROM stock JOIN unnest($1, $2) AS wanted (sku, region) USING (sku, region)
         ORDER BY stock.sku, stock.region FOR NO KEY UPDATE OF stock",
    );
    lock.bind::<sql::Array<sql::Text>, _>(skus).bind::<sql::Array<sql::Text>, _>(regions).execute(conn).await?;
    // A recount can have found fewer than were reserved.
    let settle = statement::<()>(
        "UPDATE stock SET reserved = stock.reserved - settled.reserved, on_hand = greatest(on_hand - gone, 0)
         FROM (
             SELECT sku, region, sum(reserved) AS reserved, sum(gone) AS gone
             FROM json_to_recordset($1) AS (sku text, region text, reserved integer, gone integer) GROUP BY sku, region
         ) settled
         WHERE stock.sku = settled.sku AND stock.region = settled.region",
    );
    settle.bind::<sql::Json, _>(Json(settlements)).execute(conn).await.map(drop)
}
