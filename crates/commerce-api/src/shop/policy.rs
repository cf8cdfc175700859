//! The rules that the server enforces. What customers are told is rendered from the same data, so the two agree.

use chrono::{DateTime, Days, Utc};
use contract::{Currency, Fault, Language, Payer, PolicyText, ReturnInstructions};
use serde::{Deserialize, Serialize};

use super::{ShopRecord, regions::RegionRecord};
use crate::translations::{Translations, Wording};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub refund_window_days: u32,
    pub draft_lifetime_minutes: u32,
    pub return_address: Option<String>,
    pub return_postage: Payer,
    pub return_within_days: u32,
}

impl Rules {
    pub fn refund_deadline(&self, delivered_at: DateTime<Utc>) -> Option<DateTime<Utc>> {
        delivered_at.checked_add_days(Days::new(self.refund_window_days.into()))
    }

    /// The shop always pays to have faulty goods back.
    pub fn instructions(&self, fault: Option<Fault>) -> ReturnInstructions {
        ReturnInstructions {
            send_to: self.return_address.clone(),
            postage_paid_by: fault.map_or(self.return_postage, |_| Payer::Shop),
            within_days: self.return_within_days,
        }
    }
}

/// A text that the shop wrote. In a translation, `name` is the title and `description` the text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OwnText {
    pub title: String,
    pub text: String,
    pub translations: Translations,
}

pub fn texts(shop: &ShopRecord, language: Option<Language>) -> Vec<PolicyText> {
    let own = shop.policy_texts.iter().map(|own| {
        let wording = Wording::of(&own.translations, language);
        PolicyText { title: wording.name(&own.title), text: wording.description(&own.text) }
    });
    let ours = language.unwrap_or(Language::En);
    [refunds(&shop.rules, ours), returns(&shop.rules, ours)].into_iter().chain(charges(shop, ours)).chain(own).collect()
}

fn refunds(rules: &Rules, language: Language) -> PolicyText {
    let days = rules.refund_window_days;
    let window = match (language, days) {
        (Language::Zh, 0) => "签收前可申请退款。".to_owned(),
        (Language::Zh, _) => format!("签收后 {days} 天内可申请退款。"),
        (Language::En, 0) => "You can ask for a refund until your order is delivered. ".to_owned(),
        (Language::En, 1) => "You can ask for a refund within 1 day of delivery. ".to_owned(),
        (Language::En, _) => format!("You can ask for a refund within {days} days of delivery. "),
    };
    let review = language.pick(
        "商品损坏、缺失或发错的，不受此期限限制。每笔申请都由人工审核，通过后按原支付方式退回。",
        "That limit does not apply to damaged, missing or wrong goods. Our staff review every request, and an \
         approved refund goes back the way you paid.",
    );
    PolicyText { title: language.pick("退款", "Refunds").to_owned(), text: window + review }
}

fn returns(rules: &Rules, language: Language) -> PolicyText {
    let days =
        |days: u32| language.pick(format!("{days} 天"), format!("{days} day{}", if days == 1 { "" } else { "s" }));
    let (window, within) = (days(rules.refund_window_days), days(rules.return_within_days));
    let send_to = match &rules.return_address {
        Some(address) => address.as_str(),
        None => language.pick("客服告知的地址", "the address that our staff give you"),
    };
    let postage = match rules.return_postage {
        Payer::Customer => language.pick("寄回运费由顾客承担", "You pay the postage"),
        Payer::Shop => language.pick("寄回运费由本店承担", "We pay the postage"),
    };
    let ordinary = match rules.refund_window_days {
        0 => String::new(),
        _ => language.pick(
            format!("签收后 {window}内可申请退货，或换成同一商品的其他款式。{postage}。我们收到商品后退款或发出新商品，差价多退少补。"),
            format!(
                "Within {window} of delivery you can return goods, or exchange them for another variant of the same \
                 product. {postage}. Once they are back, we refund them or send the new ones and settle the difference. "
            ),
        ),
    };
    let faulty = language.pick(
        format!("商品损坏、缺失或发错的，审核通过后免费补发，寄回运费由本店承担。需寄回的商品请在 {within}内寄至：{send_to}。"),
        format!(
            "Damaged, missing or wrong goods are replaced free after review, and we pay to have them back. Send goods \
             within {within} to {send_to}."
        ),
    );
    PolicyText { title: language.pick("退换货", "Returns and exchanges").to_owned(), text: ordinary + &faulty }
}

/// Absent when no region charges anything, since the shop may be charging at a checkout of its own.
fn charges(shop: &ShopRecord, language: Language) -> Option<PolicyText> {
    let currency = shop.currency?;
    let any = shop.regions.iter().any(|region| !region.shipping.is_zero() || region.tax_per_million > 0);
    let lines: Vec<_> = shop.regions.iter().map(|region| region_charges(region, currency, language)).collect();
    any.then(|| PolicyText {
        title: language.pick("运费与税费", "Shipping and tax").to_owned(),
        text: lines.join("\n"),
    })
}

fn region_charges(region: &RegionRecord, currency: Currency, language: Language) -> String {
    let fee = currency.format(region.shipping);
    let shipping = match region.free_shipping_from.map(|from| currency.format(from)) {
        _ if region.shipping.is_zero() => language.pick("包邮", "free shipping").to_owned(),
        Some(from) => language.pick(format!("运费 {fee}，满 {from} 包邮"), format!("shipping {fee}, free from {from}")),
        None => language.pick(format!("运费 {fee}"), format!("shipping {fee}")),
    };
    let percent = f64::from(region.tax_per_million) / 10_000.0;
    let tax = match region.tax_per_million {
        0 => String::new(),
        _ => language.pick(format!("，另收 {percent}% 税费"), format!(", plus {percent}% tax")),
    };
    let name = region.show(Some(language)).name;
    language.pick(format!("{name}：{shipping}{tax}。"), format!("{name}: {shipping}{tax}."))
}
