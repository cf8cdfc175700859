//! Reads products with their variants, prices and stock, always from PostgreSQL.
//!
//! `ANY((SELECT $1)::text[])` hides a list's length from the planner. Otherwise it plans a short list afresh on every
//! call, which takes longer than the query.

use std::collections::BTreeMap;

use contract::{Language, Money, NextStep, Options, Product, ProductId, RegionId, Sku, Variant};
use diesel::{QueryResult, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};
use serde::Deserialize;

use crate::{
    orders::lines::Item,
    refusal::Refusal,
    shop::ShopRecord,
    translations::{Translations, Wording},
};

#[derive(Deserialize)]
pub struct ProductRecord {
    pub id: ProductId,
    pub position: i64,
    pub version: i64,
    pub name: String,
    pub description: String,
    image: Option<String>,
    pub translations: Translations,
    pub variants: Vec<VariantRecord>,
}

#[derive(Deserialize)]
pub struct VariantRecord {
    pub sku: Sku,
    pub options: Options,
    pub price: Money,
    pub tracked: bool,
    pub active: bool,
    /// What can still be sold, where there has ever been stock.
    stock: Option<BTreeMap<RegionId, u32>>,
}

/// `$variants` goes on from the select list of a variant, and `$rest` from that of a product.
macro_rules! select_products {
    ($rest:literal) => {
        select_products!("FROM variants WHERE product = products.id AND active ORDER BY position", $rest)
    };
    ($variants:literal, $rest:literal) => {
        statement::<sql::Json>(concat!(
            "SELECT json_build_object(
                 'id', id, 'position', products.position, 'version', version, 'name', name, 'description', description,
                 'image', image, 'translations', translations,
                 'variants', ARRAY(
                     SELECT json_build_object(
                         'sku', sku, 'options', options, 'price', price, 'tracked', tracked, 'active', active,
                         'stock', (SELECT json_object_agg(region, available) FROM stock WHERE sku = variants.sku)) ",
            $variants,
            ")) ",
            $rest
        ))
    };
}

fn records(rows: Vec<Json<ProductRecord>>) -> Vec<ProductRecord> {
    rows.into_iter().map(|Json(product)| product).collect()
}

/// The products on sale, in the order of their first import.
pub async fn list(conn: &mut AsyncPgConnection, after: i64, rows: i64) -> QueryResult<Vec<ProductRecord>> {
    let page = select_products!(
        "FROM products WHERE position > $1 AND EXISTS (SELECT FROM variants WHERE product = products.id AND active)
         ORDER BY position LIMIT $2"
    );
    page.bind::<sql::BigInt, _>(after).bind::<sql::BigInt, _>(rows).load(conn).await.map(records)
}

/// In the order of `ids`, each with the variants that are on sale.
pub async fn with_ids(conn: &mut AsyncPgConnection, ids: &[String]) -> QueryResult<Vec<ProductRecord>> {
    let found = select_products!("FROM products WHERE id = ANY((SELECT $1)::text[]) ORDER BY array_position($1, id)");
    found.bind::<sql::Array<sql::Text>, _>(ids).load(conn).await.map(records)
}

/// The next products after this version and position, each with the variants that are on sale.
pub async fn changed_after(
    conn: &mut AsyncPgConnection,
    (version, position): (i64, i64),
    rows: i64,
) -> QueryResult<Vec<ProductRecord>> {
    select_products!("FROM products WHERE (version, position) > ($1, $2) ORDER BY version, position LIMIT $3")
        .bind::<sql::BigInt, _>(version)
        .bind::<sql::BigInt, _>(position)
        .bind::<sql::BigInt, _>(rows)
        .load(conn)
        .await
        .map(records)
}

/// Some variants, on sale or not, each alone in a record of its product.
#[derive(Default)]
pub struct Catalog(Vec<ProductRecord>);

impl Catalog {
    pub async fn with_skus(conn: &mut AsyncPgConnection, skus: Vec<&Sku>) -> QueryResult<Self> {
        let found =
            select_products!("", "FROM variants JOIN products ON id = product WHERE sku = ANY((SELECT $1)::text[])");
        found.bind::<sql::Array<sql::Text>, _>(skus).load(conn).await.map(records).map(Self)
    }

    pub fn variants(&self) -> impl Iterator<Item = (&ProductRecord, &VariantRecord)> {
        self.0.iter().flat_map(|product| product.variants.iter().map(move |variant| (product, variant)))
    }

    pub fn on_sale(&self, sku: &Sku) -> Result<(&ProductRecord, &VariantRecord), Problem> {
        self.variants().find(|(_, variant)| variant.sku == *sku && variant.active).ok_or_else(|| {
            let detail = format!("The shop sells nothing with the SKU {sku}. Search the products for the right one.");
            Problem::invalid("unknown_sku", detail).with("sku", sku).next(&[NextStep::SearchProducts])
        })
    }
}

impl ProductRecord {
    pub fn show(&self, shop: &ShopRecord, language: Option<Language>) -> Result<Product, Problem> {
        let wording = Wording::of(&self.translations, language);
        let variant = |variant: &VariantRecord| Variant {
            sku: variant.sku.clone(),
            options: wording.options(&variant.options),
            price: variant.price,
            tracked: variant.tracked,
            stock: variant.stock_in(shop.regions.iter().map(|region| &region.id)),
        };
        Ok(Product {
            id: self.id.clone(),
            name: wording.name(&self.name),
            description: wording.description(&self.description),
            image: self.image.clone(),
            currency: shop.selling_currency()?,
            variants: self.variants.iter().map(variant).collect(),
        })
    }

    /// The variant as an order line keeps it.
    pub fn item(&self, variant: &VariantRecord) -> Item {
        let translations = self.translations.iter();
        Item {
            sku: variant.sku.clone(),
            name: self.name.clone(),
            options: variant.options.clone(),
            translations: translations
                .map(|(language, words)| (*language, words.for_variant(&variant.options)))
                .collect(),
        }
    }
}

impl VariantRecord {
    pub fn available(&self, region: &RegionId) -> u32 {
        self.stock.as_ref().and_then(|stock| stock.get(region)).copied().unwrap_or(0)
    }

    /// Empty for an untracked variant, which is never sold out.
    pub fn stock_in<'a>(&self, regions: impl IntoIterator<Item = &'a RegionId>) -> BTreeMap<RegionId, u32> {
        regions.into_iter().filter(|_| self.tracked).map(|region| (region.clone(), self.available(region))).collect()
    }
}
