//! Stock is what is on hand less what orders have reserved. It is checked and reserved under its rows' locks.

use std::collections::BTreeMap;

use contract::{Language, NextStep, RegionId, Sku, Units};
use diesel::{QueryResult, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{Problem, db::statement};
use serde_json::json;

use super::products::{ProductRecord, VariantRecord};
use crate::{
    orders::lines::OrderLine,
    refusal::Refusal,
    shop::{ShopRecord, regions::RegionRecord},
    translations::Wording,
};

pub async fn lock(conn: &mut AsyncPgConnection, region: &RegionId, skus: Vec<&Sku>) -> QueryResult<()> {
    let lock = statement::<()>(
        "SELECT FROM stock WHERE region = $1 AND sku = ANY((SELECT $2)::text[]) ORDER BY sku FOR NO KEY UPDATE",
    );
    lock.bind::<sql::Text, _>(region).bind::<sql::Array<sql::Text>, _>(skus).execute(conn).await.map(drop)
}

pub fn check(
    shop: &ShopRecord,
    (product, variant): (&ProductRecord, &VariantRecord),
    region: &RegionRecord,
    quantity: u32,
    language: Option<Language>,
) -> Result<(), Problem> {
    let available = variant.available(&region.id);
    if !variant.tracked || available >= quantity {
        return Ok(());
    }
    let (name, here) = (Wording::of(&product.translations, language).name(&product.name), region.show(language));
    let others = shop.regions.iter().filter(|other| other.id != region.id && variant.available(&other.id) > 0);
    let elsewhere: Vec<_> = others
        .map(|other| json!({"region": other.show(language), "available": variant.available(&other.id)}))
        .collect();
    let options = [
        (available > 0, NextStep::LowerQuantity, "order fewer"),
        (!elsewhere.is_empty(), NextStep::ChooseRegion, "order from a region in `elsewhere`"),
        (true, NextStep::SearchProducts, "choose something else"),
    ];
    let (steps, advice): (Vec<_>, Vec<_>) =
        options.into_iter().filter_map(|(possible, step, advice)| possible.then_some((step, advice))).unzip();
    let detail = format!(
        "{} has {available} of {name} ({}), not {quantity}. The customer can {}.",
        here.name,
        variant.sku,
        advice.join(", or ")
    );
    let refusal = Problem::conflict("out_of_stock", detail).with("sku", &variant.sku).with("name", name);
    Err(refusal.with("region", here).with("available", available).with("elsewhere", elsewhere).next(&steps))
}

/// Adds `reserving`'s reserved units to the region's and takes `releasing` from them. A transaction does so once, or
/// locks all the rows first, so that they always lock in key order.
pub async fn move_reserved(
    conn: &mut AsyncPgConnection,
    region: &RegionId,
    reserving: &[OrderLine],
    releasing: &[Units],
) -> Result<(), Problem> {
    let more = reserving.iter().map(|line| (&line.item.sku, i64::from(line.reserved)));
    let fewer = releasing.iter().map(|units| (&units.sku, -i64::from(units.quantity)));
    let mut changes = BTreeMap::<&Sku, i64>::new();
    more.chain(fewer).for_each(|(sku, change)| *changes.entry(sku).or_default() += change);
    let (skus, changes): (Vec<_>, Vec<_>) = changes.into_iter().filter(|(_, change)| *change != 0).unzip();
    if skus.is_empty() {
        return Ok(());
    }
    let moved = statement::<()>(
        "WITH locked AS (
             SELECT sku FROM stock WHERE region = $1 AND sku = ANY((SELECT $2)::text[]) ORDER BY sku FOR NO KEY UPDATE
         )
         UPDATE stock SET reserved = reserved + $3[array_position($2, sku)]
         WHERE region = $1 AND sku = ANY(ARRAY(SELECT sku FROM locked)) AND available >= $3[array_position($2, sku)]",
    )
    .bind::<sql::Text, _>(region)
    .bind::<sql::Array<sql::Text>, _>(&skus)
    .bind::<sql::Array<sql::BigInt>, _>(changes)
    .execute(conn)
    .await?;
    // A row that an import added after the locks were taken is the one that another order can have reached first.
    if moved == skus.len() { Ok(()) } else { Err(Problem::internal("stock changed while it was being reserved")) }
}
