//! Imports the shop's name, currency, policy and regions.

use std::collections::HashMap;

use anyhow::{bail, ensure};
use diesel::sql_types as sql;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::db::{Json, statement};

use super::{
    ImportReport, Place, by_key,
    file::{self, Named, StoreFile},
    loose::One,
    write,
};
use crate::{
    shop::{
        ShopRecord,
        policy::{OwnText, Rules},
        regions::{RegionRecord, Regions, Spelling},
    },
    translations::Wording,
};

const MAX_WINDOW_DAYS: u32 = 3_650;
const MAX_DRAFT_MINUTES: u32 = 7 * 24 * 60;

/// The shop as it is afterwards.
pub async fn load(
    conn: &mut AsyncPgConnection,
    file: &StoreFile,
    report: &mut ImportReport,
) -> anyhow::Result<ShopRecord> {
    let before = ShopRecord::load(conn).await?;
    let rules = rules(&file.policy, &before.rules)?;
    let texts = file.policy.texts.as_ref().map(|texts| texts.iter().map(own_text).collect());
    let translations = file.translations.as_ref().map(|languages| languages.translations(Named::wording));
    let mut shop = ShopRecord {
        name: file.name.clone().or_else(|| before.name.clone()),
        currency: file.currency.or(before.currency),
        translations: translations.unwrap_or_else(|| before.translations.clone()),
        policy_version: before.policy_version + i32::from(rules != before.rules),
        rules,
        policy_texts: texts.unwrap_or_else(|| before.policy_texts.clone()),
        ..before.clone()
    };
    check_currency(conn, file, &before).await?;
    report.shop_changed = shop != before;
    if report.shop_changed {
        save(conn, &shop).await?;
    }
    load_regions(conn, &mut shop.regions, &file.regions, report).await?;
    Ok(shop)
}

fn rules(policy: &file::Policy, stored: &Rules) -> anyhow::Result<Rules> {
    let refund_window_days = policy.refund_window_days.unwrap_or(stored.refund_window_days);
    let draft_lifetime_minutes = policy.draft_lifetime_minutes.unwrap_or(stored.draft_lifetime_minutes);
    ensure!(refund_window_days <= MAX_WINDOW_DAYS, "policy.refund_window_days: it must be from 0 to {MAX_WINDOW_DAYS}");
    ensure!(
        (1..=MAX_DRAFT_MINUTES).contains(&draft_lifetime_minutes),
        "policy.draft_lifetime_minutes: it must be from 1 to {MAX_DRAFT_MINUTES}"
    );
    let return_within_days = policy.return_within_days.unwrap_or(stored.return_within_days);
    ensure!(
        (1..=MAX_WINDOW_DAYS).contains(&return_within_days),
        "policy.return_within_days: it must be from 1 to {MAX_WINDOW_DAYS}"
    );
    Ok(Rules {
        refund_window_days,
        draft_lifetime_minutes,
        return_address: policy.return_address.clone().or_else(|| stored.return_address.clone()),
        return_postage: policy.return_postage.unwrap_or(stored.return_postage),
        return_within_days,
    })
}

fn own_text(text: &file::PolicyText) -> OwnText {
    let wording = |words: &file::PolicyWords| Wording {
        name: words.title.clone(),
        description: words.text.clone(),
        ..Wording::default()
    };
    OwnText {
        title: text.title.clone(),
        text: text.text.clone(),
        translations: text.translations.translations(wording),
    }
}

async fn check_currency(conn: &mut AsyncPgConnection, file: &StoreFile, shop: &ShopRecord) -> anyhow::Result<()> {
    match (shop.currency, file.currency) {
        (None, None) if !file.products.is_empty() || !file.orders.is_empty() => {
            bail!("currency: the shop has none yet; add one to the file, such as \"currency\": \"CNY\"")
        }
        (Some(stored), Some(read)) if stored != read => {
            let priced = statement::<sql::Bool>(
                "SELECT EXISTS (SELECT FROM products) OR EXISTS (SELECT FROM orders)
                     OR EXISTS (SELECT FROM payment_methods WHERE balance > 0)",
            );
            let (stored, read) = (stored.as_ref(), read.as_ref());
            ensure!(
                !priced.get_result::<bool>(conn).await?,
                "currency: the shop's amounts are in {stored}, and would be misread as {read}; use a new data folder"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

async fn save(conn: &mut AsyncPgConnection, shop: &ShopRecord) -> diesel::QueryResult<usize> {
    statement::<()>(
        "WITH new_policy AS (INSERT INTO policies (version, rules) VALUES ($1, $2) ON CONFLICT DO NOTHING)
         UPDATE shop SET policy_version = $1, name = $3, currency = $4, translations = $5, policy_texts = $6",
    )
    .bind::<sql::Integer, _>(shop.policy_version)
    .bind::<sql::Json, _>(Json(&shop.rules))
    .bind::<sql::Nullable<sql::Text>, _>(&shop.name)
    .bind::<sql::Nullable<sql::Text>, _>(shop.currency)
    .bind::<sql::Json, _>(Json(&shop.translations))
    .bind::<sql::Json, _>(Json(&shop.policy_texts))
    .execute(conn)
    .await
}

async fn load_regions(
    conn: &mut AsyncPgConnection,
    regions: &mut Regions,
    listed: &[file::Region],
    report: &mut ImportReport,
) -> anyhow::Result<()> {
    by_key(("region", "id"), listed, |region| region.id.as_ref(), |region| &region.id)?;
    let read: Vec<_> = listed.iter().map(region).collect();
    check_names(regions, &read)?;
    let mut changed = Vec::new();
    for region in read {
        let stored = regions.0.iter_mut().find(|stored| stored.id == region.id);
        if report.regions.count(stored.as_deref(), &region) {
            changed.push(region.clone());
            match stored {
                Some(stored) => *stored = region,
                None => regions.0.push(region),
            }
        }
    }
    let upsert = "
        INSERT INTO regions (id, name, aliases, translations, shipping, free_shipping_from, tax_per_million)
        SELECT id, name, aliases, translations, shipping, free_shipping_from, tax_per_million
        FROM json_populate_recordset(NULL::regions, $1)
        ON CONFLICT (id) DO UPDATE SET
            name = excluded.name, aliases = excluded.aliases, translations = excluded.translations,
            shipping = excluded.shipping, free_shipping_from = excluded.free_shipping_from,
            tax_per_million = excluded.tax_per_million";
    write(conn, upsert, &changed).await
}

fn region(region: &file::Region) -> RegionRecord {
    RegionRecord {
        id: region.id.clone(),
        name: region.name.clone().unwrap_or_else(|| region.id.to_string()),
        aliases: region.aliases.iter().map(|One(alias)| alias.clone()).collect(),
        translations: region.translations.translations(Named::wording),
        shipping: region.shipping.unwrap_or_default(),
        free_shipping_from: region.free_shipping_from,
        tax_per_million: region.tax_percent.map_or(0, |rate| rate.0),
    }
}

/// No name may stand for two regions, since a customer who typed it would get neither.
fn check_names(stored: &Regions, read: &[RegionRecord]) -> anyhow::Result<()> {
    let kept = stored.iter().filter(|stored| read.iter().all(|region| region.id != stored.id));
    let mut owners: HashMap<_, _> =
        kept.flat_map(|region| region.names().map(|name| (Spelling::of(name).whole, &region.id))).collect();
    for (index, region) in read.iter().enumerate() {
        for name in region.names() {
            if let Some(other) =
                owners.insert(Spelling::of(name).whole, &region.id).filter(|other| **other != region.id)
            {
                let place = Place { list: "region", index, id: region.id.as_ref() };
                return Err(place.error("name", format!("{name:?} also names the region {other}; change one of them")));
            }
        }
    }
    Ok(())
}

pub fn unknown_region(regions: &Regions, name: &str) -> String {
    let ids: Vec<_> = regions.iter().map(|region| region.id.as_ref()).collect();
    format!("there is no region {name:?}; add it to `regions`, or use one of [{}]", ids.join(", "))
}
