//! Tools that look at the customer's orders, and that prepare a purchase or a refund.

use contract::{DraftRequest, Fault, Order, OrderNumber, PlaceOrder, RequestRefund, Units};
use platform::{Problem, page::Paging};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Context,
    definition::{Effect, Tool},
};
use crate::{cards::wording, conversations::message::Card};

const ORDERS_LISTED: u32 = 10;

/// The customer's orders, newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListOrders {
    /// The `next` of an earlier result, for older orders.
    after: Option<String>,
}

impl Tool for ListOrders {
    const NAME: &'static str = "list_orders";
    const RULE: Option<&'static str> =
        Some("If the customer gives no order number, use list_orders rather than asking for one.");

    async fn run(self, context: &Context<'_>) -> Result<Effect, Problem> {
        let paging = Paging { after: self.after.filter(|after| !after.is_empty()), ..Paging::first(ORDERS_LISTED) };
        let page = context.shopper.orders(&paging).await?;
        let facts = json!({"orders": page.items.iter().map(facts).collect::<Vec<_>>(), "next": page.next});
        Ok(Effect::Show { facts, cards: page.items.into_iter().map(card).collect() })
    }
}

/// One of the customer's orders: status, lines, total, parcels, payments, refunds, and what is allowed on it now.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetOrder {
    /// The order number.
    order_id: OrderNumber,
}

impl Tool for GetOrder {
    const NAME: &'static str = "get_order";

    async fn run(self, context: &Context<'_>) -> Result<Effect, Problem> {
        let order = context.shopper.order(&self.order_id).await?;
        Ok(Effect::Show { facts: facts(&order), cards: vec![card(order)] })
    }
}

/// Show a card for buying. It uses the customer's own address and payment method.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateOrderDraft {
    /// The region whose stock is bought.
    region: String,
    lines: Vec<Units>,
}

impl Tool for CreateOrderDraft {
    const NAME: &'static str = "create_order_draft";
    const RULE: Option<&'static str> = Some(
        "Put everything that the customer wants to buy on one card, as a new purchase card replaces the one before. \
         If the variant or the region is unclear, ask.",
    );

    async fn run(self, _: &Context<'_>) -> Result<Effect, Problem> {
        let Self { region, lines } = self;
        Ok(Effect::Propose(DraftRequest::PlaceOrder(PlaceOrder { region, lines, address: None, method: None })))
    }
}

/// Show a card that asks for a refund of an order. Staff review the request before any money moves.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateRefundDraft {
    /// The order number.
    order_id: OrderNumber,
    /// In the customer's own words and language.
    reason: String,
    /// Only when part of the order is to be refunded.
    lines: Option<Vec<Units>>,
    /// Only when the customer says that the goods are so. The refund window then does not apply.
    fault: Option<Fault>,
}

impl Tool for CreateRefundDraft {
    const NAME: &'static str = "create_refund_draft";
    const RULE: Option<&'static str> = Some("Never promise that a refund will be approved, or when.");

    async fn run(self, _: &Context<'_>) -> Result<Effect, Problem> {
        let Self { order_id: order, reason, lines, fault } = self;
        let lines = lines.filter(|lines| !lines.is_empty());
        Ok(Effect::Propose(DraftRequest::Refund(RequestRefund { order, reason, lines, fault })))
    }
}

fn card(order: Order) -> Card {
    Card::Order { order: Box::new(order) }
}

/// Amounts are spelt out, because models misread minor units. What is empty is left out.
fn facts(order: &Order) -> Value {
    let money = |amount| order.currency.format(amount);
    let lines = order
        .lines
        .iter()
        .map(|line| json!({"sku": line.sku, "item": wording::line(line), "total": money(line.total)}));
    let payments =
        order.payments.iter().map(|it| json!({"method": it.method, "amount": money(it.amount), "status": it.status}));
    let refunds = order.refunds.iter().map(|it| json!({"id": it.id, "amount": money(it.amount), "status": it.status}));
    let mut facts = json!({
        "number": order.number,
        "status": order.status,
        "placed": order.placed_at.date_naive(),
        "delivered": order.delivered_at.map(|at| at.date_naive()),
        "lines": lines.collect::<Vec<_>>(),
        "shipping": (!order.shipping.is_zero()).then(|| money(order.shipping)),
        "total": money(order.total),
        "address": wording::address(&order.address),
        "shipments": order.shipments,
        "payments": payments.collect::<Vec<_>>(),
        "refunds": refunds.collect::<Vec<_>>(),
        "allowed": order.allowed,
    });
    if let Some(facts) = facts.as_object_mut() {
        facts.retain(|name, fact| name == "allowed" || !(fact.is_null() || fact.as_array().is_some_and(Vec::is_empty)));
    }
    facts
}
