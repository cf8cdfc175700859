//! Tools that look at the customer's own records.

use contract::{Order, OrderNumber, Refund, Return};
use platform::{Problem, page::Paging};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Context,
    definition::{Effect, Tool},
};
use crate::{cards::summary, conversations::message::Card};

const LISTED: u32 = 10;

fn page_after(after: Option<String>) -> Paging {
    Paging { after: after.filter(|after| !after.is_empty()), ..Paging::first(LISTED) }
}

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
        let page = context.shopper.orders(&page_after(self.after)).await?;
        let facts = json!({"orders": page.items.iter().map(order_facts).collect::<Vec<_>>(), "next": page.next});
        Ok(Effect::Show { facts, cards: page.items.into_iter().map(Card::from).collect() })
    }
}

/// One of the customer's orders: status, lines, parcels, payments, refunds, returns, and what is allowed on it now.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetOrder {
    /// The order number.
    order_id: OrderNumber,
}

impl Tool for GetOrder {
    const NAME: &'static str = "get_order";
    const RULE: Option<&'static str> = Some(
        "An order's `allowed` lists all that can be done to it now, each until its date: offer nothing else. \
         Where it has replace_items, a refund for a fault can be asked for too. For an `overdue` parcel, offer a person.",
    );

    async fn run(self, context: &Context<'_>) -> Result<Effect, Problem> {
        let order = context.shopper.order(&self.order_id).await?;
        Ok(Effect::Show { facts: order_facts(&order), cards: vec![order.into()] })
    }
}

/// The customer's refunds and refund requests on all orders, newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListRefundRequests {
    /// The `next` of an earlier result, for older ones.
    after: Option<String>,
}

impl Tool for ListRefundRequests {
    const NAME: &'static str = "list_refund_requests";
    const RULE: Option<&'static str> =
        Some("Money has gone back only when a refund is `refunded`. One that is `approved` is still to be paid.");

    async fn run(self, context: &Context<'_>) -> Result<Effect, Problem> {
        let page = context.shopper.refunds(&page_after(self.after)).await?;
        let facts = json!({"refunds": page.items.iter().map(refund_facts).collect::<Vec<_>>(), "next": page.next});
        Ok(Effect::Show { facts, cards: Vec::new() })
    }
}

/// The customer's name, default address and payment methods, with gift card balances.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetCustomer {}

impl Tool for GetCustomer {
    const NAME: &'static str = "get_customer";

    async fn run(self, context: &Context<'_>) -> Result<Effect, Problem> {
        let customer = context.shopper.profile().await?;
        let currency = context.app.shop.get(context.language).await.currency;
        let methods = customer.payment_methods.iter().map(|method| {
            let balance = currency.zip(method.balance).map(|(currency, balance)| currency.format(balance));
            compact(json!({"id": method.id, "kind": method.kind, "label": method.label, "balance": balance}))
        });
        let facts = json!({"name": customer.name, "address": customer.address, "methods": methods.collect::<Vec<_>>()});
        Ok(Effect::Show { facts, cards: Vec::new() })
    }
}

/// Leaves out what is null, false or an empty list, which would only cost tokens.
pub(super) fn compact(mut facts: Value) -> Value {
    if let Some(facts) = facts.as_object_mut() {
        facts.retain(|_, fact| {
            !matches!(fact, Value::Null | Value::Bool(false)) && fact.as_array() != Some(&Vec::new())
        });
    }
    facts
}

/// Amounts are spelt out, because models misread minor units.
fn order_facts(order: &Order) -> Value {
    let money = |amount| order.currency.format(amount);
    let if_any = |amount: contract::Money| (!amount.is_zero()).then(|| money(amount));
    let lines =
        order.lines.iter().map(|it| json!({"sku": it.sku, "item": summary::line(it), "total": money(it.total)}));
    let payments = order.payments.iter().map(|it| {
        compact(json!({"method": it.method, "amount": money(it.amount), "status": it.status, "pay_at": it.url, "due_at": it.due_at}))
    });
    let allowed = order.allowed.iter().map(|allowed| match allowed.until {
        Some(until) => format!("{} until {}", allowed.kind, until.format("%F %R UTC")),
        None => allowed.kind.to_string(),
    });
    compact(json!({
        "number": order.number,
        "status": order.status,
        "placed": order.placed_at.date_naive(),
        "delivered": order.delivered_at.map(|at| at.date_naive()),
        "replaces": order.replaces,
        "lines": lines.collect::<Vec<_>>(),
        "discount": if_any(order.discount),
        "tax": if_any(order.tax),
        "shipping": if_any(order.shipping),
        "total": money(order.total),
        "due_before_shipping": if_any(order.due),
        "address": order.address,
        "shipments": order.shipments,
        "payments": payments.collect::<Vec<_>>(),
        "refunds": order.refunds.iter().map(refund_facts).collect::<Vec<_>>(),
        "returns": order.returns.iter().map(return_facts).collect::<Vec<_>>(),
        "allowed": if order.allowed.is_empty() { json!("nothing") } else { allowed.collect() },
    }))
}

fn refund_facts(refund: &Refund) -> Value {
    compact(json!({
        "id": refund.id,
        "order": refund.order,
        "amount": refund.currency.format(refund.amount),
        "to": refund.method,
        "status": refund.status,
        "asked": refund.created_at.date_naive(),
        "staff_note": refund.note,
    }))
}

fn return_facts(sent_back: &Return) -> Value {
    compact(json!({
        "id": sent_back.id,
        "kind": sent_back.kind,
        "status": sent_back.status,
        "lines": sent_back.lines,
        "customer_owes_on_receipt": sent_back.currency.format(sent_back.balance),
        "instructions": sent_back.instructions,
        "send_by": sent_back.send_by.map(|by| by.date_naive()),
        "tracking": sent_back.tracking,
        "keep_items": sent_back.keep_items,
        "new_order": sent_back.new_order,
        "staff_note": sent_back.note,
    }))
}
