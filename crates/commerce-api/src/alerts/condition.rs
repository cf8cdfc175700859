//! Turns what a customer asks for into what is watched, refusing what holds already and what never can.

use contract::{
    AlertCondition, AlertKind, CustomerId, Language, Money, NewAlert, NextStep, OrderNumber, Overflow, RegionId, Sku,
};
use diesel::{OptionalExtension, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    catalog::products::{Catalog, VariantRecord},
    orders::{
        self,
        lines::{OrderLine, Share},
        store::OrderKey,
    },
    refusal::{Refusal, invalid_field},
    shop::ShopRecord,
};

/// Two requests that come to the same watch are one alert.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub sku: Sku,
    pub kind: AlertKind,
    pub region: Option<RegionId>,
    pub below: Option<Money>,
    pub percent: Option<u8>,
}

pub async fn resolve(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    NewAlert { sku, condition, .. }: &NewAlert,
    language: Option<Language>,
) -> Result<Watch, Problem> {
    let catalog = Catalog::with_skus(conn, vec![sku]).await?;
    let (_, variant) = catalog.on_sale(sku)?;
    let shop = ShopRecord::load(conn).await?;
    let (kind, below, percent) = match condition {
        AlertCondition::BackInStock { region } => {
            let region = sold_out_in(&shop, variant, region.as_deref(), language)?;
            return Ok(Watch { sku: sku.clone(), kind: AlertKind::BackInStock, region, below: None, percent: None });
        }
        AlertCondition::PriceBelow { price: Money(..=0) } => return Err(invalid_field("price", "must be at least 1")),
        AlertCondition::PriceBelow { price } => (AlertKind::PriceBelow, *price, None),
        AlertCondition::BelowPaid { percent: 100.., .. } => return Err(invalid_field("percent", "must be 0 to 99")),
        AlertCondition::BelowPaid { percent, order } => {
            let lines = bought(conn, customer, sku, order.as_ref()).await?;
            (AlertKind::BelowPaid, below_paid(&lines, *percent)?, Some(*percent))
        }
    };
    if variant.price < below {
        let currency = shop.selling_currency()?;
        let (price, limit) = (currency.format(variant.price), currency.format(below));
        let detail = format!("{sku} costs {price}, which is under {limit} already, so there is nothing to wait for.");
        let refusal = Problem::conflict("already_below", detail).with("sku", sku).with("price", variant.price);
        return Err(refusal.with("below", below).with("currency", currency).next(&[NextStep::PlaceOrder]));
    }
    Ok(Watch { sku: sku.clone(), kind, region: None, below: Some(below), percent })
}

/// The region to watch, or none for all of them.
fn sold_out_in(
    shop: &ShopRecord,
    variant: &VariantRecord,
    region: Option<&str>,
    language: Option<Language>,
) -> Result<Option<RegionId>, Problem> {
    let sku = &variant.sku;
    let named = region.filter(|name| !name.trim().is_empty());
    let watched = named.map(|name| shop.regions.resolve(name, language)).transpose()?.map(|region| &region.id);
    if !variant.tracked {
        let detail = format!("{sku} never runs out, so it can be ordered now.");
        return Err(Problem::conflict("untracked_variant", detail).with("sku", sku).next(&[NextStep::PlaceOrder]));
    }
    let stock: Vec<_> = (shop.regions.iter())
        .filter(|region| watched.is_none_or(|id| *id == region.id) && variant.available(&region.id) > 0)
        .map(|region| json!({"region": region.show(language), "available": variant.available(&region.id)}))
        .collect();
    if stock.is_empty() {
        return Ok(watched.cloned());
    }
    let detail = format!("{sku} is in stock, as `stock` shows. Order it now, or name a region where it is sold out.");
    let refusal = Problem::conflict("already_in_stock", detail).with("sku", sku).with("stock", stock);
    Err(refusal.next(&[NextStep::PlaceOrder, NextStep::ChooseRegion]))
}

/// The paid-for lines of `sku` in the given order, or in the latest that has any. Gifts and free replacements set no
/// price to fall from.
async fn bought(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    sku: &Sku,
    order: Option<&OrderNumber>,
) -> Result<Vec<OrderLine>, Problem> {
    let key = order.map(OrderKey::of);
    if let Some(key) = &key {
        orders::store::find(conn, customer, key).await?.ok_or_else(orders::not_found)?;
    }
    let lines = statement::<sql::Json>(
        "SELECT paid FROM orders, LATERAL (
             SELECT json_agg(line) AS paid FROM json_array_elements(lines) line
             WHERE line #>> '{item,sku}' = $2
               AND (line ->> 'unit_price')::numeric * (line #>> '{whole,quantity}')::numeric
                   > (line #>> '{whole,discount}')::numeric
         ) found
         WHERE customer = $1 AND ($3::text IS NULL OR key = $3) AND status <> 'cancelled' AND paid IS NOT NULL
         ORDER BY placed_at DESC, key DESC LIMIT 1",
    )
    .bind::<sql::Text, _>(customer)
    .bind::<sql::Text, _>(sku)
    .bind::<sql::Nullable<sql::Text>, _>(key.as_ref().map(OrderKey::as_str));
    lines.get_result(conn).await.optional()?.map(|Json(lines)| lines).ok_or_else(|| {
        let place = order.map_or_else(|| "any order".to_owned(), |number| format!("order {number}"));
        let detail = format!(
            "The customer has not paid for {sku} in {place}; cancelled orders and free goods do not count. Name \
             another order, or a price to fall below."
        );
        Problem::conflict("never_bought", detail).with("sku", sku).next(&[NextStep::ListOrders, NextStep::FixRequest])
    })
}

/// The lowest price that is not more than `percent` below what a unit of `lines` cost before tax.
fn below_paid(lines: &[OrderLine], percent: u8) -> Result<Money, Overflow> {
    let (mut paid, mut units) = (0, 0);
    for line in lines {
        paid += u128::from(line.value(Share { tax: Money::ZERO, ..line.whole })?.0.unsigned_abs());
        units += u128::from(line.whole.quantity);
    }
    // Rounding up, and only once, keeps `price < below` true of exactly the same whole prices.
    (paid * u128::from(100 - percent)).div_ceil(units * 100).try_into().map(Money).map_err(|_| Overflow)
}
