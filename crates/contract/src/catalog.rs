//! Products and their stock.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Currency, Money, ProductId, RegionId, Sku};

/// What tells a variant from its siblings, such as `{"color": "black"}`.
pub type Options = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Product {
    pub id: ProductId,
    pub name: String,
    pub description: String,
    /// The picture's URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    pub currency: Currency,
    /// After a search, those that match the query best come first.
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Variant {
    pub sku: Sku,
    #[schema(value_type = BTreeMap<String, String>)]
    pub options: Options,
    pub price: Money,
    /// An untracked variant can always be sold, and its `stock` is empty.
    pub tracked: bool,
    /// What can still be sold, for every region.
    #[schema(value_type = BTreeMap<String, u32>)]
    pub stock: BTreeMap<RegionId, u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Inventory {
    pub sku: Sku,
    /// An untracked variant can always be sold, and its `stock` is empty.
    pub tracked: bool,
    /// What can still be sold, for every region or for the one asked about.
    #[schema(value_type = BTreeMap<String, u32>)]
    pub stock: BTreeMap<RegionId, u32>,
    /// The product, with this variant alone.
    pub product: Product,
}
