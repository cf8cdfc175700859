//! Imports products and stock. A listed product's variants are all that it has: any other is taken off sale.

use std::collections::{HashMap, HashSet};

use contract::{ProductId, RegionId, Sku};
use diesel::sql_types as sql;
use diesel_async::{AsyncPgConnection, RunQueryDsl, SimpleAsyncConnection};
use platform::db::statement;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    BATCH, ImportReport, Place, by_key, digest,
    file::{Product, ProductWords},
    loose::One,
    shop::unknown_region,
    stored_digests, write,
};
use crate::{shop::ShopRecord, translations::Wording};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Count<'a> {
    pub sku: &'a Sku,
    pub region: &'a RegionId,
    on_hand: u32,
}

/// Writes all but the stock, whose counts it returns.
pub async fn load<'a>(
    conn: &mut AsyncPgConnection,
    shop: &'a ShopRecord,
    listed: &'a [Product],
    report: &mut ImportReport,
) -> anyhow::Result<Vec<Count<'a>>> {
    let mut products = by_key(("product", "id"), listed, |product| product.id.as_ref(), |product| &product.id)?;
    // The catalogue is listed in the file's order, and only imports lock these rows.
    products.sort_by_key(|(_, place, _)| place.index);
    check_variants(&products)?;
    let ids: HashSet<_> = listed.iter().map(|product| &product.id).collect();
    let mut counts = Vec::new();
    for batch in products.chunks(BATCH) {
        let select = "SELECT id, imported_digest FROM products WHERE id = ANY($1)";
        let stored = stored_digests(conn, select, batch.iter().map(|(_, place, _)| place.id).collect()).await?;
        let (mut changed, mut rows) = (Vec::new(), Vec::new());
        for &(_, place, product) in batch {
            let digest = digest(product)?;
            if report.products.count(stored.get(place.id), &digest) {
                counts.extend(stock_counts(shop, place, product)?);
                rows.push(product_row(product, shop.catalog_version + 1, &digest));
                changed.push((place, product));
            }
        }
        check_owners(conn, &changed, &ids).await?;
        save(conn, &rows, &changed).await?;
    }
    if report.products.added + report.products.changed > 0 {
        conn.batch_execute("UPDATE shop SET catalog_version = catalog_version + 1").await?;
    }
    let variants = listed.iter().flat_map(|product| &product.variants);
    let mut uncounted = variants.filter(|variant| variant.tracked != Some(false) && variant.stock.0.is_empty());
    if let Some(first) = uncounted.next() {
        report.notes.push(format!(
            "{} variants, such as {}, give no `stock`, so they are sold out unless an earlier import gave some. Set \
             \"tracked\": false on those that never run out.",
            uncounted.count() + 1,
            first.sku
        ));
    }
    Ok(counts)
}

fn check_variants(products: &[(&ProductId, Place<'_>, &Product)]) -> anyhow::Result<()> {
    let mut owners = HashMap::new();
    for (id, place, product) in products {
        if product.variants.is_empty() {
            return Err(place.error("variants", "it is empty; a product needs at least one, with a SKU and a price"));
        }
        for (index, variant) in product.variants.iter().enumerate() {
            if let Some(owner) = owners.insert(&variant.sku, id) {
                let cause =
                    format!("{} is already a variant of the product {owner}; a SKU may stand once", variant.sku);
                return Err(place.error(format!("variants[{index}].sku"), cause));
            }
        }
    }
    Ok(())
}

/// A SKU may move to another product only in a file that also lists the product which loses it.
async fn check_owners(
    conn: &mut AsyncPgConnection,
    changed: &[(Place<'_>, &Product)],
    listed: &HashSet<&ProductId>,
) -> anyhow::Result<()> {
    let skus: Vec<_> = changed.iter().flat_map(|(_, product)| &product.variants).map(|variant| &variant.sku).collect();
    let owners =
        statement::<(sql::Text, sql::Text)>("SELECT sku, product FROM variants WHERE sku = ANY($1) AND active");
    let owners: Vec<(Sku, ProductId)> = owners.bind::<sql::Array<sql::Text>, _>(skus).load(conn).await?;
    let Some((sku, owner)) = owners.iter().find(|(_, owner)| !listed.contains(owner)) else { return Ok(()) };
    for (place, product) in changed {
        if let Some(index) = product.variants.iter().position(|variant| variant.sku == *sku) {
            let cause = format!("{sku} belongs to the product {owner}; to move it, list that product without it too");
            return Err(place.error(format!("variants[{index}].sku"), cause));
        }
    }
    Ok(())
}

fn stock_counts<'a>(shop: &'a ShopRecord, place: Place<'_>, product: &'a Product) -> anyhow::Result<Vec<Count<'a>>> {
    let mut counts = Vec::new();
    for (index, variant) in product.variants.iter().enumerate() {
        let mut counted = Vec::new();
        for (name, One(on_hand)) in &variant.stock.0 {
            let wrong = |cause| place.error(format!("variants[{index}].stock.{name}"), cause);
            let region = &shop.regions.find(name).ok_or_else(|| wrong(unknown_region(&shop.regions, name)))?.id;
            if counted.contains(&region) {
                return Err(wrong(format!("the region {region} is counted under two names; keep one")));
            }
            counted.push(region);
            counts.push(Count { sku: &variant.sku, region, on_hand: *on_hand });
        }
    }
    Ok(counts)
}

fn product_row(product: &Product, version: i64, digest: &str) -> Value {
    let wording = |words: &ProductWords| Wording {
        name: words.name.clone(),
        description: words.description.clone(),
        options: words.options.to_map(),
    };
    json!({
        "id": product.id,
        "name": product.name,
        "description": product.description.as_deref().unwrap_or_default(),
        "image": product.image,
        "translations": product.translations.translations(wording),
        "version": version,
        "imported_digest": digest,
    })
}

async fn save(conn: &mut AsyncPgConnection, rows: &[Value], changed: &[(Place<'_>, &Product)]) -> anyhow::Result<()> {
    let upsert_products = "
        WITH saved AS (
            INSERT INTO products (id, name, description, image, translations, version, imported_digest)
            SELECT id, name, description, image, translations, version, imported_digest
            FROM json_populate_recordset(NULL::products, $1)
            ON CONFLICT (id) DO UPDATE SET
                name = excluded.name, description = excluded.description, image = excluded.image,
                translations = excluded.translations, version = excluded.version, imported_digest = excluded.imported_digest
            RETURNING id
        )
        UPDATE variants SET active = false WHERE product = ANY(ARRAY(SELECT id FROM saved))";
    write(conn, upsert_products, rows).await?;

    let mut variants = Vec::new();
    for (_, product) in changed {
        variants.extend(product.variants.iter().enumerate().map(|(position, variant)| {
            json!({
                "sku": variant.sku,
                "product": product.id,
                "position": position,
                "options": variant.options.to_map(),
                "price": variant.price,
                "tracked": variant.tracked != Some(false),
                "active": product.active != Some(false) && variant.active != Some(false),
            })
        }));
    }
    let upsert_variants = "
        INSERT INTO variants SELECT * FROM json_populate_recordset(NULL::variants, $1)
        ON CONFLICT (sku) DO UPDATE SET
            product = excluded.product, position = excluded.position, options = excluded.options,
            price = excluded.price, tracked = excluded.tracked, active = excluded.active";
    write(conn, upsert_variants, &variants).await
}

/// A count that differs from the last import's replaces what is on hand. Reservations stand.
pub async fn set_stock(conn: &mut AsyncPgConnection, mut counts: Vec<Count<'_>>) -> anyhow::Result<()> {
    counts.sort_unstable();
    let upsert = "
        INSERT INTO stock (sku, region, on_hand, imported_on_hand)
        SELECT sku, region, on_hand, on_hand FROM json_populate_recordset(NULL::stock, $1)
        ON CONFLICT (sku, region) DO UPDATE SET on_hand = excluded.on_hand, imported_on_hand = excluded.on_hand
        WHERE stock.imported_on_hand <> excluded.on_hand";
    for batch in counts.chunks(BATCH) {
        write(conn, upsert, batch).await?;
    }
    Ok(())
}
