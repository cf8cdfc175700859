//! The store file's shop, products and customers. An unknown key is refused, since it is most often a misspelt one.

use contract::{Currency, CustomerId, Language, MethodId, MethodKind, Money, Payer, ProductId, RegionId, Sku};
use serde::{Deserialize, Serialize};

use super::{
    loose::{Link, One, Pairs, Rate, nullable, optional, required},
    order_file::Order,
};
use crate::translations::{Translations, Wording};

pub type Languages<T> = Pairs<Language, T>;

impl<T> Languages<T> {
    pub fn translations(&self, wording: impl Fn(&T) -> Wording) -> Translations {
        self.0.iter().map(|(language, words)| (*language, wording(words))).collect()
    }
}

impl Pairs<String, One<String>> {
    pub fn to_map(&self) -> std::collections::BTreeMap<String, String> {
        self.0.iter().map(|(key, One(value))| (key.clone(), value.clone())).collect()
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct StoreFile {
    #[serde(default, deserialize_with = "optional")]
    pub name: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub currency: Option<Currency>,
    pub translations: Option<Languages<Named>>,
    #[serde(default, deserialize_with = "nullable")]
    pub policy: Policy,
    #[serde(default, deserialize_with = "nullable")]
    pub regions: Vec<Region>,
    #[serde(default, deserialize_with = "nullable")]
    pub products: Vec<Product>,
    #[serde(default, deserialize_with = "nullable")]
    pub customers: Vec<Customer>,
    #[serde(default, deserialize_with = "nullable")]
    pub orders: Vec<Order>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Named {
    #[serde(default, deserialize_with = "optional")]
    pub name: Option<String>,
}

impl Named {
    pub fn wording(&self) -> Wording {
        Wording { name: self.name.clone(), ..Wording::default() }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Policy {
    #[serde(default, deserialize_with = "optional")]
    pub refund_window_days: Option<u32>,
    #[serde(default, deserialize_with = "optional")]
    pub draft_lifetime_minutes: Option<u32>,
    #[serde(default, deserialize_with = "optional")]
    pub return_address: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub return_postage: Option<Payer>,
    #[serde(default, deserialize_with = "optional")]
    pub return_within_days: Option<u32>,
    pub texts: Option<Vec<PolicyText>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct PolicyText {
    #[serde(deserialize_with = "required")]
    pub title: String,
    #[serde(deserialize_with = "required")]
    pub text: String,
    #[serde(default, deserialize_with = "nullable")]
    pub translations: Languages<PolicyWords>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct PolicyWords {
    #[serde(default, deserialize_with = "optional")]
    pub title: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub text: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Region {
    #[serde(deserialize_with = "required")]
    pub id: RegionId,
    #[serde(default, deserialize_with = "optional")]
    pub name: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    pub aliases: Vec<One<String>>,
    #[serde(default, deserialize_with = "nullable")]
    pub translations: Languages<Named>,
    #[serde(default, deserialize_with = "optional")]
    pub shipping: Option<Money>,
    #[serde(default, deserialize_with = "optional")]
    pub free_shipping_from: Option<Money>,
    #[serde(default, deserialize_with = "optional")]
    pub tax_percent: Option<Rate>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Product {
    #[serde(deserialize_with = "required")]
    pub id: ProductId,
    #[serde(deserialize_with = "required")]
    pub name: String,
    #[serde(default, deserialize_with = "optional")]
    pub description: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub image: Option<Link>,
    #[serde(default, deserialize_with = "optional")]
    pub active: Option<bool>,
    #[serde(default, deserialize_with = "nullable")]
    pub translations: Languages<ProductWords>,
    pub variants: Vec<Variant>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct ProductWords {
    #[serde(default, deserialize_with = "optional")]
    pub name: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub description: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    pub options: Pairs<String, One<String>>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Variant {
    #[serde(deserialize_with = "required")]
    pub sku: Sku,
    #[serde(default, deserialize_with = "nullable")]
    pub options: Pairs<String, One<String>>,
    #[serde(deserialize_with = "required")]
    pub price: Money,
    #[serde(default, deserialize_with = "optional")]
    pub tracked: Option<bool>,
    #[serde(default, deserialize_with = "optional")]
    pub active: Option<bool>,
    #[serde(default, deserialize_with = "nullable")]
    pub stock: Pairs<String, One<u32>>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Customer {
    #[serde(deserialize_with = "required")]
    pub id: CustomerId,
    #[serde(deserialize_with = "required")]
    pub name: String,
    #[serde(default, deserialize_with = "optional")]
    pub email: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub phone: Option<String>,
    pub address: Option<Address>,
    pub payment_methods: Option<Vec<Method>>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Method {
    #[serde(deserialize_with = "required")]
    pub id: MethodId,
    #[serde(deserialize_with = "required")]
    pub kind: MethodKind,
    #[serde(default, deserialize_with = "optional")]
    pub label: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub balance: Option<Money>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Address {
    #[serde(default, deserialize_with = "optional")]
    pub name: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub phone: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub line1: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub line2: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub city: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub state: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub postal_code: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub country: Option<String>,
}

impl Address {
    /// None if it has no part at all.
    pub fn filled(&self) -> Option<contract::Address> {
        let part = |part: &Option<String>| part.clone().unwrap_or_default();
        let address = contract::Address {
            name: self.name.clone(),
            phone: self.phone.clone(),
            line1: part(&self.line1),
            line2: part(&self.line2),
            city: part(&self.city),
            state: part(&self.state),
            postal_code: part(&self.postal_code),
            country: part(&self.country),
        };
        (address != contract::Address::default()).then_some(address)
    }
}
