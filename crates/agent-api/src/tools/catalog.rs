//! Tools that look at products and stock.

use std::collections::BTreeMap;

use contract::{Product, Region, RegionId, Sku};
use platform::{Problem, page::Paging};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    Context,
    definition::{Effect, Tool},
};
use crate::conversations::message::Card;

const PRODUCTS_FOUND: u32 = 5;
const PRODUCTS_SHOWN: usize = 3;
const VARIANTS_TOLD: usize = 24;
const DESCRIPTION_CHARS: usize = 300;
const QUERY_CHARS: usize = 200;

/// Find products, with each variant's SKU, price and stock in every region.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchProducts {
    /// Key words or a SKU, in any language. Empty lists the catalogue.
    query: String,
}

impl Tool for SearchProducts {
    const NAME: &'static str = "search_products";
    const RULE: Option<&'static str> = Some(
        "Products that you find are shown as cards under your reply, so answer the question and do not list everything.",
    );

    async fn run(self, context: &Context<'_>) -> Result<Effect, Problem> {
        let query: String = self.query.chars().take(QUERY_CHARS).collect();
        let found = context.shopper.search_products(&query, &Paging::first(PRODUCTS_FOUND)).await?.items;
        let regions = &context.app.shop.get(context.language).await.regions;
        let facts = json!({"products": found.iter().map(|product| facts(product, regions)).collect::<Vec<_>>()});
        let cards = found.into_iter().take(PRODUCTS_SHOWN).map(|product| Card::product(product, regions));
        Ok(Effect::Show { facts, cards: cards.collect() })
    }
}

/// How many of one variant can be sold right now.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetInventory {
    sku: Sku,
    /// A region's name as the customer wrote it. All regions without it.
    region: Option<String>,
}

impl Tool for GetInventory {
    const NAME: &'static str = "get_inventory";
    const RULE: Option<&'static str> =
        Some("A place that is not one of the shop's regions is not \"sold out\": name the regions.");

    async fn run(self, context: &Context<'_>) -> Result<Effect, Problem> {
        let region = self.region.as_deref().filter(|region| !region.trim().is_empty());
        let inventory = context.shopper.inventory(&self.sku, region).await?;
        let regions = &context.app.shop.get(context.language).await.regions;
        let facts = json!({
            "sku": inventory.sku,
            "name": inventory.product.name,
            "stock": stock(inventory.tracked, &inventory.stock, regions),
        });
        Ok(Effect::Show { facts, cards: vec![Card::product(inventory.product, regions)] })
    }
}

fn facts(product: &Product, regions: &[Region]) -> Value {
    let variants = product.variants.iter().take(VARIANTS_TOLD).map(|variant| {
        json!({
            "sku": variant.sku,
            "options": variant.options,
            "price": product.currency.format(variant.price),
            "stock": stock(variant.tracked, &variant.stock, regions),
        })
    });
    let description: String = product.description.chars().take(DESCRIPTION_CHARS).collect();
    let mut facts = json!({"name": product.name, "description": description, "variants": variants.collect::<Vec<_>>()});
    if let (Some(facts), untold @ 1..) = (facts.as_object_mut(), product.variants.len().saturating_sub(VARIANTS_TOLD)) {
        facts.insert("more_variants".to_owned(), format!("{untold}; search with the options wanted").into());
    }
    facts
}

fn stock(tracked: bool, counts: &BTreeMap<RegionId, u32>, regions: &[Region]) -> Value {
    if !tracked {
        return "always available".into();
    }
    let name_of = |id: &RegionId| {
        regions.iter().find(|region| region.id == *id).map_or_else(|| id.to_string(), |it| it.name.clone())
    };
    counts.iter().map(|(id, count)| (name_of(id), Value::from(*count))).collect::<Map<_, _>>().into()
}
