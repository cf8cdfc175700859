//! Imports orders as history: they move no stock and no gift-card balance.
//!
//! A file may move an order's goods along, though not back from where they got here, and that alone settles any stock
//! which a change made here has reserved.
//! It may replace the order's terms only until a draft has acted on
//! them, since the ledger would then lose what happened here.

use std::collections::HashMap;

use anyhow::Context;
use chrono::{DateTime, Utc};
use contract::{
    Address, Currency, CustomerId, Money, OrderNumber, OrderStatus, PaymentStatus, RegionId, Shipment, Sku,
};
use diesel::{Queryable, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::db::statement;
use serde::Serialize;

use super::{
    BATCH, ImportReport, Place, Tally, by_key, file,
    order_file::Order,
    order_terms::{self, References},
    shop::unknown_region,
    write,
};
use crate::{
    orders::{
        ledger::{Ledger, PaymentRecord},
        lines::OrderLine,
        store::{self, OrderKey},
    },
    shipping::{self, reported, settle::Settlement},
    shop::ShopRecord,
};

type Listed<'a> = (OrderKey, Place<'a>, &'a Order);

#[derive(Queryable)]
struct Stored {
    key: String,
    /// None for an order that was placed here.
    terms: Option<String>,
    progress: Option<String>,
}

#[derive(Debug, Serialize)]
struct Progress<'a> {
    key: &'a OrderKey,
    number: &'a OrderNumber,
    status: OrderStatus,
    external: bool,
    placed_at: DateTime<Utc>,
    delivered_at: Option<DateTime<Utc>>,
    shipments: Vec<Shipment>,
    imported_progress: String,
    refunded_at: Vec<DateTime<Utc>>,
}

#[derive(Debug, Serialize)]
struct Whole<'a> {
    #[serde(flatten)]
    progress: Progress<'a>,
    customer: &'a CustomerId,
    region: &'a RegionId,
    address: Address,
    lines: Vec<OrderLine>,
    currency: Currency,
    shipping: Money,
    policy_version: i32,
    imported_terms: String,
    changed_here: bool,
}

/// Writes all but the stock, and returns the reservations that the file ends.
pub async fn load(
    conn: &mut AsyncPgConnection,
    shop: &ShopRecord,
    listed: &[Order],
    report: &mut ImportReport,
) -> anyhow::Result<Vec<Settlement>> {
    let orders =
        by_key(("order", "number"), listed, |order| order.number.as_ref(), |order| OrderKey::of(&order.number))?;
    let mut settlements = Vec::new();
    for batch in orders.chunks(BATCH) {
        settlements.extend(load_batch(conn, shop, batch, &mut report.orders).await?);
    }
    let zoneless = listed.iter().flat_map(Order::times).filter(|time| time.zoneless).count();
    if zoneless > 0 {
        report.notes.push(format!("{zoneless} times name no zone and were read as UTC. For another, add it: +08:00."));
    }
    Ok(settlements)
}

async fn load_batch(
    conn: &mut AsyncPgConnection,
    shop: &ShopRecord,
    batch: &[Listed<'_>],
    tally: &mut Tally,
) -> anyhow::Result<Vec<Settlement>> {
    let stored: Vec<Stored> = statement::<(sql::Text, sql::Nullable<sql::Text>, sql::Nullable<sql::Text>)>(
        "SELECT key, imported_terms, imported_progress FROM orders WHERE key = ANY($1)",
    )
    .bind::<sql::Array<sql::Text>, _>(batch.iter().map(|(key, ..)| key.as_str()).collect::<Vec<_>>())
    .load(conn)
    .await?;
    let stored: HashMap<_, _> = stored.iter().map(|stored| (stored.key.as_str(), stored)).collect();

    let (mut moved, mut written, mut replaced) = (Vec::new(), Vec::new(), Vec::new());
    for listed @ (key, place, order) in batch {
        let (terms, progress_digest) = (order.terms_digest()?, order.progress_digest()?);
        let stored = stored.get(key.as_str()).map(|stored| (stored.terms.as_ref(), stored.progress.as_ref()));
        if !tally.count(stored, (Some(&terms), Some(&progress_digest))) {
            continue;
        }
        let progress = progress(listed, progress_digest)?;
        match stored {
            Some((None, _)) => return Err(place.error("number", "an order placed here has it; leave this one out")),
            Some((Some(stored), _)) if *stored == terms => moved.push((listed, progress)),
            _ => {
                check_parcels(*place, &progress.shipments, order.lines.iter().map(|line| &line.sku))?;
                replaced.extend(stored.map(|_| (key.as_str(), *place)));
                written.push((listed, progress, terms));
            }
        }
    }
    clear_ledgers(conn, &replaced).await?;
    let settlements = keep_changes_made_here(conn, &mut moved).await?;
    let moved: Vec<_> = moved.into_iter().map(|(_, progress)| progress).collect();
    let update = "
        UPDATE orders SET
            number = new.number, status = new.status, external = new.external, placed_at = new.placed_at,
            delivered_at = new.delivered_at, shipments = new.shipments, imported_progress = new.imported_progress
        FROM json_populate_recordset(NULL::orders, $1) new WHERE orders.key = new.key";
    write(conn, update, &moved).await?;
    // Imported refunds come first in a ledger, in the file's order.
    let redate_refunds = "
        UPDATE refunds SET created_at = at
        FROM json_to_recordset($1) AS new (key text, refunded_at timestamptz[]),
             unnest(refunded_at, ARRAY(SELECT id FROM refunds WHERE order_key = key ORDER BY id)) AS dated (at, refund)
        WHERE id = refund AND at IS NOT NULL";
    write(conn, redate_refunds, &moved).await?;
    if !written.is_empty() {
        save(conn, shop, written).await?;
    }
    Ok(settlements)
}

/// Locks the orders, which are in key order, and adds to the file's progress what has happened to them here.
async fn keep_changes_made_here(
    conn: &mut AsyncPgConnection,
    moved: &mut [(&Listed<'_>, Progress<'_>)],
) -> anyhow::Result<Vec<Settlement>> {
    let mut settlements = Vec::new();
    if moved.is_empty() {
        return Ok(settlements);
    }
    let keys: Vec<_> = moved.iter().map(|(_, progress)| progress.key.as_str()).collect();
    let lock = statement::<(sql::Text, sql::Bool)>(
        "SELECT customer, changed_here FROM orders WHERE key = ANY($1) ORDER BY key FOR NO KEY UPDATE",
    );
    let locked: Vec<(CustomerId, bool)> = lock.bind::<sql::Array<sql::Text>, _>(keys).load(conn).await?;
    for (((_, place, listed), file), (customer, changed_here)) in moved.iter_mut().zip(locked) {
        if !changed_here {
            check_parcels(*place, &file.shipments, listed.lines.iter().map(|line| &line.sku))?;
            continue;
        }
        let mut order = store::find(conn, &customer, file.key).await?.context("a locked order has gone")?;
        // Its variants may no longer be those that the file lists.
        check_parcels(*place, &file.shipments, order.lines.0.iter().map(|line| &line.item.sku))?;
        let charged_here = was_charged_here(&order.ledger.0, listed);
        let merged = reported::merge(&mut order, file.status, file.delivered_at, &file.shipments, charged_here);
        settlements.extend(merged.map_err(|conflict| place.error("status", conflict.to_string()))?);
        store::save(conn, &order).await?;
        (file.status, file.delivered_at, file.shipments) = (order.status, order.delivered_at, order.shipments.0);
    }
    Ok(settlements)
}

/// Whether a payment was added here, or one that the file lists as due was collected. The file's come first in a ledger.
fn was_charged_here(ledger: &Ledger, listed: &Order) -> bool {
    let is_ours = |(index, payment): (usize, &PaymentRecord)| match listed.payments.get(index) {
        Some(imported) => imported.status == Some(PaymentStatus::Due) && payment.status == PaymentStatus::Collected,
        None => !payment.amount.is_zero(),
    };
    ledger.payments.iter().enumerate().any(is_ours)
}

fn check_parcels<'a>(
    place: Place<'_>,
    parcels: &[Shipment],
    ordered: impl Iterator<Item = &'a Sku> + Clone,
) -> anyhow::Result<()> {
    for (index, parcel) in parcels.iter().enumerate() {
        if let Some(stray) = parcel.lines.iter().find(|units| ordered.clone().all(|sku| *sku != units.sku)) {
            let cause = format!("the order has no line of {}", stray.sku);
            return Err(place.error(format!("shipments[{index}].lines"), cause));
        }
    }
    Ok(())
}

fn progress<'a>((key, place, order): &'a Listed<'a>, digest: String) -> anyhow::Result<Progress<'a>> {
    if key.as_str().is_empty() {
        return Err(place.error("number", "it needs more than a #"));
    }
    let mut shipments = Vec::new();
    for (index, shipment) in order.shipments.iter().enumerate() {
        if shipment.url.as_ref().is_some_and(|link| !shipping::is_web_link(&link.0)) {
            return Err(place.error(format!("shipments[{index}].url"), "it must start with https:// or http://"));
        }
        shipments.push(Shipment {
            tracking: shipment.tracking.clone(),
            carrier: shipment.carrier.clone(),
            url: shipment.url.clone().map(|link| link.0),
            expected_at: shipment.expected_at.map(|time| time.at),
            delivered_at: None,
            overdue: false,
            lines: order_terms::units(&shipment.lines),
        });
    }
    Ok(Progress {
        key,
        number: &order.number,
        status: order.status,
        external: order.external.unwrap_or(false),
        placed_at: order.placed_at.at,
        delivered_at: order.delivered_at.map(|time| time.at),
        shipments,
        imported_progress: digest,
        refunded_at: order.refunds.iter().map(|refund| order.time_of(refund)).collect(),
    })
}

/// Locks the orders whose terms the file replaces, and empties their ledgers.
async fn clear_ledgers(conn: &mut AsyncPgConnection, replaced: &[(&str, Place<'_>)]) -> anyhow::Result<()> {
    if replaced.is_empty() {
        return Ok(());
    }
    let keys: Vec<_> = replaced.iter().map(|(key, _)| *key).collect();
    let lock =
        statement::<sql::Bool>("SELECT changed_here FROM orders WHERE key = ANY($1) ORDER BY key FOR NO KEY UPDATE");
    let changed_here: Vec<bool> = lock.bind::<sql::Array<sql::Text>, _>(&keys).load(conn).await?;
    if let Some(((_, place), _)) = replaced.iter().zip(changed_here).find(|(_, changed_here)| *changed_here) {
        let cause = "a confirmed request has changed this order here, so the file may no longer change its lines, \
                     address or money; restore them to what was last imported, or leave the order out";
        return Err(place.error("number", cause));
    }
    let clear = statement::<()>(
        "WITH old_payments AS (DELETE FROM payments WHERE order_key = ANY($1)),
              old_refunds AS (DELETE FROM refunds WHERE order_key = ANY($1))
         DELETE FROM holds WHERE order_key = ANY($1)",
    );
    clear.bind::<sql::Array<sql::Text>, _>(&keys).execute(conn).await?;
    Ok(())
}

async fn save(
    conn: &mut AsyncPgConnection,
    shop: &ShopRecord,
    orders: Vec<(&Listed<'_>, Progress<'_>, String)>,
) -> anyhow::Result<()> {
    let references = References::load(conn, &orders.iter().map(|((.., order), ..)| *order).collect::<Vec<_>>()).await?;
    let (mut rows, mut ledgers) = (Vec::new(), Vec::new());
    for ((key, place, order), progress, imported_terms) in orders {
        let (lines, ledger) = order_terms::read(*place, order, &references)?;
        ledgers.push((key, ledger));
        rows.push(Whole {
            progress,
            customer: &order.customer,
            region: region(shop, order).map_err(|cause| place.error("region", cause))?,
            address: order.address.as_ref().and_then(file::Address::filled).unwrap_or_default(),
            lines,
            currency: shop.currency.context("the shop has no currency")?,
            shipping: order.shipping.unwrap_or_default(),
            policy_version: shop.policy_version,
            imported_terms,
            changed_here: false,
        });
    }
    // An order keeps the policy version of its first import.
    let upsert = "
        INSERT INTO orders SELECT * FROM json_populate_recordset(NULL::orders, $1)
        ON CONFLICT (key) DO UPDATE SET
            (number, customer, region, status, external, placed_at, delivered_at, address, shipments, lines, shipping,
             imported_terms, imported_progress)
          = (excluded.number, excluded.customer, excluded.region, excluded.status, excluded.external, excluded.placed_at,
             excluded.delivered_at, excluded.address, excluded.shipments, excluded.lines, excluded.shipping,
             excluded.imported_terms, excluded.imported_progress)
        WHERE orders.imported_terms IS NOT NULL";
    let saved = statement::<()>(upsert).bind::<sql::Json, _>(platform::db::Json(&rows)).execute(conn).await?;
    anyhow::ensure!(saved == rows.len(), "an order placed just now took a number that the file uses; import it again");
    Ok(store::append(conn, &ledgers.iter().map(|(key, ledger)| (*key, ledger)).collect::<Vec<_>>()).await?)
}

fn region<'a>(shop: &'a ShopRecord, order: &Order) -> Result<&'a RegionId, String> {
    let region = match (&order.region, shop.regions.0.as_slice()) {
        (Some(name), _) => shop.regions.find(name).ok_or_else(|| unknown_region(&shop.regions, name))?,
        (None, [only]) => only,
        (None, _) => return Err("it may be left out only when the shop has exactly one region".to_owned()),
    };
    Ok(&region.id)
}
