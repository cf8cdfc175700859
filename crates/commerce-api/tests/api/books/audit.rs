//! Works out what stock, the gift card and each order's money must be, from the previews that the customer confirmed
//! and what the API shows. It shares no code with the ledger.

use serde_json::Value;

use super::{GIFT_BALANCE, SKUS, list};
use crate::{after_sales::text, shop::Shop};

const STOCK: i64 = 60;

fn sum<'a>(items: impl IntoIterator<Item = &'a Value>, member: &str) -> i64 {
    items.into_iter().map(|item| item[member].as_i64().unwrap()).sum()
}

fn having<'a>(items: &'a Value, member: &'a str, values: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    list(items).iter().filter(move |item| values.iter().any(|value| item[member] == *value))
}

fn count(lines: &Value, sku: &str) -> i64 {
    sum(having(lines, "sku", &[sku]), "quantity")
}

async fn everything(shop: &Shop, path: &str) -> Vec<Value> {
    let mut page = shop.api.get(&format!("{path}?limit=200")).await.ok();
    let mut items = list(&page["items"]).to_vec();
    while let Some(after) = page["next"].as_str() {
        page = shop.api.get(&format!("{path}?limit=200&after={after}")).await.ok();
        items.extend_from_slice(list(&page["items"]));
    }
    items
}

struct Books<'a> {
    orders: &'a [Value],
    events: &'a [Value],
    drafts: &'a [Value],
    credited: &'a [Value],
}

/// Gives the feed's events.
pub async fn check(shop: &Shop, drafts: &[Value], credited: &[Value]) -> Vec<Value> {
    let (orders, events) = (everything(shop, "/v1/customers/ada/orders").await, everything(shop, "/v1/events").await);
    let books = Books { orders: &orders, events: &events, drafts, credited };
    let mut balance = GIFT_BALANCE;
    for order in &orders {
        books.check_money(order);
        books.check_units(order);
        balance -=
            sum(having(&order["payments"], "method", &["gift"]).filter(|paid| paid["carried"] != true), "amount");
        balance +=
            sum(having(&order["refunds"], "method", &["gift"]).filter(|back| back["status"] == "refunded"), "amount");
    }
    assert_eq!(shop.gift_balance().await, balance);
    for sku in SKUS {
        let left = STOCK - orders.iter().map(|order| books.taken_from_stock(order, sku)).sum::<i64>();
        assert!(left >= 0, "{sku} is oversold");
        assert_eq!(shop.stock(sku).await["sh"], left, "{sku}");
    }
    events
}

impl Books<'_> {
    fn was_approved(&self, refund: &Value) -> bool {
        self.events.iter().any(|event| event["type"] == "refund.approved" && event["data"]["refund"] == *refund)
    }

    /// The order's `refund` drafts of which some row is as `wanted`.
    fn requests(&self, order: &Value, wanted: impl Fn(&Value) -> bool) -> Vec<&Value> {
        let made = |draft: &Value, row: &Value| list(&draft["outcome"]["refunds"]).contains(&row["id"]);
        let fits = |draft: &&Value| list(&order["refunds"]).iter().any(|row| made(draft, row) && wanted(row));
        self.drafts.iter().filter(|draft| draft["kind"] == "refund").filter(fits).collect()
    }

    /// The drafts that started the order's returns with these statuses.
    fn returns(&self, order: &Value, statuses: &[&str]) -> Vec<&Value> {
        let started = |sent: &Value| {
            self.drafts
                .iter()
                .find(|draft| draft["outcome"]["return"] == sent["id"] && draft["return"].is_null())
                .unwrap()
        };
        having(&order["returns"], "status", statuses).map(started).collect()
    }

    /// Returned goods are not put back on sale, and imported orders took nothing.
    fn taken_from_stock(&self, order: &Value, sku: &str) -> i64 {
        let shipped: i64 = list(&order["shipments"]).iter().map(|parcel| count(&parcel["lines"], sku)).sum();
        let promised =
            self.returns(order, &["pending_review", "open"]).into_iter().map(|draft| count(&draft["new_lines"], sku));
        let refunded = self
            .requests(order, |row| self.was_approved(&row["id"]))
            .into_iter()
            .map(|draft| count(&draft["lines"], sku));
        let waiting =
            if order["status"] == "pending" { count(&order["lines"], sku) - refunded.sum::<i64>() } else { 0 };
        shipped + waiting + promised.sum::<i64>()
    }

    fn check_units(&self, order: &Value) {
        let mut claims = self.requests(order, |row| row["status"] != "rejected" && row["status"] != "cancelled");
        claims.extend(self.returns(order, &["pending_review", "open", "completed"]));
        for sku in SKUS {
            let claimed: i64 = claims.iter().map(|draft| count(&draft["lines"], sku)).sum();
            assert!(claimed <= count(&order["lines"], sku), "{sku} is paid back twice: {order}");
        }
    }

    /// Staff have credited something or given up an approved refund, here or on an order that this one replaces.
    fn has_exceptions(&self, order: &Value) -> bool {
        self.credited.contains(&order["number"])
            || having(&order["refunds"], "status", &["cancelled"]).any(|row| self.was_approved(&row["id"]))
            || self.orders.iter().any(|old| old["number"] == order["replaces"] && self.has_exceptions(old))
    }

    fn check_money(&self, order: &Value) {
        let (collected, due) =
            (sum(having(&order["payments"], "status", &["collected"]), "amount"), sum([order], "due"));
        let granted = sum(having(&order["refunds"], "status", &["approved", "refunded", "failed"]), "amount");
        let successors = self.orders.iter().filter(|new| new["replaces"] == order["number"]);
        let carried =
            sum(successors.flat_map(|new| list(&new["payments"])).filter(|paid| paid["carried"] == true), "amount");
        let in_review = sum(having(&order["refunds"], "status", &["pending_review", "handed_off"]), "amount");
        let awaited =
            sum(self.returns(order, &["open"]).into_iter().flat_map(|draft| list(&draft["refunds"])), "amount");
        assert!(granted + carried + in_review + awaited <= collected, "more goes back than was collected: {order}");
        assert_eq!(sum([order], "total"), sum(list(&order["lines"]), "total") + sum([order], "shipping"));
        if self.has_exceptions(order) {
            return;
        }
        // The customer is left paying for exactly what they keep.
        let refunded = sum(self.requests(order, |row| self.was_approved(&row["id"])), "total");
        let returned = self.returns(order, &["completed"]).into_iter();
        let returned: i64 = returned.map(|draft| sum(list(&draft["lines"]), "total") + sum([draft], "shipping")).sum();
        let kept = if text(&order["status"]) == "cancelled" { 0 } else { sum([order], "total") - refunded - returned };
        assert_eq!(collected + due - granted - carried, kept, "{order}");
    }
}
