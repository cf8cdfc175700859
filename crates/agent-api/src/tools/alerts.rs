//! Tools for alerts, which change no order and no money, and so need no confirmation.

use contract::{Alert, AlertCondition, AlertId, NewAlert, OrderNumber, Sku};
use platform::{Problem, page::Paging};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Context,
    definition::{Effect, Tool},
    records::compact,
};
use crate::conversations::message::Card;

/// Tell the customer once, in this conversation, when a variant is back in stock or its price falls.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateAlert {
    sku: Sku,
    when: When,
    /// For back_in_stock. Any region without it.
    region: Option<String>,
    /// For price_below, as people write it: 799.5 is 799.50.
    price: Option<serde_json::Number>,
    /// For below_paid: fire when the price is more than this many percent under what the customer paid.
    percent: Option<u8>,
    /// For below_paid. Their latest order of the variant without it.
    order_id: Option<OrderNumber>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum When {
    BackInStock,
    PriceBelow,
    BelowPaid,
}

impl Tool for CreateAlert {
    const NAME: &'static str = "create_alert";
    const WRITES: bool = true;
    const RULE: Option<&'static str> = Some("When something is sold out, offer an alert for when it is back.");

    async fn run(self, context: &Context<'_>) -> Result<Effect, Problem> {
        let needs = |what: &str| Problem::invalid("invalid_input", format!("This alert needs {what}."));
        let condition = match self.when {
            When::BackInStock => AlertCondition::BackInStock { region: self.region },
            When::PriceBelow => {
                let currency = context.app.shop.get(context.language).await.currency;
                let price = currency.zip(self.price).and_then(|(currency, price)| currency.parse(&price.to_string()));
                AlertCondition::PriceBelow { price: price.ok_or_else(|| needs("a `price` in the shop's currency"))? }
            }
            When::BelowPaid => AlertCondition::BelowPaid {
                percent: self.percent.ok_or_else(|| needs("`percent`"))?,
                order: self.order_id,
            },
        };
        let new = NewAlert { sku: self.sku, conversation: Some(context.conversation), condition };
        let alert = context.shopper.create_alert(&new).await?;
        Ok(Effect::Show { facts: facts(&alert), cards: vec![Card::Alert { alert }] })
    }
}

/// The customer's alerts that have not fired yet.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListAlerts {}

impl Tool for ListAlerts {
    const NAME: &'static str = "list_alerts";

    async fn run(self, context: &Context<'_>) -> Result<Effect, Problem> {
        let alerts = context.shopper.alerts(&Paging::first(u32::MAX)).await?.items;
        let facts = json!({"alerts": alerts.iter().map(facts).collect::<Vec<_>>()});
        Ok(Effect::Show { facts, cards: alerts.into_iter().map(|alert| Card::Alert { alert }).collect() })
    }
}

/// Remove one of the customer's alerts.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveAlert {
    #[schemars(with = "String")]
    alert_id: AlertId,
}

impl Tool for RemoveAlert {
    const NAME: &'static str = "remove_alert";
    const WRITES: bool = true;

    async fn run(self, context: &Context<'_>) -> Result<Effect, Problem> {
        let alert = context.shopper.remove_alert(self.alert_id).await?;
        Ok(Effect::Show { facts: facts(&alert), cards: vec![Card::Alert { alert }] })
    }
}

fn facts(alert: &Alert) -> Value {
    compact(json!({
        "id": alert.id,
        "sku": alert.sku,
        "name": alert.name,
        "when": alert.kind,
        "region": alert.region.as_ref().map(|region| &region.name),
        "below": alert.below.map(|price| alert.currency.format(price)),
        "status": alert.status,
    }))
}
